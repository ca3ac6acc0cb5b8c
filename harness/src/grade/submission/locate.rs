//! Finds the project's root among the directories and archives that contain it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::archive::strip_archive_suffix;
use super::error::CopyError;
use super::extract::{ExtractionQuota, ExtractionReport, extract_tree, is_metadata_file};
use super::makefile::{MAKEFILE_NAMES, has_makefile};
use super::tree;
use crate::process::TempDirectory;
use crate::text;

/// How many directories and archives may contain the root.
const MAX_SEARCH_DEPTH: usize = 6;
/// Words that mark a directory as a backup.
const BACKUP_WORDS: [&str; 7] = ["old", "bak", "backup", "copy", "orig", "original", "starter"];
/// Extensions of files that may be archives under a nonstandard name, or in an unsupported format.
const POSSIBLE_ARCHIVE_EXTENSIONS: [&str; 5] = ["gz", "xz", "bz2", "zst", "rar"];
/// Extensions of reports, screenshots and recordings.
const DOCUMENT_EXTENSIONS: [&str; 16] = [
    "pdf", "doc", "docx", "odt", "rtf", "txt", "md", "html", "pptx", "xlsx", "png", "jpg", "jpeg",
    "gif", "mov", "mp4",
];
/// Names and extensions that show a directory to be a project, even if it also has an archive.
const PROJECT_ENTRY_NAMES: [&str; 8] = [
    "src",
    "CMakeLists.txt",
    "Cargo.toml",
    "build.gradle",
    "dune-project",
    "go.mod",
    "package.json",
    "pom.xml",
];
const SOURCE_EXTENSIONS: [&str; 12] =
    ["c", "cc", "cpp", "go", "hs", "java", "js", "kt", "ml", "py", "rs", "sh"];
/// The extension of the directory into which a nested archive is extracted.
const EXTRACTED_EXTENSION: &str = "unpacked";

/// Lists the entries of `directory` in natural order, without hidden and metadata files.
pub(in crate::grade) fn list_visible_entries(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(directory)?.flatten().filter(|entry| {
        let name = entry.file_name();
        !name.as_encoded_bytes().starts_with(b".") && !is_metadata_file(&name)
    });
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|left, right| {
        natord::compare(&left.to_string_lossy(), &right.to_string_lossy()).then(left.cmp(right))
    });
    Ok(paths)
}

/// Formats `path` for a note, relative to `base`.
pub(in crate::grade) fn format_relative_path(path: &Path, base: &Path) -> String {
    let relative = path.strip_prefix(base).unwrap_or(path).as_os_str().as_encoded_bytes();
    text::clip(relative, text::escape).replace(&format!(".{EXTRACTED_EXTENSION}"), "")
}

/// Returns whether `path` is, or contains, a file other than a document.
pub(super) fn contains_source_files(path: &Path) -> bool {
    list_source_files(path).next().is_some()
}

fn list_source_files(path: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).filter(|entry| {
        let extension = tree::get_extension(entry.path()).to_lowercase();
        !is_metadata_file(entry.file_name()) && !DOCUMENT_EXTENSIONS.contains(&extension.as_str())
    })
}

/// Returns whether `path` has only documents, including inside its archives. An archive that
/// cannot be extracted may contain sources, so it gives `false`.
pub(super) fn contains_only_documents(path: &Path) -> bool {
    fn check_tree(path: &Path, quota: &mut ExtractionQuota, remaining_depth: usize) -> bool {
        list_source_files(path).all(|entry| {
            let is_archive = entry.path().is_file()
                && (entry.depth() == 0 || !entry.path_is_symlink())
                && strip_archive_suffix(&entry.file_name().to_string_lossy()).is_some();
            is_archive
                && remaining_depth > 0
                && TempDirectory::new().is_ok_and(|directory| {
                    let destination = directory.path().join(EXTRACTED_EXTENSION);
                    let result = extract_tree(entry.path(), &destination, quota);
                    result.and_then(ExtractionReport::require_complete).is_ok()
                        && check_tree(&destination, quota, remaining_depth - 1)
                })
        })
    }
    check_tree(path, &mut { ExtractionQuota::SUBMISSION }, MAX_SEARCH_DEPTH)
}

/// Returns whether `name` has a word that marks a backup.
pub(super) fn is_backup_name(name: &str) -> bool {
    name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| BACKUP_WORDS.contains(&word))
}

/// A search for the root in an extracted submission.
pub(super) struct RootSearch<'a> {
    pub(super) compiler: &'a Path,
    /// Whether the rubric has a build command or an overlay, so that the root needs no Makefile.
    pub(super) rubric_supplies_build: bool,
    pub(super) quota: &'a mut ExtractionQuota,
    /// Receives the entries that nested archives skip, and the archives that cannot be extracted.
    pub(super) report: &'a mut ExtractionReport,
}

impl RootSearch<'_> {
    /// Returns the directory to build, and a note if the choice was not obvious.
    pub(super) fn find_root(mut self, tree: &Path) -> Result<(PathBuf, Option<String>), CopyError> {
        let candidates = self.find_candidates(tree, MAX_SEARCH_DEPTH)?;
        let is_backup = |path| is_backup_name(&format_relative_path(path, tree));
        // On a tie, `max_by_key` returns the last candidate, which is the latest attempt.
        let root = candidates.iter().max_by_key(|path| {
            (self.provides_compiler(path), contains_source_files(path), !is_backup(path))
        });
        let note = match root {
            Some(_) if candidates.len() == 1 => None,
            Some(root) => Some(format!(
                "of {} candidate directories, {} was graded",
                candidates.len(),
                format_relative_path(root, tree)
            )),
            None => self.report.failures.first_key_value().map(|(archive, reason)| {
                format!("{}: {reason}", format_relative_path(archive, tree))
            }),
        };
        Ok((root.map_or(tree, PathBuf::as_path).to_owned(), note))
    }

    /// Returns the outermost directories that contain a Makefile or the compiler, in natural order.
    fn find_candidates(
        &mut self,
        directory: &Path,
        remaining_depth: usize,
    ) -> Result<Vec<PathBuf>, CopyError> {
        let mut entries = list_visible_entries(directory)?;
        entries.retain(|path| !path.is_symlink());
        let is_archive = |path: &PathBuf| {
            path.is_file() && strip_archive_suffix(&path.to_string_lossy()).is_some()
        };
        let may_be_archive = |path: &PathBuf| {
            POSSIBLE_ARCHIVE_EXTENSIONS.contains(&&*tree::get_extension(path).to_lowercase())
        };
        let is_project_entry = |path: &PathBuf| {
            PROJECT_ENTRY_NAMES.contains(&tree::get_file_name(path))
                || SOURCE_EXTENSIONS.contains(&tree::get_extension(path))
        };
        let is_wrapper = (entries.iter().any(is_archive) && !entries.iter().any(is_project_entry))
            || matches!(&entries[..], [only] if may_be_archive(only) || only.is_dir() && !only.ends_with("src"));
        if has_makefile(directory)
            || directory.join(self.compiler).is_file()
            || (self.rubric_supplies_build && !is_wrapper)
        {
            return Ok(vec![directory.to_owned()]);
        }
        let mut candidates = Vec::new();
        for path in entries.into_iter().filter(|_| remaining_depth > 0) {
            let child = if path.is_dir() {
                Some(path)
            } else if is_archive(&path) || may_be_archive(&path) {
                self.extract_nested_archive(path)?
            } else {
                None
            };
            if let Some(child) = child {
                candidates.extend(self.find_candidates(&child, remaining_depth - 1)?);
            }
        }
        Ok(candidates)
    }

    fn extract_nested_archive(&mut self, archive: PathBuf) -> Result<Option<PathBuf>, CopyError> {
        let destination = archive.with_added_extension(EXTRACTED_EXTENSION);
        let is_new = destination.symlink_metadata().is_err();
        let result = extract_tree(&archive, &destination, self.quota);
        match result.and_then(ExtractionReport::require_complete) {
            Ok(report) => {
                self.report.skipped.extend(report.skipped);
                self.report.omitted_caches.extend(report.omitted_caches);
                Ok(Some(destination))
            }
            Err(CopyError::Submission(reason)) => {
                if is_new && destination.is_dir() {
                    tree::remove_path(&destination)?;
                }
                self.report.failures.insert(archive, reason);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// Returns whether `directory` contains the compiler or a Makefile that names it.
    fn provides_compiler(&self, directory: &Path) -> bool {
        let name = self.compiler.file_name().unwrap_or_default().as_encoded_bytes();
        let mut makefiles = MAKEFILE_NAMES.iter().flat_map(|name| fs::read(directory.join(name)));
        let is_named = makefiles.any(|text| memchr::memmem::find(&text, name).is_some());
        (is_named || directory.join(self.compiler).is_file()) && !directory.ends_with("tests")
    }
}
