//! The rules for comparisons.

use super::Combiner;
use crate::ir::Predicate::{self, *};
use crate::ir::analysis::Range;
use crate::ir::{BinaryOp, CastOp, Op, Type, Value};

impl Combiner<'_, '_> {
    pub fn simplify_compare(
        &mut self,
        predicate: Predicate,
        lhs: Value,
        rhs: Value,
    ) -> Option<Value> {
        match (self.number(lhs), self.number(rhs)) {
            (Some(lhs), Some(rhs)) => Some(self.truth(predicate.holds(lhs, rhs))),
            (Some(_), None) => Some(self.compare(predicate.swapped(), rhs, lhs)),
            (None, Some(number)) => self.against_constant(predicate, lhs, number),
            _ if lhs == rhs => Some(self.truth(predicate.holds(0, 0))),
            // Sign extension keeps both signed and unsigned order.
            _ => match (self.op(lhs), self.op(rhs)) {
                (
                    &Op::Cast { op: CastOp::SExt, operand: lhs },
                    &Op::Cast { op: CastOp::SExt, operand: rhs },
                ) if self.ty(lhs) == self.ty(rhs) => Some(self.compare(predicate, lhs, rhs)),
                _ => None,
            },
        }
    }

    fn against_constant(&mut self, predicate: Predicate, lhs: Value, number: i64) -> Option<Value> {
        let ty = self.ty(lhs);
        let holds = |candidate| predicate.holds(candidate, number);
        let is_equality = matches!(predicate, Eq | Ne);
        Some(match *self.op(lhs) {
            _ if ty == Type::I1 => self.function_of(lhs, holds(-1), holds(0)),
            Op::Cast { op, operand } if self.ty(operand) == Type::I1 => {
                self.function_of(operand, holds(op.apply(Type::I1, ty, -1)), holds(0))
            }
            Op::Select { condition, if_true, if_false } => {
                let (yes, no) = (self.number(if_true)?, self.number(if_false)?);
                self.function_of(condition, holds(yes), holds(no))
            }
            Op::Cast { op: CastOp::SExt, operand } => {
                let narrow = Range::full(self.ty(operand));
                if narrow.contains(number) {
                    self.compare_with(predicate, operand, number)
                } else {
                    let outcome = Range::compare(predicate, narrow, Range::exactly(number));
                    self.int(Type::I1, outcome.constant()?)
                }
            }
            Op::Binary { op: BinaryOp::Sub, lhs, rhs } if is_equality && number == 0 => {
                self.compare(predicate, lhs, rhs)
            }
            // A remainder by a power of two is zero just when the low bits are, whatever the sign.
            Op::Binary { op: BinaryOp::SRem, lhs, rhs } if is_equality && number == 0 => {
                let divisor = self.number(rhs)?.unsigned_abs();
                let mask = divisor.is_power_of_two().then(|| divisor - 1)?;
                let low_bits = self.binary_with(BinaryOp::And, lhs, mask as i64);
                self.compare_with(predicate, low_bits, 0)
            }
            _ if is_equality && self.uses[lhs] == 1 => {
                let (inner, addend) = self.with_constant(BinaryOp::Add, lhs)?;
                self.compare_with(predicate, inner, number.wrapping_sub(addend))
            }
            _ => return None,
        })
    }

    /// The truth value that is `when_true` where `condition` holds, and `when_false` elsewhere.
    fn function_of(&mut self, condition: Value, when_true: bool, when_false: bool) -> Value {
        match (when_true, when_false) {
            (true, false) => condition,
            (false, true) => self.not(condition),
            _ => self.truth(when_true),
        }
    }

    fn compare_with(&mut self, predicate: Predicate, lhs: Value, number: i64) -> Value {
        let rhs = self.int(self.ty(lhs), number);
        self.compare(predicate, lhs, rhs)
    }

    fn truth(&mut self, holds: bool) -> Value {
        self.int(Type::I1, holds.into())
    }
}
