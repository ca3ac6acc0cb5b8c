//! Runs external programs. No other module starts one that is untrusted.
//!
//! Each [`Job`] runs in a [`TempDirectory`], with no input, under [`Limits`] and in a sandbox. It
//! can read the system's directories, the user's toolchains and the paths that it names, and it
//! changes nothing outside its own directory. When it ends, or uscheck does, all of its processes
//! are killed.

mod cleanup;
mod denial;
mod exec_error;
mod job;
mod layers;
mod limits;
mod process_tree;
#[cfg(target_os = "linux")]
mod sandbox;
mod session;
mod supervise;
mod temp_directory;
#[cfg(test)]
mod tests;
mod usage;
mod view;

use std::cell::Cell;
use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::{LazyLock, PoisonError, RwLock};

use anyhow::{Context, Result};

pub use cleanup::{await_starts, remove_temp_directories};
pub use denial::Denial;
pub use exec_error::ExecError;
pub use job::{Job, Overlay};
pub use layers::Layers;
pub use limits::{ExitReason, Limit, Limits};
use process_tree::ProcessTree;
pub use temp_directory::{DiskFullError, TempDirectory};
pub use view::{
    allow_tool, deny_installed_copies, deny_path, find_own_directories, list_toolchain_paths,
};

/// The result of a job.
#[derive(Clone, Debug)]
pub struct ProcessOutput {
    /// How it ended.
    pub exit_reason: ExitReason,
    /// Its standard output, up to about the limit.
    pub stdout: Vec<u8>,
    /// Its standard error, up to about the limit.
    pub stderr: Vec<u8>,
}

impl ProcessOutput {
    /// Returns whether it exited with status 0.
    pub fn succeeded(&self) -> bool {
        self.exit_reason == ExitReason::Exited(0)
    }
}

/// Runs a trusted tool, or a program inside `directory`. An error means that it could not be
/// started or supervised.
pub fn run<S: AsRef<OsStr>>(
    program: &Path,
    args: &[S],
    directory: &TempDirectory,
    limits: Limits,
) -> Result<ProcessOutput> {
    if !program.starts_with(directory.path()) {
        allow_tool(program);
    }
    run_job(&Job::new(program, args, directory, limits))
}

/// Runs a job until it exits or exceeds a limit.
pub fn run_job(job: &Job) -> Result<ProcessOutput> {
    let _shared_guard = (!IS_EXCLUSIVE.get()).then(|| EXCLUSIVE_LOCK.read());
    let output = run_with_layers(job, get_active_layers())
        .with_context(|| format!("cannot run {}", job.program.display()))?;
    // A job that exceeded its own disk limit has failed, however much space is left.
    if !matches!(output.exit_reason, ExitReason::OverLimit(Limit::Disk(_))) {
        job.directory.check_free_space()?;
    }
    Ok(output)
}

/// Shared by every running job, and taken exclusively by [`run_exclusively`].
static EXCLUSIVE_LOCK: RwLock<()> = RwLock::new(());

thread_local!(static IS_EXCLUSIVE: Cell<bool> = const { Cell::new(false) });

/// Calls `run` while no other thread has a job running. It must start its jobs on this thread.
pub fn run_exclusively<T>(run: impl FnOnce() -> T) -> T {
    let _exclusive_guard = EXCLUSIVE_LOCK.write().unwrap_or_else(PoisonError::into_inner);
    IS_EXCLUSIVE.set(true);
    let result = run();
    IS_EXCLUSIVE.set(false);
    result
}

/// Returns the layers of the sandbox that are enabled and work on this machine.
pub fn get_active_layers() -> Layers {
    static ACTIVE: LazyLock<Layers> = LazyLock::new(|| select_layers(Layers::read_enabled()));
    *ACTIVE
}

/// Returns the strongest combination of the `enabled` layers in which a job runs.
fn select_layers(enabled: Layers) -> Layers {
    let can_run = |layers: Layers| {
        let Ok(directory) = TempDirectory::new() else { return false };
        let job = Job::new("/bin/sh".as_ref(), &["-c", "echo ok"], &directory, Limits::TOOL);
        run_with_layers(&job, layers).is_ok_and(|output| output.stdout == b"ok\n")
    };
    cfg_select! {
        target_os = "linux" => {
            sandbox::list_candidates(enabled).find(|&layers| can_run(layers)).unwrap_or(Layers::NONE)
        }
        _ => { _ = (enabled, can_run); Layers::NONE }
    }
}

fn run_with_layers(job: &Job, layers: Layers) -> io::Result<ProcessOutput> {
    let (stdout, stdout_writer) = io::pipe()?;
    let (stderr, stderr_writer) = io::pipe()?;
    let tree = ProcessTree::spawn(job, layers, [stdout_writer, stderr_writer])?;
    let (exit_reason, mut streams) = supervise::wait_for_exit(tree, [stdout, stderr], job)?;
    streams.iter_mut().for_each(|stream| job.remove_java_notice(layers, stream));
    let [stdout, stderr] = streams;
    // `bwrap` reports its own errors with the status that a compiler uses for a rejection.
    if layers.bubblewrap && exit_reason == ExitReason::Exited(1) && stderr.starts_with(b"bwrap: ") {
        return Err(match stderr.starts_with(b"bwrap: execvp ") {
            true => ExecError::wrap(&job.program, io::Error::from_raw_os_error(libc::ENOEXEC)),
            false => io::Error::other(crate::text::excerpt(&stderr)),
        });
    }
    Ok(ProcessOutput { exit_reason, stdout, stderr })
}
