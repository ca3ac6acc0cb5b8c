//! Supervises a running job: collects its output, and stops it at a limit.
//!
//! Most programs end before the first tick and are never measured. For the others, each tick adds
//! up the whole job's CPU time, memory and processes, which the kernel can only limit one process
//! at a time. A tick counts as sleep only if no process was runnable, so load on the machine
//! brings a program no nearer to any limit. The clock too is read in ticks, so it stands still while
//! this process is suspended.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitStatus};

use super::job::Job;
use super::limits::{ExitReason, Limit, Limits};
use super::process_tree::ProcessTree;
use super::usage::Usage;

const TICK: Duration = Duration::from_millis(20);

/// Disk usage is measured once in this many ticks.
const SLOW_TICKS: u32 = 10;

/// Returns the leader's exit reason, and the bytes read from each pipe.
pub(super) fn wait_for_exit(
    mut tree: ProcessTree,
    pipes: [PipeReader; 2],
    job: &Job,
) -> io::Result<(ExitReason, [Vec<u8>; 2])> {
    let mut streams = pipes.map(|pipe| Stream { pipe: Some(pipe), bytes: Vec::new() });
    let exceeded = collect_output(&mut tree, &mut streams, job)?;
    let status = tree.terminate()?;
    let exit_reason =
        exceeded.map_or_else(|| classify_status(status, job.limits), ExitReason::OverLimit);
    Ok((exit_reason, streams.map(|stream| stream.bytes)))
}

/// Collects output until the leader exits or a limit is exceeded.
///
/// Closed pipes prove nothing either way: a program may close them and go on, or exit and leave
/// them open in a child.
fn collect_output(
    tree: &mut ProcessTree,
    streams: &mut [Stream; 2],
    job: &Job,
) -> io::Result<Option<Limit>> {
    let pidfd = open_pidfd(tree.leader);
    let mut meter = Meter::start();
    let mut backoff = Duration::from_micros(50);
    loop {
        // Not reaping the leader keeps its id, and so the session's, from being reused.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let exited = rustix::process::waitid(WaitId::Pid(tree.leader), options)?.is_some();
        let timeout = if exited {
            Duration::ZERO
        } else if pidfd.is_some() || streams.iter().any(|stream| stream.pipe.is_some()) {
            TICK
        } else {
            backoff = TICK.min(backoff * 2);
            backoff
        };
        let mut wakeups = Vec::from_iter(pidfd.as_ref().map(AsFd::as_fd));
        #[cfg(target_os = "linux")]
        if let Some(broker) = tree.broker.as_ref().filter(|_| !exited) {
            broker.answer_pending_call();
            wakeups.push(broker.as_fd());
        }
        let progressed = read_ready_streams(streams, &wakeups, timeout)?;
        if streams.iter().any(|stream| stream.bytes.len() > job.limits.output_bytes) {
            return Ok(Some(Limit::Output(job.limits.output_bytes)));
        } else if exited && !progressed {
            // The leader may have exited because the kernel refused it another process.
            let limit = job.limits.processes;
            let has_too_many =
                meter.ticks > 0 && tree.list_proc_directories().len() > limit as usize;
            return Ok(has_too_many.then_some(Limit::Processes(limit)));
        } else if let Some(limit) = meter.find_exceeded_limit(tree, job).filter(|_| !exited) {
            return Ok(Some(limit));
        }
    }
}

/// Opens a descriptor that becomes readable when `process` exits, if the system supports that.
fn open_pidfd(process: Pid) -> Option<OwnedFd> {
    cfg_select! {
        target_os = "linux" => {
            rustix::process::pidfd_open(process, rustix::process::PidfdFlags::empty()).ok()
        }
        _ => { _ = process; None }
    }
}

struct Meter {
    last_tick: Instant,
    ticks: u32,
    asleep: Duration,
}

impl Meter {
    fn start() -> Self {
        Self { last_tick: Instant::now(), ticks: 0, asleep: Duration::ZERO }
    }

    fn find_exceeded_limit(&mut self, tree: &mut ProcessTree, job: &Job) -> Option<Limit> {
        if self.last_tick.elapsed() < TICK {
            return None;
        }
        self.last_tick = Instant::now();
        self.ticks += 1;
        let slow_tick = self.ticks.is_multiple_of(SLOW_TICKS);
        if slow_tick {
            tree.start_watchdog();
        }
        let (usage, limits) = (Usage::measure(&tree.list_proc_directories()), job.limits);
        if !usage.busy {
            self.asleep += TICK;
        }
        if usage.threads > limits.processes {
            Some(Limit::Processes(limits.processes))
        } else if usage.memory_bytes > limits.memory_bytes {
            Some(Limit::Memory(limits.memory_bytes))
        } else if usage.cpu.max(self.asleep) > limits.time || TICK * self.ticks > limits.wall_time()
        {
            Some(Limit::Time(limits.time))
        } else if slow_tick && job.directory.measure_disk_bytes() > limits.disk_bytes {
            Some(Limit::Disk(limits.disk_bytes))
        } else {
            None
        }
    }
}

/// Waits until a stream or one of `wakeups` is ready, then reads once from each ready stream.
/// Returns whether there was one.
fn read_ready_streams(
    streams: &mut [Stream; 2],
    wakeups: &[BorrowedFd],
    timeout: Duration,
) -> io::Result<bool> {
    let pipes = streams.iter().filter_map(|stream| Some(stream.pipe.as_ref()?.as_fd()));
    let watched = pipes.chain(wakeups.iter().copied());
    let mut polled: Vec<_> =
        watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
    let timeout = Timespec::try_from(timeout).map_err(io::Error::other)?;
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, Some(&timeout)))?;
    let ready: Vec<_> = polled.iter().map(|fd| !fd.revents().is_empty()).collect();
    let open = streams.iter_mut().filter(|stream| stream.pipe.is_some());
    let mut progressed = false;
    for (stream, _) in open.zip(ready).filter(|(_, ready)| *ready) {
        stream.read_once()?;
        progressed = true;
    }
    Ok(progressed)
}

struct Stream {
    /// `None` once the other end has closed.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Stream {
    fn read_once(&mut self) -> io::Result<()> {
        let mut buffer = [0; 32 << 10];
        if let Some(pipe) = &mut self.pipe {
            match pipe.read(&mut buffer)? {
                0 => self.pipe = None,
                count => self.bytes.extend_from_slice(&buffer[..count]),
            }
        }
        Ok(())
    }
}

fn classify_status(status: WaitStatus, limits: Limits) -> ExitReason {
    match status.terminating_signal() {
        Some(libc::SIGXCPU) => ExitReason::OverLimit(Limit::Time(limits.time)),
        Some(libc::SIGXFSZ) => ExitReason::OverLimit(Limit::Disk(limits.disk_bytes)),
        Some(signal) => ExitReason::Crashed(match signal_hook::low_level::signal_name(signal) {
            Some(name) => format!("killed by {name}"),
            None => format!("killed by signal {signal}"),
        }),
        None => ExitReason::Exited(status.exit_status().unwrap_or_default() as u8),
    }
}
