//! Measures the processes of a running job, from `/proc` where there is one.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What the processes of a job use at one moment.
#[derive(Debug, Default)]
pub(super) struct Usage {
    /// Theirs, and that of the children for which they have waited.
    pub(super) cpu: Duration,
    pub(super) memory_bytes: u64,
    pub(super) threads: u32,
    /// Whether any of them is running, or would be if the machine let it.
    pub(super) busy: bool,
}

impl Usage {
    /// Adds up the processes whose directories in `/proc` are `proc_directories`.
    pub(super) fn measure(proc_directories: &[PathBuf]) -> Self {
        let mut usage = Self::default();
        proc_directories.iter().for_each(|directory| usage.add_process(directory));
        usage
    }

    fn add_process(&mut self, process: &Path) {
        let Some(stat) = Stat::read(process) else { return };
        let ticks: u64 = (Stat::CPU_TIMES).map(|field| stat.number(field)).sum();
        self.cpu += Duration::from_secs(ticks) / rustix::param::clock_ticks_per_second() as u32;
        self.memory_bytes += stat.number(Stat::RESIDENT_PAGES) * rustix::param::page_size() as u64;
        let threads = stat.number(Stat::THREADS).max(1) as u32;
        self.threads += threads;
        self.busy = self.busy || stat.is_busy() || (threads > 1 && any_thread_is_busy(process));
    }
}

fn any_thread_is_busy(process: &Path) -> bool {
    let threads = fs::read_dir(process.join("task")).into_iter().flatten().flatten();
    threads.filter_map(|thread| Stat::read(&thread.path())).any(|stat| stat.is_busy())
}

/// The fields of `stat` that follow the name, numbered as in proc(5).
struct Stat(String);

impl Stat {
    const STATE: usize = 3;
    const CPU_TIMES: std::ops::Range<usize> = 14..18;
    const THREADS: usize = 20;
    const RESIDENT_PAGES: usize = 24;

    fn read(process: &Path) -> Option<Self> {
        let bytes = fs::read(process.join("stat")).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        Some(Self(text.rsplit_once(") ")?.1.to_owned()))
    }

    fn field(&self, number: usize) -> &str {
        self.0.split(' ').nth(number - Self::STATE).unwrap_or_default()
    }

    fn number(&self, field: usize) -> u64 {
        self.field(field).parse().unwrap_or_default()
    }

    /// Running, runnable or waiting for a disk.
    fn is_busy(&self) -> bool {
        matches!(self.field(Self::STATE), "R" | "D")
    }
}
