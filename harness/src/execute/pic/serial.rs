//! The serial port's transmitter, at its fastest rate, with gpsim's timing.

const CYCLES_PER_BIT: u64 = 4;
/// A byte ends at the first tick of the bit clock that is at least this long after its write.
const LEAST_CYCLES_PER_BYTE: u64 = 38;
const TXEN: u8 = 1 << 5;
const TRMT: u8 = 1 << 1;
const SPEN: u8 = 1 << 7;

#[derive(Clone, Debug, Default)]
pub(super) struct Serial {
    pub output: Vec<u8>,
    pub txsta: u8,
    pub rcsta: u8,
    first_tick: u64,
    idle_from: u64,
}

impl Serial {
    pub fn status(&self, now: u64) -> u8 {
        self.txsta & !TRMT | if now >= self.idle_from { TRMT } else { 0 }
    }

    pub fn set_rcsta(&mut self, value: u8, now: u64) {
        if value & !self.rcsta & SPEN != 0 {
            // The clock starts with the port, but cannot tick before one bit has passed since reset.
            self.first_tick = now.max(CYCLES_PER_BIT) + 1;
        }
        self.rcsta = value;
    }

    /// Sends a byte, unless the port is off or busy.
    pub fn send(&mut self, byte: u8, now: u64) -> bool {
        let is_ready = self.txsta & TXEN != 0 && self.rcsta & SPEN != 0 && now >= self.idle_from;
        if is_ready {
            let since_first = (now + LEAST_CYCLES_PER_BYTE).saturating_sub(self.first_tick);
            self.idle_from = self.first_tick + since_first.next_multiple_of(CYCLES_PER_BIT);
            self.output.push(byte);
        }
        is_ready
    }
}
