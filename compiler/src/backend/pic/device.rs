//! The two PICs: their flash, RAM, return stacks and special registers.

use std::fmt;
use std::ops::Range;

/// The words that one `goto` or `call` can reach.
pub const PAGE_WORDS: usize = 2048;
/// The addresses that one instruction can name.
pub const BANK_BYTES: u16 = 128;
/// The RAM that every bank shows.
pub const COMMON_RAM: Range<u16> = 0x70..0x80;
/// A pointer to flash is the word's address plus this. The enhanced core's FSRs agree.
pub const FLASH_POINTER: u16 = 0x8000;

/// The enhanced core shows its banked RAM again here, without the gaps.
const LINEAR_RAM: Range<u16> = 0x2000..0x27F0;
const LINEAR_BYTES_PER_BANK: u16 = 80;
const FIRST_BANKED_OFFSET: u16 = 0x20;

/// A microcontroller to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Device {
    /// An enhanced mid-range part.
    Pic16f1788,
    /// A classic mid-range part.
    Pic16f887,
}

/// One word of a device's configuration.
pub(super) struct Configuration {
    pub name: &'static str,
    pub address: u16,
    /// Its value, in the names of gpasm's header.
    pub settings: &'static str,
    pub word: u16,
}

impl Device {
    /// Every device.
    pub const ALL: [Device; 2] = [Device::Pic16f1788, Device::Pic16f887];

    /// Its name for `--target`.
    pub fn name(self) -> &'static str {
        self.either("pic16f1788", "pic16f887")
    }

    /// Its name for gpasm and gpsim.
    pub fn processor(self) -> &'static str {
        &self.name()["pic".len()..]
    }

    /// Whether it has the enhanced core, with add-with-carry, shifts and two 16-bit FSRs.
    pub fn is_enhanced(self) -> bool {
        self == Device::Pic16f1788
    }

    /// The size of its program memory.
    pub fn flash_words(self) -> usize {
        self.either(16384, 8192)
    }

    /// The size of its data memory.
    pub fn ram_bytes(self) -> usize {
        self.either(2048, 368)
    }

    /// How many return addresses its hardware keeps.
    pub fn stack_levels(self) -> u32 {
        self.either(16, 8)
    }

    pub(super) fn either<T>(self, enhanced: T, classic: T) -> T {
        if self.is_enhanced() { enhanced } else { classic }
    }

    /// The runs of RAM that a pointer can step through, lowest first. Common RAM is in none.
    pub(super) fn regions(self) -> &'static [Range<u16>] {
        self.either(&[LINEAR_RAM], &[0x20..0x70, 0xA0..0xF0, 0x110..0x170, 0x190..0x1F0])
    }

    /// The address by which an instruction names the RAM at `pointer`, if RAM is there.
    pub(super) fn direct_address(self, pointer: u16) -> Option<u16> {
        let region = self.regions().iter().find(|region| region.contains(&pointer))?;
        let offset = pointer - region.start;
        let (bank, place) = (offset / LINEAR_BYTES_PER_BANK, offset % LINEAR_BYTES_PER_BANK);
        Some(self.either(bank * BANK_BYTES + FIRST_BANKED_OFFSET + place, pointer))
    }

    /// Runs on the internal oscillator, with no watchdog.
    pub(super) fn configuration(self) -> &'static [Configuration] {
        const fn set(
            name: &'static str,
            address: u16,
            settings: &'static str,
            word: u16,
        ) -> Configuration {
            Configuration { name, address, settings, word }
        }
        const ENHANCED: &[Configuration] = &[
            set("_CONFIG1", 0x8007, "_FOSC_INTOSC & _WDTE_OFF", 0x3FE4),
            set("_CONFIG2", 0x8008, "_STVREN_ON", 0x3FFF),
        ];
        const CLASSIC: &[Configuration] =
            &[set("_CONFIG1", 0x2007, "_INTOSCIO & _WDT_OFF & _LVP_OFF", 0x2FF4)];
        self.either(ENHANCED, CLASSIC)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name().to_uppercase())
    }
}

/// The bank that must be selected to reach an address, unless every bank shows it.
pub fn bank_of(address: u16) -> Option<u8> {
    let offset = address % BANK_BYTES;
    (!COMMON_RAM.contains(&offset)).then_some((address / BANK_BYTES) as u8)
}

/// A special function register. `Indf` and `Fsr` are INDF0 and FSR0L on the enhanced core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are named as in the data sheets")]
pub enum Special {
    Indf,
    Pcl,
    Status,
    Fsr,
    Fsr0H,
    Fsr1L,
    Fsr1H,
    Pclath,
    Txreg,
    Txsta,
    Rcsta,
}

impl Special {
    pub(super) const ALL: [Special; 11] = {
        use Special::*;
        [Indf, Pcl, Status, Fsr, Fsr0H, Fsr1L, Fsr1H, Pclath, Txreg, Txsta, Rcsta]
    };

    /// Its name in gpasm's header, and its address.
    pub fn locate(self, device: Device) -> (&'static str, u16) {
        match self {
            Special::Indf => (device.either("INDF0", "INDF"), 0),
            Special::Pcl => ("PCL", 2),
            Special::Status => ("STATUS", 3),
            Special::Fsr => (device.either("FSR0L", "FSR"), 4),
            Special::Fsr0H => ("FSR0H", 5),
            Special::Fsr1L => ("FSR1L", 6),
            Special::Fsr1H => ("FSR1H", 7),
            Special::Pclath => ("PCLATH", 10),
            Special::Txreg => ("TXREG", device.either(0x19A, 0x19)),
            Special::Txsta => ("TXSTA", device.either(0x19E, 0x98)),
            Special::Rcsta => ("RCSTA", device.either(0x19D, 0x18)),
        }
    }

    /// Whether only one bank shows it.
    pub(super) fn is_banked(self) -> bool {
        matches!(self, Special::Txreg | Special::Txsta | Special::Rcsta)
    }
}

/// The named bits of special registers.
pub mod bits {
    use super::Special;

    pub const CARRY: u8 = 0;
    pub const ZERO: u8 = 2;
    /// The classic core's bank is this bit of STATUS and the next.
    pub const RP0: u8 = 5;
    /// Bit 8 of the classic core's FSR.
    pub const IRP: u8 = 7;
    /// Set in TXSTA when the transmitter is idle.
    pub const TRMT: u8 = 1;
    /// Turns the serial port on, in RCSTA.
    pub const SPEN: u8 = 7;

    pub const NAMES: [(Special, u8, &str); 7] = [
        (Special::Status, CARRY, "C"),
        (Special::Status, ZERO, "Z"),
        (Special::Status, RP0, "RP0"),
        (Special::Status, RP0 + 1, "RP1"),
        (Special::Status, IRP, "IRP"),
        (Special::Txsta, TRMT, "TRMT"),
        (Special::Rcsta, SPEN, "SPEN"),
    ];
}
