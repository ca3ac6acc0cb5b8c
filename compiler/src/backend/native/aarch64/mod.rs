//! AArch64: its registers under AAPCS64, and what its instructions can take.

mod compute;
mod frame;
mod immediates;
mod operands;

use super::code::{Opcode, Operand};
use super::machine::Machine;
use super::registers::{Register, RegisterFile, RegisterSet};
use crate::ir::BinaryOp::*;

/// Holds a value within one instruction.
const SCRATCH: Register = Register(16);
/// Holds an address or an offset within one instruction.
const ADDRESS_SCRATCH: Register = Register(17);
const FRAME_POINTER: Register = Register(29);
const LINK: Register = Register(30);
const STACK_POINTER: Register = Register(31);

macro_rules! registers {
    ($($number:literal)*) => { &[$(Register($number)),*] };
}

// x18 belongs to the platform, and Apple's requires that x29 always points at a frame record.
#[rustfmt::skip]
static REGISTERS: RegisterFile = RegisterFile {
    names: &[
        "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",
        "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26",
        "x27", "x28", "x29", "x30", "sp",
    ],
    allocatable: registers![0 1 19 2 20 3 21 4 22 5 23 6 24 7 25 8 26 9 27 10 28 11 12 13 14 15],
    preserved: RegisterSet::of(registers![19 20 21 22 23 24 25 26 27 28]),
    arguments: registers![0 1 2 3 4 5 6 7],
    result: Register(0),
    frame_pointer: FRAME_POINTER,
    scratch: SCRATCH,
};

pub struct AArch64;

impl Machine for AArch64 {
    fn registers(&self) -> &'static RegisterFile {
        &REGISTERS
    }

    fn accepts(&self, opcode: Opcode, position: usize, operand: Operand) -> bool {
        let Operand::Immediate(number) = operand else {
            let is_base = matches!(
                (opcode, position),
                (Opcode::Load { .. } | Opcode::Address(..), 0) | (Opcode::Store { .. }, 1)
            );
            return is_base && matches!(operand, Operand::Frame(..));
        };
        match (opcode, position) {
            (Opcode::Binary(Add, _) | Opcode::Compare(_), 1) => {
                immediates::is_arithmetic(number.unsigned_abs())
            }
            (Opcode::Binary(And | Or | Xor, width) | Opcode::Test(width), 1) => {
                immediates::is_logical(number, width)
            }
            (Opcode::Binary(Shl | LShr | AShr, width), 1) => {
                (0..width.bits().into()).contains(&number)
            }
            // These can read the zero register.
            (Opcode::Store { .. }, 0) | (Opcode::Select(_), _) => number == 0,
            (Opcode::Binary(Sub, _), 0) => number == 0,
            _ => false,
        }
    }

    fn clobbers(&self, _opcode: Opcode) -> RegisterSet {
        RegisterSet::EMPTY
    }

    fn tied_operands(&self, _opcode: Opcode) -> usize {
        0
    }

    fn extends_indices(&self) -> bool {
        true
    }

    fn indexes_frame(&self) -> bool {
        false
    }

    fn has_multiply_add(&self) -> bool {
        true
    }
}
