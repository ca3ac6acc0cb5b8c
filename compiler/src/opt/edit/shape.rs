//! Changes to a function's edges that several passes make.

use cranelift_entity::SecondaryMap;

use crate::ir::analysis::Cfg;
use crate::ir::{Block, Function, Name, Op, Terminator, Value};

impl Function {
    /// After edges have gone: drops their phi entries, and the phis that this leaves trivial.
    pub(in crate::opt) fn prune_phis(&mut self) {
        self.drop_stale_entries();
        self.remove_trivial_phis();
    }

    /// Removes the blocks that `cfg` cannot reach. The phis are the caller's to prune.
    pub(in crate::opt) fn drop_unreachable(&mut self, cfg: &Cfg) {
        self.layout.retain(|&block| cfg.is_reachable(block));
    }

    /// Removes each instruction that `is_unwanted`, and tells whether there were any.
    pub(in crate::opt) fn remove_instructions(
        &mut self,
        mut is_unwanted: impl FnMut(Value) -> bool,
    ) -> bool {
        let mut changed = false;
        for &block in &self.layout {
            let instructions = &mut self.blocks[block].instructions;
            let before = instructions.len();
            instructions.retain(|&value| !is_unwanted(value));
            changed |= instructions.len() < before;
        }
        changed
    }

    /// What a phi takes along the edge from `from`.
    pub(in crate::opt) fn incoming(&self, phi: Value, from: Block) -> Option<Value> {
        let Op::Phi(incoming) = &self[phi].op else { return None };
        incoming.iter().rfind(|entry| entry.0 == from).map(|entry| entry.1)
    }

    /// Gives the phis of `block` an entry for a new edge from `new`, like that from `model`.
    pub(in crate::opt) fn copy_entries(&mut self, block: Block, model: Block, new: Block) {
        self.edit_phis(block, |incoming| {
            let entry = incoming.iter().rfind(|entry| entry.0 == model);
            incoming.extend(entry.map(|&(_, value)| (new, value)));
        });
    }

    /// After terminators have moved between blocks: tells every phi where its edges now come from.
    pub(in crate::opt) fn rename_sources(&mut self, moved_to: &SecondaryMap<Block, Option<Block>>) {
        for position in 0..self.layout.len() {
            self.edit_phis(self.layout[position], |incoming| {
                incoming.iter_mut().for_each(|(from, _)| *from = moved_to[*from].unwrap_or(*from));
            });
        }
    }

    pub(super) fn drop_stale_entries(&mut self) {
        let predecessors = Cfg::predecessor_lists(self);
        let mut edges = SecondaryMap::<Block, u32>::with_capacity(self.blocks.len());
        for position in 0..self.layout.len() {
            let block = self.layout[position];
            self.edit_phis(block, |incoming| {
                if incoming.len() != predecessors[block].len() {
                    predecessors[block].iter().for_each(|&from| edges[from] += 1);
                    incoming.retain(|&(from, _)| {
                        edges[from].checked_sub(1).map(|left| edges[from] = left).is_some()
                    });
                }
            });
        }
    }

    /// Sends each edge from `from` to `old` to `new` instead. The phis are the caller's to mend.
    pub(in crate::opt) fn redirect(&mut self, from: Block, old: Block, new: Block) {
        self[from].terminator.for_each_successor_mut(|target| {
            if *target == old {
                *target = new;
            }
        });
    }

    /// Makes the edges from `sources` into `block` pass through one new block, and gives that.
    pub(in crate::opt) fn funnel(&mut self, sources: &[Block], block: Block, name: Name) -> Block {
        let funnel = self.add_block(name);
        (self[funnel].terminator, self[funnel].origin) =
            (Terminator::Jump(block), self[block].origin);
        let sources: rustc_hash::FxHashSet<Block> = sources.iter().copied().collect();
        sources.iter().for_each(|&from| self.redirect(from, block, funnel));
        for phi in self.phis(block).to_vec() {
            let Op::Phi(incoming) = &self[phi].op else { continue };
            let (moved, mut kept): (Vec<_>, Vec<_>) =
                incoming.iter().copied().partition(|(from, _)| sources.contains(from));
            let mut value = moved[0].1;
            if moved.iter().any(|&(_, other)| other != value) {
                value =
                    self.add_value(Op::Phi(moved), self[phi].ty, self[phi].name, self[phi].origin);
                self[funnel].instructions.push(value);
            }
            kept.push((funnel, value));
            self[phi].op = Op::Phi(kept);
        }
        funnel
    }
}
