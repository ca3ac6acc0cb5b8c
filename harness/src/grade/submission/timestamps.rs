//! Adjusts the few modification times that would mislead `make`. All others stay as submitted.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use walkdir::WalkDir;

use super::outputs::{FileClassifier, FileKind};
use super::tree;

/// Times this close may reflect only the order of a checkout or a copy, or a zip's resolution.
const AMBIGUOUS_INTERVAL: Duration = Duration::from_secs(2);
/// The kernel stamps files from a coarse clock, which lags `SystemTime::now` by less than this.
const CLOCK_LAG: Duration = Duration::from_millis(20);
const ONE_DAY: Duration = Duration::from_secs(24 * 3600);

/// The modification time that each path of a working copy is to have.
pub(super) struct Timestamps(BTreeMap<PathBuf, SystemTime>);

impl Timestamps {
    pub(super) fn read(tree: &Path) -> io::Result<Self> {
        let mut times = BTreeMap::new();
        for entry in WalkDir::new(tree) {
            let path = entry?.into_path();
            // The bounds leave room for earlier and later times.
            let time = tree::get_modified_time(&path)?
                .clamp(UNIX_EPOCH + ONE_DAY, UNIX_EPOCH + ONE_DAY * 200_000);
            times.insert(path, time);
        }
        Ok(Self(times))
    }

    /// Makes the files of `overlay` newer than the submission's, and keeps their own order.
    pub(super) fn add_overlay(&mut self, overlay: &BTreeMap<PathBuf, SystemTime>) {
        let (Some(newest), Some(oldest)) = (self.0.values().max(), overlay.values().min()) else {
            return;
        };
        let offset = (*newest + 2 * AMBIGUOUS_INTERVAL).duration_since(*oldest).unwrap_or_default();
        self.0.extend(overlay.iter().map(|(path, time)| (path.clone(), *time + offset)));
    }

    pub(super) fn get_time(&self, path: &Path) -> Option<SystemTime> {
        self.0.get(path).copied()
    }

    /// Returns the generated files whose times do not show whether they are up to date.
    pub(super) fn find_ambiguous_files(&self, files: &FileClassifier) -> BTreeSet<PathBuf> {
        let targets = files.rules.targets.iter().filter(|(path, target)| {
            let source_times = target.prerequisites.iter().filter_map(|path| self.get_time(path));
            files.kinds.get(*path) == Some(&FileKind::Other)
                && self.get_time(path).zip(source_times.max()).is_some_and(|(time, source_time)| {
                    time.max(source_time) <= time.min(source_time) + AMBIGUOUS_INTERVAL
                })
        });
        targets.map(|(path, _)| path.clone()).collect()
    }

    /// Makes the submitted programs and libraries, and `ambiguous_files`, older than every source,
    /// so that any rule for them runs.
    pub(super) fn mark_outdated(
        &mut self,
        files: &FileClassifier,
        ambiguous_files: &BTreeSet<PathBuf>,
    ) {
        let oldest = self.0.values().min().copied().unwrap_or(UNIX_EPOCH + ONE_DAY);
        for (path, kind) in &files.kinds {
            let is_submitted = !files.overlay_files.contains(path);
            // A prebuilt file may itself be the prerequisite of a generated one.
            let age = match kind {
                FileKind::Program | FileKind::Library if is_submitted => 1,
                FileKind::Compiler if is_submitted => 2,
                FileKind::Script if is_submitted && files.rules.targets.contains_key(path) => 2,
                _ if ambiguous_files.contains(path) => 2,
                _ => continue,
            };
            self.0.insert(path.clone(), oldest - age * AMBIGUOUS_INTERVAL);
        }
    }

    /// Writes the times to the paths that still exist.
    ///
    /// A source dated in the future would stay newer than its outputs, so such times move into the
    /// past, in the same order. `current_files` become the newest files. `frozen_files` are dated in
    /// the future, so that they are also newer than prerequisites that the build creates.
    pub(super) fn apply(
        self,
        current_files: &BTreeSet<PathBuf>,
        frozen_files: &BTreeSet<PathBuf>,
    ) -> io::Result<()> {
        let now = SystemTime::now() - CLOCK_LAG;
        let mut adjusted_times = BTreeMap::new();
        let mut ceiling = now;
        for time in BTreeSet::from_iter(self.0.values()).into_iter().rev() {
            if *time < ceiling {
                break;
            }
            ceiling -= Duration::from_millis(1);
            adjusted_times.insert(time, ceiling);
        }
        for (path, time) in &self.0 {
            let time = if frozen_files.contains(path) {
                now + ONE_DAY
            } else if current_files.contains(path) {
                now
            } else {
                *adjusted_times.get(time).unwrap_or(time)
            };
            // Skip a path that was removed, or whose parent the overlay replaced.
            if path.symlink_metadata().is_ok() {
                tree::set_modified_time(path, time)?;
            }
        }
        Ok(())
    }
}
