//! What each instruction of the mid-range cores does, and how many cycles it takes.

use super::machine::status::{C, DC, Z};
use super::machine::{Fault, Machine};

type Stepped = Result<(), Fault>;

impl Machine {
    /// Runs one instruction.
    #[inline]
    pub fn step(&mut self) -> Stepped {
        let word = self.fetch(self.pc)?;
        self.pc += 1;
        match word >> 8 {
            0x00 | 0x01 if word & 0x80 == 0 => self.control(word)?,
            0x00 => self.write(self.address_of(word), self.w)?,
            0x01 => {
                self.write(self.address_of(word), 0)?;
                self.test(0);
            }
            0x02..=0x0F => self.on_file(word)?,
            0x10..=0x1F => self.on_bit(word)?,
            0x20..=0x27 => self.call(self.in_page(word))?,
            0x28..=0x2F => self.jump(self.in_page(word)),
            0x30 | 0x34 | 0x38..=0x3A | 0x3C | 0x3E => self.on_literal(word)?,
            _ if !self.is_enhanced => return Err(Fault::InvalidInstruction(word)),
            0x35..=0x37 | 0x3B | 0x3D => self.on_file(word)?,
            _ => self.enhanced(word)?,
        }
        self.cycles += 1;
        Ok(())
    }

    fn in_page(&self, word: u16) -> u16 {
        u16::from(self.pclath & 0x78) << 8 | word & 0x7FF
    }

    fn call(&mut self, address: u16) -> Stepped {
        if self.stack.len() == self.device.stack_levels() as usize {
            return Err(Fault::StackOverflow);
        }
        self.stack.push(self.pc);
        self.jump(address);
        Ok(())
    }

    fn go_back(&mut self) -> Stepped {
        self.stack.pop().map(|address| self.jump(address)).ok_or(Fault::StackUnderflow)
    }

    fn set_flag(&mut self, flag: u8, is_set: bool) {
        self.status = self.status & !flag | if is_set { flag } else { 0 };
    }

    /// Sets Z by a result, and passes it on.
    fn test(&mut self, result: u8) -> u8 {
        self.set_flag(Z, result == 0);
        result
    }

    /// A subtraction is the addition of the complement, with a carry.
    fn add(&mut self, left: u8, right: u8, carry: u8) -> u8 {
        let sum = u16::from(left) + u16::from(right) + u16::from(carry);
        self.set_flag(C, sum > 0xFF);
        self.set_flag(DC, (left & 0xF) + (right & 0xF) + carry > 0xF);
        self.test(sum as u8)
    }

    fn shift(&mut self, result: u8, lost_bit: u8) -> u8 {
        self.set_flag(C, lost_bit != 0);
        result
    }

    fn skip_if(&mut self, condition: bool) {
        if condition {
            self.jump(self.pc + 1);
        }
    }

    #[inline]
    fn on_file(&mut self, word: u16) -> Stepped {
        let address = self.address_of(word);
        let (file, w, carry) = (self.read(address)?, self.w, self.status & C);
        let result = match word >> 8 {
            0x02 => self.add(file, !w, 1),
            0x03 => self.test(file.wrapping_sub(1)),
            0x04 => self.test(file | w),
            0x05 => self.test(file & w),
            0x06 => self.test(file ^ w),
            0x07 => self.add(file, w, 0),
            0x08 => self.test(file),
            0x09 => self.test(!file),
            0x0A => self.test(file.wrapping_add(1)),
            0x0B => file.wrapping_sub(1),
            0x0C => self.shift(file >> 1 | carry << 7, file & 1),
            0x0D => self.shift(file << 1 | carry, file >> 7),
            0x0E => file.rotate_left(4),
            0x0F => file.wrapping_add(1),
            0x35 => self.shift(file << 1, file >> 7),
            0x36 => self.shift(file >> 1, file & 1),
            0x37 => self.shift(file >> 1 | file & 0x80, file & 1),
            0x3B => self.add(file, !w, carry),
            _ => self.add(file, w, carry),
        };
        match word >> 8 {
            0x0B | 0x0F => self.skip_if(result == 0),
            0x35..=0x37 => _ = self.test(result),
            _ => {}
        }
        if word & 0x80 == 0 {
            self.w = result;
            return Ok(());
        }
        self.write(address, result)
    }

    #[inline]
    fn on_bit(&mut self, word: u16) -> Stepped {
        let (address, bit) = (self.address_of(word), 1 << (word >> 7 & 7));
        let file = self.read(address)?;
        match word >> 10 & 3 {
            0 => self.write(address, file & !bit)?,
            1 => self.write(address, file | bit)?,
            2 => self.skip_if(file & bit == 0),
            _ => self.skip_if(file & bit != 0),
        }
        Ok(())
    }

    #[inline]
    fn on_literal(&mut self, word: u16) -> Stepped {
        let (literal, w) = (word as u8, self.w);
        self.w = match word >> 8 {
            0x30 => literal,
            0x34 => self.go_back().map(|()| literal)?,
            0x38 => self.test(w | literal),
            0x39 => self.test(w & literal),
            0x3A => self.test(w ^ literal),
            0x3C => self.add(literal, !w, 1),
            _ => self.add(literal, w, 0),
        };
        Ok(())
    }

    /// `nop`, `return`, `clrw`, and the enhanced core's `callw`, `brw`, `moviw`, `movwi`, `movlb`.
    fn control(&mut self, word: u16) -> Stepped {
        match word {
            0x00 => {}
            0x08 => self.go_back()?,
            0x100..=0x103 => self.w = self.test(0),
            _ if !self.is_enhanced => return Err(Fault::InvalidInstruction(word)),
            0x0A => self.call(u16::from_le_bytes([self.w, self.pclath]))?,
            0x0B => self.jump(self.pc + u16::from(self.w)),
            0x10..=0x1F => {
                let fsr = &mut self.fsr[usize::from(word >> 2 & 1)];
                let before = *fsr;
                *fsr = before.wrapping_add_signed(if word & 1 == 0 { 1 } else { -1 });
                let address = if word & 2 == 0 { *fsr } else { before };
                self.transfer(address, word & 8 != 0)?;
            }
            0x20..=0x3F => self.bsr = word as u8 & 0x1F,
            _ => return Err(Fault::InvalidInstruction(word)),
        }
        Ok(())
    }

    /// `addfsr`, `movlp`, `bra`, and `moviw` and `movwi` with an offset.
    fn enhanced(&mut self, word: u16) -> Stepped {
        let signed = |bits: u16| (word << (16 - bits)).cast_signed() >> (16 - bits);
        let number = usize::from(word >> 6 & 1);
        let indexed = self.fsr[number].wrapping_add_signed(signed(6));
        match word {
            0x3100..=0x317F => self.fsr[number] = indexed,
            0x3180..=0x31FF => self.pclath = word as u8 & 0x7F,
            0x3200..=0x33FF => self.jump(self.pc.wrapping_add_signed(signed(9))),
            0x3F00..=0x3FFF => self.transfer(indexed, word & 0x80 != 0)?,
            _ => return Err(Fault::InvalidInstruction(word)),
        }
        Ok(())
    }

    fn transfer(&mut self, address: u16, is_store: bool) -> Stepped {
        if is_store {
            return self.write(address, self.w);
        }
        let byte = self.read(address)?;
        self.w = self.test(byte);
        Ok(())
    }
}
