//! Merges the results directories of shards.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Sheet;
use super::adjustment::{ADJUSTMENTS_FILE, read_adjustments, write_adjustments};
use super::results::{
    PendingResults, RegradeOptions, ResultsDirectory, SubmissionKey, SupersededAttempts,
    check_exactly_once, list_submission_files, read_finished_results,
};
use crate::shard::{self, Shard};

/// Stages the union of the results in `shard_directories`, which must not be empty, as an update
/// of `output_directory`.
pub fn merge_shards(
    shard_directories: &[PathBuf],
    output_directory: &Path,
    options: RegradeOptions,
) -> Result<PendingResults> {
    let shards = shard_directories.iter().map(|directory| read_finished_results(directory));
    let (reports, _locks): (Vec<_>, Vec<_>) = shards.collect::<Result<_>>()?;
    shard::check_whole(reports.iter().map(|report| report.shard))?;
    let mut merged = Sheet { shard: Shard::WHOLE, ..reports[0].clone_header() };
    for (directory, report) in shard_directories.iter().zip(&reports) {
        ensure!(
            (&report.exam, &report.title) == (&merged.exam, &merged.title),
            "{} was graded with another rubric than {}",
            directory.display(),
            shard_directories[0].display()
        );
        merged.entries.extend_from_slice(&report.entries);
        merged.passed_over.extend_from_slice(&report.passed_over);
    }
    check_exactly_once(&reports)?;
    let mut messages = HashSet::new();
    merged.passed_over.retain(|message| messages.insert(message.clone()));
    merged.entries.sort_by(|left, right| left.submission.cmp(&right.submission));

    let output = ResultsDirectory::open(output_directory, &merged)?;
    let keys: Vec<_> = merged.entries.iter().map(SubmissionKey::from).collect();
    let mut superseded = SupersededAttempts::new();
    for (key, entry) in keys.iter().zip(&merged.entries) {
        let has_only_documents = || entry.provenance.has_only_documents;
        let message = output.describe_superseded_attempt(key, has_only_documents, options);
        superseded.extend(message.map(|message| (key.identity.clone(), message)));
    }
    let absent_entries = output.list_absent_entries(&keys, &superseded, &merged, options)?;
    merged.entries.retain(|entry| !superseded.contains_key(&entry.identity));
    merged.passed_over.extend(superseded.values().cloned());
    output.check_regressions(&merged, options)?;
    merged.entries.extend(absent_entries);
    for directory in shard_directories.iter().map(PathBuf::as_path).chain([output_directory]) {
        check_adjustments_applied(directory, &merged)?;
    }
    for (directory, report) in shard_directories.iter().zip(&reports) {
        let entries = report.entries.iter().filter(|it| !superseded.contains_key(&it.identity));
        for path in entries.flat_map(|it| list_submission_files(&it.submission)) {
            let source = directory.join(&path);
            let contents =
                fs::read(&source).with_context(|| format!("cannot read {}", source.display()))?;
            output.stage_file(path, &contents)?;
        }
    }
    // A later regrade of the merged directory must not lose the shards' adjustments.
    let adjustments_path = output_directory.join(ADJUSTMENTS_FILE);
    if !adjustments_path.exists() {
        write_adjustments(&adjustments_path, merged.entries.iter().flat_map(|it| &it.adjustments))?;
    }
    output.stage_report(merged)
}

/// A merge computes no score, so it would lose an adjustment that no shard has applied.
fn check_adjustments_applied(directory: &Path, merged: &Sheet) -> Result<()> {
    let path = directory.join(ADJUSTMENTS_FILE);
    if !path.exists() {
        return Ok(());
    }
    let names: Vec<_> = merged.entries.iter().map(|entry| &entry.submission).collect();
    for adjustment in read_adjustments(&path, &names)? {
        ensure!(
            merged.entries.iter().any(|entry| entry.adjustments.contains(&adjustment)),
            "{} adjusts {}, who was graded without that: grade their shard again with it, \
             or merge without it and then grade into the merged directory",
            path.display(),
            adjustment.submission
        );
    }
    Ok(())
}
