//! Writes the entries of a directory or an archive into a new directory, within a quota.
//!
//! Symlinks are created after all other entries, so that nothing is written through one.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use walkdir::WalkDir;

use super::error::CopyError;
use super::{archive, tree};

/// These leave room below `PATH_MAX` and the descriptor limit for the tools that walk the copy.
const MAX_PATH_BYTES: usize = 3000;
const MAX_PATH_DEPTH: usize = 256;
/// The mode of an entry that has none, as in a zip from Windows. Any such file may be a script.
const DEFAULT_MODE: u32 = 0o755;

/// The bytes and entries that may still be extracted. Nested archives share one quota.
#[derive(Clone, Copy)]
pub(in crate::grade) struct ExtractionQuota {
    pub(in crate::grade) max_bytes: u64,
    max_entries: u64,
    used_bytes: u64,
    used_entries: u64,
    /// Whether to omit `.git` and build caches, which a build can do without.
    pub(super) omits_caches: bool,
}

impl ExtractionQuota {
    pub(super) const SUBMISSION: Self = Self::new(512 << 20, 50_000);
    pub(in crate::grade) const EXPORT: Self = Self::new(16 << 30, 2_000_000);

    const fn new(max_bytes: u64, max_entries: u64) -> Self {
        Self { max_bytes, max_entries, used_bytes: 0, used_entries: 0, omits_caches: false }
    }

    pub(super) fn is_exceeded(&self) -> bool {
        self.used_bytes > self.max_bytes || self.used_entries > self.max_entries
    }

    /// Returns how much of a sequential archive may be decompressed, skipped entries included.
    pub(super) fn get_stream_limit(&self) -> u64 {
        let factor = if self.omits_caches { 8 } else { 2 };
        factor * self.max_bytes.saturating_sub(self.used_bytes) + (1 << 20)
    }

    pub(super) fn charge(&mut self, byte_count: u64, entry_count: u64) -> Result<(), CopyError> {
        self.used_bytes += byte_count;
        self.used_entries += entry_count;
        if self.is_exceeded() {
            return Err(CopyError::Submission(format!(
                "it unpacks to more than the limit of {} MiB or {} files",
                self.max_bytes >> 20,
                self.max_entries
            )));
        }
        Ok(())
    }
}

/// Returns whether `name` is a file that an operating system adds to directories and archives.
pub(super) fn is_metadata_file(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b"._")
        || ["__MACOSX", ".DS_Store", "Thumbs.db"].iter().any(|metadata| name == *metadata)
}

fn is_cache_directory(path: &Path) -> bool {
    [".git", "target/debug", "target/release", "_build", "CMakeFiles", ".gradle"]
        .iter()
        .any(|cache| path.ends_with(cache))
}

pub(super) enum EntryKind<'a> {
    Directory,
    File(&'a mut dyn Read),
    Symlink(PathBuf),
    /// The name of another entry with the same contents.
    HardLink(PathBuf),
    /// A FIFO, a socket or a device.
    Special,
    Unreadable(CopyError),
}

#[derive(Clone, Copy)]
pub(super) struct EntryMetadata {
    pub(super) mode: Option<u32>,
    pub(super) modified: Option<SystemTime>,
}

impl EntryMetadata {
    const UNKNOWN: Self = Self { mode: None, modified: None };

    /// Sets the mode and time of `path`. The owner always gets `owner_bits`; set-id bits are cleared.
    fn apply_to(self, path: &Path, owner_bits: u32) -> io::Result<()> {
        let mode = self.mode.unwrap_or(DEFAULT_MODE) & 0o777 | owner_bits;
        fs::set_permissions(path, Permissions::from_mode(mode))?;
        tree::set_modified_time(path, self.modified.unwrap_or(UNIX_EPOCH))
    }
}

/// The entries that were not extracted, by their paths in the destination.
#[derive(Default)]
pub(in crate::grade) struct ExtractionReport {
    /// Special files, and links and entries that lead outside the destination.
    pub(in crate::grade) skipped: BTreeSet<PathBuf>,
    /// The directories left out because of [`ExtractionQuota::omits_caches`].
    pub(super) omitted_caches: BTreeSet<PathBuf>,
    /// The entries that could not be read or written, with the cause.
    pub(in crate::grade) failures: BTreeMap<PathBuf, String>,
}

impl ExtractionReport {
    /// Returns the first entry's failure as an error.
    pub(super) fn require_complete(mut self) -> Result<Self, CopyError> {
        match self.failures.pop_first() {
            Some((_, reason)) => Err(CopyError::Submission(reason)),
            None => Ok(self),
        }
    }
}

/// Copies the directory or extracts the archive `source` to `destination`, which must not exist.
pub(in crate::grade) fn extract_tree(
    source: &Path,
    destination: &Path,
    quota: &mut ExtractionQuota,
) -> Result<ExtractionReport, CopyError> {
    fs::create_dir(destination)?;
    let mut extractor = Extractor {
        quota,
        destination,
        directories: BTreeMap::from([(destination.to_owned(), EntryMetadata::UNKNOWN)]),
        hard_links: BTreeMap::new(),
        symlinks: BTreeMap::new(),
        report: ExtractionReport::default(),
    };
    if source.is_dir() {
        extractor.copy_directory(&source.canonicalize()?)?;
    } else {
        // A decoder that panics on one corrupt archive must not end the run.
        panic::catch_unwind(AssertUnwindSafe(|| archive::read_archive(source, &mut extractor)))
            .unwrap_or_else(|_| Err(CopyError::from_cause("the archive is corrupt")))?;
    }
    extractor.finish_extraction()
}

pub(super) struct Extractor<'a> {
    pub(super) quota: &'a mut ExtractionQuota,
    destination: &'a Path,
    directories: BTreeMap<PathBuf, EntryMetadata>,
    hard_links: BTreeMap<PathBuf, (PathBuf, EntryMetadata)>,
    symlinks: BTreeMap<PathBuf, (PathBuf, EntryMetadata)>,
    report: ExtractionReport,
}

impl Extractor<'_> {
    fn copy_directory(&mut self, source: &Path) -> Result<(), CopyError> {
        let mut walk = WalkDir::new(source).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(io::Error::from)?;
            let (path, name) = (entry.path(), entry.relative_path());
            let stat = path.symlink_metadata()?;
            let metadata = EntryMetadata {
                mode: Some(stat.permissions().mode()),
                modified: stat.modified().ok(),
            };
            let mut file;
            let kind = if stat.is_dir() {
                if self.quota.omits_caches && is_cache_directory(name) {
                    walk.skip_current_dir();
                }
                EntryKind::Directory
            } else if stat.is_file() {
                file = File::open(path)?;
                EntryKind::File(&mut file)
            } else if stat.is_symlink() {
                let target = fs::read_link(path)?;
                // An absolute target inside `source` must refer to the copy.
                EntryKind::Symlink(match target.strip_prefix(source) {
                    Ok(internal) => Path::new(&"../".repeat(entry.depth() - 1)).join(internal),
                    Err(_) => target,
                })
            } else {
                EntryKind::Special
            };
            self.add_entry(name, kind, metadata)?;
        }
        Ok(())
    }

    /// Extracts one entry. A failure that concerns only this entry goes into the report.
    pub(super) fn add_entry(
        &mut self,
        name: &Path,
        kind: EntryKind,
        metadata: EntryMetadata,
    ) -> Result<(), CopyError> {
        let path = self.get_destination_path(name);
        if self.quota.omits_caches
            && let Some(cache) = path
                .iter()
                .flat_map(|path| path.ancestors())
                .filter(|ancestor| {
                    ancestor.strip_prefix(self.destination).is_ok_and(is_cache_directory)
                })
                .last()
        {
            self.report.omitted_caches.insert(cache.to_owned());
            return Ok(());
        }
        // A directory counts once, whether its entry comes before or after those of its files.
        let is_counted = matches!(kind, EntryKind::Directory)
            && path.as_ref().is_some_and(|path| self.directories.contains_key(path));
        self.quota.charge(0, u64::from(!is_counted))?;
        if name.iter().any(is_metadata_file) {
            return Ok(());
        }
        let Some(path) = path else {
            self.report.skipped.insert(name.to_owned());
            return Ok(());
        };
        match self.write_entry(&path, kind, metadata) {
            Err(CopyError::Submission(reason)) if !self.quota.is_exceeded() => {
                self.report.failures.insert(path, reason);
                Ok(())
            }
            result => result,
        }
    }

    /// Returns `None` if `name` has a `..` component.
    fn get_destination_path(&self, name: &Path) -> Option<PathBuf> {
        let mut path = self.destination.to_owned();
        for component in name.components() {
            match component {
                Component::Normal(component) => path.push(component),
                Component::ParentDir => return None,
                Component::RootDir | Component::CurDir | Component::Prefix(_) => {}
            }
        }
        Some(path)
    }

    fn write_entry(
        &mut self,
        path: &Path,
        kind: EntryKind,
        metadata: EntryMetadata,
    ) -> Result<(), CopyError> {
        let name = path.strip_prefix(self.destination).unwrap_or(path);
        let mut parent = self.destination.to_owned();
        for (depth, component) in name.parent().into_iter().flatten().enumerate() {
            parent.push(component);
            if depth == MAX_PATH_DEPTH || parent.as_os_str().len() > MAX_PATH_BYTES {
                return Err(CopyError::from_cause(format!(
                    "its directories are nested past the limit of {MAX_PATH_DEPTH} levels or \
                     {MAX_PATH_BYTES} bytes"
                )));
            }
            if self.create_directory(&parent)? {
                self.quota.charge(0, 1)?;
            }
        }
        match kind {
            EntryKind::Directory => {
                self.create_directory(path)?;
                self.directories.insert(path.to_owned(), metadata);
            }
            EntryKind::File(contents) => self.write_file(path, contents, metadata)?,
            EntryKind::Symlink(target) => {
                self.symlinks.insert(path.to_owned(), (target, metadata));
            }
            EntryKind::HardLink(target) => {
                self.hard_links.insert(path.to_owned(), (target, metadata));
            }
            EntryKind::Special => _ = self.report.skipped.insert(path.to_owned()),
            EntryKind::Unreadable(error) => {
                // In an export, the empty file keeps an earlier attempt from replacing this one.
                self.write_file(path, &mut io::empty(), metadata)?;
                return Err(error);
            }
        }
        Ok(())
    }

    /// Returns whether the directory is new. It replaces a file of the same name.
    fn create_directory(&mut self, path: &Path) -> io::Result<bool> {
        if self.directories.contains_key(path) {
            return Ok(false);
        }
        if !path.is_dir() {
            tree::remove_path(path)?;
            fs::create_dir(path)?;
        }
        self.directories.insert(path.to_owned(), EntryMetadata::UNKNOWN);
        Ok(true)
    }

    fn write_file(
        &mut self,
        path: &Path,
        contents: &mut dyn Read,
        metadata: EntryMetadata,
    ) -> Result<(), CopyError> {
        if self.directories.contains_key(path) {
            return Ok(());
        }
        let mut file = File::create(path)?;
        let remaining_bytes = self.quota.max_bytes.saturating_sub(self.quota.used_bytes);
        let copied = io::copy(&mut contents.take(remaining_bytes + 1), &mut file);
        self.quota.charge(file.metadata()?.len(), 0)?;
        copied?;
        Ok(metadata.apply_to(path, 0o600)?)
    }

    fn finish_extraction(mut self) -> Result<ExtractionReport, CopyError> {
        // A hard link becomes a copy, so that each name has its own time and can be removed alone.
        for (path, (target, metadata)) in std::mem::take(&mut self.hard_links) {
            let target = self.get_destination_path(&target).unwrap_or_default();
            if let Some(symlink) = self.symlinks.get(&target).cloned() {
                self.symlinks.insert(path, symlink);
            } else if !target.is_file() {
                self.report.skipped.insert(path);
            } else if target != path {
                self.write_file(&path, &mut File::open(target)?, metadata)?;
            }
        }
        for (path, (target, metadata)) in self.symlinks {
            match symlink(target, &path).map_err(CopyError::from) {
                Ok(()) => tree::set_modified_time(&path, metadata.modified.unwrap_or(UNIX_EPOCH))?,
                Err(CopyError::Submission(_)) => _ = self.report.skipped.insert(path),
                Err(error) => return Err(error),
            }
        }
        self.report.skipped.extend(tree::remove_external_symlinks(self.destination)?);
        for (path, metadata) in self.directories {
            metadata.apply_to(&path, 0o700)?;
        }
        Ok(self.report)
    }
}
