//! Spells AArch64's arithmetic, memory accesses and comparisons.

use super::operands::{Named, access, base_of, condition, scaled, sized};
use super::{ADDRESS_SCRATCH, SCRATCH, immediates};
use crate::backend::native::code::{Instruction, Opcode, Operand, Width};
use crate::backend::native::emit::{Writer, emit};
use crate::ir::BinaryOp::{self, *};

pub fn instruction(out: &mut Writer, instruction: &Instruction) {
    let result = instruction.result.unwrap_or(Operand::Immediate(0));
    match (instruction.opcode, &instruction.operands[..]) {
        (Opcode::Binary(op, width), &[lhs, rhs]) => {
            binary(out, op, [result, lhs, rhs].map(|it| Named(it, width)))
        }
        (Opcode::MultiplyAdd { subtracts, width }, &[lhs, rhs, total]) => {
            let [result, lhs, rhs, total] = [result, lhs, rhs, total].map(|it| Named(it, width));
            emit!(out, if subtracts { "msub" } else { "madd" }, result, lhs, rhs, total);
        }
        (Opcode::Extend { signed, bits, width }, &[source]) => {
            let (result, word) = (Named(result, width), Named(source, Width::Word));
            match (signed, bits) {
                (true, 8) => emit!(out, "sxtb", result, word),
                (true, 32) => emit!(out, "sxtw", result, word),
                (false, 32) => emit!(out, "mov", Named(result.0, Width::Word), word),
                _ => {
                    let mnemonic = if signed { "sbfx" } else { "ubfx" };
                    emit!(
                        out,
                        mnemonic,
                        result,
                        Named(source, width),
                        "#0",
                        ("#", u32::from(bits))
                    );
                }
            }
        }
        (Opcode::Address(mode, _), &[base]) => {
            let (base, offset) = base_of(out, base, mode);
            immediates::add(out, result.physical(), base, offset);
        }
        (Opcode::Address(mode, width), &[base, index]) => {
            let (mut base, offset) = base_of(out, base, mode);
            if offset != 0 {
                immediates::add(out, ADDRESS_SCRATCH, base, offset);
                base = ADDRESS_SCRATCH;
            }
            emit!(out, "add", Named(result, width), sized(base, width), scaled(index, mode, width));
        }
        (Opcode::Load { mode, bytes }, address) => {
            let mnemonic = ["ldrsb", "ldrsh", "ldr", "ldr"][bytes.ilog2() as usize];
            access(out, mnemonic, transferred(result, bytes), bytes, mode, address);
        }
        (Opcode::Store { mode, bytes }, [value, address @ ..]) => {
            let mnemonic = ["strb", "strh", "str", "str"][bytes.ilog2() as usize];
            access(out, mnemonic, transferred(*value, bytes), bytes, mode, address);
        }
        (Opcode::Compare(width), &[lhs, Operand::Immediate(number)]) => {
            emit!(
                out,
                if number < 0 { "cmn" } else { "cmp" },
                Named(lhs, width),
                ("#", number.abs())
            );
        }
        (Opcode::Compare(width), &[lhs, rhs]) => {
            emit!(out, "cmp", Named(lhs, width), Named(rhs, width))
        }
        (Opcode::Test(width), &[lhs, Operand::Immediate(mask)]) => {
            emit!(out, "tst", Named(lhs, width), ("#", mask));
        }
        (Opcode::Test(width), &[lhs, rhs]) => {
            emit!(out, "tst", Named(lhs, width), Named(rhs, width))
        }
        (Opcode::Set(predicate), []) => {
            emit!(out, "cset", Named(result, Width::Word), condition(predicate))
        }
        (Opcode::Select(predicate), &[if_true, if_false]) => {
            let [result, if_true, if_false] =
                [result, if_true, if_false].map(|it| Named(it, Width::Full));
            emit!(out, "csel", result, if_true, if_false, condition(predicate));
        }
        (Opcode::Trap, []) => emit!(out, "brk", "#1"),
        _ => unreachable!("AArch64 has no {instruction:?}"),
    }
}

/// The register of a load or a store of so many bytes.
fn transferred(operand: Operand, bytes: u8) -> Named {
    Named(operand, if bytes == 8 { Width::Full } else { Width::Word })
}

fn binary(out: &mut Writer, op: BinaryOp, [result, lhs, rhs]: [Named; 3]) {
    match (op, rhs.0) {
        (Add, Operand::Immediate(number @ ..0)) => emit!(out, "sub", result, lhs, ("#", -number)),
        (_, Operand::Immediate(number)) => emit!(out, mnemonic(op), result, lhs, ("#", number)),
        (SRem | URem, _) => {
            let quotient = sized(SCRATCH, result.1);
            emit!(out, mnemonic(op), quotient, lhs, rhs);
            emit!(out, "msub", result, quotient, rhs, lhs);
        }
        _ => emit!(out, mnemonic(op), result, lhs, rhs),
    }
}

fn mnemonic(op: BinaryOp) -> &'static str {
    match op {
        Add => "add",
        Sub => "sub",
        Mul => "mul",
        SDiv | SRem => "sdiv",
        UDiv | URem => "udiv",
        And => "and",
        Or => "orr",
        Xor => "eor",
        Shl => "lsl",
        LShr => "lsr",
        AShr => "asr",
    }
}
