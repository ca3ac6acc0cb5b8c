//! Where a corpus keeps its programs and its goldens.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, DirEntry};
use walkdir::WalkDir;

/// The contents of files, by their paths below some folder.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

/// How a corpus is arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The project's own `corpus/` and `golden/`, which are compared byte for byte.
    BuiltIn,
    /// A user's programs with headers, and a `golden/` that mirrors them.
    Mirrored,
    /// The course's: programs with no headers beside `expected/`. Students can see all of it.
    Course,
}

/// The two halves of a corpus on disk.
#[derive(Clone, Debug)]
pub struct Folders {
    /// Holds the programs.
    pub cases: PathBuf,
    /// Holds the goldens, under the same relative paths. It may not exist yet.
    pub goldens: PathBuf,
}

impl Folders {
    /// The checkout that this executable belongs to. The working folder is never tried: when a
    /// submission is graded, that may be the student's.
    pub(crate) fn of_checkout() -> Option<Self> {
        // A packaged autograder sets this, so that it depends on no file outside the package.
        if env::var_os("USCHECK_EMBEDDED_CORPUS").is_some() {
            return None;
        }
        let executable = env::current_exe().ok();
        let target = executable.iter().flat_map(|path| path.ancestors());
        let beside_target = target.filter(|folder| folder.ends_with("target"));
        let crates = beside_target.map(|target| target.with_file_name("harness"));
        crates.chain([PathBuf::from(env!("CARGO_MANIFEST_DIR"))]).find_map(|folder| {
            let cases = folder.join("corpus").canonicalize().ok()?;
            Some(Self { cases, goldens: folder.join("golden").canonicalize().ok()? })
        })
    }

    /// The same, but only for someone who is working inside it, and so means to change it.
    pub(crate) fn of_checkout_to_change() -> Result<Self> {
        let here = env::current_dir()?;
        let is_around =
            |folders: &Self| folders.cases.parent().is_some_and(|top| here.starts_with(top));
        Self::of_checkout().filter(is_around).context("this is not the checkout: name a --corpus")
    }

    pub(crate) fn find(folder: &Path) -> Result<(Self, Layout)> {
        let folder = folder.canonicalize()?;
        ensure!(folder.is_dir(), "it is not a folder");
        if folder.join("expected").is_dir() {
            return Ok((Self { goldens: folder.join("expected"), cases: folder }, Layout::Course));
        }
        let cases = Some(folder.join("corpus")).filter(|inner| inner.is_dir()).unwrap_or(folder);
        let goldens = mirror_of(&cases).unwrap_or_else(|| cases.join("golden"));
        Ok((Self { cases, goldens }, Layout::Mirrored))
    }
}

/// For a folder at or below some `corpus/`, its counterpart in the `golden/` beside that.
fn mirror_of(cases: &Path) -> Option<PathBuf> {
    let root = cases.ancestors().find(|folder| folder.ends_with("corpus"))?;
    let goldens = root.with_file_name("golden");
    let is_used = goldens.is_dir() && !cases.join("golden").is_dir();
    is_used.then_some(goldens.join(cases.strip_prefix(root).ok()?))
}

/// Reads the wanted files below a folder. Hidden files, such as macOS's `._*`, do not count.
pub(super) fn read(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Files> {
    let mut files = Files::new();
    if !folder.exists() {
        return Ok(files);
    }
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    for entry in walk.filter_entry(|entry| !is_hidden(entry.path())) {
        let entry = entry?;
        let path = entry.path().strip_prefix(folder)?.to_string_lossy();
        if is_wanted(&path) && entry.path().is_file() {
            let bytes = crate::files::read(entry.path())?;
            files.insert(path.into_owned(), bytes);
        }
    }
    Ok(files)
}

pub(super) fn unpack(folder: &Dir) -> Files {
    let mut files = Files::new();
    for entry in folder.entries().iter().filter(|entry| !is_hidden(entry.path())) {
        match entry {
            DirEntry::Dir(inner) => files.extend(unpack(inner)),
            DirEntry::File(file) => {
                files.insert(file.path().to_string_lossy().into_owned(), file.contents().to_vec());
            }
        }
    }
    files
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
