//! What a program may use, and how it can end.

use std::fmt;
use std::time::Duration;

/// What one run of a program, with all that it starts, may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// CPU time, and also time spent asleep. Waiting for a busy processor counts as neither.
    pub time: Duration,
    /// Bytes on each of stdout and stderr.
    pub output_bytes: usize,
    /// Resident memory.
    pub memory_bytes: u64,
    /// The size of any one file, and of the job's whole directory.
    pub disk_bytes: u64,
    /// Processes and threads at one time.
    pub processes: u32,
}

impl Limits {
    /// For trusted tools, which only a fault of the machine should ever stop.
    pub const TOOL: Self = Self {
        time: Duration::from_secs(120),
        output_bytes: 64 << 20,
        memory_bytes: 2 << 30,
        disk_bytes: 256 << 20,
        processes: 256,
    };

    /// The time on the clock after which even a program that is only starved must go.
    pub(super) fn wall_time(&self) -> Duration {
        self.time * 30 + Duration::from_secs(30)
    }
}

/// A limit that was exceeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// Ran or slept for longer than this.
    Time(Duration),
    /// Printed more than this many bytes.
    Output(usize),
    /// Held more than this many bytes of memory.
    Memory(u64),
    /// Wrote more than this many bytes to files.
    Disk(u64),
    /// Had more than this many processes and threads.
    Processes(u32),
}

/// How a program ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExitReason {
    /// With this exit status.
    Exited(u8),
    /// By a signal, a panic or a trap, described here.
    Crashed(String),
    /// We stopped it.
    OverLimit(Limit),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => write!(f, "did not end within {} s", time.as_secs_f64()),
            Self::Output(bytes) => write!(f, "printed more than {} MiB", bytes >> 20),
            Self::Memory(bytes) => write!(f, "used more than {} MiB of memory", bytes >> 20),
            Self::Disk(bytes) => write!(f, "wrote more than {} MiB to files", bytes >> 20),
            Self::Processes(count) => write!(f, "started more than {count} processes or threads"),
        }
    }
}

impl fmt::Display for ExitReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::Crashed(how) => write!(f, "crashed: {how}"),
            Self::OverLimit(limit) => limit.fmt(f),
        }
    }
}
