//! Integer operators and their meaning, shared by the interpreter and constant folding.
//!
//! Operands and results are sign-extended to 64 bits, as by [`Type::wrap`].

use super::Type;

/// Defines an operator enum together with its spelling in IR text.
macro_rules! operators {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $keyword:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("LLVM's `", $keyword, "`.")] $variant),*
        }

        impl $name {
            /// The spelling in IR text.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword),*
                }
            }

            /// The operator with this spelling.
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword {
                    $($keyword => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

operators! {
    /// An operator from two integers to one of the same type. Overflow wraps.
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul",
        SDiv = "sdiv", SRem = "srem", UDiv = "udiv", URem = "urem",
        And = "and", Or = "or", Xor = "xor",
        Shl = "shl", LShr = "lshr", AShr = "ashr",
    }
}

operators! {
    /// The relation that a comparison tests.
    Predicate {
        Eq = "eq", Ne = "ne",
        Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }
}

operators! {
    /// A change of integer width.
    CastOp { SExt = "sext", ZExt = "zext", Trunc = "trunc" }
}

impl BinaryOp {
    /// The result, or `None` for a division by zero or one that overflows.
    #[inline]
    pub fn apply(self, ty: Type, lhs: i64, rhs: i64) -> Option<i64> {
        // LLVM leaves the result of an oversized shift open, so any answer will do.
        let shift = rhs as u32;
        let result = match self {
            Self::Add => lhs.wrapping_add(rhs),
            Self::Sub => lhs.wrapping_sub(rhs),
            Self::Mul => lhs.wrapping_mul(rhs),
            Self::SDiv | Self::SRem if rhs == -1 && lhs == ty.min() => return None,
            Self::SDiv => lhs.checked_div(rhs)?,
            Self::SRem => lhs.checked_rem(rhs)?,
            Self::UDiv => ty.unsigned(lhs).checked_div(ty.unsigned(rhs))? as i64,
            Self::URem => ty.unsigned(lhs).checked_rem(ty.unsigned(rhs))? as i64,
            Self::And => lhs & rhs,
            Self::Or => lhs | rhs,
            Self::Xor => lhs ^ rhs,
            Self::Shl => lhs.wrapping_shl(shift),
            Self::LShr => ty.unsigned(lhs).wrapping_shr(shift) as i64,
            Self::AShr => lhs.wrapping_shr(shift),
        };
        Some(ty.wrap(result))
    }

    /// Whether the operands may change places.
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor)
    }

    /// Whether this is a division or a remainder.
    pub fn divides(self) -> bool {
        matches!(self, Self::SDiv | Self::SRem | Self::UDiv | Self::URem)
    }
}

impl Predicate {
    /// Whether the relation holds. Sign extension keeps unsigned order, so no width is needed.
    #[inline]
    pub fn holds(self, lhs: i64, rhs: i64) -> bool {
        match self {
            Self::Eq => lhs == rhs,
            Self::Ne => lhs != rhs,
            Self::Slt => lhs < rhs,
            Self::Sle => lhs <= rhs,
            Self::Sgt => lhs > rhs,
            Self::Sge => lhs >= rhs,
            Self::Ult => (lhs as u64) < rhs as u64,
            Self::Ule => lhs as u64 <= rhs as u64,
            Self::Ugt => lhs as u64 > rhs as u64,
            Self::Uge => lhs as u64 >= rhs as u64,
        }
    }

    /// The relation that holds exactly when this one does not.
    pub fn negated(self) -> Predicate {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Slt => Self::Sge,
            Self::Sle => Self::Sgt,
            Self::Sgt => Self::Sle,
            Self::Sge => Self::Slt,
            Self::Ult => Self::Uge,
            Self::Ule => Self::Ugt,
            Self::Ugt => Self::Ule,
            Self::Uge => Self::Ult,
        }
    }

    /// The same relation once the operands have changed places.
    pub fn swapped(self) -> Predicate {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Slt => Self::Sgt,
            Self::Sle => Self::Sge,
            Self::Sgt => Self::Slt,
            Self::Sge => Self::Sle,
            Self::Ult => Self::Ugt,
            Self::Ule => Self::Uge,
            Self::Ugt => Self::Ult,
            Self::Uge => Self::Ule,
        }
    }
}

impl CastOp {
    /// `operand`, of type `from`, as a `to`.
    #[inline]
    pub fn apply(self, from: Type, to: Type, operand: i64) -> i64 {
        match self {
            Self::SExt => operand,
            Self::ZExt => from.unsigned(operand) as i64,
            Self::Trunc => to.wrap(operand),
        }
    }
}
