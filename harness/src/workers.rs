//! Threads and stacks on which the reference compiler can run.

use std::num::NonZero;
use std::thread::available_parallelism;

use rayon::ThreadPoolBuilder;
use uscc::driver::{room_for_stacks, stack_bytes};
use uscc::syntax::STACK_BYTES;

/// A pool whose threads have the stack that the parser needs. Unless it is told how many, it has one
/// for each core, as far as `ulimit -v` allows.
pub fn pool(threads: Option<usize>) -> ThreadPoolBuilder {
    let cores = available_parallelism().map_or(1, NonZero::get);
    let usual = (room_for_stacks() / STACK_BYTES).clamp(1, cores);
    ThreadPoolBuilder::new().stack_size(stack_bytes()).num_threads(threads.unwrap_or(usual))
}

/// Runs something that parses, on a new stack unless this thread has a large one.
pub fn with_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(stack_bytes() / 2, stack_bytes(), run)
}
