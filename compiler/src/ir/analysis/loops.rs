//! Natural loops and how they nest.
//!
//! A header is a block that dominates one of its own predecessors. Headers are taken innermost
//! first, and each claims the blocks met by walking backwards from its latches, stepping over
//! inner loops whole. A cycle with two ways in, which USC cannot write, is not a loop.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::ir::Block;

/// A loop of one function. An inner loop is less than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// The loops of a function.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
}

#[derive(Clone, Debug)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    /// In a preorder of the nest, this loop and those inside it take `start..start + size`.
    start: u32,
    size: u32,
}

impl Loops {
    /// Analyses a graph.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut nest = Loops { loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        // For each loop, one that is known to be around it, or itself.
        let mut around = PrimaryMap::<Loop, Loop>::new();
        let mut pending = Vec::new();
        for &header in cfg.reverse_postorder().iter().rev() {
            let is_latch = |&&from: &&Block| dominators.dominates(header, from);
            pending.extend(cfg.predecessors(header).iter().filter(is_latch));
            if pending.is_empty() {
                continue;
            }
            let current =
                nest.loops.push(LoopData { header, parent: None, depth: 1, start: 0, size: 1 });
            around.push(current);
            nest.innermost[header] = current.into();
            while let Some(block) = pending.pop() {
                if let Some(first) = nest.claim(block, current, &mut around) {
                    pending
                        .extend(cfg.predecessors(first).iter().filter(|&&b| cfg.is_reachable(b)));
                }
            }
        }
        nest.number();
        nest
    }

    /// Adds `block`, or the outermost loop around it so far, to `current`. Gives the block through
    /// which that part is entered, unless it belonged to `current` already.
    fn claim(
        &mut self,
        block: Block,
        current: Loop,
        around: &mut PrimaryMap<Loop, Loop>,
    ) -> Option<Block> {
        let Some(mut inner) = self.innermost(block) else {
            self.innermost[block] = current.into();
            return Some(block);
        };
        while around[inner] != inner {
            around[inner] = around[around[inner]];
            inner = around[inner];
        }
        if inner == current {
            return None;
        }
        around[inner] = current;
        self.loops[inner].parent = Some(current);
        self.loops[current].size += self.loops[inner].size;
        Some(self.loops[inner].header)
    }

    fn number(&mut self) {
        let mut next_child = SecondaryMap::<Loop, u32>::new();
        let mut next_root = 0;
        for id in self.loops.keys().rev() {
            let parent = self.parent(id);
            let next = parent.map_or(&mut next_root, |parent| &mut next_child[parent]);
            self.loops[id].start = *next;
            *next += self.loops[id].size;
            self.loops[id].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            next_child[id] = self.loops[id].start + 1;
        }
    }

    /// Every loop, inner ones before those around them.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// The one block through which a loop is entered.
    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    /// The loop directly around a loop.
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent
    }

    /// The smallest loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loop that `block` is the header of.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&id| self.header(id) == block)
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    /// Whether `block` is in a loop, at any depth.
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let outer = &self.loops[id];
        self.innermost(block)
            .is_some_and(|inner| self.loops[inner].start.wrapping_sub(outer.start) < outer.size)
    }
}
