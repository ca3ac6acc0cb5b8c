//! Coalescing: gives one name to the two ends of a move, unless they interfere.
//!
//! This is Chaitin's eager kind, with the hottest moves first. Nearly all of the moves come from
//! phis, so what it joins are the versions of one variable; were they spilled apart, each phi would
//! copy from memory to memory.

use cranelift_entity::EntityRef;

use super::Trace;
use super::graph::Graph;
use crate::backend::native::code::{Code, Operand, Virtual};
use crate::backend::native::machine::Machine;

/// Coalesces among the registers below `first_temporary`.
pub fn coalesce(code: &mut Code, machine: &dyn Machine, first_temporary: usize, trace: &mut Trace) {
    let mut moves = Vec::new();
    let mut is_moved = vec![false; code.virtual_count];
    for block in code.blocks.values() {
        for copy in block.instructions.iter().filter_map(|instruction| instruction.as_copy()) {
            if let (Operand::Virtual(to), Operand::Virtual(from)) = copy
                && to.max(from).index() < first_temporary
            {
                moves.push((block.frequency, to, from));
                is_moved[to.index()] = true;
                is_moved[from.index()] = true;
            }
        }
    }
    if moves.is_empty() {
        return;
    }
    moves.sort_by(|first, second| second.0.total_cmp(&first.0));
    let graph = Graph::among(code, machine, |register| is_moved[register.index()]);
    let mut classes = Classes::new(code, &graph);
    for (_, to, from) in moves {
        let (mut small, mut large) = (classes.leader(to), classes.leader(from));
        if classes.sizes[small.index()] > classes.sizes[large.index()] {
            (small, large) = (large, small);
        }
        let meets_large =
            |member| graph.neighbors(member).iter().any(|&it| classes.leader(it) == large);
        if small != large && !classes.members(small).any(meets_large) {
            trace.coalesce(small, large);
            classes.merge(small, large);
        }
    }
    code.rename(|register| Operand::Virtual(classes.leader(register)));
}

/// Disjoint sets of registers. The smaller of two is the one that is searched and renamed.
struct Classes {
    leaders: Vec<Virtual>,
    /// The members of each class form a ring.
    next: Vec<Virtual>,
    /// For a leader, how many members and edges its class has.
    sizes: Vec<usize>,
}

impl Classes {
    fn new(code: &Code, graph: &Graph) -> Classes {
        Classes {
            leaders: code.virtuals().collect(),
            next: code.virtuals().collect(),
            sizes: code.virtuals().map(|register| 1 + graph.neighbors(register).len()).collect(),
        }
    }

    fn leader(&self, register: Virtual) -> Virtual {
        self.leaders[register.index()]
    }

    fn members(&self, leader: Virtual) -> impl Iterator<Item = Virtual> {
        ring(&self.next, leader)
    }

    fn merge(&mut self, small: Virtual, large: Virtual) {
        ring(&self.next, small).for_each(|member| self.leaders[member.index()] = large);
        self.next.swap(small.index(), large.index());
        self.sizes[large.index()] += self.sizes[small.index()];
    }
}

fn ring(next: &[Virtual], start: Virtual) -> impl Iterator<Item = Virtual> {
    std::iter::successors(Some(start), move |it| Some(next[it.index()]).filter(|&it| it != start))
}
