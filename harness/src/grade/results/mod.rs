//! The results directory of one assignment, which each run updates in one transaction.

mod absent;
mod history;
mod roster;
mod snapshot;
mod update;

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub(super) use absent::{load_complete_verdicts, update_adjustments};
pub use history::{Provenance, RegradeOptions};
pub(super) use history::{SubmissionKey, SupersededAttempts, format_stage};
pub(super) use roster::{Roster, check_exactly_once, is_in_shard};
pub(super) use snapshot::SNAPSHOT_PREFIX;
use update::{AtomicUpdate, JOURNAL_DIRECTORY};

use super::answers::Answers;
use super::sheet::{self, CLASS_PAGE_FILE, CSV_FILE};
use super::{Entry, SHEET_FILE, Sheet, origin};
use crate::files;

/// The filled gradebook.
pub const GRADEBOOK_FILE: &str = "gradebook.csv";
/// The verdicts of the starter code.
pub(super) const STARTER_FILE: &str = "starter.json";
/// Has the verdicts of runs that were not committed, under their final relative paths.
const RESUME_DIRECTORY: &str = ".uscheck-resume";
/// The directories that have a file for each submission, with the extension of those files.
const SUBMISSION_FILE_KINDS: [(&str, &str); 3] =
    [("feedback", "html"), ("junit", "xml"), ("verdicts", "json")];

/// Returns the relative paths of the feedback page, JUnit file and verdicts of a submission.
pub(super) fn list_submission_files(submission_name: &str) -> [PathBuf; 3] {
    let stem = sheet::file_name(submission_name);
    SUBMISSION_FILE_KINDS
        .map(|(directory, extension)| format!("{directory}/{stem}.{extension}").into())
}

/// Returns whether `relative_path` has the form of a file that grading writes.
fn is_generated_path(relative_path: &Path) -> bool {
    let top_level_files = [SHEET_FILE, CSV_FILE, CLASS_PAGE_FILE, GRADEBOOK_FILE, STARTER_FILE];
    top_level_files.iter().any(|name| relative_path == Path::new(name))
        || relative_path.to_string_lossy().starts_with(".uscheck-")
        || SUBMISSION_FILE_KINDS.iter().any(|(directory, extension)| {
            relative_path.starts_with(directory)
                && relative_path.extension().is_some_and(|actual| actual == *extension)
        })
}

/// Creates the directory `path`, with the mode and group of `model` if that exists.
fn create_directory_like(path: &Path, model: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    files::copy_permissions(model, &File::open(path)?)
}

/// Reads the report in `directory`, and returns it with a lock that keeps other runs from writing.
pub(super) fn read_finished_results(directory: &Path) -> Result<(Sheet, File)> {
    let shown = directory.display();
    let lock = File::open(directory).with_context(|| format!("cannot read {shown}"))?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock_shared() {
        bail!("{shown} is not finished: another uscheck is using it");
    }
    let report = Sheet::load(directory)?;
    let is_interrupted =
        [JOURNAL_DIRECTORY, RESUME_DIRECTORY].iter().any(|name| directory.join(name).exists());
    ensure!(
        directory.join(CSV_FILE).exists() && !is_interrupted,
        "{shown} is not finished: its last run failed or was interrupted; grade shard {} again",
        report.shard
    );
    Ok((report, lock))
}

/// A locked results directory with an uncommitted update. Dropping it discards the update.
pub(super) struct ResultsDirectory {
    /// Canonical.
    pub(super) path: PathBuf,
    /// The committed report. It has no entries before the first run completes.
    pub(super) previous: Sheet,
    update: AtomicUpdate,
    _lock: File,
}

impl ResultsDirectory {
    /// Fails if `path` has the results of another assignment or shard than `report`.
    pub(super) fn open(path: &Path, report: &Sheet) -> Result<Self> {
        let lock = files::claim_folder(path, SHEET_FILE)?;
        let canonical_path = path.canonicalize()?;
        update::replay_journal(&canonical_path)?;
        snapshot::remove_snapshots(&canonical_path);
        if !path.join(SHEET_FILE).exists() {
            files::save_json(&path.join(SHEET_FILE), &report.clone_header())?;
        }
        let previous = Sheet::load(path)?;
        if !previous.entries.is_empty() || previous.roster.is_some() {
            history::check_same_assignment(&previous, report, path)?;
            ensure!(
                previous.shard == report.shard,
                "{} has the results of shard {}, not {}; pass a new directory to --out",
                path.display(),
                previous.shard,
                report.shard
            );
        }
        let update = AtomicUpdate::begin(&canonical_path)?;
        Ok(Self { path: canonical_path, previous, update, _lock: lock })
    }

    pub(super) fn stage_file(&self, relative_path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
        self.update.stage_file(relative_path.as_ref(), bytes)
    }

    /// Returns the files that may have reusable verdicts for `relative_path`, the newest first.
    pub(super) fn list_verdict_caches(&self, relative_path: &Path) -> [PathBuf; 2] {
        [self.path.join(RESUME_DIRECTORY).join(relative_path), self.path.join(relative_path)]
    }

    /// Saves `answers` at once for a later run to resume from. The committed verdicts stay intact.
    pub(super) fn save_progress(&self, relative_path: &Path, answers: &Answers) -> Result<()> {
        let directory = self.path.join(RESUME_DIRECTORY);
        create_directory_like(&directory, &self.path.join("verdicts"))?;
        files::save_json(&directory.join(relative_path), answers)
    }

    pub(super) fn stage_verdicts(&self, relative_path: &Path, answers: &Answers) -> Result<()> {
        self.stage_file(relative_path, &serde_json::to_vec_pretty(answers)?)
    }

    /// Stages `report`, and the removal of the files of each previous entry that it lacks.
    pub(super) fn stage_report(self, mut report: Sheet) -> Result<PendingResults> {
        report.entries.sort_by(|left, right| left.submission.cmp(&right.submission));
        origin::assign_staff_notes(&mut report);
        let names: HashSet<_> = report.entries.iter().map(|entry| &entry.submission).collect();
        let is_obsolete = |entry: &&Entry| !names.contains(&entry.submission);
        for entry in self.previous.entries.iter().filter(is_obsolete) {
            for path in list_submission_files(&entry.submission) {
                self.update.stage_removal(&path)?;
            }
        }
        for (name, contents) in report.render_files()? {
            self.stage_file(name, &contents)?;
        }
        let changes = history::list_changes(&self.previous, &report);
        Ok(PendingResults { report, changes, directory: self })
    }
}

/// The results of a run, which replace the previous ones in [`Self::commit`].
pub struct PendingResults {
    /// The new report.
    pub report: Sheet,
    /// A line for each submission that is absent, new or removed, or whose score has changed.
    pub changes: Vec<String>,
    directory: ResultsDirectory,
}

impl PendingResults {
    /// Adds the file `name` to the update.
    pub fn stage_file(&self, name: &str, contents: &[u8]) -> Result<()> {
        self.directory.stage_file(name, contents)
    }

    /// Applies the update, and returns the report and the changes.
    pub fn commit(self) -> Result<(Sheet, Vec<String>)> {
        self.directory.update.commit()?;
        let resume_directory = self.directory.path.join(RESUME_DIRECTORY);
        if resume_directory.exists() {
            fs::remove_dir_all(resume_directory)?;
        }
        Ok((self.report, self.changes))
    }
}
