//! The call graph.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Groups, set_of};
use crate::ir::{FunctionId, Module, Op};

/// Which functions call which.
#[derive(Clone, Debug)]
pub struct CallGraph {
    callees: Groups<FunctionId, FunctionId>,
    call_counts: SecondaryMap<FunctionId, u32>,
    bottom_up: Vec<FunctionId>,
    cycle_heads: EntitySet<FunctionId>,
}

impl CallGraph {
    /// Analyses a module.
    pub fn new(module: &Module) -> CallGraph {
        let mut edges = Vec::new();
        let mut call_counts = SecondaryMap::new();
        for (caller, function) in module.functions.iter() {
            for value in function.instructions() {
                if let Op::Call { callee, .. } = function[value].op {
                    edges.push((caller, callee));
                    call_counts[callee] += 1;
                }
            }
        }
        let callees = Groups::new(module.functions.len(), &edges);
        let (bottom_up, cycle_heads) = search(&callees, module.functions.keys());
        CallGraph { callees, call_counts, bottom_up, cycle_heads }
    }

    /// How many instructions call a function.
    pub fn call_count(&self, id: FunctionId) -> u32 {
        self.call_counts[id]
    }

    /// Every function, after those that it calls unless they are on a cycle with it.
    pub fn bottom_up(&self) -> &[FunctionId] {
        &self.bottom_up
    }

    /// Whether a function calls itself, or was picked to stand for a longer cycle of calls. Every
    /// cycle has such a function.
    pub fn heads_cycle(&self, id: FunctionId) -> bool {
        self.cycle_heads.contains(id)
    }

    /// What a function calls, once for each instruction that does.
    pub fn callees(&self, id: FunctionId) -> &[FunctionId] {
        &self.callees[id]
    }

    /// The functions that `root` leads to, in groups that call each other, each group after all
    /// that it calls (Kosaraju's algorithm for strongly connected components).
    pub fn components(&self, root: FunctionId) -> Vec<Vec<FunctionId>> {
        let (postorder, _) = search(&self.callees, [root].into_iter());
        let calls_of = |&caller| self.callees[caller].iter().map(move |&callee| (callee, caller));
        let edges: Vec<_> = postorder.iter().flat_map(calls_of).collect();
        let callers = Groups::new(self.bottom_up.len(), &edges);
        let (mut seen, mut components) = (EntitySet::new(), Vec::new());
        for &first in postorder.iter().rev() {
            let mut members = Vec::from_iter(seen.insert(first).then_some(first));
            let mut done = 0;
            while let Some(&member) = members.get(done) {
                members.extend(callers[member].iter().filter(|&&caller| seen.insert(caller)));
                done += 1;
            }
            components.extend((done > 0).then_some(members));
        }
        components.reverse();
        components
    }

    /// The `roots`, and all that they call, directly or not.
    pub fn reachable(&self, roots: impl Iterator<Item = FunctionId>) -> EntitySet<FunctionId> {
        set_of(search(&self.callees, roots).0)
    }
}

/// The functions met from `roots` in postorder, and those met again while still on the path.
fn search(
    callees: &Groups<FunctionId, FunctionId>,
    roots: impl Iterator<Item = FunctionId>,
) -> (Vec<FunctionId>, EntitySet<FunctionId>) {
    let (mut seen, mut finished) = (EntitySet::new(), EntitySet::new());
    let (mut postorder, mut cycle_heads) = (Vec::new(), EntitySet::new());
    let mut path = Vec::new();
    for root in roots {
        if seen.insert(root) {
            path.push((root, callees[root].iter()));
        }
        while let Some((caller, unvisited)) = path.last_mut() {
            match unvisited.next() {
                Some(&callee) if seen.insert(callee) => path.push((callee, callees[callee].iter())),
                Some(&callee) if !finished.contains(callee) => _ = cycle_heads.insert(callee),
                Some(_) => {}
                None => {
                    finished.insert(*caller);
                    postorder.push(*caller);
                    path.pop();
                }
            }
        }
    }
    (postorder, cycle_heads)
}
