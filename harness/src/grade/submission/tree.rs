//! File system operations on an untrusted directory tree. None of them follows a symlink.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
use walkdir::WalkDir;

/// The limit of Linux on symlinks in one path.
const MAX_SYMLINK_HOPS: usize = 40;

/// The paths in a tree, by type. The contents of `.git` are omitted.
#[derive(Default)]
pub(super) struct TreeIndex {
    pub(super) files: BTreeSet<PathBuf>,
    pub(super) directories: BTreeSet<PathBuf>,
}

impl TreeIndex {
    pub(super) fn scan(tree: &Path) -> io::Result<Self> {
        let mut index = Self::default();
        let walk = WalkDir::new(tree).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry?;
            if entry.file_type().is_file() {
                index.files.insert(entry.into_path());
            } else if entry.file_type().is_dir() {
                index.directories.insert(entry.into_path());
            }
        }
        Ok(index)
    }
}

/// Returns the file name of `path`, or an empty string if it is not UTF-8.
pub(super) fn get_file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Returns the extension of `path`, or an empty string if it has none in UTF-8.
pub(super) fn get_extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

/// Reads at most `max_bytes` from the start of a file.
pub(super) fn read_prefix(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut prefix = Vec::new();
    File::open(path)?.take(max_bytes).read_to_end(&mut prefix)?;
    Ok(prefix)
}

/// Returns whether a file starts with binary data.
pub(in crate::grade) fn is_binary(path: &Path) -> io::Result<bool> {
    Ok(read_prefix(path, 64)?.contains(&0))
}

pub(super) fn get_modified_time(path: &Path) -> io::Result<SystemTime> {
    path.symlink_metadata()?.modified()
}

pub(super) fn set_modified_time(path: &Path, time: SystemTime) -> io::Result<()> {
    let time = Timespec::try_from(time.duration_since(UNIX_EPOCH).unwrap_or_default())
        .map_err(io::Error::other)?;
    let times = Timestamps { last_access: time, last_modification: time };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// Removes the file, symlink or directory at `path`, if there is one.
pub(super) fn remove_path(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Resolves `path`, which is under `tree`, like `canonicalize`, but its target need not exist.
/// Returns `None` if any step leaves `tree`, or if symlinks form a cycle.
pub(super) fn resolve_in_tree(tree: &Path, path: &Path) -> Option<PathBuf> {
    let split_reversed = |path: &Path| -> Vec<OsString> {
        let components = path.components().filter(|component| *component != Component::CurDir);
        components.rev().map(|component| component.as_os_str().to_owned()).collect()
    };
    let mut pending = split_reversed(path.strip_prefix(tree).ok()?);
    let (mut resolved, mut hop_count) = (tree.to_owned(), 0);
    while let Some(component) = pending.pop() {
        if component == ".." {
            if resolved == tree {
                return None;
            }
            resolved.pop();
            continue;
        }
        resolved.push(component);
        match fs::read_link(&resolved) {
            Ok(target) if target.is_absolute() || hop_count == MAX_SYMLINK_HOPS => return None,
            Ok(target) => {
                hop_count += 1;
                resolved.pop();
                pending.extend(split_reversed(&target));
            }
            // Beyond `PATH_MAX` a symlink cannot be detected here, but the kernel would follow it.
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => return None,
            Err(_) => {}
        }
    }
    Some(resolved)
}

/// Removes the symlinks that resolve outside `tree`, and returns their paths.
pub(super) fn remove_external_symlinks(tree: &Path) -> io::Result<Vec<PathBuf>> {
    let mut external_symlinks = Vec::new();
    for entry in WalkDir::new(tree).min_depth(1) {
        let entry = entry?;
        if entry.file_type().is_symlink() && resolve_in_tree(tree, entry.path()).is_none() {
            external_symlinks.push(entry.into_path());
        }
    }
    // Removing one symlink changes how others resolve, so all are classified first.
    external_symlinks.iter().try_for_each(fs::remove_file)?;
    Ok(external_symlinks)
}
