//! Shares independent jobs among threads.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;
use std::thread;

/// How many results a thread may have ready, which bounds the memory that waits.
const BACKLOG: usize = 8;
/// With fewer jobs each, threads cost more than they save.
const MIN_JOBS_EACH: usize = 32;
/// More would only wait for the one that takes their results.
const MAX_THREADS: usize = 4;

fn thread_count(jobs: usize) -> usize {
    match (jobs / MIN_JOBS_EACH).min(MAX_THREADS) {
        0 | 1 => 1,
        wanted => wanted.min(thread::available_parallelism().map_or(1, NonZero::get)),
    }
}

/// Does `work` on each job, in any order.
pub fn for_each<J: Send>(jobs: Vec<J>, work: impl Fn(J) + Sync) {
    let (count, queue) = (thread_count(jobs.len()), Mutex::new(jobs.into_iter()));
    let drain = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&work);
    thread::scope(|scope| {
        // A thread that cannot be started leaves more for the others.
        (1..count).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, drain));
        drain();
    });
}

/// Passes `work(job)` to `take` for each job in turn, until that fails.
pub fn in_order<J: Sync, R: Send, E>(
    jobs: &[J],
    work: impl Fn(&J) -> R + Sync,
    mut take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let count = thread_count(jobs.len());
    thread::scope(|scope| {
        let work = &work;
        let start = |first: usize| {
            let (sender, results) = sync_channel(BACKLOG);
            let share = jobs.iter().skip(first).step_by(count);
            let run = move || share.map(work).try_for_each(|result| sender.send(result)).is_ok();
            thread::Builder::new().spawn_scoped(scope, run).ok().map(|_| results)
        };
        // This thread does the first share, and any whose own thread could not be started.
        let shares: Vec<_> = [None].into_iter().chain((1..count).map(start)).collect();
        for (job, share) in jobs.iter().zip(shares.iter().cycle()) {
            let ready = share.as_ref().and_then(|results| results.recv().ok());
            take(ready.unwrap_or_else(|| work(job)))?;
        }
        Ok(())
    })
}
