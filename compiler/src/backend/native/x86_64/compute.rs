//! Spells x86-64's arithmetic, memory accesses and comparisons.
//!
//! Most of its instructions overwrite their first operand, so that is first moved to the result's
//! register, unless the allocator has arranged for it to be there.

use super::operands::{Argument, Size, condition, quad};
use super::{R11, RAX, RCX, RDX, X86_64, mnemonic};
use crate::backend::native::code::{Instruction, Opcode, Operand, Width};
use crate::backend::native::emit::{Writer, emit};
use crate::backend::native::machine::Spelling;
use crate::backend::native::registers::Register;
use crate::ir::BinaryOp::{self, *};

pub fn instruction(out: &mut Writer, instruction: &Instruction) {
    let result = instruction.result.map_or(R11, Operand::physical);
    let sized = |size| Argument::Register(result, size);
    match (instruction.opcode, &instruction.operands[..]) {
        (Opcode::Binary(op, width), &[lhs, rhs]) if op.divides() => {
            divide(out, op, width.into(), result, lhs, rhs);
        }
        (Opcode::Binary(op, width), &[lhs, rhs]) => binary(out, op, width.into(), result, lhs, rhs),
        (Opcode::Extend { signed, bits, width }, &[source]) => {
            extend(out, signed, bits, width, result, source);
        }
        (Opcode::Address(mode, width), address) => {
            let size = Size::from(width);
            emit!(out, ("lea", size), Argument::memory(out, mode, address), sized(size));
        }
        (Opcode::Load { mode, bytes }, address) => {
            let memory = Argument::memory(out, mode, address);
            match Size::of_bytes(bytes) {
                size @ (Size::Long | Size::Quad) => emit!(out, ("mov", size), memory, sized(size)),
                size => emit!(out, ("movs", size, "l"), memory, sized(Size::Long)),
            }
        }
        (Opcode::Store { mode, bytes }, [value, address @ ..]) => {
            let size = Size::of_bytes(bytes);
            emit!(
                out,
                ("mov", size),
                Argument::new(out, *value, size),
                Argument::memory(out, mode, address)
            );
        }
        (Opcode::Compare(width), &[lhs, Operand::Immediate(0)]) => {
            plain(out, "test", width.into(), lhs, lhs)
        }
        (Opcode::Compare(width), &[lhs, rhs]) => plain(out, "cmp", width.into(), lhs, rhs),
        (Opcode::Test(width), &[lhs, rhs]) => plain(out, "test", width.into(), lhs, rhs),
        (Opcode::Set(predicate), []) => {
            emit!(out, ("set", condition(predicate)), sized(Size::Byte));
            emit!(out, "movzbl", sized(Size::Byte), sized(Size::Long));
        }
        (Opcode::Select(predicate), &[if_true, if_false]) => {
            let (predicate, kept, other) = match if_true == Operand::Physical(result) {
                true => (predicate.negated(), if_true, if_false),
                false => (predicate, if_false, if_true),
            };
            copy(out, result, kept);
            emit!(
                out,
                ("cmov", condition(predicate)),
                Argument::new(out, other, Size::Quad),
                quad(result)
            );
        }
        (Opcode::Trap, []) => emit!(out, "ud2"),
        _ => unreachable!("x86-64 has no {instruction:?}"),
    }
}

/// Writes an instruction with two operands of one size.
fn plain(out: &mut Writer, mnemonic: &str, size: Size, first: Operand, second: Operand) {
    emit!(out, (mnemonic, size), Argument::new(out, second, size), Argument::new(out, first, size));
}

fn copy(out: &mut Writer, to: Register, from: Operand) {
    X86_64.copy(out, Operand::Physical(to), from);
}

/// Copies as much as an instruction of this size will read.
fn load(out: &mut Writer, size: Size, to: Register, from: Operand) {
    if from != Operand::Physical(to) {
        plain(out, "mov", size, Operand::Physical(to), from);
    }
}

fn binary(
    out: &mut Writer,
    op: BinaryOp,
    size: Size,
    result: Register,
    lhs: Operand,
    rhs: Operand,
) {
    let (place, sized) = (Operand::Physical(result), Argument::Register(result, size));
    let (lhs, rhs) = if rhs == place && op.is_commutative() { (rhs, lhs) } else { (lhs, rhs) };
    match (op, lhs, rhs) {
        (Add, Operand::Physical(base), Operand::Immediate(offset)) if lhs != place => {
            emit!(out, ("lea", size), Argument::Memory { base, index: None, offset }, sized);
        }
        (Add, Operand::Physical(base), Operand::Physical(index)) if lhs != place => {
            let sum = Argument::Memory { base, index: Some((index, 0)), offset: 0 };
            emit!(out, ("lea", size), sum, sized);
        }
        (Mul, Operand::Physical(_) | Operand::Slot(_), Operand::Immediate(factor)) => {
            emit!(out, ("imul", size), ("$", factor), Argument::new(out, lhs, size), sized);
        }
        (Sub, Operand::Immediate(0), _) => {
            load(out, size, result, rhs);
            emit!(out, ("neg", size), sized);
        }
        (Sub, ..) if rhs == place && lhs != place => {
            emit!(out, ("neg", size), sized);
            plain(out, "add", size, place, lhs);
        }
        (Shl | LShr | AShr, _, Operand::Physical(_) | Operand::Slot(_)) => {
            shift(out, op, size, result, lhs, rhs);
        }
        _ => {
            load(out, size, result, lhs);
            plain(out, mnemonic(op), size, place, rhs);
        }
    }
}

/// A shift by a variable, which must be in `cl`. Only IR input has these, so the register is simply
/// borrowed and given back.
fn shift(
    out: &mut Writer,
    op: BinaryOp,
    size: Size,
    result: Register,
    lhs: Operand,
    count: Operand,
) {
    let (borrowed, scratch) = (Operand::Physical(RCX), Operand::Physical(R11));
    load(out, size, R11, lhs);
    let exchange = |out: &mut Writer| {
        if count != borrowed {
            plain(out, "xchg", Size::Quad, count, borrowed);
        }
    };
    exchange(out);
    emit!(out, (mnemonic(op), size), "%cl", Argument::Register(R11, size));
    exchange(out);
    load(out, size, result, scratch);
}

/// Divides `rdx:rax`, which leaves the quotient in `rax` and the remainder in `rdx`.
fn divide(
    out: &mut Writer,
    op: BinaryOp,
    size: Size,
    result: Register,
    lhs: Operand,
    mut rhs: Operand,
) {
    if matches!(rhs, Operand::Physical(RAX | RDX)) {
        load(out, size, R11, rhs);
        rhs = Operand::Physical(R11);
    }
    load(out, size, RAX, lhs);
    match (op, size) {
        (UDiv | URem, _) => emit!(out, "xorl", "%edx", "%edx"),
        (_, Size::Quad) => emit!(out, "cqto"),
        _ => emit!(out, "cltd"),
    }
    emit!(out, (mnemonic(op), size), Argument::new(out, rhs, size));
    load(out, size, result, Operand::Physical(if matches!(op, SDiv | UDiv) { RAX } else { RDX }));
}

fn extend(
    out: &mut Writer,
    signed: bool,
    bits: u8,
    width: Width,
    result: Register,
    source: Operand,
) {
    let (size, place) = (Size::from(width), Operand::Physical(result));
    match Size::of_bits(bits) {
        Some(Size::Long) if !signed => plain(out, "mov", Size::Long, place, source),
        Some(from) => {
            let mnemonic = (if signed { "movs" } else { "movz" }, from, size);
            emit!(
                out,
                mnemonic,
                Argument::new(out, source, from),
                Argument::Register(result, size)
            );
        }
        None => {
            let unused = Operand::Immediate((width.bits() - u32::from(bits)).into());
            load(out, size, result, source);
            plain(out, "shl", size, place, unused);
            plain(out, if signed { "sar" } else { "shr" }, size, place, unused);
        }
    }
}
