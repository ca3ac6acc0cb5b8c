//! A function's loops, as the loop passes want them.

use cranelift_entity::SecondaryMap;

use crate::ir::analysis::{Cfg, Dominators, Loop, Loops, set_of};
use crate::ir::{Block, Function, Name, Terminator};

/// A function's graph and its loops.
pub struct LoopNest {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl LoopNest {
    pub fn new(function: &Function) -> LoopNest {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        LoopNest { loops: Loops::new(&cfg, &dominators), cfg, dominators }
    }

    /// The sources of the edges that enter a loop.
    pub fn entrances(&self, id: Loop) -> Vec<Block> {
        let sources = self.cfg.predecessors(self.loops.header(id)).iter().copied();
        sources.filter(|&from| !self.loops.contains(id, from)).collect()
    }

    /// The sources of a loop's back edges.
    pub fn latches(&self, id: Loop) -> Vec<Block> {
        let sources = self.cfg.predecessors(self.loops.header(id)).iter().copied();
        sources.filter(|&from| self.loops.contains(id, from)).collect()
    }

    /// Whether an edge leads from `block` out of a loop.
    pub fn exits(&self, function: &Function, id: Loop, block: Block) -> bool {
        function[block].terminator.successors().iter().any(|&to| !self.loops.contains(id, to))
    }

    /// Each loop that holds no other, with its blocks, the header first. Later loops come first, so
    /// that copying one adds no entrance to a loop that is still to come.
    pub fn leaves(&self) -> Vec<(Loop, Vec<Block>)> {
        let mut members = SecondaryMap::<Loop, Vec<Block>>::new();
        for &block in self.cfg.reverse_postorder() {
            if let Some(id) = self.loops.innermost(block) {
                members[id].push(block);
            }
        }
        let parents = set_of(self.loops.iter().filter_map(|id| self.loops.parent(id)));
        let leaves = self.loops.iter().filter(|&id| !parents.contains(id));
        leaves.map(|id| (id, std::mem::take(&mut members[id]))).collect()
    }

    /// The block that runs exactly when a loop is entered. It is added if there is none, and this
    /// analysis then knows nothing of it.
    pub fn preheader(&self, function: &mut Function, id: Loop) -> Block {
        match self.entrances(id)[..] {
            [only] if matches!(function[only].terminator, Terminator::Jump(_)) => only,
            ref sources => function.funnel(sources, self.loops.header(id), Name::PREHEADER),
        }
    }
}
