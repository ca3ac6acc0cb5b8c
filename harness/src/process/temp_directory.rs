//! Private temporary directories for external programs.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, lchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use super::cleanup::{block_cleanup, get_root_directory, remove_directory};
use super::limits::Limits;

/// With less free space than this, a program may have failed for the lack of it.
const MIN_FREE_BYTES: u64 = 8 << 20;

/// The descriptors that one directory walk may hold, however deep a job nests its directories.
const MAX_OPEN_DIRECTORIES: usize = 32;

/// The file system of the temporary directory at this path has no space left.
#[derive(Debug, thiserror::Error)]
#[error("the disk that contains {} is full: free some space, or set TMPDIR", .0.display())]
pub struct DiskFullError(PathBuf);

/// An empty directory that other users cannot reach, removed when dropped. All have paths of one
/// length, so that a program which reads uninitialized memory finds the same bytes each time.
#[derive(Debug)]
pub struct TempDirectory(PathBuf);

impl TempDirectory {
    /// Creates one below `TMPDIR`.
    pub fn new() -> Result<Self> {
        let _cleanup_blocker = block_cleanup();
        let mut builder = tempfile::Builder::new();
        builder.prefix("job-").permissions(Permissions::from_mode(0o700));
        let directory = get_root_directory().and_then(|root| builder.tempdir_in(root));
        let directory = directory.with_context(|| {
            format!("cannot create a temporary directory in {}", std::env::temp_dir().display())
        })?;
        Ok(Self(directory.keep()))
    }

    /// Returns its canonical path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes the file `name` in it.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let _cleanup_blocker = block_cleanup();
        let path = self.0.join(name);
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Reads a file that a job wrote. Only a regular file is read: a FIFO would block, and a
    /// symlink could point anywhere.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.0.join(name);
        let metadata = path.symlink_metadata().ok()?;
        let is_readable = metadata.is_file() && metadata.len() <= Limits::TOOL.disk_bytes;
        is_readable.then(|| fs::read(path).ok())?
    }

    /// Makes its files readable and executable by later jobs, and writable by none of them.
    pub fn seal(&self) -> io::Result<()> {
        let owner = rustix::process::geteuid().as_raw();
        self.visit_entries(|entry| {
            lchown(entry.path(), Some(owner), None)?;
            match entry.path_is_symlink() {
                true => Ok(()),
                false => fs::set_permissions(entry.path(), Permissions::from_mode(0o755)),
            }
        })
    }

    /// Gives its files to another user and group.
    #[cfg(target_os = "linux")]
    pub(super) fn change_owner(&self, user_id: u32, group_id: u32) -> io::Result<()> {
        self.visit_entries(|entry| lchown(entry.path(), Some(user_id), Some(group_id)))
    }

    /// Calls `visit` on each entry whose path is short enough for a system call.
    fn visit_entries(
        &self,
        visit: impl Fn(&walkdir::DirEntry) -> io::Result<()>,
    ) -> io::Result<()> {
        let is_addressable =
            |entry: &walkdir::DirEntry| entry.path().as_os_str().len() < libc::PATH_MAX as usize;
        let walk = WalkDir::new(&self.0).max_open(MAX_OPEN_DIRECTORIES).into_iter();
        walk.filter_entry(is_addressable).flatten().try_for_each(|entry| visit(&entry))
    }

    /// Returns a [`DiskFullError`] if its file system is nearly full.
    pub fn check_free_space(&self) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.0)?;
        // A file system with no fixed size reports totals of zero.
        let has_bytes =
            disk.f_blocks == 0 || disk.f_bavail.saturating_mul(disk.f_frsize) >= MIN_FREE_BYTES;
        let has_inodes = disk.f_files == 0 || disk.f_favail > 0;
        match has_bytes && has_inodes {
            true => Ok(()),
            false => Err(DiskFullError(std::env::temp_dir()).into()),
        }
    }

    /// Returns the disk space that its files use.
    pub(super) fn measure_disk_bytes(&self) -> u64 {
        let entries = WalkDir::new(&self.0).max_open(MAX_OPEN_DIRECTORIES).into_iter().flatten();
        // An empty file uses no block, but a file system can run out of inodes too.
        let get_size = |metadata: walkdir::Metadata| (metadata.blocks() * 512).max(4096);
        entries.filter_map(|entry| entry.metadata().ok()).map(get_size).sum()
    }
}

impl Drop for TempDirectory {
    fn drop(&mut self) {
        let _cleanup_blocker = block_cleanup();
        remove_directory(&self.0);
    }
}
