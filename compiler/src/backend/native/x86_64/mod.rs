//! x86-64: its registers under the System V convention, and what its instructions can take.

mod compute;
mod frame;
mod operands;

use super::code::{Opcode, Operand};
use super::machine::Machine;
use super::registers::{Register, RegisterFile, RegisterSet};
use crate::ir::BinaryOp::{self, *};

// The numbers are DWARF's, so the unwinding directives can use them.
const RAX: Register = Register(0);
const RDX: Register = Register(1);
const RCX: Register = Register(2);
const RBX: Register = Register(3);
const RSI: Register = Register(4);
const RDI: Register = Register(5);
const RBP: Register = Register(6);
const RSP: Register = Register(7);
const R8: Register = Register(8);
const R9: Register = Register(9);
const R10: Register = Register(10);
const R11: Register = Register(11);
const R12: Register = Register(12);
const R13: Register = Register(13);
const R14: Register = Register(14);
const R15: Register = Register(15);

#[rustfmt::skip]
static REGISTERS: RegisterFile = RegisterFile {
    names: &[
        "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
        "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
    ],
    allocatable: &[RAX, RDI, RBX, RSI, RBP, RDX, R12, RCX, R13, R8, R14, R9, R15, R10],
    preserved: RegisterSet::of(&[RBX, RBP, R12, R13, R14, R15]),
    arguments: &[RDI, RSI, RDX, RCX, R8, R9],
    result: RAX,
    frame_pointer: RBP,
    scratch: R11,
};

pub struct X86_64;

impl Machine for X86_64 {
    fn registers(&self) -> &'static RegisterFile {
        &REGISTERS
    }

    fn accepts(&self, opcode: Opcode, position: usize, operand: Operand) -> bool {
        let is_slot = matches!(operand, Operand::Slot(_));
        let is_small = matches!(operand, Operand::Immediate(it) if i32::try_from(it).is_ok());
        match (opcode, position) {
            // The first operand is moved to the result's register in any case.
            (Opcode::Binary(..), 0) => is_slot || is_small,
            (Opcode::Binary(op, _), _) => is_slot || (is_small && !op.divides()),
            (Opcode::Compare(_) | Opcode::Test(_), 1) => is_slot || is_small,
            (Opcode::Extend { .. } | Opcode::Select(_), _) => is_slot,
            (Opcode::Store { .. }, 0) => is_small,
            (Opcode::Load { .. } | Opcode::Address(..), 0) | (Opcode::Store { .. }, 1) => {
                matches!(operand, Operand::Frame(..))
            }
            _ => false,
        }
    }

    fn clobbers(&self, opcode: Opcode) -> RegisterSet {
        match opcode {
            Opcode::Binary(op, _) if op.divides() => RegisterSet::of(&[RAX, RDX]),
            _ => RegisterSet::EMPTY,
        }
    }

    fn tied_operands(&self, opcode: Opcode) -> usize {
        match opcode {
            Opcode::Binary(op, _) if op.divides() => 0,
            Opcode::Binary(op, _) => 1 + usize::from(op.is_commutative()),
            Opcode::Select(_) => 2,
            _ => 0,
        }
    }

    fn extends_indices(&self) -> bool {
        false
    }

    fn indexes_frame(&self) -> bool {
        true
    }

    fn has_multiply_add(&self) -> bool {
        false
    }
}

fn mnemonic(op: BinaryOp) -> &'static str {
    match op {
        Add => "add",
        Sub => "sub",
        Mul => "imul",
        SDiv | SRem => "idiv",
        UDiv | URem => "div",
        And => "and",
        Or => "or",
        Xor => "xor",
        Shl => "shl",
        LShr => "shr",
        AShr => "sar",
    }
}
