//! Loads and stores: direct where the address is known, or else through the FSR.

use super::*;
use crate::backend::pic::code::is_guarded;
use crate::backend::pic::device::FLASH_POINTER;

const INDF: File = File::Special(Special::Indf);
const FSR: File = File::Special(Special::Fsr);
const FSR0H: File = File::Special(Special::Fsr0H);

/// How far back the code is searched for the making of a pointer.
const LOOK_BACK: usize = 32;

impl Emitter<'_, '_> {
    /// Reads `count` bytes at a pointer that is no greater than `highest`.
    pub fn read(&mut self, pointer: &[Byte], highest: i64, count: usize) -> Vec<Byte> {
        if let Some(files) = self.direct(pointer, count) {
            return contents(&self.copy(&contents(&files)));
        } else if !self.is_enhanced && highest >= FLASH_POINTER.into() {
            let read_byte = |offset| {
                let address = self.add(pointer, &literal(offset as i64, 2));
                self.call_helper(Helper::ReadByte, &[address])[0]
            };
            return (0..count).map(read_byte).collect();
        }
        self.point_at(pointer);
        let read_byte = |offset| {
            match self.step_to(offset) {
                Some(indexed) => self.unary(Moviw, indexed),
                None => self.on_w(Movf, INDF),
            }
            Byte::File(self.keep())
        };
        (0..count).map(read_byte).collect()
    }

    pub fn write(&mut self, pointer: &[Byte], number: &[Byte]) {
        if let Some(files) = self.direct(pointer, number.len()) {
            return self.assign(&files, number);
        }
        self.point_at(pointer);
        for (offset, &byte) in number.iter().enumerate() {
            match self.step_to(offset) {
                Some(indexed) => {
                    if byte != number[offset - 1] || (offset == 1 && byte == ZERO) {
                        self.load(byte);
                    }
                    self.unary(Movwi, indexed);
                }
                None => self.set(INDF, byte),
            }
        }
    }

    fn direct(&self, pointer: &[Byte], count: usize) -> Option<Vec<File>> {
        let start = constant(pointer)? as u16;
        let file =
            |offset| self.program.device.direct_address(start.checked_add(offset)?).map(File::Ram);
        (0..count as u16).map(file).collect()
    }

    fn point_at(&mut self, pointer: &[Byte]) {
        self.set_early(FSR, pointer[0]);
        match pointer[1] {
            high if self.is_enhanced => self.set_early(FSR0H, high),
            Byte::Literal(high) => {
                self.on_bit(if high % 2 == 1 { Bsf } else { Bcf }, STATUS, bits::IRP)
            }
            Byte::File(high) => {
                self.on_bit(Bcf, STATUS, bits::IRP);
                self.only_if(high, 0, true);
                self.on_bit(Bsf, STATUS, bits::IRP);
            }
        }
    }

    /// Sets a byte of the FSR. If the value was lately in W, it is taken from there, which often
    /// leaves its own register unused.
    fn set_early(&mut self, half: File, byte: Byte) {
        let is_barrier = |instruction: &Instruction| {
            let mnemonic = instruction.mnemonic;
            !(mnemonic.is_plain() || mnemonic.is_skip())
                || matches!(mnemonic, Moviw | Movwi)
                || [Some(INDF), Some(half)].contains(&instruction.file())
        };
        let recent = self.code.iter().enumerate().rev().take(LOOK_BACK);
        let write = (recent.take_while(|(_, instruction)| !is_barrier(instruction)))
            .find(|(_, instruction)| instruction.written_file().map(Byte::File) == Some(byte));
        match write {
            Some((position, &store))
                if store.mnemonic == Movwf && !is_guarded(&self.code, position) =>
            {
                let operands = [Operand::File(half), Operand::None];
                self.code.insert(position + 1, Instruction { operands, ..store });
            }
            _ => self.set(half, byte),
        }
    }

    /// Moves on to the next byte. Gives the operand that reaches it, unless INDF does.
    fn step_to(&mut self, offset: usize) -> Option<Operand> {
        if offset > 0 && !self.is_enhanced {
            self.in_place(Incf, FSR);
        }
        (offset > 0 && self.is_enhanced).then_some(Operand::Indexed(offset as u8))
    }

    /// The classic core reads flash by jumping to the byte, which is stored as a `retlw`.
    pub(super) fn read_byte_helper(&mut self, pointer: &[File]) -> Vec<Byte> {
        let (pointer, in_ram) = (contents(pointer), self.label());
        self.jump_if_bit(pointer[1], SIGN_BIT, false, in_ram);
        self.jump_to(&pointer);
        self.place(in_ram);
        self.read(&pointer, 0, 1)
    }
}
