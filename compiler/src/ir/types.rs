//! The types of values, and of the memory that pointers reach.

use std::fmt;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// An integer of 1 to 64 bits.
    Int(u8),
    /// An address.
    Ptr,
    /// The result of an [`Op::Opaque`](super::Op::Opaque), or a type outside our subset of LLVM.
    Unknown,
}

impl Type {
    /// The result of a comparison.
    pub const I1: Type = Type::Int(1);
    /// USC's `char`.
    pub const I8: Type = Type::Int(8);
    /// USC's `int`.
    pub const I32: Type = Type::Int(32);
    /// A byte count.
    pub const I64: Type = Type::Int(64);

    /// The width in bits, with pointers as on the 64-bit targets.
    pub fn bits(self) -> u32 {
        match self {
            Type::Int(bits) => bits.into(),
            Type::Void | Type::Ptr | Type::Unknown => 64,
        }
    }

    /// The size in memory, which is also the alignment.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8).next_power_of_two()
    }

    /// Whether this is an integer type.
    pub fn is_int(self) -> bool {
        matches!(self, Type::Int(_))
    }

    /// Keeps the low bits of `number` and sign-extends them. Every constant has this form, so the
    /// `i1` called `true` is -1.
    #[inline]
    pub fn wrap(self, number: i64) -> i64 {
        let unused = 64 - self.bits();
        (number << unused) >> unused
    }

    /// Reads the low bits of `number` as unsigned.
    #[inline]
    pub fn unsigned(self, number: i64) -> u64 {
        number as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// The most negative value.
    pub fn min(self) -> i64 {
        i64::MIN >> (64 - self.bits())
    }

    /// The most positive value.
    pub fn max(self) -> i64 {
        !self.min()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Ptr => f.write_str("ptr"),
            Type::Unknown => f.write_str("an unsupported type"),
        }
    }
}

/// What lies at an address: one value, or an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Storage {
    /// The type of the value, or of each element.
    pub element: Type,
    /// The number of elements, for an array.
    pub length: Option<u32>,
}

impl Storage {
    /// One byte: what a pointer points at when nothing says otherwise.
    pub const BYTE: Storage = Storage::scalar(Type::I8);

    /// Room for one value.
    pub const fn scalar(element: Type) -> Storage {
        Storage { element, length: None }
    }

    /// Room for `length` values.
    pub const fn array(element: Type, length: u32) -> Storage {
        Storage { element, length: Some(length) }
    }

    /// The whole size.
    pub fn bytes(self) -> u64 {
        u64::from(self.element.bytes()) * u64::from(self.length.unwrap_or(1))
    }

    /// The alignment of a stack slot of this kind.
    pub fn alignment(self) -> u32 {
        if self.length.is_some() { 8 } else { self.element.bytes() }
    }
}
