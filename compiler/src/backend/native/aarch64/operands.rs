//! AArch64's operands, addresses and conditions.

use super::{ADDRESS_SCRATCH, STACK_POINTER, immediates};
use crate::backend::native::code::{Mode, Operand, Width};
use crate::backend::native::emit::{Piece, Writer, emit};
use crate::backend::native::registers::Register;
use crate::ir::Predicate;

/// A register at some width. The constant zero is a register too.
#[derive(Clone, Copy)]
pub struct Named(pub Operand, pub Width);

impl Piece for Named {
    fn write(self, text: &mut String) {
        let letter = if self.1 == Width::Word { "w" } else { "x" };
        match self.0 {
            Operand::Immediate(0) => (letter, "zr").write(text),
            Operand::Physical(STACK_POINTER) => "sp".write(text),
            operand => (letter, u32::from(operand.physical().0)).write(text),
        }
    }
}

pub fn sized(register: Register, width: Width) -> Named {
    Named(Operand::Physical(register), width)
}

pub fn full(register: Register) -> Named {
    sized(register, Width::Full)
}

/// The register and the offset that a base comes to.
pub fn base_of(out: &Writer, base: Operand, mode: Mode) -> (Register, i64) {
    match base {
        Operand::Physical(register) => (register, mode.offset.into()),
        _ => (STACK_POINTER, out.frame.offset(base) + i64::from(mode.offset)),
    }
}

/// An index with its extension and its shift.
pub fn scaled(index: Operand, mode: Mode, width: Width) -> impl Piece {
    let (width, operator) = match mode.extends_index {
        true => (Width::Word, Some(", sxtw")),
        false => (width, (mode.shift != 0).then_some(", lsl")),
    };
    (Named(index, width), operator, (mode.shift != 0).then_some((" #", u32::from(mode.shift))))
}

/// Writes a load or a store of so many bytes, after any sums that its address cannot do itself.
pub fn access(
    out: &mut Writer,
    mnemonic: &str,
    value: Named,
    bytes: u8,
    mode: Mode,
    address: &[Operand],
) {
    let (mut base, mut offset) = base_of(out, address[0], mode);
    let size = i64::from(bytes);
    let fits = |offset| {
        (-256..256).contains(&offset)
            || (offset % size == 0 && (0..4096).contains(&(offset / size)))
    };
    if !fits(offset) {
        immediates::add(out, ADDRESS_SCRATCH, base, offset);
        (base, offset) = (ADDRESS_SCRATCH, 0);
    }
    if let Some(&index) = address.get(1) {
        let index = scaled(index, mode, Width::Full);
        if offset == 0 && (mode.shift == 0 || 1 << mode.shift == bytes) {
            return emit!(out, mnemonic, value, ("[", full(base)), (index, "]"));
        }
        emit!(out, "add", full(ADDRESS_SCRATCH), full(base), index);
        base = ADDRESS_SCRATCH;
    }
    emit!(out, mnemonic, value, ("[", full(base), (offset != 0).then_some((", #", offset)), "]"));
}

pub fn condition(predicate: Predicate) -> &'static str {
    match predicate {
        Predicate::Eq => "eq",
        Predicate::Ne => "ne",
        Predicate::Slt => "lt",
        Predicate::Sle => "le",
        Predicate::Sgt => "gt",
        Predicate::Sge => "ge",
        Predicate::Ult => "lo",
        Predicate::Ule => "ls",
        Predicate::Ugt => "hi",
        Predicate::Uge => "hs",
    }
}
