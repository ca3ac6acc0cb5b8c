//! An instruction as an object: its operands, what it reads and writes, and its encoding.

use cranelift_entity::entity_impl;

use super::mnemonic::{C, Form, Mnemonic, W, Z};
use crate::backend::pic::device::{BANK_BYTES, PAGE_WORDS, Special, bits};
use crate::ir::Origin;

/// A place in the code, or a number that is settled only when the program is linked.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(u32);
entity_impl!(Label, "L");

/// A function of the program, or a part of the run-time support.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RoutineId(u32);
entity_impl!(RoutineId, "routine");

/// A byte of data memory, which the data sheets call a file register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    /// A byte of a value, not yet given a register.
    Virtual(u32),
    /// The nth byte of the RAM that holds scalars. No pointer reaches it.
    Register(u32),
    /// Any other RAM, by its address.
    Ram(u16),
    /// A special function register.
    Special(Special),
}

impl File {
    /// Whether liveness follows it.
    pub fn is_scalar(self) -> bool {
        matches!(self, File::Virtual(_) | File::Register(_))
    }
}

/// Something that holds a value from one instruction to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// The working register.
    W,
    /// The carry flag.
    Carry,
    /// The zero flag.
    Zero,
    /// A byte of memory.
    File(File),
}

/// An operand of either position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// There is none.
    None,
    /// A register.
    File(File),
    /// A byte, or the number of a bit.
    Number(u8),
    /// The low byte of a label's value plus an offset.
    Low(Label, u16),
    /// The high byte of a label's value plus an offset.
    High(Label, u16),
    /// Where a `goto` goes, or the label that is placed.
    Label(Label),
    /// What a `call` calls.
    Routine(RoutineId),
    /// The result goes to W.
    ToW,
    /// The result goes back to the register.
    ToFile,
    /// `n[FSR0]`
    Indexed(u8),
    /// `--FSR1`
    Push,
    /// `FSR1++`
    Pop,
}

/// One word of code, or a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it does.
    pub mnemonic: Mnemonic,
    /// What it does that to.
    pub operands: [Operand; 2],
    /// The source that it was made from, if any.
    pub origin: Option<Origin>,
}

impl Instruction {
    /// An instruction with no origin.
    pub fn new(mnemonic: Mnemonic, first: Operand, second: Operand) -> Instruction {
        Instruction { mnemonic, operands: [first, second], origin: None }
    }

    /// The mark that places a label.
    pub fn place(label: Label) -> Instruction {
        Instruction::new(Mnemonic::Label, Operand::Label(label), Operand::None)
    }

    /// A jump to a label.
    pub fn goto(label: Label) -> Instruction {
        Instruction::new(Mnemonic::Goto, Operand::Label(label), Operand::None)
    }

    /// The register that it names.
    pub fn file(&self) -> Option<File> {
        if let Operand::File(file) = self.operands[0] { Some(file) } else { None }
    }

    /// The label that it places.
    pub fn label(&self) -> Option<Label> {
        self.mentioned_label().filter(|_| self.mnemonic == Mnemonic::Label)
    }

    /// The label that it jumps to.
    pub fn target(&self) -> Option<Label> {
        self.mentioned_label().filter(|_| self.mnemonic == Mnemonic::Goto)
    }

    /// The label in its operand, however it is used.
    pub fn mentioned_label(&self) -> Option<Label> {
        match self.operands[0] {
            Operand::Label(label) | Operand::Low(label, _) | Operand::High(label, _) => Some(label),
            _ => None,
        }
    }

    /// The routine that it enters.
    pub fn callee(&self) -> Option<RoutineId> {
        if let Operand::Routine(id) = self.operands[0] { Some(id) } else { None }
    }

    /// Whether it goes back to the routine's caller. Nothing else is done by writing PCL.
    pub fn returns(&self) -> bool {
        matches!(self.mnemonic, Mnemonic::Return | Mnemonic::Retlw)
            || self.written_file() == Some(File::Special(Special::Pcl))
    }

    /// Whether it writes PCLATH, as a jump to a computed address does first.
    pub fn writes_pclath(&self) -> bool {
        self.written_file() == Some(File::Special(Special::Pclath))
    }

    /// Whether control never passes from it to the next instruction.
    pub fn diverts(&self) -> bool {
        self.mnemonic == Mnemonic::Goto || self.returns()
    }

    /// The register that it changes, in whole or in part.
    pub fn written_file(&self) -> Option<File> {
        let writes = matches!(self.mnemonic, Mnemonic::Bcf | Mnemonic::Bsf)
            || self.mnemonic.form() == Form::Written
            || (self.operands[1] == Operand::ToFile && self.mnemonic != Mnemonic::Movf);
        self.file().filter(|_| writes && self.flag().is_none())
    }

    /// Calls `visit` on all that it reads itself. Calls and returns read more: see `Liveness`.
    #[inline]
    pub fn for_each_read(&self, mut visit: impl FnMut(Location)) {
        for_each_of(self.mnemonic.facts().reads, &mut visit);
        match (self.flag(), self.file()) {
            (Some(flag), _) if self.mnemonic.is_skip() => visit(flag),
            (None, Some(file)) if self.mnemonic.form() != Form::Written => {
                if file == File::Special(Special::Status) && self.mnemonic.form() != Form::Bit {
                    for_each_of(C | Z, &mut visit);
                }
                visit(Location::File(file));
            }
            _ => {}
        }
    }

    /// Calls `visit` on all that it writes itself.
    #[inline]
    pub fn for_each_write(&self, mut visit: impl FnMut(Location)) {
        let result = if self.operands[1] == Operand::ToW { W } else { 0 };
        for_each_of(self.mnemonic.facts().writes | result, &mut visit);
        let flag = self.flag().filter(|_| !self.mnemonic.is_skip());
        flag.or(self.written_file().map(Location::File)).map(visit);
    }

    /// Whether it matters even if nothing reads the W, flags and scalars that it writes.
    pub fn has_effect(&self) -> bool {
        !self.mnemonic.is_plain()
            || matches!(self.mnemonic, Mnemonic::Movwi | Mnemonic::Nop)
            || matches!(self.operands[0], Operand::Push | Operand::Pop)
            || self.written_file().is_some_and(|file| !file.is_scalar())
    }

    /// The flag that it tests, sets or clears as a bit of STATUS.
    fn flag(&self) -> Option<Location> {
        const STATUS: Operand = Operand::File(File::Special(Special::Status));
        match self.operands {
            [STATUS, Operand::Number(bits::CARRY)] => Some(Location::Carry),
            [STATUS, Operand::Number(bits::ZERO)] => Some(Location::Zero),
            _ => None,
        }
    }

    /// Its 14-bit word, given the address of each register and the value of each label.
    pub fn encode(&self, address: impl Fn(File) -> u16, value: impl Fn(Label) -> u16) -> u16 {
        let opcode = self.mnemonic.facts().opcode;
        let first = match self.operands[0] {
            Operand::File(file) => address(file) % BANK_BYTES,
            Operand::Number(number) => number.into(),
            Operand::Low(label, offset) => value(label).wrapping_add(offset) & 0xFF,
            Operand::High(label, offset) => value(label).wrapping_add(offset) >> 8,
            Operand::Label(label) => value(label) % PAGE_WORDS as u16,
            Operand::Push => 0b101,
            Operand::Pop => 0b110,
            Operand::Indexed(offset) => {
                let indexed = if self.mnemonic == Mnemonic::Moviw { 0x3F00 } else { 0x3F80 };
                return indexed | u16::from(offset);
            }
            Operand::None | Operand::Routine(_) | Operand::ToW | Operand::ToFile => 0,
        };
        let second = match self.operands[1] {
            Operand::ToFile => 1,
            Operand::Number(bit) => bit.into(),
            _ => 0,
        };
        opcode | first | second << 7
    }
}

#[inline]
fn for_each_of(mask: u8, visit: &mut impl FnMut(Location)) {
    for (bit, location) in [(W, Location::W), (C, Location::Carry), (Z, Location::Zero)] {
        if mask & bit != 0 {
            visit(location);
        }
    }
}

/// Whether the instruction at `position` follows a skip. No label ever stands between the two.
pub fn is_guarded(code: &[Instruction], position: usize) -> bool {
    position > 0 && code[position - 1].mnemonic.is_skip()
}
