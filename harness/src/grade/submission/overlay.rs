//! Moves the instructor's files over a submission's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::timestamps::Timestamps;
use super::tree;

/// Moves the contents of `overlay`, a private copy, into `root`, and returns the moved files' paths.
///
/// Whatever has the name of an overlay entry is replaced, a symlink included, so nothing is written
/// through one. A file that differs from the student's becomes newer than the whole submission.
pub(super) fn apply_overlay(
    overlay: &Path,
    root: &Path,
    timestamps: &mut Timestamps,
) -> io::Result<BTreeSet<PathBuf>> {
    let overlay_timestamps = Timestamps::read(overlay)?;
    let walk = WalkDir::new(overlay).min_depth(1).into_iter();
    let entries: Vec<_> =
        walk.filter_entry(|entry| entry.file_name() != ".git").collect::<Result<_, _>>()?;
    let (mut overlay_files, mut changed_times) = (BTreeSet::new(), BTreeMap::new());
    for entry in entries {
        let (source, destination) = (entry.path(), root.join(entry.relative_path()));
        let existing = destination.symlink_metadata().ok();
        if entry.file_type().is_dir() {
            if !existing.is_some_and(|existing| existing.is_dir()) {
                tree::remove_path(&destination)?;
                fs::create_dir(&destination)?;
            }
            continue;
        }
        let is_unchanged = entry.file_type().is_file()
            && existing.is_some_and(|existing| existing.is_file())
            && fs::read(source)? == fs::read(&destination)?;
        if !is_unchanged {
            changed_times.extend(
                overlay_timestamps.get_time(source).map(|time| (destination.clone(), time)),
            );
        }
        tree::remove_path(&destination)?;
        fs::rename(source, &destination)?;
        overlay_files.insert(destination);
    }
    timestamps.add_overlay(&changed_times);
    fs::remove_dir_all(overlay)?;
    Ok(overlay_files)
}
