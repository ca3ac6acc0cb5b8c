//! Operands, sizes and conditions in AT&T syntax.

use super::{REGISTERS, RSP};
use crate::backend::native::code::{Mode, Operand, Width};
use crate::backend::native::emit::{Piece, Writer};
use crate::backend::native::registers::Register;
use crate::ir::Predicate;

/// The size of an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Short,
    Long,
    Quad,
}

impl Size {
    pub fn of_bits(bits: u8) -> Option<Size> {
        match bits {
            8 => Some(Size::Byte),
            16 => Some(Size::Short),
            32 => Some(Size::Long),
            64 => Some(Size::Quad),
            _ => None,
        }
    }

    pub fn of_bytes(bytes: u8) -> Size {
        Size::of_bits(8 * bytes).expect("a type's size is a power of two")
    }
}

impl From<Width> for Size {
    fn from(width: Width) -> Size {
        match width {
            Width::Word => Size::Long,
            Width::Full => Size::Quad,
        }
    }
}

/// A size is written as a mnemonic's suffix.
impl Piece for Size {
    fn write(self, text: &mut String) {
        text.push(['b', 'w', 'l', 'q'][self as usize]);
    }
}

/// An operand as an instruction has it.
#[derive(Clone, Copy)]
pub enum Argument {
    Register(Register, Size),
    Immediate(i64),
    Memory { base: Register, index: Option<(Register, u8)>, offset: i64 },
}

impl Argument {
    /// A register, an immediate or a slot.
    pub fn new(out: &Writer, operand: Operand, size: Size) -> Argument {
        match operand {
            Operand::Physical(register) => Argument::Register(register, size),
            Operand::Immediate(number) => Argument::Immediate(number),
            _ => Argument::Memory { base: RSP, index: None, offset: out.frame.offset(operand) },
        }
    }

    /// The memory at a base and an optional index.
    pub fn memory(out: &Writer, mode: Mode, operands: &[Operand]) -> Argument {
        let (base, offset) = match operands[0] {
            Operand::Physical(base) => (base, 0),
            in_frame => (RSP, out.frame.offset(in_frame)),
        };
        let index = operands.get(1).map(|index| (index.physical(), mode.shift));
        Argument::Memory { base, index, offset: offset + i64::from(mode.offset) }
    }
}

#[rustfmt::skip]
const NARROW_NAMES: [[&str; 16]; 3] = [
    ["al", "dl", "cl", "bl", "sil", "dil", "bpl", "spl",
     "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"],
    ["ax", "dx", "cx", "bx", "si", "di", "bp", "sp",
     "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"],
    ["eax", "edx", "ecx", "ebx", "esi", "edi", "ebp", "esp",
     "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"],
];

impl Piece for Argument {
    fn write(self, text: &mut String) {
        match self {
            Argument::Register(register, size) => {
                let names = NARROW_NAMES.get(size as usize).map_or(REGISTERS.names, |it| it);
                ("%", names[usize::from(register.0)]).write(text);
            }
            Argument::Immediate(number) => ("$", number).write(text),
            Argument::Memory { base, index, offset } => {
                let index = index.map(|(index, shift)| {
                    (",", quad(index), (shift != 0).then_some((",", 1_u32 << shift)))
                });
                ((offset != 0).then_some(offset), ("(", quad(base), index, ")")).write(text);
            }
        }
    }
}

/// A whole register.
pub fn quad(register: Register) -> Argument {
    Argument::Register(register, Size::Quad)
}

/// The suffix of an instruction that reads the flags.
pub fn condition(predicate: Predicate) -> &'static str {
    match predicate {
        Predicate::Eq => "e",
        Predicate::Ne => "ne",
        Predicate::Slt => "l",
        Predicate::Sle => "le",
        Predicate::Sgt => "g",
        Predicate::Sge => "ge",
        Predicate::Ult => "b",
        Predicate::Ule => "be",
        Predicate::Ugt => "a",
        Predicate::Uge => "ae",
    }
}
