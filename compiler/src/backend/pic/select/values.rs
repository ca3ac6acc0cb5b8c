//! The instructions that work out a value, or touch memory.

use super::{Selector, routine_of};
use crate::backend::pic::emit::{Answer, Byte, contents, literal};
use crate::backend::pic::plan::{Shape, size_of};
use crate::ir::BinaryOp::{self, *};
use crate::ir::analysis::Range;
use crate::ir::{CastOp, FunctionId, Op, Type, Value};

/// A truth value is a byte of all ones, as the `i1` called `true` is -1.
const TRUE: u8 = 0xFF;

impl Selector<'_, '_, '_> {
    /// The `count` low bytes of a value. Those that are not kept follow from its range.
    pub(super) fn bytes(&mut self, value: Value, count: usize) -> Vec<Byte> {
        if count > 0 && self.is_pending(value) {
            self.values[value] = self.truth_value(value, TRUE);
        }
        let range = self.plan.range(self.id, value);
        let shape = Shape::of(range);
        let kept = &self.values[value][..shape.bytes.min(count)];
        if shape.is_signed {
            return self.out.resize(kept, count, true);
        }
        [kept, &literal(range.min, count)[kept.len()..]].concat()
    }

    pub(super) fn instruction(&mut self, value: Value) {
        let (function, count) = (self.function, self.widths.kept(value));
        if (count == 0 && !function[value].op.has_effect()) || self.deferred.contains(value) {
            return;
        }
        self.note_origin(function[value].origin);
        self.values[value] = match function[value].op {
            Op::Binary { op, lhs, rhs } => self.binary(value, op, lhs, rhs),
            Op::Compare { .. } => self.truth_value(value, TRUE),
            Op::Cast { op, operand } => self.cast(op, operand, function[value].ty, count),
            Op::Retype { pointer, .. } => self.bytes(pointer, count),
            Op::Select { condition, if_true, if_false } => {
                let [if_true, if_false] = [if_true, if_false].map(|arm| self.bytes(arm, count));
                let (files, done) = (self.out.copy(&if_false), self.out.label());
                self.jump_unless(condition, done);
                self.out.assign(&files, &if_true);
                self.out.place(done);
                contents(&files)
            }
            Op::ElementPtr { storage, base, index } => {
                let [base, index] = [base, index].map(|operand| self.bytes(operand, count));
                let offset = self.out.shift_left(&index, size_of(storage.element).ilog2() as usize);
                self.out.add(&offset, &base)
            }
            Op::Load { address } => {
                let pointer = self.bytes(address, 2);
                self.out.read(&pointer, self.plan.range(self.id, address).max, count)
            }
            Op::Store { value, address } => {
                let number = self.bytes(value, size_of(function[value].ty));
                let pointer = self.bytes(address, 2);
                return self.out.write(&pointer, &number);
            }
            Op::Call { callee, ref args } => self.call(callee, args),
            // An array has a fixed address, or was reserved on entry. Nothing else stands here.
            _ => return,
        };
    }

    fn binary(&mut self, value: Value, op: BinaryOp, lhs: Value, rhs: Value) -> Vec<Byte> {
        let count = self.widths.kept(value);
        let shapes = self.widths.operands(value, lhs, rhs);
        let ranges = self.plan.operand_ranges(self.id, value, [lhs, rhs]);
        let (mut left, mut right) =
            (self.bytes(lhs, shapes[0].bytes), self.bytes(rhs, shapes[1].bytes));
        let is_phi = |operand: Value| matches!(self.function[operand].op, Op::Phi(_));
        let size =
            |range: Range| (range.constant().is_none(), range.max.max(range.min.saturating_neg()));
        // The left operand can be changed in place, which suits a variable that a loop updates.
        let swaps =
            if op == Mul { size(ranges[0]) < size(ranges[1]) } else { is_phi(rhs) && !is_phi(lhs) };
        if op.is_commutative() && swaps {
            std::mem::swap(&mut left, &mut right);
        }
        let is_signed = shapes[0].is_signed;
        let amount = ranges[1].constant().map(|bits| usize::from(bits as u8));
        match (op, amount) {
            (Add, _) => self.out.add(&left, &right),
            (Sub, _) => self.out.subtract(&left, &right),
            (Mul, _) => self.out.multiply(&left, &right),
            (And | Or | Xor, _) => self.out.bitwise(op, &left, &right),
            (Shl, Some(bits)) => self.out.shift_left(&left, bits),
            (Shl, None) => self.out.repeat(&left, right[0], |out, it| out.shift_left(it, 1)),
            (LShr | AShr, Some(bits)) => self.out.shift_right(&left, bits, is_signed, count),
            (LShr | AShr, None) => {
                let shifted = self
                    .out
                    .repeat(&left, right[0], |out, it| out.shift_right(it, 1, is_signed, it.len()));
                self.out.resize(&shifted, count, is_signed)
            }
            (SDiv | UDiv | SRem | URem, _) => {
                let answer =
                    if matches!(op, SDiv | UDiv) { Answer::Quotient } else { Answer::Remainder };
                self.out.divide(answer, [(&left, shapes[0]), (&right, shapes[1])], ranges[1], count)
            }
        }
    }

    fn cast(&mut self, op: CastOp, operand: Value, ty: Type, count: usize) -> Vec<Byte> {
        let from = self.function[operand].ty;
        let low = match op {
            CastOp::ZExt if self.is_pending(operand) => self.truth_value(operand, 1),
            CastOp::ZExt if from == Type::I1 => {
                let truth = self.bytes(operand, 1);
                self.out.bitwise(And, &truth, &literal(1, 1))
            }
            CastOp::ZExt => self.bytes(operand, count.min(size_of(from))),
            CastOp::Trunc if ty == Type::I1 => {
                let byte = self.bytes(operand, 1)[0];
                vec![self.out.spread(byte, 0)]
            }
            CastOp::Trunc | CastOp::SExt => self.bytes(operand, count),
        };
        self.out.resize(&low, count, false)
    }

    fn call(&mut self, callee: FunctionId, args: &[Value]) -> Vec<Byte> {
        let id = routine_of(self.ids, callee);
        let routine = &self.out.program.routines[id];
        // Only the routines of the present group have yet to be given registers.
        let may_return_here = routine.is_recursive && routine.clobbers.is_clear();
        let widths: Vec<_> = routine.signature.params.iter().map(Vec::len).collect();
        let args: Vec<_> =
            args.iter().zip(widths).map(|(&arg, width)| self.bytes(arg, width)).collect();
        let (results, call) = self.out.call(id, &args);
        self.recursive_calls.extend(may_return_here.then_some(call));
        results
    }
}
