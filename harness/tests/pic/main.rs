//! The PIC back end, tested on the simulator and, where they are installed, on gpasm and gpsim.

mod command;
mod costs;
mod programs;
mod rules;
mod simulator;

use std::ffi::OsString;

use uscc::driver::{self, MemoryHost};
use uscc::syntax::STACK_BYTES;

/// What one call of `uscc` did.
struct Called {
    status: u8,
    stdout: String,
    stderr: String,
    host: MemoryHost,
}

/// Calls `uscc` on the first of some files, each given by its name and its text.
fn uscc(flags: &str, files: &[(&str, &[u8])]) -> Called {
    let mut host = MemoryHost::default();
    host.files.extend(files.iter().map(|&(name, text)| (name.into(), text.to_vec())));
    let args: Vec<_> = flags.split_whitespace().chain([files[0].0]).map(OsString::from).collect();
    let status = stacker::grow(STACK_BYTES, || driver::run(&args, &mut host));
    let [stdout, stderr] =
        [&host.stdout, &host.stderr].map(|it| String::from_utf8_lossy(it).into_owned());
    Called { status, stdout, stderr, host }
}
