//! Checks the system calls that Landlock does not control, for a job that runs as our own user.
//!
//! Such a job could change the mode or the times of any of our files, and signal any of our
//! processes. The seccomp filter forwards those calls to us. We let a signal proceed if its target
//! belongs to the job. We make a change to a file ourselves, through a descriptor that we have
//! checked, so that the job cannot swap the path after the check.

use std::ffi::CStr;
use std::fs::{self, File};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::{mem, os::unix::ffi::OsStrExt};

use libc::c_long;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timestamps};
use rustix::io::{Errno, Result};
use rustix::process::Pid;

use crate::process::session;

/// Too new for the `libc` crate. Its number is the same on every architecture.
const SYS_FCHMODAT2: c_long = 452;

/// Calls whose first argument is the process or thread that receives a signal.
const SIGNAL_CALLS: [c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

/// Alternatives to the handled calls, which libraries do not need.
pub(super) const UNIMPLEMENTED_CALLS: &[c_long] = cfg_select! {
    target_arch = "x86_64" => {
        &[libc::SYS_pidfd_send_signal, libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat]
    }
    _ => &[libc::SYS_pidfd_send_signal],
};

/// Calls that succeed without effect. They could change only a file's group.
pub(super) const IGNORED_CALLS: &[c_long] = cfg_select! {
    target_arch = "x86_64" => {
        &[libc::SYS_fchown, libc::SYS_fchownat, libc::SYS_chown, libc::SYS_lchown]
    }
    _ => &[libc::SYS_fchown, libc::SYS_fchownat],
};

/// The commands that make the kernel send `SIGIO` to a process of the caller's choice:
/// `F_SETOWN` and `F_SETOWN_EX`, then `FIOSETOWN` and `SIOCSPGRP`.
pub(super) const SIGNAL_OWNER_COMMANDS: [(c_long, [i32; 2]); 2] =
    [(libc::SYS_fcntl, [8, 15]), (libc::SYS_ioctl, [0x8901, 0x8902])];

pub(super) fn list_handled_calls() -> Vec<c_long> {
    let file_calls = [libc::SYS_fchmod, libc::SYS_fchmodat, SYS_FCHMODAT2, libc::SYS_utimensat];
    let mut calls = [&SIGNAL_CALLS[..], &file_calls].concat();
    #[cfg(target_arch = "x86_64")]
    calls.push(libc::SYS_chmod);
    calls
}

/// Answers the forwarded calls of one job.
pub struct Broker {
    pub(super) listener: OwnedFd,
    pub(super) leader: Pid,
    pub(super) job_directory: PathBuf,
}

impl Broker {
    /// Answers one call, if one is waiting.
    #[allow(unsafe_code, reason = "no safe wrapper for seccomp notifications is maintained")]
    pub fn answer_pending_call(&self) {
        let mut polled = [PollFd::new(&self.listener, PollFlags::IN)];
        _ = rustix::event::poll(&mut polled, Some(&Timespec::default()));
        if !polled[0].revents().contains(PollFlags::IN) {
            return;
        }
        let listener = self.listener.as_raw_fd();
        // SAFETY: all zeros is a valid request, and the kernel requires it.
        let mut request: libc::seccomp_notif = unsafe { mem::zeroed() };
        // SAFETY: the command writes one `seccomp_notif`.
        if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut request) } < 0 {
            return;
        }
        let (call, args) = (c_long::from(request.data.nr), request.data.args);
        let (result, success_flags) = match SIGNAL_CALLS.contains(&call) {
            true => (self.check_signal(args[0] as i32), libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE),
            false => (self.change_file(&Caller(request.pid), call, args), 0),
        };
        let (error, flags) = match result {
            Ok(()) => (0, success_flags as u32),
            Err(error) => (-error.raw_os_error(), 0),
        };
        let response = libc::seccomp_notif_resp { id: request.id, val: 0, error, flags };
        // SAFETY: the command reads one `seccomp_notif_resp`. It fails if the caller was killed.
        unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const response) };
    }

    /// Checks a `target` as `kill` interprets it: 0 is the caller's group, and `-N` is group N.
    fn check_signal(&self, target: i32) -> Result<()> {
        let Some(id) = Pid::from_raw(target.saturating_abs()) else { return Ok(()) };
        let is_in_job = match target {
            1.. => session::is_in_session(id, self.leader),
            _ => (session::list_session(self.leader).into_iter())
                .any(|member| rustix::process::getpgid(Some(member)) == Ok(id)),
        };
        if is_in_job { Ok(()) } else { Err(Errno::SRCH) }
    }

    fn change_file(&self, caller: &Caller, call: c_long, args: [u64; 6]) -> Result<()> {
        let (descriptor, path_address, operand, flags) = match call {
            libc::SYS_fchmod => (args[0] as i32, 0, args[1], 0),
            libc::SYS_fchmodat => (args[0] as i32, args[1], args[2], 0),
            SYS_FCHMODAT2 | libc::SYS_utimensat => (args[0] as i32, args[1], args[2], args[3]),
            _ => (libc::AT_FDCWD, args[0], args[1], 0),
        };
        let mut open_flags = OFlags::PATH | OFlags::CLOEXEC;
        let path = caller.resolve_path(descriptor, path_address)?;
        let is_descriptor = path_address == 0 || flags as i32 & libc::AT_EMPTY_PATH != 0;
        if flags as i32 & libc::AT_SYMLINK_NOFOLLOW != 0 && !is_descriptor {
            open_flags |= OFlags::NOFOLLOW;
        }
        let file = rustix::fs::open(path, open_flags, Mode::empty())?;
        let file_link = format!("/proc/self/fd/{}", file.as_raw_fd());
        if !fs::read_link(&file_link).is_ok_and(|path| path.starts_with(&self.job_directory)) {
            return Err(Errno::PERM);
        }
        if call == libc::SYS_utimensat {
            let times = caller.read_timestamps(operand)?;
            rustix::fs::utimensat(CWD, file_link, &times, AtFlags::empty())
        } else {
            rustix::fs::chmod(file_link, Mode::from_raw_mode(operand as u32))
        }
    }
}

impl AsFd for Broker {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}

/// The id of the thread that made a call.
struct Caller(u32);

impl Caller {
    /// Returns a path by which we reach the file that the caller names with a descriptor and the
    /// string at `path_address`, which may be null.
    fn resolve_path(&self, descriptor: i32, path_address: u64) -> Result<PathBuf> {
        let proc_directory = PathBuf::from(format!("/proc/{}", self.0));
        let base = match descriptor {
            libc::AT_FDCWD => proc_directory.join("cwd"),
            _ => proc_directory.join(format!("fd/{descriptor}")),
        };
        let mut buffer = [0; libc::PATH_MAX as usize];
        if path_address != 0 {
            self.read_memory(path_address, &mut buffer)?;
        }
        let path = CStr::from_bytes_until_nul(&buffer).map_err(|_| Errno::NAMETOOLONG)?;
        let path = Path::new(std::ffi::OsStr::from_bytes(path.to_bytes()));
        Ok(match path.strip_prefix("/proc/self") {
            Ok(rest) => proc_directory.join(rest),
            Err(_) if path.as_os_str().is_empty() => base,
            Err(_) => base.join(path),
        })
    }

    /// Reads the two `timespec` structures at `address`. A null pointer means the current time.
    fn read_timestamps(&self, address: u64) -> Result<Timestamps> {
        let mut fields = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW].map(i64::to_ne_bytes);
        if address != 0 {
            self.read_memory(address, fields.as_flattened_mut())?;
        }
        let [access_seconds, access_nanos, seconds, nanos] = fields.map(i64::from_ne_bytes);
        Ok(Timestamps {
            last_access: Timespec { tv_sec: access_seconds, tv_nsec: access_nanos },
            last_modification: Timespec { tv_sec: seconds, tv_nsec: nanos },
        })
    }

    /// Fills as much of `buffer` as is mapped at `address`.
    fn read_memory(&self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        let memory = File::open(format!("/proc/{}/mem", self.0));
        memory.and_then(|memory| memory.read_at(buffer, address)).map_err(|_| Errno::FAULT)
    }
}
