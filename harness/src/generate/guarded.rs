//! Divisions and subscripts that only a branch or a loop's condition protects.

use super::expression::Number;
use super::range::Range;
use super::writer::{Variable, Writer};
use crate::feature::Feature::*;
use crate::tree::BinaryOp::{And, Divide, Greater, Less, Remainder};
use crate::tree::{Block, Expr, Stmt};

impl Writer<'_> {
    /// An `if` that narrows a variable's range, and a body that leans on that.
    pub(super) fn guarded(&mut self, out: &mut Vec<Stmt>) -> Option<()> {
        let place = self.find(|variable| {
            variable.is_scalar() && variable.range.low <= 0 && variable.range.high > 1
        })?;
        let variable = self.variables[place].clone();
        let mut range = Range::new(1, variable.range.high);
        let mut condition = self.join((&variable).into(), Greater, 0.into());
        let array = self.pick(|array| array.length > 1 && array.length <= range.high);
        if let Some(array) = array.filter(|_| self.sometimes(ShortCircuit, 50)) {
            range.high = array.length - 1;
            let fits = self.join((&variable).into(), Less, array.length.into());
            condition = self.join(condition, And, fits);
        }
        let then = self.knowing(place, range, |writer| writer.leaning_on(place));
        out.push(Stmt::If(condition.expr, then, None));
        Some(())
    }

    /// A body that begins by dividing or indexing by a variable that is known to be positive.
    pub(super) fn leaning_on(&mut self, place: usize) -> Block {
        self.body_after(|writer, out| {
            let variable = writer.variables[place].clone();
            let risk = writer.risk(&variable);
            out.extend(risk.and_then(|risk| writer.absorb(risk)));
        })
    }

    fn risk(&mut self, positive: &Variable) -> Option<Number> {
        let array = self.pick(|array| array.length >= positive.range.high);
        if let Some(array) = array.filter(|_| self.choices.chance(50)) {
            let is_past_end = array.length == positive.range.high;
            let index = self.shifted(positive.into(), -i32::from(is_past_end));
            return Some(Number::new(Expr::Element(array.name, index.expr.into()), Range::INT));
        }
        let (dividend, op) = (self.number(0), self.choices.one_of(&[Divide, Remainder]));
        self.has(Division).then(|| self.join(dividend, op, positive.into()))
    }
}
