//! Dominance frontiers: the joins at which what a block did meets paths that avoided the block.
//!
//! A table of them can be quadratic in size, so they are searched for instead. An edge leads to the
//! frontier of `b` if it leaves a block that `b` dominates, and its target's immediate dominator
//! lies above `b` (Sreedhar and Gao, 1995). With the edges in the dominator tree's preorder, the
//! first is an interval and the second a bound, which a tree of minima answers.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Dominators, Groups};
use crate::ir::{Block, Function};

/// For each block, the variables whose different writes meet there: the iterated dominance
/// frontier of each variable's `writes`. If `get_scope` returns a block, the variable is live only
/// strictly below that block in the dominator tree, and other joins are omitted.
///
/// Returns `None` as soon as a phi for each result would make more than `max_operands` operands.
pub fn merge_points<V: EntityRef>(
    function: &Function,
    dominators: &Dominators,
    mut writes: Vec<(V, Block)>,
    get_scope: impl Fn(V) -> Option<Block>,
    max_operands: usize,
) -> Option<Groups<Block, V>> {
    let get_heights = |variable| get_scope(variable).map_or(0..HIDDEN, |it| dominators.subtree(it));
    writes.sort_by_key(|&(variable, _)| (get_heights(variable).start, variable.index()));
    writes.dedup();
    let mut edges = Edges::new(function, dominators);
    let mut edge_counts = SecondaryMap::<Block, usize>::new();
    edges.targets.iter().for_each(|&join| edge_counts[join] += 1);
    let (mut merges, mut operand_count) = (Vec::new(), 0);
    let mut last_merged = SecondaryMap::<Block, Option<V>>::new();
    let (mut pending, mut taken) = (Vec::new(), Vec::new());
    for writes in writes.chunk_by(|a, b| a.0 == b.0) {
        let variable = writes[0].0;
        let live_heights = get_heights(variable);
        pending.extend(writes.iter().map(|&(_, block)| block));
        while let Some(block) = pending.pop() {
            while let Some(edge) = edges.leaving(dominators.subtree(block)) {
                // Hiding an edge until the next variable keeps it from being found twice. Scopes
                // come in preorder, so an edge that leads above this one is hidden permanently.
                let (height, join) = (edges.set_height(edge, HIDDEN), edges.targets[edge]);
                taken.extend((height >= live_heights.start).then_some((edge, height)));
                if live_heights.contains(&height)
                    && last_merged[join].replace(variable) != Some(variable)
                {
                    operand_count += edge_counts[join];
                    if operand_count > max_operands {
                        return None;
                    }
                    merges.push((join, variable));
                    pending.push(join);
                }
            }
        }
        taken.drain(..).for_each(|(edge, height)| _ = edges.set_height(edge, height));
    }
    merges.sort_by_key(|(_, variable)| variable.index());
    Some(Groups::new(function.blocks.len(), &merges))
}

const HIDDEN: usize = usize::MAX;

/// The edges that are not in the dominator tree. An edge's *height* is the preorder position of its
/// target's immediate dominator.
struct Edges {
    targets: Vec<Block>,
    /// The first edge of each block, by preorder position.
    starts: Vec<usize>,
    /// A binary heap whose second half is the heights. Each other node is the least of its two.
    least: Vec<usize>,
}

impl Edges {
    fn new(function: &Function, dominators: &Dominators) -> Edges {
        let (mut targets, mut starts, mut heights) = (Vec::new(), vec![0], Vec::new());
        for &block in dominators.preorder() {
            for target in function[block].terminator.successors() {
                if let Some(above) = dominators.parent(target).filter(|&above| above != block) {
                    targets.push(target);
                    heights.push(dominators.subtree(above).start);
                }
            }
            starts.push(targets.len());
        }
        let mut least = [vec![HIDDEN; targets.len()], heights].concat();
        for node in (1..targets.len()).rev() {
            least[node] = least[2 * node].min(least[2 * node + 1]);
        }
        Edges { targets, starts, least }
    }

    /// Some edge from the subtree at these preorder positions to the frontier of its root.
    fn leaving(&self, subtree: Range<usize>) -> Option<usize> {
        let count = self.targets.len();
        let has_one = |node: usize| self.least[node] < subtree.start;
        let (mut low, mut high) =
            (count + self.starts[subtree.start], count + self.starts[subtree.end]);
        while low < high {
            let ends = [(low % 2 == 1).then_some(low), (high % 2 == 1).then_some(high - 1)];
            if let Some(mut node) = ends.into_iter().flatten().find(|&node| has_one(node)) {
                while node < count {
                    node = if has_one(2 * node) { 2 * node } else { 2 * node + 1 };
                }
                return Some(node - count);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
        None
    }

    /// Changes an edge's height, and gives the old one.
    fn set_height(&mut self, edge: usize, height: usize) -> usize {
        let mut node = self.targets.len() + edge;
        let old = std::mem::replace(&mut self.least[node], height);
        while node > 1 {
            node /= 2;
            self.least[node] = self.least[2 * node].min(self.least[2 * node + 1]);
        }
        old
    }
}
