//! The rules for arithmetic.

use super::Combiner;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Op, Type, Value};

impl Combiner<'_, '_> {
    pub fn simplify_binary(
        &mut self,
        op: BinaryOp,
        lhs: Value,
        rhs: Value,
        ty: Type,
    ) -> Option<Value> {
        match (self.number(lhs), self.number(rhs)) {
            (Some(lhs), Some(rhs)) => Some(self.int(ty, op.apply(ty, lhs, rhs)?)),
            (Some(_), None) if op.is_commutative() => Some(self.binary(op, rhs, lhs)),
            (None, Some(number)) => self.by_constant(op, lhs, number, ty),
            _ => self.by_variable(op, lhs, rhs, ty),
        }
    }

    fn by_constant(&mut self, op: BinaryOp, lhs: Value, number: i64, ty: Type) -> Option<Value> {
        let magnitude = ty.unsigned(number);
        Some(match (op, number) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | SDiv | UDiv, 1) | (And, -1) => {
                lhs
            }
            (Mul | And, 0) | (SRem, 1 | -1) | (URem, 1) => self.int(ty, 0),
            (Or, -1) => self.int(ty, -1),
            (Mul | SDiv, -1) => {
                let zero = self.int(ty, 0);
                self.binary(Sub, zero, lhs)
            }
            (Sub, _) => self.binary_with(Add, lhs, number.wrapping_neg()),
            (UDiv, _) if magnitude.is_power_of_two() => {
                self.binary_with(LShr, lhs, magnitude.ilog2().into())
            }
            (URem, _) if magnitude.is_power_of_two() => {
                self.binary_with(And, lhs, (magnitude - 1) as i64)
            }
            (Xor, -1) if let Op::Compare { predicate, lhs, rhs } = *self.op(lhs) => {
                self.compare(predicate.negated(), lhs, rhs)
            }
            // These operators are associative too, so two constants in a row become one.
            _ if op.is_commutative()
                && let Some((inner, first)) = self.with_constant(op, lhs) =>
            {
                self.binary_with(op, inner, op.apply(ty, first, number)?)
            }
            (SRem | URem, _) if self.with_constant(op, lhs).is_some_and(|(_, by)| by == number) => {
                lhs
            }
            _ => return None,
        })
    }

    fn by_variable(&mut self, op: BinaryOp, lhs: Value, rhs: Value, ty: Type) -> Option<Value> {
        let parts = |value, wanted| match *self.op(value) {
            Op::Binary { op, lhs, rhs } if op == wanted => Some((lhs, rhs)),
            _ => None,
        };
        let negated = |value| parts(value, Sub).filter(|&(zero, _)| self.number(zero) == Some(0));
        Some(match op {
            Sub | Xor if lhs == rhs => self.int(ty, 0),
            And | Or if lhs == rhs => lhs,
            Add if let Some((_, rhs)) = negated(rhs) => self.binary(Sub, lhs, rhs),
            Add if let Some((_, lhs)) = negated(lhs) => self.binary(Sub, rhs, lhs),
            Sub if let Some((_, rhs)) = negated(rhs) => self.binary(Add, lhs, rhs),
            Add if let Some((whole, part)) = parts(lhs, Sub)
                && part == rhs =>
            {
                whole
            }
            Sub if let Some((first, second)) = parts(lhs, Add)
                && second == rhs =>
            {
                first
            }
            Sub if let Some((first, second)) = parts(lhs, Add)
                && first == rhs =>
            {
                second
            }
            Sub if let Some((whole, part)) = parts(rhs, Sub)
                && whole == lhs =>
            {
                part
            }
            _ => return None,
        })
    }
}
