//! The operations that build a job's file system. They run in the child, so each makes only
//! system calls.

use std::ffi::{CStr, CString};
use std::io;

use rustix::fs::{CWD, FileType, Mode};
use rustix::io::Errno;
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};

use super::launch::check_result;

/// One step in building a mount namespace.
#[derive(Debug)]
pub(super) enum MountOperation {
    /// Creates a directory, unless the path exists.
    CreateDirectory(CString, Mode),
    /// Creates an empty file, unless the path exists.
    CreateFile(CString),
    CreateSymlink {
        target: CString,
        path: CString,
    },
    /// Mounts `source`, with the mounts below it, at `target`.
    Bind {
        source: CString,
        target: CString,
    },
    /// Mounts a new file system of type `kind`.
    Mount {
        kind: &'static CStr,
        target: CString,
        options: CString,
    },
    SetPropagation(CString, MountPropagationFlags),
    /// Sets and clears `MOUNT_ATTR_*` flags on a mount and on the mounts below it.
    ChangeAttributes {
        target: CString,
        set: u64,
        clear: u64,
    },
    /// Makes a mount the root, and detaches the old root.
    PivotRoot(CString),
    ChangeDirectory(CString),
    /// Runs operations up to the first that fails, and ignores its error.
    Attempt(Vec<Self>),
}

/// Runs `operations` in order. The umask must be zero.
pub(super) fn apply_operations(operations: &[MountOperation]) -> io::Result<()> {
    operations.iter().try_for_each(apply_operation)
}

fn apply_operation(operation: &MountOperation) -> io::Result<()> {
    use MountOperation::*;
    let ignore_existing = |result| if result == Err(Errno::EXIST) { Ok(()) } else { result };
    match operation {
        CreateDirectory(path, mode) => ignore_existing(rustix::fs::mkdir(path, *mode))?,
        CreateFile(path) => {
            ignore_existing(rustix::fs::mknodat(CWD, path, FileType::RegularFile, Mode::RUSR, 0))?;
        }
        CreateSymlink { target, path } => ignore_existing(rustix::fs::symlink(target, path))?,
        Bind { source, target } => mount::mount_bind_recursive(source, target)?,
        Mount { kind, target, options } => {
            let mut flags = MountFlags::NOSUID | MountFlags::NODEV;
            flags.set(MountFlags::NOEXEC, *kind == c"proc");
            mount::mount(*kind, target, *kind, flags, options.as_c_str())?;
        }
        SetPropagation(target, flags) => mount::mount_change(target, *flags)?,
        ChangeAttributes { target, set, clear } => change_attributes(target, *set, *clear)?,
        PivotRoot(new_root) => {
            rustix::process::chdir(new_root)?;
            rustix::process::pivot_root(c".", c".")?;
            mount::unmount(c".", UnmountFlags::DETACH)?;
            rustix::process::chdir(c"/")?;
        }
        ChangeDirectory(path) => rustix::process::chdir(path)?,
        Attempt(operations) => _ = apply_operations(operations),
    }
    Ok(())
}

#[allow(unsafe_code, reason = "rustix has no mount_setattr")]
fn change_attributes(target: &CStr, attr_set: u64, attr_clr: u64) -> io::Result<()> {
    let attributes = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let (path, size) = (target.as_ptr(), size_of_val(&attributes));
    let (directory, flags) = (libc::AT_FDCWD, libc::AT_RECURSIVE);
    // SAFETY: both pointers are valid during the call, and `size` is the structure's.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, directory, path, flags, &attributes, size)
    };
    check_result(result).map(drop)
}
