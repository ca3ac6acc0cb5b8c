//! x86-64's frames, calls and moves.

use super::operands::{Argument, Size, condition, quad};
use super::{R11, RBP, X86_64, compute};
use crate::backend::native::code::{Instruction, Operand, SLOT_BYTES};
use crate::backend::native::emit::{Writer, emit};
use crate::backend::native::machine::Spelling;
use crate::backend::native::registers::{Register, RegisterSet};
use crate::ir::{FunctionId, Predicate};

impl Spelling for X86_64 {
    fn linkage_bytes(&self, saved: RegisterSet, _calls: bool) -> u32 {
        SLOT_BYTES * (1 + saved.len())
    }

    fn prologue(&self, out: &mut Writer) {
        for register in push_order(out.frame.saved) {
            emit!(out, "pushq", quad(register));
            out.cfi(("adjust_cfa_offset ", SLOT_BYTES));
            out.cfi(("rel_offset ", quad(register), ", 0"));
            if register == RBP && out.options.profile {
                emit!(out, "movq", "%rsp", "%rbp");
            }
        }
        if out.frame.size > 0 {
            emit!(out, "subq", ("$", out.frame.size), "%rsp");
            out.cfi(("adjust_cfa_offset ", out.frame.size));
        }
        if out.options.profile {
            // This keeps the arguments' registers, as a lazily bound call might not.
            emit!(out, "call", "*mcount@GOTPCREL(%rip)");
        }
    }

    fn epilogue(&self, out: &mut Writer) {
        if out.frame.size > 0 {
            emit!(out, "addq", ("$", out.frame.size), "%rsp");
            out.cfi(("adjust_cfa_offset -", out.frame.size));
        }
        for register in push_order(out.frame.saved).rev() {
            emit!(out, "popq", quad(register));
            out.cfi(("adjust_cfa_offset -", SLOT_BYTES));
        }
        emit!(out, "ret");
    }

    fn copy(&self, out: &mut Writer, to: Operand, from: Operand) {
        let whole = |out: &Writer, operand| Argument::new(out, operand, Size::Quad);
        let destination = whole(out, to);
        match (to, from) {
            _ if to == from => {}
            // This is shorter, and clears the upper half. An `xor` would change the flags.
            (Operand::Physical(to), Operand::Immediate(number))
                if u32::try_from(number).is_ok() =>
            {
                emit!(
                    out,
                    "movl",
                    ("$", i64::from(number as i32)),
                    Argument::Register(to, Size::Long)
                );
            }
            (_, Operand::Immediate(number)) if i32::try_from(number).is_ok() => {
                emit!(out, "movq", ("$", number), destination);
            }
            (Operand::Physical(_), Operand::Immediate(number)) => {
                emit!(out, "movabsq", ("$", number), destination);
            }
            (Operand::Physical(_), Operand::Frame(..)) => {
                emit!(out, "leaq", whole(out, from), destination)
            }
            (Operand::Physical(_), Operand::Global(id, offset)) => {
                emit!(out, "leaq", (out.symbols.global(id, offset), "(%rip)"), destination);
            }
            (Operand::Physical(_), _) | (_, Operand::Physical(_)) => {
                emit!(out, "movq", whole(out, from), destination);
            }
            _ => {
                self.copy(out, Operand::Physical(R11), from);
                emit!(out, "movq", quad(R11), destination);
            }
        }
    }

    fn call(&self, out: &mut Writer, callee: FunctionId) {
        let function = &out.module.functions[callee];
        if function.variadic {
            // The callee is told how many vector registers hold arguments.
            emit!(out, "xorl", "%eax", "%eax");
        }
        let linkage = (function.is_declaration() && out.is_elf()).then_some("@PLT");
        emit!(out, "call", (out.symbols.function(callee), linkage));
    }

    fn jump(&self, predicate: Option<Predicate>) -> (&'static str, &'static str) {
        ("j", predicate.map_or("mp", condition))
    }

    fn compute(&self, out: &mut Writer, instruction: &Instruction) {
        compute::instruction(out, instruction);
    }
}

/// The frame pointer goes first, next to the return address, where a profiler looks for it.
fn push_order(saved: RegisterSet) -> impl DoubleEndedIterator<Item = Register> {
    saved.contains(RBP).then_some(RBP).into_iter().chain((saved - RBP.into()).iter())
}
