//! Writes pCode for operations on numbers of any width, and the run-time helpers that they call.
//!
//! A number is a slice of [`Byte`]s, lowest first. An operation leaves its operands alone and gives
//! its result in fresh virtual bytes; register allocation then removes the copies that this costs.

mod arithmetic;
mod calls;
mod compare;
mod divide;
mod helpers;
mod memory;
mod multiply;
mod shift;
mod stack;

pub use calls::RecursiveCall;
pub use compare::Relation;
pub use divide::Answer;
pub use helpers::Helper;

use super::code::Mnemonic::*;
use super::code::{File, Instruction, Label, Mnemonic, Operand};
use super::device::{Special, bits};
use super::program::Program;
use crate::ir::Origin;

/// One byte of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    Literal(u8),
    File(File),
}

pub const ZERO: Byte = Byte::Literal(0);
const STATUS: File = File::Special(Special::Status);
const SIGN_BIT: u8 = 7;

/// The low bytes of a constant.
pub fn literal(number: i64, count: usize) -> Vec<Byte> {
    (0..count).map(|index| Byte::Literal((number >> (8 * index).min(63)) as u8)).collect()
}

/// The number that some registers hold.
pub fn contents(files: &[File]) -> Vec<Byte> {
    files.iter().copied().map(Byte::File).collect()
}

/// The unsigned value of a number, if it is a constant.
fn constant(number: &[Byte]) -> Option<u64> {
    number.iter().rev().try_fold(0, |high: u64, byte| match *byte {
        Byte::Literal(low) => Some(high << 8 | u64::from(low)),
        Byte::File(_) => None,
    })
}

/// Collects the code of one routine at a time.
pub struct Emitter<'a, 'rules> {
    pub program: &'a mut Program<'rules>,
    pub code: Vec<Instruction>,
    pub origin: Option<Origin>,
    pub virtual_count: u32,
    is_enhanced: bool,
}

impl<'a, 'rules> Emitter<'a, 'rules> {
    pub fn new(program: &'a mut Program<'rules>) -> Self {
        let is_enhanced = program.device.is_enhanced();
        Emitter { program, code: Vec::new(), origin: None, virtual_count: 0, is_enhanced }
    }

    fn emit(&mut self, mnemonic: Mnemonic, first: Operand, second: Operand) {
        self.code.push(Instruction { mnemonic, operands: [first, second], origin: self.origin });
    }

    fn unary(&mut self, mnemonic: Mnemonic, operand: Operand) {
        self.emit(mnemonic, operand, Operand::None);
    }

    fn with_literal(&mut self, mnemonic: Mnemonic, byte: u8) {
        self.unary(mnemonic, Operand::Number(byte));
    }

    /// Operates on a register, with the result in W.
    fn on_w(&mut self, mnemonic: Mnemonic, file: File) {
        self.emit(mnemonic, Operand::File(file), Operand::ToW);
    }

    fn in_place(&mut self, mnemonic: Mnemonic, file: File) {
        self.emit(mnemonic, Operand::File(file), Operand::ToFile);
    }

    fn on_bit(&mut self, mnemonic: Mnemonic, file: File, bit: u8) {
        self.emit(mnemonic, Operand::File(file), Operand::Number(bit));
    }

    /// Lets the next instruction run only if a bit is in this state.
    fn only_if(&mut self, file: File, bit: u8, is_set: bool) {
        self.on_bit(if is_set { Btfsc } else { Btfss }, file, bit);
    }

    fn only_if_carry(&mut self, is_set: bool) {
        self.only_if(STATUS, bits::CARRY, is_set);
    }

    fn only_if_zero(&mut self, is_set: bool) {
        self.only_if(STATUS, bits::ZERO, is_set);
    }

    pub fn label(&mut self) -> Label {
        self.program.label()
    }

    pub fn place(&mut self, label: Label) {
        self.code.push(Instruction::place(label));
    }

    /// Places a new label.
    fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    pub fn goto(&mut self, label: Label) {
        self.unary(Goto, Operand::Label(label));
    }

    fn fresh(&mut self) -> File {
        self.virtual_count += 1;
        File::Virtual(self.virtual_count - 1)
    }

    pub fn fresh_bytes(&mut self, count: usize) -> Vec<File> {
        (0..count).map(|_| self.fresh()).collect()
    }

    /// Puts a byte in W. This and the other moves leave the carry alone.
    fn load(&mut self, byte: Byte) {
        match byte {
            Byte::Literal(number) => self.with_literal(Movlw, number),
            Byte::File(file) => self.on_w(Movf, file),
        }
    }

    fn store(&mut self, file: File) {
        self.unary(Movwf, Operand::File(file));
    }

    /// Stores W in a fresh byte.
    fn keep(&mut self) -> File {
        let file = self.fresh();
        self.store(file);
        file
    }

    fn set(&mut self, file: File, byte: Byte) {
        if byte == ZERO {
            self.unary(Clrf, Operand::File(file));
        } else if byte != Byte::File(file) {
            self.load(byte);
            self.store(file);
        }
    }

    fn copy_byte(&mut self, byte: Byte) -> File {
        let file = self.fresh();
        self.set(file, byte);
        file
    }

    /// A register that holds a byte.
    fn in_file(&mut self, byte: Byte) -> File {
        if let Byte::File(file) = byte { file } else { self.copy_byte(byte) }
    }

    /// Copies a number to fresh bytes, which may then be changed.
    pub fn copy(&mut self, number: &[Byte]) -> Vec<File> {
        number.iter().map(|&byte| self.copy_byte(byte)).collect()
    }

    /// Copies bytes as if all at once, so a source may also be a destination.
    pub fn assign(&mut self, files: &[File], number: &[Byte]) {
        let overwritten: rustc_hash::FxHashSet<File> = files.iter().copied().collect();
        let mut sources = number.to_vec();
        for (source, &own) in sources.iter_mut().zip(files) {
            if matches!(*source, Byte::File(file) if file != own && overwritten.contains(&file)) {
                *source = Byte::File(self.copy_byte(*source));
            }
        }
        files.iter().zip(sources).for_each(|(&file, source)| self.set(file, source));
    }

    /// A byte of all ones if a bit is set, or else of all zeros.
    pub fn spread(&mut self, byte: Byte, bit: u8) -> Byte {
        match byte {
            Byte::Literal(number) => Byte::Literal((number >> bit & 1).wrapping_neg()),
            Byte::File(file) => {
                self.with_literal(Movlw, 0);
                self.only_if(file, bit, true);
                self.with_literal(Movlw, 0xFF);
                Byte::File(self.keep())
            }
        }
    }

    /// A number cut or extended to so many bytes.
    pub fn resize(&mut self, number: &[Byte], count: usize, is_signed: bool) -> Vec<Byte> {
        let mut resized = number.to_vec();
        let top = number.last().filter(|_| is_signed && count > number.len());
        resized.resize(count, top.map_or(ZERO, |&top| self.spread(top, SIGN_BIT)));
        resized
    }
}
