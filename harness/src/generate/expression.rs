//! Expressions that give a number.

use super::range::Range;
use super::writer::{Effect, Variable, Writer};
use crate::feature::Feature::*;
use crate::tree::{BinaryOp, Expr};
use BinaryOp::{Add, Divide, Multiply, Remainder, Subtract};

const EDGES: [i32; 14] = [0, 1, -1, 2, 7, 8, 16, 127, 128, -128, -129, 255, 256, 32767];
const LARGE_EDGES: [i32; 7] = [32768, 65535, 65536, -65537, 1 << 30, i32::MAX, -i32::MAX];

/// An expression, and what is known of it.
#[derive(Clone)]
pub(super) struct Number {
    pub(super) expr: Expr,
    pub(super) range: Range,
    /// Whether it is made of constants alone.
    pub(super) is_constant: bool,
}

impl Number {
    pub(super) fn new(expr: Expr, range: Range) -> Self {
        Self { expr, range, is_constant: false }
    }
}

impl From<i32> for Number {
    fn from(value: i32) -> Self {
        Self { expr: Expr::Number(value), range: Range::new(value, value), is_constant: true }
    }
}

impl From<&Variable> for Number {
    fn from(variable: &Variable) -> Self {
        Self::new(variable.read(), variable.range)
    }
}

type Form<'a> = fn(&mut Writer<'a>, usize) -> Option<Number>;

impl<'a> Writer<'a> {
    /// Any number, with operators nested at most `depth` deep.
    pub(super) fn number(&mut self, depth: usize) -> Number {
        let deeper = usize::from(depth > 0);
        let may_step = matches!(self.effect, Effect::Step(_) | Effect::Any);
        let forms: [(usize, Form<'a>); 9] = [
            (8, |writer, _| Some(writer.constant())),
            (22, |writer, _| writer.scalar()),
            (self.given(Arrays, 8), Self::element),
            (self.given(IncrementValues, 10) * usize::from(may_step), |writer, _| writer.step()),
            (30 * deeper, Self::arithmetic),
            (self.given(Chains, 6) * deeper, Self::chain),
            (self.given(Division, 10) * deeper, Self::division),
            (self.given(Functions, 10) * deeper, Self::call_for_value),
            (self.given(ComparisonValues, 6) * deeper, |writer, depth| writer.truth_value(depth)),
        ];
        let form = self.choices.weighted(&forms);
        let number = form(self, depth.saturating_sub(1));
        number.or_else(|| self.scalar()).unwrap_or_else(|| self.constant())
    }

    /// A number that is not made of constants alone, if any variable is in reach.
    pub(super) fn varying(&mut self, depth: usize) -> Number {
        let number = self.number(depth);
        if number.is_constant { self.scalar().unwrap_or(number) } else { number }
    }

    pub(super) fn constant(&mut self) -> Number {
        let value = match self.choices.below(16) {
            0..=7 => self.choices.between(1, 12),
            8..=10 => self.choices.between(-100, 100),
            11 if self.has(LargeConstants) => self.choices.between(-i32::MAX, i32::MAX),
            12 if self.sometimes(LeastInt, 50) => i32::MIN,
            12 if self.has(LargeConstants) => self.choices.one_of(&LARGE_EDGES),
            13 if self.has(CharConstants) => {
                let odd = self.sometimes(OddCharacters, 50);
                let byte =
                    self.choices.one_of(if odd { b"\\'" } else { b"az09AZ ~\n\t".as_slice() });
                return Number { expr: Expr::Character(byte), ..i32::from(byte).into() };
            }
            _ => self.choices.one_of(&EDGES),
        };
        value.into()
    }

    pub(super) fn scalar(&mut self) -> Option<Number> {
        self.find(Variable::is_scalar).map(|place| (&self.variables[place]).into())
    }

    fn element(&mut self, depth: usize) -> Option<Number> {
        if matches!(self.effect, Effect::Call { .. }) {
            return None;
        }
        let array = self.pick(|variable| !variable.is_scalar())?;
        Some(Number::new(self.subscript(&array, depth), Range::of(array.ty)))
    }

    pub(super) fn subscript(&mut self, array: &Variable, depth: usize) -> Expr {
        let index = self.within(Range::new(0, array.length - 1), depth);
        Expr::Element(array.name.clone(), index.expr.into())
    }

    pub(super) fn step(&mut self) -> Option<Number> {
        let place = match self.effect {
            Effect::Step(place) => {
                self.effect = Effect::None;
                place
            }
            _ => self.find(Variable::is_free)?,
        };
        let step = self.choices.one_of(&[Expr::Increment, Expr::Decrement]);
        let variable = &self.variables[place];
        Some(Number::new(step(variable.name.clone()), variable.range))
    }

    fn arithmetic(&mut self, depth: usize) -> Option<Number> {
        let op = self.choices.weighted(&[
            (3, Add),
            (2, Subtract),
            (self.given(Multiplication, 2), Multiply),
        ]);
        let left = self.number(depth);
        let right = self.partner(&left, depth)?;
        Some(self.join(left, op, right))
    }

    /// A second operand, which makes an operation on constants alone only where that is allowed.
    pub(super) fn partner(&mut self, left: &Number, depth: usize) -> Option<Number> {
        if left.is_constant && !self.has(ConstantOperands) {
            return Some(self.varying(depth)).filter(|right| !right.is_constant);
        }
        Some(self.unlike(left, depth))
    }

    /// A number that is seldom the same as another, since `x - x` and `x < x` test little.
    pub(super) fn unlike(&mut self, other: &Number, depth: usize) -> Number {
        let number = self.number(depth);
        if number.expr == other.expr && self.choices.chance(90) { self.constant() } else { number }
    }

    fn chain(&mut self, depth: usize) -> Option<Number> {
        let is_product = self.sometimes(Multiplication, 25);
        let mut chain = self.scalar()?;
        for _ in 0..self.choices.between(2, 6) {
            let op = if is_product { Multiply } else { self.choices.one_of(&[Add, Subtract]) };
            let operand = self.number(depth.min(1));
            chain = self.join(chain, op, operand);
        }
        Some(chain)
    }

    fn division(&mut self, depth: usize) -> Option<Number> {
        let dividend =
            if self.has(ConstantOperands) { self.number(depth) } else { self.varying(depth) };
        let range = dividend.range;
        let safe = self.pick(|variable| variable.is_scalar() && range.divides_by(variable.range));
        let divisor = match safe {
            Some(variable) if self.choices.chance(60) => (&variable).into(),
            _ if self.choices.chance(25) => self.within(Range::new(1, 9), depth),
            _ => self.constant(),
        };
        let is_allowed =
            self.has(ConstantOperands) || !(dividend.is_constant && divisor.is_constant);
        let op = self.choices.one_of(&[Divide, Remainder]);
        (is_allowed && range.divides_by(divisor.range)).then(|| self.join(dividend, op, divisor))
    }

    /// A number that is sure to lie in a range of small numbers.
    pub(super) fn within(&mut self, range: Range, depth: usize) -> Number {
        let fitting = self.pick(|variable| variable.is_scalar() && variable.range.is_within(range));
        let narrow =
            |variable: &Variable| variable.is_scalar() && variable.range.span() <= range.span();
        match (self.choices.below(10), fitting) {
            (1..=6, Some(variable)) => return (&variable).into(),
            (1..=7, _) => {
                if let Some(variable) = self.pick(narrow) {
                    let Range { low, high } = variable.range;
                    return match self.choices.between(range.low - low, range.high - high) {
                        _ if self.choices.chance(25) => {
                            self.join((range.low + high).into(), Subtract, (&variable).into())
                        }
                        shift => self.shifted((&variable).into(), shift),
                    };
                }
            }
            (8.., _) if self.has(Division) && range.span() > 1 => {
                let any = self.varying(depth);
                if !any.is_constant {
                    let count = if any.range.low < 0 { range.span() / 2 } else { range.span() } + 1;
                    let rest = self.join(any, Remainder, (count as i32).into());
                    let shift = range.low - rest.range.low;
                    return self.shifted(rest, shift);
                }
            }
            _ => {}
        }
        self.choices.between(range.low, range.high).into()
    }

    pub(super) fn shifted(&mut self, number: Number, by: i32) -> Number {
        match by {
            0 => number,
            1.. => self.join(number, Add, by.into()),
            _ => self.join(number, Subtract, (-by).into()),
        }
    }

    /// Applies an operator, with parentheses wherever leaving them out would be a feature that is off.
    pub(super) fn join(&mut self, left: Number, op: BinaryOp, right: Number) -> Number {
        let range = left.range.apply(op, right.range);
        let is_constant = left.is_constant && right.is_constant;
        let operand = |expr: Expr, is_left: bool| {
            let is_bare = match &expr {
                Expr::Binary(own, _) if is_left && own.precedence() == op.precedence() => {
                    let orders = matches!(op, BinaryOp::Less | BinaryOp::Greater);
                    self.has(if orders { MixedComparisons } else { Chains })
                }
                Expr::Binary(..) | Expr::Not(_) => self.has(MixedPrecedence),
                _ => true,
            };
            if is_bare { expr } else { Expr::Group(expr.into()) }
        };
        let expr = Expr::binary(operand(left.expr, true), op, operand(right.expr, false));
        Number { expr, range, is_constant }
    }
}
