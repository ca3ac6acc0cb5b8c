//! Physical registers, sets of them, and the roles that a calling convention gives them.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A general register, by the number that its machine gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(pub u8);

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u32);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);

    pub const fn of(mut registers: &[Register]) -> RegisterSet {
        let mut bits = 0;
        while let [first, rest @ ..] = registers {
            bits |= 1 << first.0;
            registers = rest;
        }
        RegisterSet(bits)
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// The member with the lowest number.
    pub fn first(self) -> Option<Register> {
        (!self.is_empty()).then(|| Register(self.0.trailing_zeros() as u8))
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Register> {
        (0..u32::BITS as u8).map(Register).filter(move |&register| self.contains(register))
    }
}

impl From<Register> for RegisterSet {
    fn from(register: Register) -> RegisterSet {
        RegisterSet(1 << register.0)
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: RegisterSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = RegisterSet;

    fn sub(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & !other.0)
    }
}

/// The registers of one machine.
#[derive(Debug)]
pub struct RegisterFile {
    /// The name of each, at its full width.
    pub names: &'static [&'static str],
    /// Those that may hold values. With N colours, the allocator has the first N.
    pub allocatable: &'static [Register],
    /// Those that a function must leave as it found them.
    pub preserved: RegisterSet,
    /// Where the first arguments go.
    pub arguments: &'static [Register],
    pub result: Register,
    pub frame_pointer: Register,
    /// Never allocated, so free for use within one instruction.
    pub scratch: Register,
}

impl RegisterFile {
    /// The allocatable registers that a call may change.
    pub fn volatile(&self) -> RegisterSet {
        RegisterSet::of(self.allocatable) - self.preserved
    }
}
