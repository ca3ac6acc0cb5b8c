//! Expressions that give a truth value.

use super::expression::Number;
use super::range::Range;
use super::writer::Writer;
use crate::feature::Feature::*;
use crate::tree::BinaryOp::{self, And, Equal, Greater, Less, NotEqual, Or};
use crate::tree::Expr;

impl Writer<'_> {
    /// The whole condition of an `if` or a `while`.
    pub(super) fn condition(&mut self) -> Expr {
        if self.sometimes(ConstantConditions, 15) {
            let constant = self.choices.one_of(&[1, 0, 2]).into();
            match (self.has(ConstantOperands), self.has(NumberConditions)) {
                (true, _) if self.choices.chance(50) => {
                    return self.join(constant, Less, 2.into()).expr;
                }
                (_, true) => return constant.expr,
                _ => {}
            }
        }
        let depth = self.choices.below(3);
        // `&&` and `||` order their operands, so each may have a side effect of its own.
        let operand = |writer: &mut Self| writer.full("", |writer| writer.test(depth));
        if self.sometimes(ShortCircuit, 35) {
            return self.logical(operand).expr;
        }
        operand(self).expr
    }

    /// A comparison, `!`, `&&` or `||` whose result is used as a number.
    pub(super) fn truth_value(&mut self, depth: usize) -> Option<Number> {
        self.scalar()?;
        Some(self.test(depth + 1))
    }

    /// Something whose truth is tested, and which is not constant.
    pub(super) fn test(&mut self, depth: usize) -> Number {
        let deeper = depth.saturating_sub(1);
        if depth > 0 && self.sometimes(ShortCircuitValues, 30) {
            return self.logical(|writer| writer.test(deeper));
        }
        if self.sometimes(Not, 15) {
            let operand = self.test(deeper);
            return Number::new(Expr::Not(operand.expr.into()), Range::TRUTH);
        }
        let left = self.varying(deeper);
        if self.sometimes(NumberConditions, 15) {
            return left;
        }
        let op = self.choices.weighted(&[(4, Less), (4, Greater), (3, NotEqual), (1, Equal)]);
        let right = if self.choices.chance(30) {
            self.near(left.range)
        } else {
            self.unlike(&left, deeper)
        };
        self.join(left, op, right)
    }

    /// A constant that a value in this range may well fall on either side of.
    fn near(&mut self, range: Range) -> Number {
        let (low, high) = (range.low.clamp(-4, 100), range.high.clamp(-100, 12));
        self.choices.between(low.min(high), high).into()
    }

    fn logical(&mut self, mut operand: impl FnMut(&mut Self) -> Number) -> Number {
        let op: BinaryOp = self.choices.weighted(&[(3, Or), (2, And)]);
        let mut chain = operand(self);
        let may_chain = self.has(Chains) && self.choices.chance(30);
        for _ in 0..if may_chain { self.choices.between(2, 4) } else { 1 } {
            let next = operand(self);
            chain = self.join(chain, op, next);
        }
        chain
    }
}
