//! The values that an expression may have.

use crate::tree::{BinaryOp, Type};

/// From `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Range {
    pub(super) low: i32,
    pub(super) high: i32,
}

impl Range {
    pub(super) const INT: Self = Self::new(i32::MIN, i32::MAX);
    pub(super) const CHAR: Self = Self::new(-128, 127);
    pub(super) const TRUTH: Self = Self::new(0, 1);

    pub(super) const fn new(low: i32, high: i32) -> Self {
        Self { low, high }
    }

    /// All that a scalar of this type, or an element of such an array, can hold.
    pub(super) fn of(ty: Type) -> Self {
        if matches!(ty, Type::Char | Type::CharArray) { Self::CHAR } else { Self::INT }
    }

    pub(super) fn contains(self, value: i32) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub(super) fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// How far its ends are apart.
    pub(super) fn span(self) -> i64 {
        i64::from(self.high) - i64::from(self.low)
    }

    /// Whether every division of a value in this range by one in `divisor` is defined.
    pub(super) fn divides_by(self, divisor: Self) -> bool {
        !(divisor.contains(0) || divisor.contains(-1) && self.contains(i32::MIN))
    }

    /// The results of an operator. A division must be defined.
    pub(super) fn apply(self, op: BinaryOp, other: Self) -> Self {
        let operate: fn(i64, i64) -> i64 = match op {
            BinaryOp::Add => |a, b| a + b,
            BinaryOp::Subtract => |a, b| a - b,
            BinaryOp::Multiply => |a, b| a * b,
            BinaryOp::Divide => |a, b| a / b,
            BinaryOp::Remainder => {
                let most = (other.low.unsigned_abs().max(other.high.unsigned_abs()) - 1) as i32;
                return Self::new(self.low.clamp(-most, 0), self.high.clamp(0, most));
            }
            _ => return Self::TRUTH,
        };
        let (left, right) = ([self.low, self.high], [other.low, other.high]);
        let mut corners = [0, 1, 2, 3].map(|n| operate(left[n / 2].into(), right[n % 2].into()));
        corners.sort_unstable();
        match (corners[0].try_into(), corners[3].try_into()) {
            (Ok(low), Ok(high)) => Self::new(low, high),
            _ => Self::INT,
        }
    }
}
