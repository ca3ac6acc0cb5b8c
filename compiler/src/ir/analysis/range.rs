//! Intervals of signed integers, and arithmetic on them that allows for wrapping.

use crate::ir::{BinaryOp, CastOp, Predicate, Type};

/// The integers from `min` to `max`, both included. An `i1` is -1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least member.
    pub min: i64,
    /// The greatest member.
    pub max: i64,
}

impl Range {
    /// No integer: the range of a value that is never computed.
    pub const EMPTY: Range = Range { min: i64::MAX, max: i64::MIN };
    /// Every integer.
    pub const ALL: Range = Range { min: i64::MIN, max: i64::MAX };

    /// The integers from `min` to `max`.
    pub fn new(min: i64, max: i64) -> Range {
        if min <= max { Range { min, max } } else { Range::EMPTY }
    }

    /// One integer.
    pub fn exactly(number: i64) -> Range {
        Range { min: number, max: number }
    }

    /// Every value of a type.
    pub fn full(ty: Type) -> Range {
        Range { min: ty.min(), max: ty.max() }
    }

    /// Whether it has no member.
    pub fn is_empty(self) -> bool {
        self.min > self.max
    }

    /// Its member, if it has just one.
    pub fn constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether `number` is a member.
    pub fn contains(self, number: i64) -> bool {
        (self.min..=self.max).contains(&number)
    }

    /// The least range that holds both.
    pub fn union(self, other: Range) -> Range {
        Range { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The members of both.
    pub fn intersection(self, other: Range) -> Range {
        Range::new(self.min.max(other.min), self.max.min(other.max))
    }

    /// The results of an operator, leaving aside those that are undefined.
    pub fn binary(op: BinaryOp, ty: Type, lhs: Range, rhs: Range) -> Range {
        if lhs.is_empty() || rhs.is_empty() {
            return Range::EMPTY;
        }
        let corners = |apply: fn(i128, i128) -> i128| Range::corners(ty, lhs, rhs, apply);
        let is_shift = rhs.min >= 0 && rhs.max < ty.bits().into();
        let are_natural = lhs.min >= 0 && rhs.min >= 0;
        let largest = |range: Range| range.max.max(range.min.saturating_neg());
        match op {
            BinaryOp::Add => corners(|a, b| a + b),
            BinaryOp::Sub => corners(|a, b| a - b),
            BinaryOp::Mul => corners(|a, b| a * b),
            BinaryOp::SDiv if !rhs.contains(0) => corners(|a, b| a / b),
            BinaryOp::UDiv if are_natural && rhs.min > 0 => corners(|a, b| a / b),
            BinaryOp::SDiv | BinaryOp::UDiv if are_natural => Range::new(0, lhs.max),
            // The dividend's size is left out, so that `x = (x + 1) % m` settles in one step.
            BinaryOp::SRem if rhs.min > i64::MIN => {
                let bound = (largest(rhs) - 1).max(0);
                Range::new(if lhs.min < 0 { -bound } else { 0 }, bound)
            }
            BinaryOp::URem if rhs.min >= 0 => Range::new(0, (rhs.max - 1).max(0)),
            BinaryOp::And if rhs.min >= 0 => Range::new(0, rhs.max),
            BinaryOp::And if lhs.min >= 0 => Range::new(0, lhs.max),
            BinaryOp::Or | BinaryOp::Xor if are_natural => {
                Range::new(0, i64::MAX >> ((lhs.max | rhs.max).leading_zeros() - 1))
            }
            BinaryOp::Shl if is_shift => corners(|a, b| a << b),
            BinaryOp::AShr if is_shift => corners(|a, b| a >> b),
            BinaryOp::LShr if is_shift && lhs.min >= 0 => corners(|a, b| a >> b),
            BinaryOp::LShr if is_shift && rhs.min > 0 => Range::new(0, ty.max() >> (rhs.min - 1)),
            _ => Range::full(ty),
        }
    }

    /// The results of an operator that is monotone in each operand, or all of `ty` if it may wrap.
    fn corners(ty: Type, lhs: Range, rhs: Range, apply: fn(i128, i128) -> i128) -> Range {
        [(lhs.min, rhs.min), (lhs.min, rhs.max), (lhs.max, rhs.min), (lhs.max, rhs.max)]
            .into_iter()
            .map(|(a, b)| match i64::try_from(apply(a.into(), b.into())) {
                Ok(result) if ty.wrap(result) == result => Range::exactly(result),
                _ => Range::full(ty),
            })
            .fold(Range::EMPTY, Range::union)
    }

    /// The results of a cast.
    pub fn cast(self, op: CastOp, from: Type, to: Type) -> Range {
        match op {
            _ if self.is_empty() => self,
            CastOp::Trunc if self.intersection(Range::full(to)) != self => Range::full(to),
            CastOp::ZExt if self.min < 0 && self.max >= 0 => Range::new(0, op.apply(from, to, -1)),
            _ => Range::new(op.apply(from, to, self.min), op.apply(from, to, self.max)),
        }
    }

    /// The results of a comparison.
    pub fn compare(predicate: Predicate, lhs: Range, rhs: Range) -> Range {
        let outcome = |predicate: Predicate, truth| {
            let is_possible = !lhs.intersection(lhs.limit(predicate, rhs)).is_empty();
            if is_possible { Range::exactly(truth) } else { Range::EMPTY }
        };
        outcome(predicate, -1).union(outcome(predicate.negated(), 0))
    }

    /// A range that a member of `self` must be in, if it stands in a relation to one of `other`.
    pub fn limit(self, predicate: Predicate, other: Range) -> Range {
        let above =
            |bound: i64| bound.checked_add(1).map_or(Range::EMPTY, |min| Range::new(min, i64::MAX));
        let below =
            |bound: i64| bound.checked_sub(1).map_or(Range::EMPTY, |max| Range::new(i64::MIN, max));
        match predicate {
            _ if other.is_empty() => Range::EMPTY,
            Predicate::Eq => other,
            Predicate::Ne if other.constant() == Some(self.min) => above(self.min),
            Predicate::Ne if other.constant() == Some(self.max) => below(self.max),
            Predicate::Slt => below(other.max),
            Predicate::Sle => Range::new(i64::MIN, other.max),
            Predicate::Sgt => above(other.min),
            Predicate::Sge => Range::new(other.min, i64::MAX),
            Predicate::Ult if other.min >= 0 => Range::new(0, other.max - 1),
            Predicate::Ule if other.min >= 0 => Range::new(0, other.max),
            Predicate::Ugt if self.min >= 0 && other.min >= 0 => above(other.min),
            Predicate::Uge if self.min >= 0 && other.min >= 0 => Range::new(other.min, i64::MAX),
            _ => Range::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Narrow enough to try every range and every member.
    const TINY: Type = Type::Int(3);

    fn ranges() -> impl Iterator<Item = Range> {
        (-4..=3).flat_map(|min| (min..=3).map(move |max| Range::new(min, max)))
    }

    fn for_all_operands(mut check: impl FnMut(Range, Range, i64, i64)) {
        for (lhs, rhs) in ranges().flat_map(|lhs| ranges().map(move |rhs| (lhs, rhs))) {
            for a in lhs.min..=lhs.max {
                (rhs.min..=rhs.max).for_each(|b| check(lhs, rhs, a, b));
            }
        }
    }

    #[test]
    fn operators_cover_every_result() {
        let keywords = "add sub mul sdiv srem udiv urem and or xor shl lshr ashr".split(' ');
        for op in keywords.map(|keyword| BinaryOp::from_keyword(keyword).unwrap()) {
            for_all_operands(|lhs, rhs, a, b| {
                let range = Range::binary(op, TINY, lhs, rhs);
                let is_covered = op.apply(TINY, a, b).is_none_or(|result| range.contains(result));
                assert!(is_covered, "{op:?} of {a} in {lhs:?} and {b} in {rhs:?}: {range:?}");
            });
        }
    }

    #[test]
    fn comparisons_cover_every_result() {
        let keywords = "eq ne slt sle sgt sge ult ule ugt uge".split(' ');
        for predicate in keywords.map(|keyword| Predicate::from_keyword(keyword).unwrap()) {
            for_all_operands(|lhs, rhs, a, b| {
                let truth = -i64::from(predicate.holds(a, b));
                assert!(Range::compare(predicate, lhs, rhs).contains(truth), "{predicate:?}");
                assert!(truth == 0 || lhs.limit(predicate, rhs).contains(a), "{predicate:?}");
            });
        }
    }

    #[test]
    fn casts_cover_every_result() {
        let casts =
            [(CastOp::SExt, Type::I8), (CastOp::ZExt, Type::I8), (CastOp::Trunc, Type::Int(2))];
        for (op, to) in casts {
            for_all_operands(|range, _, a, _| {
                assert!(range.cast(op, TINY, to).contains(op.apply(TINY, to, a)), "{op:?}");
            });
        }
    }
}
