//! Finds the submissions in a download.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use jiff::civil::DateTime;

use super::archive::{SUPPORTED_FORMATS, strip_archive_suffix};
use super::attempt::{Attempt, DownloadEntry, format_file_name, select_attempts};
use super::download_name::{Author, DownloadName, is_platform_name};
use super::extract::{ExtractionQuota, ExtractionReport, extract_tree};
use super::identity::assign_identities;
use super::layout::{DownloadLayout, detect_layout};
use super::locate::{contains_only_documents, format_relative_path, list_visible_entries};
use super::tree;
use crate::files;
use crate::grade::Rubric;
use crate::grade::results::SNAPSHOT_PREFIX;
use crate::process::{self, TempDirectory};

/// The attempt of one student or group that is graded.
#[derive(Clone, Debug, Default)]
pub struct Submission {
    /// Unique in its class, and safe to print.
    pub name: String,
    /// Unique in its class, and the same for each attempt and each download.
    pub identity: String,
    /// A directory or an archive.
    pub path: PathBuf,
    /// The local time in the download name, if it has one.
    pub submitted_at: Option<DateTime>,
    /// Whether the platform marks late submissions in its download names.
    pub has_late_flag: bool,
    /// Whether the download name has that mark.
    pub is_marked_late: bool,
    /// The file name of the attempt that this one replaces.
    pub previous_attempt: Option<String>,
}

impl Submission {
    /// Returns whether it has no source file, including inside its archives.
    pub(in crate::grade) fn has_only_documents(&self) -> bool {
        self.path.exists() && contains_only_documents(&self.path)
    }

    /// Returns what `name` records of a submission whose files are not available.
    pub(in crate::grade) fn from_name(name: &str, identity: &str) -> Self {
        let candidates = DownloadName::list_candidates(strip_archive_suffix(name).unwrap_or(name));
        let parsed =
            candidates.iter().find(|it| identity.starts_with(&it.author.format_identity()));
        Self {
            name: name.to_owned(),
            identity: identity.to_owned(),
            submitted_at: parsed.and_then(|parsed| parsed.submitted_at),
            is_marked_late: parsed.is_some_and(|parsed| parsed.is_marked_late),
            ..Self::default()
        }
    }
}

/// The submissions of a class.
pub struct SubmissionSet {
    /// Sorted by name.
    pub submissions: Vec<Submission>,
    /// A message for each file that is not graded, including those in `unreadable`.
    pub skipped: Vec<String>,
    /// A message for each submission that could not be read.
    pub unreadable: Vec<String>,
    /// Whether the download was one submission rather than a class.
    is_single: bool,
    /// Contains the extracted download, and the submissions that consist of several files.
    temp_directory: Option<TempDirectory>,
}

impl SubmissionSet {
    /// Reads `download`, a directory or an archive. Its `layout` is detected if it is `None`.
    pub fn read(download: &Path, rubric: &Rubric, layout: Option<DownloadLayout>) -> Result<Self> {
        let (submissions, skipped, unreadable, is_single, temp_directory) = Default::default();
        let mut set = Self { submissions, skipped, unreadable, is_single, temp_directory };
        set.add_download(download, rubric, layout)
            .with_context(|| format!("cannot use the submissions in {}", download.display()))?;
        Ok(set)
    }

    /// Keeps `output_directory` out of a single submission that contains it, by grading a copy.
    /// Fails if it is inside a class, where it would be mistaken for a submission.
    pub fn exclude_results(&mut self, download: &Path, output_directory: &Path) -> Result<()> {
        let (download, output) = (download.canonicalize()?, files::resolve_path(output_directory)?);
        let Ok(relative_path) = output.strip_prefix(&download) else { return Ok(()) };
        ensure!(self.is_single && output != download, "--out must not lie among the submissions");
        let copy = self.get_temp_path("submission")?;
        extract_tree(&download, &copy, &mut { ExtractionQuota::EXPORT })?.require_complete()?;
        let output_copy = copy.join(relative_path);
        for sibling in output_copy.parent().into_iter().flat_map(fs::read_dir).flatten() {
            let path = sibling?.path();
            if path == output_copy || format_file_name(&path).starts_with(SNAPSHOT_PREFIX) {
                tree::remove_path(&path)?;
            }
        }
        self.submissions.iter_mut().for_each(|submission| submission.path.clone_from(&copy));
        Ok(())
    }

    fn add_download(
        &mut self,
        download: &Path,
        rubric: &Rubric,
        layout: Option<DownloadLayout>,
    ) -> Result<()> {
        let download = download.canonicalize()?;
        let (mut directory, is_archive) = (download.clone(), download.is_file());
        let mut report = ExtractionReport::default();
        if is_archive && layout != Some(DownloadLayout::Single) {
            directory = self.get_temp_path("export")?;
            report = extract_tree(&download, &directory, &mut { ExtractionQuota::EXPORT })?;
        }
        let layout = layout.map_or_else(|| detect_layout(&directory, rubric, is_archive), Ok)?;
        self.is_single = layout == DownloadLayout::Single;
        let paths = if self.is_single {
            report = ExtractionReport::default();
            vec![download]
        } else {
            if is_archive {
                directory = find_class_directory(directory)?;
            }
            list_visible_entries(&directory)?
        };
        let attempts = select_attempts(paths, &mut self.skipped);
        ensure!(!attempts.is_empty(), "it contains no directory or archive ({SUPPORTED_FORMATS})");
        self.add_attempts(&attempts, &report);

        // An entry whose own name is invalid here has no directory or file to be listed under.
        let uncreated_entries = report.failures.iter().filter_map(|(path, reason)| {
            let entry = directory.join(path.strip_prefix(&directory).ok()?.iter().next()?);
            (!entry.exists()).then(|| (format_file_name(&entry), reason))
        });
        for (name, reason) in BTreeMap::from_iter(uncreated_entries) {
            self.unreadable.push(format!("{name} cannot be read: {reason}"));
        }
        self.skipped.extend(report.skipped.iter().map(|path| {
            let name = format_relative_path(path, &directory);
            format!("{name} is a special file or leads outside the export")
        }));
        self.skipped.extend_from_slice(&self.unreadable);
        Ok(())
    }

    fn add_attempts(&mut self, attempts: &[Attempt], report: &ExtractionReport) {
        let first_entries: Vec<_> = attempts.iter().map(|attempt| &attempt.entries[0]).collect();
        let names = assign_unique_names(&first_entries);
        let authors = first_entries.iter().map(|entry| &entry.parsed.author);
        let identities = assign_identities(&names.iter().copied().zip(authors).collect::<Vec<_>>());
        for ((attempt, name), identity) in attempts.iter().zip(names).zip(identities) {
            let check_entry = |entry: &DownloadEntry| {
                let failure = report.failures.range(entry.path.clone()..).next();
                match failure.filter(|(path, _)| path.starts_with(&entry.path)) {
                    Some((_, reason)) => Err(anyhow!("{reason}")),
                    None => check_readable(&entry.path),
                }
            };
            let result = attempt.entries.iter().try_for_each(check_entry);
            let path = match result.and_then(|()| self.combine_entries(&attempt.entries)) {
                Ok(path) => path,
                Err(error) => {
                    self.unreadable.push(format!("{name} cannot be read: {error:#}"));
                    continue;
                }
            };
            let parsed = &attempt.entries[0].parsed;
            self.submissions.push(Submission {
                name: name.to_owned(),
                identity,
                path,
                submitted_at: parsed.submitted_at,
                has_late_flag: matches!(
                    parsed.author,
                    Author::Canvas { .. } | Author::CanvasAnonymous { .. }
                ),
                is_marked_late: parsed.is_marked_late,
                previous_attempt: attempt.previous_attempt.clone(),
            });
        }
        self.submissions.sort_by(|left, right| left.name.cmp(&right.name));
    }

    /// Returns one directory or archive that contains all of `entries`.
    fn combine_entries(&mut self, entries: &[DownloadEntry]) -> Result<PathBuf> {
        if let [entry @ DownloadEntry { is_container: true, .. }] = entries {
            return Ok(entry.path.clone());
        }
        let index = self.submissions.len() + self.unreadable.len();
        let directory = self.get_temp_path(&format!("attempt-{index}"))?;
        fs::create_dir(&directory)?;
        for DownloadEntry { path, is_container, parsed, .. } in entries {
            process::deny_path(path);
            // A Makefile refers to loose files by their original names.
            let original_name = Path::new(&parsed.original_name).file_name();
            let name = original_name.filter(|_| !is_container).or(path.file_name());
            let destination = directory.join(name.unwrap_or_default());
            if path.is_dir() {
                extract_tree(path, &destination, &mut { ExtractionQuota::EXPORT })?
                    .require_complete()?;
            } else {
                tree::remove_path(&destination)?;
                fs::copy(path, &destination)?;
                tree::set_modified_time(&destination, path.metadata()?.modified()?)?;
            }
        }
        Ok(directory)
    }

    fn get_temp_path(&mut self, name: &str) -> Result<PathBuf> {
        let directory = self.temp_directory.take().map_or_else(TempDirectory::new, Ok)?;
        Ok(self.temp_directory.insert(directory).path().join(name))
    }
}

/// Descends through the directories that merely wrap an extracted download.
fn find_class_directory(mut directory: PathBuf) -> io::Result<PathBuf> {
    while let [only] = &list_visible_entries(&directory)?[..]
        && only.is_dir()
        && !is_platform_name(&format_file_name(only))
    {
        directory.clone_from(only);
    }
    Ok(directory)
}

/// Names each entry by its stem or, if that could denote another entry, by its whole file name.
fn assign_unique_names<'a>(entries: &[&'a DownloadEntry]) -> Vec<&'a str> {
    let mut use_counts = BTreeMap::<_, usize>::new();
    for entry in entries {
        *use_counts.entry(&entry.stem).or_default() += 1;
        *use_counts.entry(&entry.file_name).or_default() +=
            usize::from(entry.file_name != entry.stem);
    }
    let select_name = |entry: &&'a DownloadEntry| -> &'a str {
        if use_counts[&entry.stem] == 1 { &entry.stem } else { &entry.file_name }
    };
    entries.iter().map(select_name).collect()
}

/// Checks that every file of `submission` can be read, in bounded time, for its fingerprint.
fn check_readable(submission: &Path) -> Result<()> {
    let file_type = submission.metadata()?.file_type();
    ensure!(file_type.is_dir() || file_type.is_file(), "it is not a directory or a regular file");
    let mut total_bytes = 0_u64;
    for entry in walkdir::WalkDir::new(submission) {
        let describe_error = |path: &Path, error: &io::Error| {
            if error.kind() == io::ErrorKind::InvalidFilename {
                anyhow!("its directories are nested past the system's limit on path length")
            } else {
                anyhow!("{}: {error}", format_file_name(path))
            }
        };
        let entry = entry.map_err(|error| match (error.path(), error.io_error()) {
            (Some(path), Some(cause)) => describe_error(path, cause),
            _ => error.into(),
        })?;
        let path = entry.path();
        let metadata = if entry.file_type().is_file() {
            fs::File::open(path).and_then(|file| file.metadata())
        } else {
            path.symlink_metadata()
        };
        total_bytes += metadata.map_err(|error| describe_error(path, &error))?.len();
        let max_bytes = ExtractionQuota::EXPORT.max_bytes;
        ensure!(total_bytes <= max_bytes, "it is larger than {} GiB", max_bytes >> 30);
    }
    Ok(())
}
