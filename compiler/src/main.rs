//! The `uscc` command: the library's driver, on the real files and streams.

use std::process::ExitCode;

use uscc::driver::{self, SystemHost};

/// Compiling is mostly small allocations, on which the system's allocator is slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let compile = move || driver::run(&args, &mut SystemHost::default());
    match std::thread::Builder::new().stack_size(driver::stack_bytes()).spawn(compile) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).into(),
        Err(cause) => {
            eprintln!("uscc: error: Unable to reserve the compiler's stack: {cause}.");
            ExitCode::FAILURE
        }
    }
}
