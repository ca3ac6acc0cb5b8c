//! Finds and kills the processes of a job that has no PID namespace.
//!
//! Such a job leads a session. It may create process groups, but seccomp keeps it from creating
//! another session.

use std::io;
use std::path::Path;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus};

use super::view::list_directory;

/// A shell script that kills the process groups in the session `$0`.
pub(super) const KILL_SCRIPT: &str = r#"
    kill -s KILL -- "-$0"
    for file in /proc/[0-9]*/stat; do
        read -r stat < "$file" && set -- ${stat##*) } && [ "$4" = "$0" ] && kill -s KILL -- "-$3"
    done"#;

/// Returns the processes in the mounted proc file system at `proc_directory`.
pub(super) fn list_processes(proc_directory: &Path) -> impl Iterator<Item = Pid> + use<> {
    list_directory(proc_directory)
        .filter_map(|path| Pid::from_raw(path.file_name()?.to_str()?.parse().ok()?))
}

/// Returns the processes in the session of `leader`, including zombies.
pub(super) fn list_session(leader: Pid) -> Vec<Pid> {
    list_processes("/proc".as_ref()).filter(|&process| is_in_session(process, leader)).collect()
}

/// Returns whether a process or thread is in the session of `leader`.
#[allow(unsafe_code, reason = "rustix cannot represent session 0, to which kernel threads belong")]
pub(super) fn is_in_session(process: Pid, leader: Pid) -> bool {
    // SAFETY: the call takes and returns only numbers.
    unsafe { libc::getsid(process.as_raw_pid()) == leader.as_raw_pid() }
}

/// Kills the process group of `leader`, and the leader even if it has left that group.
pub(super) fn kill_group(leader: Pid) {
    _ = rustix::process::kill_process_group(leader, Signal::KILL);
    _ = rustix::process::kill_process(leader, Signal::KILL);
}

/// Waits for a child process to exit, and returns its status.
pub(super) fn reap_process(process: Pid) -> io::Result<WaitStatus> {
    let reaped = retry_on_intr(|| rustix::process::waitpid(Some(process), WaitOptions::empty()))?;
    Ok(reaped.ok_or(io::ErrorKind::NotFound)?.1)
}

/// Kills a session and reaps its processes, since a dying one could still write a file. Returns
/// the status of `leader`.
pub(super) fn kill_session(leader: Pid) -> io::Result<WaitStatus> {
    kill_group(leader);
    // Nothing is reaped until no new process appears, so the process limit bounds this loop.
    let mut killed = vec![leader];
    while let members = list_session(leader)
        && members.iter().any(|member| !killed.contains(member))
    {
        members.iter().for_each(|&member| _ = rustix::process::kill_process(member, Signal::KILL));
        killed = members;
    }
    let status = reap_process(leader);
    // We are the subreaper, so each process becomes our child once its parent has exited.
    killed.retain(|&member| member != leader);
    while killed.extract_if(.., |member| reap_process(*member).is_ok()).count() > 0 {}
    status
}
