//! Runs PIC programs: on our own cycle-exact simulator, and on gpsim where that is installed.
//!
//! Unlike gpsim, the simulator starts with junk in RAM, and stops at every [`Fault`].

pub mod gpsim;
mod image;
mod machine;
mod serial;
mod step;

pub use image::{Image, read_hex};
pub use machine::{Fault, Machine};
pub use uscc::backend::pic::Device;

/// The seed of the junk in RAM.
const POISON: u64 = 0xDEAD;

/// A run that takes longer is given up.
pub const MOST_CYCLES: u64 = 30_000_000;

/// No step of the oracle is worth more cycles than a division, nor any byte than its conversion.
const CYCLES_PER_STEP: u64 = 2500;

/// Whether a program that the oracle ran in so many steps, printing so much, has cycles to spare.
pub fn is_sure_to_end(steps: u64, printed: usize) -> bool {
    (steps + printed as u64) * CYCLES_PER_STEP < MOST_CYCLES
}

/// Whether a compiler's error is that the program does not fit its device.
pub fn says_too_large(stderr: &[u8]) -> bool {
    memchr::memmem::find(stderr, b"does not fit").is_some()
}

/// What `--stats` says of a program.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// Words of flash.
    pub words: u64,
    /// Bytes of RAM.
    pub ram: u64,
    /// Where it ends.
    pub landmarks: Landmarks,
}

impl Report {
    /// Reads the figures, and checks the words against the program itself.
    pub fn read(stats: &[u8], device: Device, image: &Image) -> Result<Report, String> {
        let stats = String::from_utf8_lossy(stats);
        let find = |name: &str| {
            let line = stats.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
            let figure = line?.split(' ').next()?;
            figure
                .strip_prefix("0x")
                .map_or(figure.parse(), |hex| u16::from_str_radix(hex, 16))
                .ok()
        };
        let need = |name| find(name).ok_or_else(|| format!("--stats has no figure for '{name}'"));
        let landmarks = Landmarks { exit: need("_exit")?, overflow: find("_stack_overflow") };
        let (claimed, words) = (need("words")?, image.range(..device.flash_words() as u32).count());
        if usize::from(claimed) != words {
            return Err(format!("--stats counts {claimed} words, and the HEX file has {words}"));
        }
        Ok(Report { words: words as u64, ram: need("ram")?.into(), landmarks })
    }
}

/// The addresses at which a program ends.
#[derive(Clone, Copy, Debug)]
pub struct Landmarks {
    /// `_exit`, which is reached with the status in W.
    pub exit: u16,
    /// `_stack_overflow`, which goes on to `_exit`.
    pub overflow: Option<u16>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// At `_exit`, with this status.
    Exited(u8),
    /// At `_exit` with this status, because the software stack was full.
    OutOfStack(u8),
    /// It had not ended when its cycles ran out.
    OutOfCycles,
    /// It went wrong in this way.
    Faulted(String),
}

/// What a program did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// How it ended.
    pub end: End,
    /// What it wrote to TXREG.
    pub output: Vec<u8>,
    /// The instruction cycles from the reset to the end.
    pub cycles: u64,
    /// The highest address that it jumped to, or ran on to.
    pub highest: u16,
}

/// Runs a program on our simulator.
pub fn simulate(device: Device, image: &Image, landmarks: Landmarks, most_cycles: u64) -> Run {
    let mut machine = Machine::new(device, image, POISON);
    let (mut has_overflowed, mut highest) = (false, 0);
    let end = loop {
        let address = machine.pc;
        highest = address.max(highest);
        has_overflowed |= Some(address) == landmarks.overflow;
        if address == landmarks.exit {
            break if has_overflowed { End::OutOfStack(machine.w) } else { End::Exited(machine.w) };
        } else if machine.cycles >= most_cycles {
            break End::OutOfCycles;
        } else if let Err(fault) = machine.step() {
            break End::Faulted(format!("{fault}, at {address:#06x}"));
        }
    };
    Run { end, output: machine.serial.output, cycles: machine.cycles, highest }
}
