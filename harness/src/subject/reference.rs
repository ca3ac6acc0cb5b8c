//! Calls the reference compiler in this process, on files in memory.

use std::any::Any;
use std::ffi::OsString;
use std::path::Path;
use std::sync::mpsc;
use std::{panic, thread};

use anyhow::{Context, Result};
use uscc::driver::MemoryHost;

use super::{Compilation, Mode, Source, Suite, arguments};
use crate::process::{ExitReason, Limit, Limits, ProcessOutput};

pub(super) fn modes(suite: Suite) -> Vec<Mode> {
    // `-p` hands the IR to the interpreter, and leaves the bitcode for lli as well.
    let flags: &[&str] = match suite {
        Suite::Parse => &["-a --parse-only"],
        Suite::Semantic => &["-a -l"],
        Suite::Emit => &["--verify -p", "--verify -M -p"],
        Suite::Opt => &["--verify -O -p", "--verify -OO -p", "--verify -M -OOO -p"],
        Suite::Pic => super::PIC_FLAGS,
        Suite::Asm => &["--verify -s", "--verify -OO -s"],
    };
    let mode = |flags: &&str| Mode::new(flags, suite.product());
    flags.iter().map(mode).collect()
}

/// Compiles on a thread of its own, which gives the parser the stack it needs and can be abandoned
/// if it never ends.
pub(super) fn compile(source: &Source, mode: &Mode) -> Result<Compilation> {
    let args: Vec<_> = arguments(source, mode).iter().map(OsString::from).collect();
    let mut host = MemoryHost::default();
    host.files.insert(source.file_name.clone().into(), source.text.clone());
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .name("uscc".to_owned())
        .stack_size(uscc::syntax::STACK_BYTES)
        .spawn(move || {
            let run = panic::AssertUnwindSafe(|| uscc::driver::run(&args, &mut host));
            let exit_reason =
                panic::catch_unwind(run).map_or_else(|why| crash(&*why), ExitReason::Exited);
            _ = sender.send((exit_reason, host));
        })
        .context("cannot start a thread for the reference compiler")?;

    let Ok((exit_reason, mut host)) = receiver.recv_timeout(Limits::TOOL.time) else {
        return Ok(Compilation::OverLimit(Limit::Time(Limits::TOOL.time)));
    };
    let output = source.output_name(mode.product);
    let file = output.and_then(|name| host.files.remove(Path::new(&name)));
    let finished = ProcessOutput { exit_reason, stdout: host.stdout, stderr: host.stderr };
    Ok(Compilation::new(finished, file))
}

fn crash(panic: &(dyn Any + Send)) -> ExitReason {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied());
    ExitReason::Crashed(format!("panic: {}", message.unwrap_or("no message")))
}
