//! Selects comparisons and what reads them, the ends of blocks, and the moves that replace phis.

use super::{Selector, order};
use crate::backend::native::code::{self, Instruction, Label, Opcode, Operand, Width};
use crate::backend::native::parallel::{self, Moves};
use crate::ir::analysis::Groups;
use crate::ir::{BinaryOp, Block, CastOp, Name, Op, Predicate, Terminator, Type, Value};

impl Selector<'_> {
    /// Makes each block's empty machine block, and after it one for each edge that needs its own.
    pub(super) fn make_blocks(&mut self, order: &[(Block, f32)]) {
        for &(block, frequency) in order {
            self.labels[block] =
                Some(self.code.blocks.push(code::Block { frequency, ..code::Block::default() }));
            for to in self.function[block].terminator.successors() {
                if self.needs_block(block, to) {
                    let frequency =
                        frequency * order::probability(self.function, &self.loops, block, to);
                    let edge = code::Block { frequency, is_edge: true, ..code::Block::default() };
                    self.code.blocks.push(edge);
                }
            }
        }
    }

    /// Whether an edge has moves that must not happen on its sibling.
    fn needs_block(&self, from: Block, to: Block) -> bool {
        let first = self.function[to].instructions.first();
        matches!(self.function[from].terminator, Terminator::Branch { .. })
            && first.is_some_and(|&first| matches!(self.function[first].op, Op::Phi(_)))
    }

    /// Files each entry of each phi under the block that it comes from.
    pub(super) fn gather_phis(&mut self, order: &[(Block, f32)]) {
        let mut entries = Vec::new();
        for &(block, _) in order {
            for &phi in self.function.phis(block).iter().filter(|&&phi| self.use_counts[phi] > 0) {
                let Op::Phi(incoming) = &self.function[phi].op else { continue };
                entries.extend(incoming.iter().map(|&(from, value)| (from, (block, phi, value))));
            }
        }
        self.edge_moves = Groups::new(self.function.blocks.len(), &entries);
    }

    pub(super) fn terminator(&mut self) {
        let label = self.label(self.block);
        match self.function[self.block].terminator {
            Terminator::Jump(to) => self.jump(label, to),
            Terminator::Branch { condition, if_true, if_false } => {
                let mut edge = label;
                for to in [if_true, if_false] {
                    let successor = if self.needs_block(self.block, to) {
                        edge = Label::from_u32(edge.as_u32() + 1);
                        self.jump(edge, to);
                        self.code.blocks[edge].instructions = std::mem::take(&mut self.reversed);
                        edge
                    } else {
                        self.label(to)
                    };
                    self.code.blocks[label].successors.push(successor);
                }
                let predicate = self.set_flags(condition);
                self.emit(Opcode::Branch(predicate), None, &[]);
            }
            Terminator::Return(value) => {
                let status = (self.function.name == Name::MAIN).then_some(Operand::Immediate(0));
                let extension = self.function.result_extension;
                let result = value
                    .map(|value| {
                        self.extend_for_abi(value, extension).unwrap_or_else(|| self.whole(value))
                    })
                    .or(status);
                self.emit(Opcode::Return, None, result.as_slice());
            }
            Terminator::Unreachable | Terminator::Opaque(_) => self.emit(Opcode::Trap, None, &[]),
        }
    }

    /// Ends the machine block `label` by giving the phis of `to` their values and going there.
    fn jump(&mut self, label: Label, to: Block) {
        let mut moves = Moves::new();
        for position in 0..self.edge_moves[self.block].len() {
            let (block, phi, value) = self.edge_moves[self.block][position];
            if block == to {
                moves.push((self.operand(phi), self.whole(value)));
            }
        }
        // Both edges of a branch may go to one block.
        moves.dedup();
        if !moves.is_empty() {
            let spare = Operand::Virtual(self.code.new_virtual());
            parallel::sequence(moves, spare, |to, from| {
                self.reversed.push(Instruction::copy(to, from, self.origin));
            });
        }
        self.emit(Opcode::Jump, None, &[]);
        let successor = self.label(to);
        self.code.blocks[label].successors.push(successor);
    }

    /// The result of a comparison, as 0 or 1.
    pub(super) fn truth(&mut self, comparison: Value) -> Operand {
        let predicate = self.set_flags(comparison);
        self.compute(Opcode::Set(predicate), &[])
    }

    pub(super) fn choose(&mut self, condition: Value, if_true: Value, if_false: Value) -> Operand {
        let choices = [self.whole(if_true), self.whole(if_false)];
        let predicate = self.set_flags(condition);
        self.compute(Opcode::Select(predicate), &choices)
    }

    /// Sets the flags, and gives the relation that they show just if the condition holds. A
    /// comparison is made afresh for each reader, which costs no more than to test a saved result.
    fn set_flags(&mut self, mut condition: Value) -> Predicate {
        let mut is_negated = false;
        while let Some((inner, negates)) = self.retested(condition) {
            (condition, is_negated) = (inner, is_negated != negates);
        }
        let predicate = self.compare(condition);
        if is_negated { predicate.negated() } else { predicate }
    }

    /// The condition that this one only widens and compares with zero, and whether that negates it.
    fn retested(&self, condition: Value) -> Option<(Value, bool)> {
        let Op::Compare { predicate, lhs, rhs } = self.function[condition].op else { return None };
        let &Op::Cast { op: CastOp::ZExt, operand } = self.absorbable(lhs)? else { return None };
        let is_retest = self.function[operand].ty == Type::I1
            && self.function.as_int(rhs) == Some(0)
            && self.use_counts[operand] == 1
            && matches!(predicate, Predicate::Eq | Predicate::Ne);
        is_retest.then_some((operand, predicate == Predicate::Eq))
    }

    fn compare(&mut self, condition: Value) -> Predicate {
        let function = self.function;
        let Op::Compare { mut predicate, mut lhs, mut rhs } = function[condition].op else {
            let truth = self.operand(condition);
            self.emit(Opcode::Compare(Width::Word), None, &[truth, Operand::Immediate(0)]);
            return Predicate::Ne;
        };
        if function[lhs].op.is_constant() {
            (predicate, lhs, rhs) = (predicate.swapped(), rhs, lhs);
        }
        let width = Width::of(function[lhs].ty);
        let is_equality = matches!(predicate, Predicate::Eq | Predicate::Ne);
        if is_equality
            && function.as_int(rhs) == Some(0)
            && let Some(&Op::Binary { op: BinaryOp::And, lhs, rhs }) = self.absorbable(lhs)
        {
            let operands = [self.operand(lhs), self.operand(rhs)];
            self.emit(Opcode::Test(width), None, &operands);
            return predicate;
        }
        // Extending the sign keeps the unsigned order too.
        let operands = [lhs, rhs].map(|value| match is_equality {
            true => self.operand(value),
            false => self.extended(value, true, width),
        });
        self.emit(Opcode::Compare(width), None, &operands);
        predicate
    }
}
