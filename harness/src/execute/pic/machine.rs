//! A PIC's state, and its data memory as instructions see it.
//!
//! The memory maps are written out again here from the data sheets, and not taken from the
//! compiler, so that the one checks the other.

use super::serial::Serial;
use super::{Device, Image};

/// The bits of STATUS.
pub(super) mod status {
    pub const C: u8 = 1;
    pub const DC: u8 = 2;
    pub const Z: u8 = 4;
    pub const IRP: u8 = 0x80;
}

const ADDRESSES: usize = 4096;
const COMMON: u16 = 0x70;
const LINEAR: u16 = 0x2000;
const LINEAR_END: u16 = 0x27F0;
const FLASH: u16 = 0x8000;

/// Something that a correct program never does, though a real PIC would carry on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Fault {
    #[error("the hardware stack overflowed")]
    StackOverflow,
    #[error("it returned with the hardware stack empty")]
    StackUnderflow,
    #[error("it used the invalid address {0:#x}")]
    InvalidAddress(u16),
    #[error("it reached the empty flash at {0:#x}")]
    EmptyFlash(u16),
    #[error("it met the word {0:#06x}, which is no instruction that is simulated")]
    InvalidInstruction(u16),
    #[error("it wrote TXREG while the transmitter was off or busy")]
    LostByte,
}

/// A PIC with a program in it.
#[derive(Clone, Debug)]
pub struct Machine {
    /// The address of the next instruction.
    pub pc: u16,
    /// The working register.
    pub w: u8,
    /// The flags and, on the classic core, the bank bits.
    pub status: u8,
    /// RAM by banked address, with common RAM in bank 0.
    pub ram: Vec<u8>,
    /// Instruction cycles since the reset.
    pub cycles: u64,
    pub(super) device: Device,
    pub(super) is_enhanced: bool,
    pub(super) flash: Vec<Option<u16>>,
    pub(super) stack: Vec<u16>,
    pub(super) pclath: u8,
    pub(super) bsr: u8,
    pub(super) fsr: [u16; 2],
    pub(super) serial: Serial,
}

impl Machine {
    /// A PIC just after a reset. All that hardware leaves unknown is junk drawn from `seed`.
    pub fn new(device: Device, image: &Image, seed: u64) -> Machine {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut ram = vec![0; ADDRESSES];
        random.fill(&mut ram);
        let mut flash = vec![None; device.flash_words()];
        for (&address, &word) in image.range(..flash.len() as u32) {
            flash[address as usize] = Some(word);
        }
        Machine {
            pc: 0,
            w: random.u8(..),
            status: 0x18 | random.u8(..8),
            ram,
            cycles: 0,
            device,
            is_enhanced: device.is_enhanced(),
            flash,
            stack: Vec::new(),
            pclath: 0,
            bsr: 0,
            fsr: [random.u16(..), random.u16(..)],
            serial: Serial::default(),
        }
    }

    #[inline]
    pub(super) fn fetch(&self, address: u16) -> Result<u16, Fault> {
        self.flash.get(usize::from(address)).copied().flatten().ok_or(Fault::EmptyFlash(address))
    }

    /// The address that an instruction's seven bits name.
    #[inline]
    pub(super) fn address_of(&self, word: u16) -> u16 {
        match word & 0x7F {
            offset @ COMMON.. => offset,
            offset @ (0 | 1) if self.is_enhanced => self.fsr[usize::from(offset)],
            offset if self.is_enhanced => u16::from(self.bsr) << 7 | offset,
            0 => u16::from(self.status & status::IRP) << 1 | self.fsr[0] & 0xFF,
            offset => u16::from(self.status & 0x60) << 2 | offset,
        }
    }

    #[inline]
    fn ram_index(&self, address: u16) -> Option<usize> {
        let (bank, offset) = (address >> 7, address & 0x7F);
        let index = match address {
            LINEAR..LINEAR_END => (address - LINEAR) / 80 * 128 + 0x20 + (address - LINEAR) % 80,
            _ if offset >= COMMON && bank < 32 => offset,
            0xCA0..0xCC0 => address,
            _ if offset >= 0x20 && bank < 25 => address,
            _ if offset >= 0x10 && bank >= 2 && !self.is_enhanced => address,
            _ => return None,
        };
        Some(index.into())
    }

    fn register(&self, address: u16) -> Result<Register, Fault> {
        Ok(match (self.is_enhanced, address, address & 0x7F) {
            (true, 0x19A, _) | (false, 0x19, _) => Register::Txreg,
            (true, 0x19D, _) | (false, 0x18, _) => Register::Rcsta,
            (true, 0x19E, _) | (false, 0x98, _) => Register::Txsta,
            (_, ..0x1000, 2) => Register::Pcl,
            (_, ..0x1000, 3) => Register::Status,
            (_, ..0x1000, 10) => Register::Pclath,
            (false, _, 4) => Register::Fsr(0, 0),
            (true, ..0x1000, offset @ 4..8) => {
                Register::Fsr(usize::from(offset - 4) / 2, usize::from(offset % 2))
            }
            (true, ..0x1000, 8) => Register::Bsr,
            (true, ..0x1000, 9) => Register::W,
            _ => return Err(Fault::InvalidAddress(address)),
        })
    }

    #[inline]
    pub(super) fn read(&mut self, address: u16) -> Result<u8, Fault> {
        if let Some(index) = self.ram_index(address) {
            return Ok(self.ram[index]);
        } else if address >= FLASH {
            self.cycles += 1;
            return self.fetch(address - FLASH).map(|word| word as u8);
        }
        Ok(match self.register(address)? {
            Register::Pcl => self.pc as u8,
            Register::Status => self.status,
            Register::Pclath => self.pclath,
            Register::Fsr(number, half) => self.fsr[number].to_le_bytes()[half],
            Register::Bsr => self.bsr,
            Register::W => self.w,
            Register::Txreg => self.serial.output.last().copied().unwrap_or(0),
            Register::Txsta => self.serial.status(self.cycles),
            Register::Rcsta => self.serial.rcsta,
        })
    }

    #[inline]
    pub(super) fn write(&mut self, address: u16, value: u8) -> Result<(), Fault> {
        if let Some(index) = self.ram_index(address) {
            self.ram[index] = value;
            return Ok(());
        }
        match self.register(address)? {
            Register::Pcl => self.jump(u16::from_le_bytes([value, self.pclath])),
            Register::Status => {
                self.status = 0x18 | value & if self.is_enhanced { 0x07 } else { 0xE7 }
            }
            Register::Pclath => self.pclath = value & if self.is_enhanced { 0x7F } else { 0x1F },
            Register::Fsr(number, half) => {
                let mut bytes = self.fsr[number].to_le_bytes();
                bytes[half] = value;
                self.fsr[number] = u16::from_le_bytes(bytes);
            }
            Register::Bsr => self.bsr = value & 0x1F,
            Register::W => self.w = value,
            Register::Txreg => {
                self.serial.send(value, self.cycles).then_some(()).ok_or(Fault::LostByte)?
            }
            Register::Txsta => self.serial.txsta = value,
            Register::Rcsta => self.serial.set_rcsta(value, self.cycles),
        }
        Ok(())
    }

    /// The instruction that was already fetched is dropped, which takes a cycle.
    #[inline]
    pub(super) fn jump(&mut self, address: u16) {
        self.pc = address;
        self.cycles += 1;
    }
}

/// The special registers that are simulated.
enum Register {
    Pcl,
    Status,
    Pclath,
    /// Which FSR, and which of its bytes.
    Fsr(usize, usize),
    Bsr,
    W,
    Txreg,
    Txsta,
    Rcsta,
}
