//! Gives some edges their own copy of the code that they lead to.
//!
//! Jump threading, loop rotation, peeling and unrolling are all this one step. Instructions are
//! copied with their operands unchanged, and each becomes, with its copies, a variable. SSA form is
//! restored once, after the pass has made all its copies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Role, Variables};
use crate::ir::analysis::Cfg;
use crate::ir::{Block, Function, Op, Type, Value};

#[derive(Default)]
pub struct Duplicator {
    variables: Variables,
    has_copied: bool,
}

impl Duplicator {
    /// Copies `region`, which is entered only at its first block, and sends the edges from `sources`
    /// to the copy instead. Copied edges back to the first block go to the original. Gives the
    /// copies, in order.
    pub fn copy(
        &mut self,
        function: &mut Function,
        region: &[Block],
        sources: &[Block],
    ) -> Vec<Block> {
        self.has_copied = true;
        let head = region[0];
        let copies: Vec<Block> =
            region.iter().map(|&block| self.copy_block(function, block)).collect();
        let copy_of: FxHashMap<Block, Block> =
            region.iter().copied().zip(copies.iter().copied()).collect();
        for (&block, &copy) in region.iter().zip(&copies) {
            let mut terminator = function[block].terminator.clone();
            terminator.for_each_successor_mut(|target| match copy_of.get(target) {
                Some(&inner) if *target != head => *target = inner,
                _ => function.copy_entries(*target, block, copy),
            });
            function[copy].terminator = terminator;
        }
        for &copy in &copies[1..] {
            function.edit_phis(copy, |incoming| {
                incoming
                    .retain_mut(|(from, _)| copy_of.get(from).map(|&new| *from = new).is_some());
            });
        }
        let moved: FxHashSet<Block> = sources.iter().copied().collect();
        function.edit_phis(head, |incoming| incoming.retain(|(from, _)| !moved.contains(from)));
        function.edit_phis(copies[0], |incoming| incoming.retain(|(from, _)| moved.contains(from)));
        sources.iter().for_each(|&from| function.redirect(from, head, copies[0]));
        copies
    }

    fn copy_block(&mut self, function: &mut Function, block: Block) -> Block {
        let copy = function.add_block(function[block].name);
        function[copy] = function[block].clone();
        for position in 0..function[copy].instructions.len() {
            let original = function[copy].instructions[position];
            function[copy].instructions[position] = self.copy_instruction(function, original);
        }
        copy
    }

    fn copy_instruction(&mut self, function: &mut Function, original: Value) -> Value {
        let data = function[original].clone();
        if data.ty != Type::Void && matches!(self.variables.roles[original], Role::None) {
            self.variables.roles[original] = Role::Copy(self.variables.declare(data.ty, data.name));
        }
        let copy = function.values.push(data);
        self.variables.roles[copy] = self.variables.roles[original];
        copy
    }

    /// Restores SSA form, and tells whether anything was copied.
    pub fn finish(self, function: &mut Function) -> bool {
        self.finish_within(function, usize::MAX)
    }

    /// Like [`Self::finish`], but returns false and leaves `function` invalid if SSA form needs
    /// more than `max_operands` phi operands.
    pub fn finish_within(self, function: &mut Function, max_operands: usize) -> bool {
        self.has_copied && {
            function.drop_unreachable(&Cfg::new(function));
            function.drop_stale_entries();
            self.variables.promote(function, max_operands)
        }
    }

    /// How many instructions copying `region` would add, or `None` if it must not be copied.
    pub fn cost(function: &Function, region: &[Block]) -> Option<usize> {
        let instructions = region.iter().flat_map(|&block| &function[block].instructions);
        instructions
            .map(|&value| match function[value].op {
                Op::Alloca(_) => None,
                Op::Phi(_) => Some(0),
                _ => Some(1),
            })
            .sum()
    }
}
