//! Shows a hard-linked copy of a directory at its path while the original is updated.
//!
//! Both substitutions are atomic exchanges, so the path never shows a partial update. The original
//! inode returns afterwards, with its ACLs and the shells that have it as their working directory.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use walkdir::WalkDir;

use crate::digest::Digest;
use crate::files;

/// How the name of a snapshot, which is a sibling of its directory, begins.
pub(in crate::grade) const SNAPSHOT_PREFIX: &str = ".uscheck-snapshot-";

/// A copy that currently has the path of its original.
pub(super) struct Snapshot {
    directory: PathBuf,
    original_path: PathBuf,
    /// Keeps other runs out of the copy.
    _lock: File,
}

impl Snapshot {
    /// Fails without any effect if the parent of `directory` is read-only, or if the file system
    /// lacks hard links or atomic exchange, as NFS does.
    pub(super) fn substitute(directory: &Path) -> Result<Self> {
        let parent = directory.parent().context("the root directory has no parent")?;
        let copy = tempfile::Builder::new().prefix(&format_prefix(directory)).tempdir_in(parent)?;
        let lock = File::open(copy.path())?;
        lock.try_lock()?;
        let entries = WalkDir::new(directory).into_iter().filter_entry(|entry| {
            !entry.file_name().as_encoded_bytes().starts_with(files::DRAFT.as_bytes())
        });
        for entry in entries {
            let entry = entry?;
            let destination = copy.path().join(entry.relative_path());
            if entry.file_type().is_dir() {
                super::create_directory_like(&destination, entry.path())?;
            } else {
                fs::hard_link(entry.path(), destination)?;
            }
        }
        renameat_with(CWD, copy.path(), CWD, directory, RenameFlags::EXCHANGE)?;
        Ok(Self { directory: directory.to_owned(), original_path: copy.keep(), _lock: lock })
    }

    /// Returns where the original directory is meanwhile.
    pub(super) fn get_original_path(&self) -> &Path {
        &self.original_path
    }

    /// Moves the original back to its path, and removes the copy.
    pub(super) fn restore_original(self) -> Result<()> {
        renameat_with(CWD, &self.original_path, CWD, &self.directory, RenameFlags::EXCHANGE)?;
        remove_snapshots(&self.directory);
        Ok(())
    }
}

fn format_prefix(directory: &Path) -> String {
    let mut digest = Digest::default();
    digest.add(directory.file_name().unwrap_or_default().as_encoded_bytes());
    format!("{SNAPSHOT_PREFIX}{}-", &digest.finish()[..8])
}

/// Removes the snapshots of `directory`, except for any file of staff's that exists only there.
pub(super) fn remove_snapshots(directory: &Path) {
    let prefix = format_prefix(directory);
    let siblings = directory.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    for snapshot in siblings.filter(|it| it.file_name().to_string_lossy().starts_with(&prefix)) {
        if !snapshot.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            continue;
        }
        for entry in WalkDir::new(snapshot.path()).contents_first(true).into_iter().flatten() {
            if entry.file_type().is_dir() {
                _ = fs::remove_dir(entry.path());
            } else if super::is_generated_path(entry.relative_path())
                || entry.path().symlink_metadata().is_ok_and(|metadata| metadata.nlink() > 1)
            {
                _ = fs::remove_file(entry.path());
            }
        }
    }
}
