//! Replaces several files of a directory in one transaction.
//!
//! New files are staged in a draft directory, which the next run deletes if this one is
//! interrupted. Renaming it to [`JOURNAL_DIRECTORY`] commits the update, and [`replay_journal`]
//! then moves the files into place. A [`Snapshot`] hides those moves from readers.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::snapshot::Snapshot;
use crate::files;

/// Exists from the commit of an update until all of its files are in place.
pub(super) const JOURNAL_DIRECTORY: &str = ".uscheck-journal";
/// In a journal, the new files under their relative paths.
const NEW_FILES: &str = "new";
/// In a journal, an empty file for each path to remove.
const REMOVED_FILES: &str = "removed";

/// Changes to a directory that take effect only in [`Self::commit`].
pub(super) struct AtomicUpdate {
    /// Canonical.
    directory: PathBuf,
    draft: TempDir,
    /// Whether a destination is reached through a symlink, which a snapshot would share.
    has_symlinks: AtomicBool,
}

impl AtomicUpdate {
    /// Starts an update of the canonical path `directory`, which the caller has locked.
    pub(super) fn begin(directory: &Path) -> Result<Self> {
        let draft = tempfile::Builder::new().prefix(files::DRAFT).tempdir_in(directory)?;
        Ok(Self { directory: directory.to_owned(), draft, has_symlinks: false.into() })
    }

    /// Stages `contents` for `relative_path`, with the mode and group of the file that it replaces.
    pub(super) fn stage_file(&self, relative_path: &Path, contents: &[u8]) -> Result<()> {
        let destination = self.directory.join(relative_path);
        let stage = || {
            files::check_output(&destination, &[])?;
            ensure!(destination.is_file() || !destination.exists(), "it is not a regular file");
            if fs::read(&destination).is_ok_and(|previous| previous == contents) {
                return Ok(());
            }
            let parent = destination.parent().filter(|parent| parent.exists());
            if let Some(parent) = parent {
                rustix::fs::access(parent, rustix::fs::Access::WRITE_OK)?;
            }
            let is_redirected = files::resolve_path(&destination)? != destination;
            self.has_symlinks.fetch_or(is_redirected, Ordering::Relaxed);
            let mut file = self.create_draft_file(NEW_FILES, relative_path)?;
            files::copy_permissions(&destination, &file)?;
            file.write_all(contents)?;
            Ok(file.sync_all()?)
        };
        stage().with_context(|| format!("cannot write {}", destination.display()))
    }

    /// Stages the removal of the file at `relative_path`, which need not exist.
    pub(super) fn stage_removal(&self, relative_path: &Path) -> io::Result<()> {
        self.create_draft_file(REMOVED_FILES, relative_path).map(drop)
    }

    fn create_draft_file(&self, section: &str, relative_path: &Path) -> io::Result<File> {
        let root = self.draft.path().join(section);
        let parent = relative_path.parent().unwrap_or("".as_ref());
        super::create_directory_like(&root.join(parent), &self.directory.join(parent))?;
        File::create(root.join(relative_path))
    }

    /// Applies every staged change.
    pub(super) fn commit(self) -> Result<()> {
        let use_snapshot = !self.has_symlinks.load(Ordering::Relaxed);
        let snapshot = use_snapshot.then(|| Snapshot::substitute(&self.directory).ok()).flatten();
        let directory = snapshot.as_ref().map_or(&*self.directory, Snapshot::get_original_path);
        let draft = directory.join(self.draft.path().file_name().unwrap_or_default());
        let result = fs::rename(draft, directory.join(JOURNAL_DIRECTORY))
            .map_err(anyhow::Error::from)
            .and_then(|()| replay_journal(directory));
        // After an error, the snapshot of the previous results stays in place.
        let result = result.and_then(|()| snapshot.map_or(Ok(()), Snapshot::restore_original));
        result.with_context(|| format!("cannot update {}", self.directory.display()))
    }
}

/// Completes the committed update of `directory`, if there is one. It is idempotent.
pub(super) fn replay_journal(directory: &Path) -> Result<()> {
    let journal = directory.join(JOURNAL_DIRECTORY);
    if !journal.exists() {
        return Ok(());
    }
    // Removals come first: where names ignore case, one may denote a new file.
    for section in [REMOVED_FILES, NEW_FILES].into_iter().filter(|it| journal.join(it).exists()) {
        for entry in WalkDir::new(journal.join(section)).sort_by_file_name() {
            let entry = entry?;
            if !entry.file_type().is_file() {
                continue;
            }
            let destination = directory.join(entry.relative_path());
            if section == NEW_FILES {
                move_file(entry.path(), &files::resolve_path(&destination)?)?;
                continue;
            }
            if destination.is_file() {
                fs::remove_file(destination)?;
            }
            fs::remove_file(entry.path())?;
        }
    }
    Ok(fs::remove_dir_all(journal)?)
}

fn move_file(source: &Path, destination: &Path) -> Result<()> {
    fs::create_dir_all(destination.parent().unwrap_or(destination))?;
    match fs::rename(source, destination) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            files::write_atomically(destination, &fs::read(source)?)
        }
        result => result.with_context(|| format!("cannot write {}", destination.display())),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    /// Returns a directory with three files, and an uncommitted update of it.
    fn stage_update(parent: &TempDir) -> (PathBuf, AtomicUpdate) {
        let directory = parent.path().canonicalize().unwrap().join("results");
        fs::create_dir(&directory).unwrap();
        for name in ["notes.txt", "grades.csv", "class.html"] {
            fs::write(directory.join(name), "old").unwrap();
        }
        let update = AtomicUpdate::begin(&directory).unwrap();
        for name in ["grades.csv", "junit/ann.xml"] {
            update.stage_file(name.as_ref(), b"new").unwrap();
        }
        update.stage_removal("class.html".as_ref()).unwrap();
        (directory, update)
    }

    fn read_files(directory: &Path) -> [String; 4] {
        ["notes.txt", "grades.csv", "class.html", "junit/ann.xml"]
            .map(|name| fs::read_to_string(directory.join(name)).unwrap_or_default())
    }

    #[test]
    fn commit_keeps_directory_inode_and_leaves_no_snapshot() {
        let parent = TempDir::new().unwrap();
        let (directory, update) = stage_update(&parent);
        let inode = directory.metadata().unwrap().ino();
        assert_eq!(read_files(&directory), ["old", "old", "old", ""]);
        update.commit().unwrap();
        assert_eq!(read_files(&directory), ["old", "new", "", "new"]);
        assert_eq!(directory.metadata().unwrap().ino(), inode);
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
    }

    #[test]
    fn replay_completes_partly_applied_journal() {
        let parent = TempDir::new().unwrap();
        let (directory, update) = stage_update(&parent);
        let journal = directory.join(JOURNAL_DIRECTORY);
        fs::rename(update.draft.path(), &journal).unwrap();
        fs::rename(journal.join("new/grades.csv"), directory.join("grades.csv")).unwrap();
        replay_journal(&directory).unwrap();
        assert_eq!(read_files(&directory), ["old", "new", "", "new"]);
        assert!(!journal.exists());
    }
}
