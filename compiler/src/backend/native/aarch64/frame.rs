//! AArch64's frames, calls and moves.

use smallvec::SmallVec;

use super::operands::{Named, access, condition, full};
use super::{AArch64, FRAME_POINTER, LINK, REGISTERS, SCRATCH, STACK_POINTER, compute, immediates};
use crate::backend::native::code::{Instruction, Mode, Operand, SLOT_BYTES, Width};
use crate::backend::native::emit::{Writer, emit};
use crate::backend::native::machine::Spelling;
use crate::backend::native::registers::{Register, RegisterSet};
use crate::ir::{FunctionId, Predicate};

/// Registers are pushed in pairs, which keeps the stack aligned.
const PAIR_BYTES: u32 = 2 * SLOT_BYTES;

impl Spelling for AArch64 {
    fn linkage_bytes(&self, saved: RegisterSet, calls: bool) -> u32 {
        PAIR_BYTES * (saved.len().div_ceil(2) + u32::from(calls))
    }

    fn prologue(&self, out: &mut Writer) {
        for pair in push_order(out).chunks(2) {
            push(out, pair);
            for (offset, &register) in [0, SLOT_BYTES].into_iter().zip(pair) {
                out.cfi(("rel_offset ", full(register), ", ", offset));
            }
            if pair[0] == FRAME_POINTER {
                emit!(out, "mov", full(FRAME_POINTER), "sp");
            }
        }
        grow_stack(out, out.frame.size.into());
        if out.options.profile {
            // The profiler's routine is an ordinary function of the caller's address.
            REGISTERS.arguments.chunks(2).for_each(|pair| push(out, pair));
            emit!(out, "mov", "x0", full(LINK));
            emit!(out, "bl", "_mcount");
            REGISTERS.arguments.chunks(2).rev().for_each(|pair| pop(out, pair));
        }
    }

    fn epilogue(&self, out: &mut Writer) {
        grow_stack(out, -i64::from(out.frame.size));
        push_order(out).chunks(2).rev().for_each(|pair| pop(out, pair));
        emit!(out, "ret");
    }

    fn copy(&self, out: &mut Writer, to: Operand, from: Operand) {
        let transfer = |out: &mut Writer, mnemonic, value, slot| {
            let value = Named(value, Width::Full);
            access(out, mnemonic, value, SLOT_BYTES as u8, Mode::default(), &[slot]);
        };
        match (to, from) {
            _ if to == from => {}
            (Operand::Physical(to), Operand::Physical(from)) => {
                emit!(out, "mov", full(to), full(from))
            }
            (Operand::Physical(to), Operand::Immediate(number)) => {
                immediates::load(out, to, number)
            }
            (Operand::Physical(to), Operand::Frame(..)) => {
                immediates::add(out, to, STACK_POINTER, out.frame.offset(from));
            }
            (Operand::Physical(to), Operand::Global(id, offset)) => {
                let (to, is_elf) = (full(to), out.is_elf());
                let symbol = out.symbols.global(id, offset);
                if is_elf {
                    emit!(out, "adrp", to, symbol);
                    emit!(out, "add", to, to, (":lo12:", symbol));
                } else {
                    let symbol = out.symbols.global(id, 0);
                    let offset = (offset != 0).then_some(("+", offset));
                    emit!(out, "adrp", to, (symbol, "@PAGE", offset));
                    emit!(out, "add", to, to, (symbol, "@PAGEOFF", offset));
                }
            }
            (Operand::Physical(_), _) => transfer(out, "ldr", to, from),
            (_, Operand::Physical(_) | Operand::Immediate(0)) => transfer(out, "str", from, to),
            _ => {
                self.copy(out, Operand::Physical(SCRATCH), from);
                transfer(out, "str", Operand::Physical(SCRATCH), to);
            }
        }
    }

    fn call(&self, out: &mut Writer, callee: FunctionId) {
        // Bare, a name such as `x0` or `lsl` is an operand to clang. Mach-O's names begin with `_`.
        let symbol = out.symbols.function(callee);
        let quote = (out.is_elf() && !symbol.starts_with('"')).then_some("\"");
        emit!(out, "bl", (quote, symbol, quote));
    }

    fn jump(&self, predicate: Option<Predicate>) -> (&'static str, &'static str) {
        predicate.map_or(("b", ""), |predicate| ("b.", condition(predicate)))
    }

    /// A conditional branch reaches 1 MiB, and an instruction of three operands is spelt with at most eight.
    fn branch_reach(&self) -> usize {
        (1 << 20) / (8 * 4)
    }

    fn compute(&self, out: &mut Writer, instruction: &Instruction) {
        compute::instruction(out, instruction);
    }
}

fn push_order(out: &Writer) -> SmallVec<Register, 12> {
    let record = out.frame.calls.then_some([FRAME_POINTER, LINK]);
    record.into_iter().flatten().chain(out.frame.saved.iter()).collect()
}

fn push(out: &mut Writer, pair: &[Register]) {
    let top = ("[sp, #-", PAIR_BYTES, "]!");
    match *pair {
        [first, second] => emit!(out, "stp", full(first), full(second), top),
        _ => emit!(out, "str", full(pair[0]), top),
    }
    out.cfi(("adjust_cfa_offset ", PAIR_BYTES));
}

fn pop(out: &mut Writer, pair: &[Register]) {
    let top = ("[sp], #", PAIR_BYTES);
    match *pair {
        [first, second] => emit!(out, "ldp", full(first), full(second), top),
        _ => emit!(out, "ldr", full(pair[0]), top),
    }
    out.cfi(("adjust_cfa_offset -", PAIR_BYTES));
}

fn grow_stack(out: &mut Writer, bytes: i64) {
    if bytes != 0 {
        immediates::add(out, STACK_POINTER, STACK_POINTER, -bytes);
        out.cfi(("adjust_cfa_offset ", bytes));
    }
}
