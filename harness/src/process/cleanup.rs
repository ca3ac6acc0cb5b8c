//! Ensures that no process or temporary file outlives uscheck, even when a signal ends it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard};
use std::{env, io, thread};

use rustix::process::Pid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::session;

/// Removes the directory `$0`, whatever its depth and its modes.
const REMOVE_SCRIPT: &str = r#"chmod -R u+rwx "$0"; rm -rf "$0""#;

/// The parent of every temporary directory, and the watchdog that removes it after `SIGKILL`.
static ROOT_DIRECTORY: OnceLock<(PathBuf, Option<Watchdog>)> = OnceLock::new();

/// The leaders of the running jobs.
static JOB_LEADERS: LazyLock<Mutex<HashSet<Pid>>> = LazyLock::new(Mutex::default);

/// Shared while a resource is created and registered. The signal thread takes it exclusively.
static CLEANUP_LOCK: LazyLock<RwLock<()>> = LazyLock::new(|| {
    let handled = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter();
    let handled = handled.filter(|&signal| !is_signal_ignored(signal));
    let mut signals = Signals::new(handled).expect("these signals can be caught");
    thread::spawn(move || signals.forever().next().map(handle_signal));
    RwLock::new(())
});

/// Shared while a process starts.
static START_LOCK: RwLock<()> = RwLock::new(());

/// Delays cleanup until the result is dropped. Never returns once cleanup has begun.
pub(super) fn block_cleanup() -> RwLockReadGuard<'static, ()> {
    CLEANUP_LOCK.read().unwrap_or_else(PoisonError::into_inner)
}

/// Marks a process as starting until the result is dropped.
pub(super) fn begin_start() -> RwLockReadGuard<'static, ()> {
    START_LOCK.read().unwrap_or_else(PoisonError::into_inner)
}

/// Makes the files that have just been written safe to execute. A process that another thread is
/// starting has a copy of our descriptors, and a file that is open for writing cannot be run.
pub fn await_starts() {
    drop(START_LOCK.write());
}

pub(super) fn lock_job_leaders() -> MutexGuard<'static, HashSet<Pid>> {
    JOB_LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the directory that contains every temporary directory, creating it on the first call.
/// Only this user and the group of the separate users can enter it.
pub(super) fn get_root_directory() -> io::Result<&'static Path> {
    static CREATION_LOCK: Mutex<()> = Mutex::new(());
    let _creation_guard = CREATION_LOCK.lock();
    if let Some((path, _)) = ROOT_DIRECTORY.get() {
        return Ok(path);
    }
    let mut builder = tempfile::Builder::new();
    builder.prefix("uscheck-").permissions(Permissions::from_mode(0o700));
    let path = builder.tempdir_in(env::temp_dir().canonicalize()?)?.keep();
    #[cfg(target_os = "linux")]
    if rustix::process::geteuid().is_root()
        && std::os::unix::fs::chown(&path, None, Some(super::sandbox::get_spare_group())).is_ok()
    {
        fs::set_permissions(&path, Permissions::from_mode(0o710))?;
    }
    super::deny_path(&path);
    let watchdog = Watchdog::spawn(REMOVE_SCRIPT, path.as_ref());
    Ok(&ROOT_DIRECTORY.get_or_init(|| (path, watchdog)).0)
}

/// Removes every temporary directory. No job can run afterwards. A process that exits without this
/// call leaves the removal to a watchdog.
pub fn remove_temp_directories() {
    if let Some((path, _)) = ROOT_DIRECTORY.get() {
        remove_directory(path);
    }
}

/// Removes a directory, even if a job has nested it deeply or made parts of it inaccessible.
pub(super) fn remove_directory(directory: &Path) {
    if fs::remove_dir_all(directory).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        let _start_guard = begin_start();
        _ = build_shell_command(REMOVE_SCRIPT, directory.as_ref()).status();
    }
}

fn handle_signal(signal: i32) {
    let _cleanup_guard = CLEANUP_LOCK.write();
    for &leader in lock_job_leaders().iter() {
        _ = session::kill_session(leader);
    }
    #[cfg(target_os = "linux")]
    super::sandbox::kill_containers();
    remove_temp_directories();
    _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// Returns whether our parent, such as `nohup`, set `signal` to be ignored.
#[allow(unsafe_code, reason = "the OS offers no other way to read a disposition")]
fn is_signal_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

fn build_shell_command(script: &str, argument: &OsStr) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).arg(argument).current_dir("/").process_group(0);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// A shell that runs a script when this process ends, which closes the shell's input. Dropping it
/// cancels the script.
pub(super) struct Watchdog(Child);

impl Watchdog {
    /// Starts one whose `script` receives `argument` as `$0`.
    pub(super) fn spawn(script: &str, argument: &OsStr) -> Option<Self> {
        let _start_guard = begin_start();
        let mut command = build_shell_command(&format!("read _; {script}"), argument);
        command.stdin(Stdio::piped()).spawn().ok().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
