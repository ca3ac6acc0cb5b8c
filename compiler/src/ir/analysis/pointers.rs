//! What a pointer points into, and whether two accesses can touch the same bytes.
//!
//! An address never leaves the object that it was made from, since a subscript out of bounds is
//! undefined.
//!
//! A pointer has 8 bytes on the native targets and 2 on a PIC, and optimised IR must be valid for
//! both. So its size is used only as an upper bound, and never as a stride.

use crate::ir::{BinaryOp, Function, Op, Type, Value};

/// The object that a pointer was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// The stack slot that this `alloca` made.
    Slot(Value),
    /// Whatever the caller passed at this position.
    Param(u32),
    /// A string constant.
    Constant,
    /// Any of the others.
    Unknown,
}

impl Object {
    /// Follows `pointer` back through its address arithmetic.
    pub fn of(function: &Function, mut pointer: Value) -> Object {
        // Unreachable code may define a pointer by itself, so the walk needs a bound.
        for _ in 0..function.values.len() {
            match function[pointer].op {
                Op::ElementPtr { base, .. } | Op::Retype { pointer: base, .. } => pointer = base,
                Op::Alloca(_) => return Object::Slot(pointer),
                Op::Param(position) => return Object::Param(position),
                Op::Global { .. } => return Object::Constant,
                _ => break,
            }
        }
        Object::Unknown
    }

    fn may_be(self, other: Object) -> bool {
        match (self, other) {
            (Object::Unknown, _) | (_, Object::Unknown) => true,
            (Object::Slot(_), _) | (_, Object::Slot(_)) => self == other,
            _ => true,
        }
    }
}

/// The bytes that a load or store touches: a `ty` at `base + index * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The pointer that the address is worked out from.
    pub base: Value,
    /// The part of the address that is not constant, and its scale.
    pub index: Option<(Value, u32)>,
    /// The constant part, in bytes.
    pub offset: i64,
    /// What is read or written.
    pub ty: Type,
}

/// Below this, `a[i + c]` is `c` elements after `a[i]`: a sum that wrapped would be out of bounds.
const SMALL_OFFSET: u64 = 1 << 20;

/// How many steps of address arithmetic are looked through.
const DEPTH: usize = 8;

impl Location {
    /// Where an instruction reads or writes, if it is a load or a store.
    pub fn of(function: &Function, access: Value) -> Option<Location> {
        let (base, ty) = match function[access].op {
            Op::Load { address } => (address, function[access].ty),
            Op::Store { value, address } => (address, function[value].ty),
            _ => return None,
        };
        let start = Location { base, index: None, offset: 0, ty };
        std::iter::successors(Some(start), |location| location.step_back(function))
            .take(DEPTH)
            .last()
    }

    fn step_back(self, function: &Function) -> Option<Location> {
        let Op::ElementPtr { storage, base, index } = function[self.base].op else { return None };
        let scale = storage.element.bytes();
        let (variable, constant) = split_index(function, index);
        if storage.element == Type::Ptr && (variable, constant) != (None, 0) {
            return None;
        }
        let index = match (self.index, variable) {
            (Some(_), Some(_)) => return None,
            (outer, inner) => outer.or(inner.map(|variable| (variable, scale))),
        };
        let offset = self.offset.checked_add(constant.checked_mul(scale.into())?)?;
        Some(Location { base, index, offset, ty: self.ty })
    }

    /// Whether the two could share a byte. The values in both must be from one moment, and not
    /// from different passes through a loop.
    pub fn may_overlap(self, other: Location, function: &Function) -> bool {
        if (self.base, self.index) != (other.base, other.index) {
            return Object::of(function, self.base).may_be(Object::of(function, other.base));
        }
        let first = if self.offset < other.offset { self } else { other };
        self.offset.abs_diff(other.offset) < first.ty.bytes().into()
    }

    /// Whether it is a fixed place inside a stack slot, and so can be read at any time.
    pub fn is_within_slot(self, function: &Function) -> bool {
        let Op::Alloca(storage) = function[self.base].op else { return false };
        if storage.element == Type::Ptr {
            let is_first_element = (self.index, self.offset, self.ty) == (None, 0, Type::Ptr);
            return is_first_element && storage.length != Some(0);
        }
        let fits = |start: u64| start + u64::from(self.ty.bytes()) <= storage.bytes();
        self.index.is_none() && u64::try_from(self.offset).is_ok_and(fits)
    }
}

/// An index as a variable, if it has one, plus a constant.
pub fn split_index(function: &Function, index: Value) -> (Option<Value>, i64) {
    match function[index].op {
        Op::Const(number) => (None, number),
        Op::Binary { op: BinaryOp::Add, lhs, rhs }
            if function[index].ty.bits() >= 32
                && let Some(number) = function.as_int(rhs)
                && number.unsigned_abs() < SMALL_OFFSET =>
        {
            (Some(lhs), number)
        }
        _ => (Some(index), 0),
    }
}
