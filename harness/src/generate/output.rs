//! Statements that make what a program has computed show in its output.

use super::expression::Number;
use super::range::Range;
use super::writer::{Variable, Writer};
use crate::feature::Feature::*;
use crate::tree::BinaryOp::{Add, Greater, Multiply, Subtract};
use crate::tree::{Block, Expr, Stmt, Type};

const CONVERSIONS: [&str; 9] = ["%i", "%u", "%x", "%X", "%o", "%5d", "%-4d", "%03d", "%+d"];
/// A statement that may run more often than this in one call does not print.
const MOST_PRINTS: usize = 30;

/// How many functions leave some of their variables out of their results.
const FORGETFUL_PERCENT: usize = 20;

impl Writer<'_> {
    pub(super) fn may_print(&self) -> bool {
        !self.current().is_pure && self.frame.weight <= MOST_PRINTS
    }

    pub(super) fn print(&mut self) -> Option<Stmt> {
        if self.sometimes(Strings, 25) {
            let text = Variable {
                is_text: true,
                is_fixed: true,
                length: 1,
                ..Variable::new("".into(), Type::CharArray)
            };
            if let Some(text) = self.array_for(&text) {
                return Some(Stmt::Expr(Expr::printf("%s\n", [text])));
            }
        }
        let count = if self.sometimes(ManyArguments, 15) { 8 } else { self.choices.between(1, 3) };
        let values = self.full("", |writer| (0..count).map(|_| writer.varying(1).expr).collect());
        let call = self.printf(values);
        if self.has(If) && self.sometimes(PrintfValue, 20) && self.has(NumberConditions) {
            let marker = Stmt::Expr(Expr::printf("printed\n", []));
            return Some(Stmt::If(call, Block::of(vec![marker]), None));
        }
        Some(Stmt::Expr(call))
    }

    fn printf(&mut self, mut values: Vec<Expr>) -> Expr {
        let mut conversion = |_| match self.sometimes(Formats, 20) {
            true => self.choices.one_of(&CONVERSIONS),
            false => "%d",
        };
        let format = values.iter().map(&mut conversion).collect::<Vec<_>>().join(" ") + "\n";
        if self.sometimes(SurplusArguments, 10) && values.len() < 5 {
            values.push(Expr::Number(0));
        }
        // Printing costs a small device far more than any other statement.
        self.frame.cost += self.frame.weight * 4;
        Expr::printf(format, values)
    }

    /// Mixes a number into a variable of an enclosing scope.
    pub(super) fn absorb(&mut self, number: Number) -> Option<Stmt> {
        let is_wide = |variable: &Variable| variable.is_free() && variable.ty == Type::Int;
        let sink = self.pick(is_wide).or_else(|| self.pick(Variable::is_free))?;
        Some(self.absorb_into(&sink, number))
    }

    fn absorb_into(&mut self, sink: &Variable, number: Number) -> Stmt {
        let (old, op) = match self.sometimes(Multiplication, 40) {
            true => (self.join(sink.into(), Multiply, 3.into()), Add),
            false => (sink.into(), self.choices.one_of(&[Add, Subtract])),
        };
        Stmt::Assign(sink.read(), self.join(old, op, number).expr)
    }

    /// Before the variables from `first` on go out of scope, mixes them into one that stays.
    pub(super) fn hand_over(&mut self, first: usize, out: &mut Vec<Stmt>) {
        let leaving = self.variables.split_off(first);
        for variable in leaving.iter().filter(|variable| variable.is_scalar()) {
            out.extend(self.absorb(variable.into()));
        }
    }

    /// Ends a function by printing its variables, or by mixing them into its result, which it gives.
    pub(super) fn account_for_all(&mut self, out: &mut Vec<Stmt>) -> Number {
        let is_wide = |variable: &&Variable| variable.is_free() && variable.ty == Type::Int;
        let sink = self.variables.iter().rfind(is_wide).expect("each function has one").clone();
        let (mut scalars, arrays): (Vec<_>, _) =
            self.variables.iter().cloned().partition(Variable::is_scalar);
        // A compiler must also meet values and phis that nothing needs.
        if !self.frame.is_main && self.choices.chance(FORGETFUL_PERCENT) {
            scalars.retain(|scalar| scalar.name == sink.name || self.choices.chance(40));
        }
        for array in arrays.iter().filter(|array| !array.is_fixed) {
            self.for_each_index(array.length, out, |writer, index| {
                let element = Expr::Element(array.name.clone(), index.expr.into());
                writer.absorb_into(&sink, Number::new(element, Range::INT))
            });
        }
        if !self.current().is_pure {
            for some in scalars.chunks(5) {
                out.push(Stmt::Expr(self.printf(some.iter().map(Variable::read).collect())));
            }
            let is_signed = self.sometimes(ComparisonValues, 20);
            return if is_signed {
                self.join((&sink).into(), Greater, 0.into())
            } else {
                (&sink).into()
            };
        }
        let others = scalars.iter().filter(|other| other.name != sink.name && !other.is_fixed);
        others.fold((&sink).into(), |sum, other| self.join(sum, Add, other.into()))
    }
}
