//! Groups the files of a download by author and attempt, and selects each author's last attempt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::archive::{SUPPORTED_FORMATS, strip_archive_suffix};
use super::download_name::{Author, DownloadName};
use super::locate::{contains_only_documents, contains_source_files};
use super::makefile::MAKEFILE_NAMES;
use super::unicode::escape_name;

/// A file or directory at the top level of a download.
pub(super) struct DownloadEntry {
    pub(super) path: PathBuf,
    /// Escaped for printing.
    pub(super) file_name: String,
    /// `file_name` without an archive suffix.
    pub(super) stem: String,
    /// Whether it is a directory or an archive.
    pub(super) is_container: bool,
    pub(super) parsed: DownloadName,
}

/// The files that one author submitted together.
pub(super) struct Attempt {
    /// Never empty. Either all are containers, or none is. The first names the submission.
    pub(super) entries: Vec<DownloadEntry>,
    /// The file name of the attempt that this one replaces.
    pub(super) previous_attempt: Option<String>,
}

/// Returns the escaped file name of `path`.
pub(super) fn format_file_name(path: &Path) -> String {
    escape_name(path.file_name().unwrap_or_default().as_encoded_bytes())
}

/// Returns the attempts to grade, and adds a message to `skipped` for each other file in `paths`.
pub(super) fn select_attempts(paths: Vec<PathBuf>, skipped: &mut Vec<String>) -> Vec<Attempt> {
    let mut entries_by_author = BTreeMap::<_, Vec<_>>::new();
    for entry in parse_entries(paths) {
        let mut author = entry.parsed.author.clone();
        if let Author::Canvas { is_id_ambiguous, .. } = &mut author {
            *is_id_ambiguous = false;
        }
        entries_by_author.entry(author).or_default().push(entry);
    }
    let groups = entries_by_author.into_values();
    groups.flat_map(|entries| select_last_attempts(entries, skipped)).collect()
}

fn parse_entries(paths: Vec<PathBuf>) -> Vec<DownloadEntry> {
    let file_names: Vec<_> = paths.iter().map(|path| format_file_name(path)).collect();
    let container_stems: Vec<_> = (paths.iter().zip(&file_names))
        .map(|(path, name)| if path.is_dir() { Some(&**name) } else { strip_archive_suffix(name) })
        .collect();
    let get_stem = |index: usize| container_stems[index].unwrap_or(&file_names[index]);
    let parsed_names = DownloadName::parse_all((0..paths.len()).map(get_stem));
    let create_entry = |(index, (path, parsed))| DownloadEntry {
        path,
        stem: get_stem(index).to_owned(),
        file_name: file_names[index].clone(),
        is_container: container_stems[index].is_some(),
        parsed,
    };
    paths.into_iter().zip(parsed_names).enumerate().map(create_entry).collect()
}

/// Returns one author's last attempt, or several attempts if their order is unknown.
fn select_last_attempts(
    mut entries: Vec<DownloadEntry>,
    skipped: &mut Vec<String>,
) -> Vec<Attempt> {
    entries.sort_by(|left, right| natord::compare(&left.parsed.attempt, &right.parsed.attempt));
    let is_plain = matches!(entries[0].parsed.author, Author::Plain { .. });
    let is_unordered = entries.iter().any(|DownloadEntry { parsed, .. }| {
        matches!(parsed.author, Author::Brightspace { .. }) && parsed.submitted_at.is_none()
    });
    let mut attempts: Vec<_> = split_attempts(entries)
        .into_iter()
        .filter_map(|entries| select_gradable_entries(entries, skipped))
        .collect();
    // A report that was submitted after the code does not replace it.
    let has_sources = |entries: &Vec<DownloadEntry>| {
        entries.iter().any(|entry| !contains_only_documents(&entry.path))
    };
    if attempts.len() > 1 && !is_plain && attempts.iter().any(has_sources) {
        let documents = attempts.extract_if(.., |entries| !has_sources(entries)).flatten();
        skipped.extend(documents.map(|entry| format!("{} has only documents", entry.file_name)));
    }
    let Some(last) = attempts.last().map(|entries| &entries[0]) else { return Vec::new() };
    let (last_name, last_attempt) = (last.file_name.clone(), last.parsed.attempt.clone());
    let is_tied = |entries: &Vec<DownloadEntry>| {
        is_unordered || is_plain && entries[0].parsed.attempt == last_attempt
    };
    let selected =
        attempts.split_off(attempts.iter().position(is_tied).unwrap_or(attempts.len() - 1));
    for entry in attempts.iter().flatten() {
        skipped.push(format!("{} is an earlier attempt than {last_name}", entry.file_name));
    }
    let previous_attempt = attempts.last().map(|entries| entries[0].file_name.clone());
    let create_attempt = |mut entries: Vec<DownloadEntry>| {
        if entries.len() > 1 {
            let index = entries.iter().position(|entry| !contains_only_documents(&entry.path));
            entries[..=index.unwrap_or(0)].rotate_right(1);
        }
        Attempt { entries, previous_attempt: previous_attempt.clone() }
    };
    selected.into_iter().map(create_attempt).collect()
}

/// Splits one author's sorted entries into attempts, earliest first.
fn split_attempts(entries: Vec<DownloadEntry>) -> Vec<Vec<DownloadEntry>> {
    let mut attempts: Vec<Vec<DownloadEntry>> = Vec::new();
    for entry in entries {
        let is_same_attempt = |other: &DownloadEntry| match entry.parsed.author {
            Author::Plain { .. } => false,
            // One Canvas download has one attempt, but staff may combine several downloads.
            Author::Canvas { .. } | Author::CanvasAnonymous { .. } => {
                other.parsed.is_marked_late == entry.parsed.is_marked_late
                    && !is_resubmission(&other.parsed, &entry)
            }
            Author::Moodle { .. } | Author::Blackboard { .. } | Author::Brightspace { .. } => {
                other.parsed.attempt == entry.parsed.attempt
            }
        };
        match attempts.last_mut() {
            Some(attempt) if attempt.iter().all(is_same_attempt) => attempt.push(entry),
            _ => attempts.push(vec![entry]),
        }
    }
    attempts
}

/// Canvas appends `-1`, `-2` and so on to the name of a file that is uploaded again.
fn is_resubmission(earlier: &DownloadName, later: &DownloadEntry) -> bool {
    let strip_counter = |name: &str| match name.rsplit_once('-') {
        Some((base, counter)) if counter.parse::<u8>().is_ok() => base.to_owned(),
        _ => name.to_owned(),
    };
    later.is_container
        && earlier.attempt != later.parsed.attempt
        && strip_counter(&earlier.original_name) == strip_counter(&later.parsed.original_name)
}

/// Returns an attempt's containers, or else its loose files if they include a Makefile.
fn select_gradable_entries(
    mut entries: Vec<DownloadEntry>,
    skipped: &mut Vec<String>,
) -> Option<Vec<DownloadEntry>> {
    let has_container =
        entries.iter().any(|entry| entry.is_container && !entry.parsed.is_text_entry);
    let has_makefile =
        entries.iter().any(|entry| MAKEFILE_NAMES.contains(&entry.parsed.original_name.as_str()));
    let is_gradable = |entry: &DownloadEntry| {
        !entry.parsed.is_text_entry && if has_container { entry.is_container } else { has_makefile }
    };
    for entry in entries.extract_if(.., |entry| !is_gradable(entry)) {
        let name = &entry.file_name;
        // Receipts and reports accompany most submissions, and listing them would hide the rest.
        if (has_container || has_makefile)
            && (entry.parsed.is_text_entry || !contains_source_files(&entry.path))
        {
            continue;
        }
        skipped.push(if entry.parsed.is_text_entry {
            format!("{name} is a text entry, not an upload")
        } else {
            format!("{name} is not a directory or a supported archive ({SUPPORTED_FORMATS})")
        });
    }
    (!entries.is_empty()).then_some(entries)
}
