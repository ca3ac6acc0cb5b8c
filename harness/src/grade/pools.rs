//! Shares the machine among submissions.

use std::sync::Mutex;
use std::thread;

use anyhow::Result;

use super::Entry;
use crate::process;

/// Works on as many submissions at once as rayon has threads. Each gets a pool of its own, since a
/// thread that waited in a shared one would start on further submissions without bound.
pub(super) fn in_parallel<T: Sync>(
    items: &[T],
    work: impl Fn(&T) -> Result<Entry> + Sync,
) -> Result<Vec<Entry>> {
    let threads = rayon::current_num_threads();
    // Without that separation, two submissions at once could read each other.
    let workers = if process::get_active_layers().isolates_jobs() {
        threads.min(items.len()).max(1)
    } else {
        1
    };
    let queue = Mutex::new(items.iter());
    let worker = || {
        let pool = crate::workers::pool(Some(threads / workers)).build()?;
        let next = std::iter::from_fn(|| queue.lock().ok()?.next());
        let done: Result<Vec<_>> = next.map(|item| pool.install(|| work(item))).collect();
        done.inspect_err(|_| _ = queue.lock().map(|mut rest| *rest = [].iter()))
    };
    let done: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect::<Result<_>>()
    })?;
    let mut entries: Vec<_> = done.into_iter().flatten().collect();
    entries.sort_by(|first, second| first.submission.cmp(&second.submission));
    Ok(entries)
}
