//! Reads and writes the files that users keep, and guards them against being overwritten.
//!
//! [`read`] records each input of the command, and [`write_atomically`] refuses to replace an input,
//! a source file, a golden or an executable, however its path is spelled.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{self, Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uscc::driver::MAX_INPUT_BYTES;

/// How the name of anything half written begins.
pub const DRAFT: &str = ".uscheck-draft-";

/// The extensions of test programs, rubrics, profiles and the sources of a compiler under test.
const SOURCE_EXTENSIONS: [&str; 23] = [
    "usc", "toml", "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "l", "y", "ll", "rs", "go", "hs",
    "java", "ml", "mli", "mll", "mly", "py", "sh", "mk",
];
const BUILD_FILE_NAMES: [&str; 4] = ["Makefile", "makefile", "GNUmakefile", "CMakeLists.txt"];
const GOLDEN_EXTENSIONS: [&str; 4] = ["ast", "err", "output", "status"];
const GOLDEN_DIRECTORY_NAMES: [&str; 2] = ["golden", "expected"];

/// The device and inode numbers of a file, which all of its paths share.
type FileId = (u64, u64);

/// The inputs of this command. An inode can be reused, so an entry is valid only while its path
/// still has that ID.
static INPUTS: Mutex<BTreeMap<FileId, PathBuf>> = Mutex::new(BTreeMap::new());

/// Reads and protects an input file. A file over the compiler's size limit is refused.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let (file, most, mut bytes) = (File::open(path)?, MAX_INPUT_BYTES as u64, Vec::new());
        let fits = file.metadata()?.len() <= most
            && file.take(most + 1).read_to_end(&mut bytes)? as u64 <= most;
        ensure!(fits, "it is larger than the limit of {} MiB", most >> 20);
        Ok(bytes)
    };
    protect_input(path);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a text file that a user wrote, in UTF-8 or in the encoding that its byte order mark names.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

/// Returns whether a file below `root` was written or replaced after `time`. Hidden entries are
/// ignored, and so is each directory that contains a file named `output_marker`.
pub(crate) fn has_changed_since(root: &Path, time: SystemTime, output_marker: &str) -> bool {
    let is_input = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        !is_hidden && !(entry.file_type().is_dir() && entry.path().join(output_marker).exists())
    };
    // Unlike the modification time, the status change time cannot be carried over by a copy.
    let get_change_time = |metadata: fs::Metadata| {
        UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
    };
    let entries = walkdir::WalkDir::new(root).into_iter().filter_entry(is_input).flatten();
    let files = entries.flat_map(|entry| entry.path().metadata()).filter(fs::Metadata::is_file);
    files.map(get_change_time).any(|change_time| change_time > time)
}

/// Makes every later write to the file at `path` fail. Does nothing if there is no such file.
pub fn protect_input(path: &Path) {
    if let Some(id) = get_file_id(path) {
        INPUTS.lock().unwrap_or_else(PoisonError::into_inner).insert(id, path.to_owned());
    }
}

fn get_file_id(path: &Path) -> Option<FileId> {
    let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
    Some((metadata.dev(), metadata.ino()))
}

/// Returns the absolute path, without symlinks or `..`, that a write to `path` would reach.
/// Unlike [`Path::canonicalize`], it accepts components that do not exist yet.
pub fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in path::absolute(path)?.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}

/// Fails if writing `path` would replace a protected file, or any file in `input_directories`.
/// Commands call this early, so that a bad output path does not waste a run.
pub fn check_output(path: &Path, input_directories: &[PathBuf]) -> Result<()> {
    let resolved = resolve_path(path)?;
    let Some(id) = get_file_id(&resolved) else { return Ok(()) };
    let input = INPUTS.lock().unwrap_or_else(PoisonError::into_inner).get(&id).cloned();
    let mut directories = input_directories.iter().flat_map(|directory| directory.canonicalize());
    let kind = if input.is_some_and(|input| get_file_id(&input) == Some(id))
        || directories.any(|directory| resolved.starts_with(directory))
    {
        "an input"
    } else if is_source_file(path) || is_source_file(&resolved) {
        "a source file"
    } else if is_golden_file(&resolved) {
        "a golden"
    } else if is_executable_file(&resolved) {
        "an executable"
    } else {
        return Ok(());
    };
    bail!("output {} would overwrite {kind}; pass another path", path.display())
}

/// Fails if `path` exists, even as a dangling symlink. For outputs that the user did not name.
pub fn check_absent(path: &Path) -> Result<()> {
    let exists = resolve_path(path)?.symlink_metadata().is_ok();
    ensure!(!exists, "{} exists already", path.display());
    Ok(())
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|actual| extensions.iter().any(|e| actual.eq_ignore_ascii_case(e)))
}

fn is_source_file(path: &Path) -> bool {
    has_extension(path, &SOURCE_EXTENSIONS)
        || BUILD_FILE_NAMES.iter().any(|name| path.ends_with(name))
}

fn is_golden_file(path: &Path) -> bool {
    (has_extension(path, &GOLDEN_EXTENSIONS) || path.ends_with("FORMAT"))
        && path.iter().any(|component| GOLDEN_DIRECTORY_NAMES.iter().any(|name| component == *name))
}

fn is_executable_file(path: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && (magic == *b"\x7fELF" || magic.starts_with(b"#!"))
}

/// Replaces a file atomically and keeps its mode, unless [`check_output`] fails. Creates its
/// directory if needed.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    check_output(path, &[])?;
    replace_file(path, bytes)
}

/// Like [`write_atomically`], but replaces a golden, which is both input and output for `bless`.
pub fn write_golden(path: &Path, bytes: &[u8]) -> Result<()> {
    // A symlink can lead to any file, not only to another golden.
    if path.is_symlink() && !is_golden_file(&resolve_path(path)?) {
        check_output(path, &[])?;
    }
    replace_file(path, bytes)
}

/// Whether `path` is spelled like `/dev/stdout` or `/dev/fd/3`.
pub fn is_device_path(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.parent() == Some("/dev".as_ref())
}

fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || {
        // Renaming over a device would destroy it, and /dev/stdout may lead to a file that is in use.
        if is_device_path(path) {
            return fs::write(path, bytes);
        }
        let resolved = resolve_path(path)?;
        if resolved.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(resolved, bytes);
        }
        let directory = resolved.parent().ok_or(io::ErrorKind::IsADirectory)?;
        fs::create_dir_all(directory)?;
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(directory)?;
        copy_permissions(&resolved, draft.as_file())?;
        draft.write_all(bytes)?;
        draft.persist(&resolved)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Gives `file` the mode of `model`, if that exists, and also its owner and group where permitted.
pub(crate) fn copy_permissions(model: &Path, file: &File) -> io::Result<()> {
    let Ok(metadata) = model.metadata() else { return Ok(()) };
    _ = fchown(file, None, Some(metadata.gid()));
    if file.metadata()?.mode() != metadata.mode() {
        file.set_permissions(metadata.permissions())?;
    }
    _ = fchown(file, Some(metadata.uid()), None);
    Ok(())
}

/// Saves a value as JSON.
pub fn save_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, &serde_json::to_vec_pretty(value)?)
}

/// Refuses a version of a stored format other than the one that is known.
pub fn check_version(found: u32, known: u32) -> Result<()> {
    ensure!(found == known, "it has version {found}, and this uscheck reads version {known}");
    Ok(())
}

/// Reads JSON whose `version` must be the one given.
pub fn load_json<T: DeserializeOwned>(path: &Path, version: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let load = || {
        let bytes = fs::read(path)?;
        check_version(serde_json::from_slice::<Versioned>(&bytes)?.version, version)?;
        anyhow::Ok(serde_json::from_slice(&bytes)?)
    };
    load().with_context(|| format!("cannot read {}", path.display()))
}

/// Takes a folder for output, until the result is dropped. It must be new, empty, or one that holds
/// the file `mark`, so that nobody's files are ever replaced.
pub fn claim_folder(folder: &Path, mark: &str) -> Result<File> {
    let claim = || {
        fs::create_dir_all(folder)?;
        let lock = File::open(folder)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another uscheck is using it");
        }
        let is_draft =
            |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(DRAFT);
        let (drafts, others): (Vec<_>, Vec<_>) =
            fs::read_dir(folder)?.flatten().partition(is_draft);
        let is_ours = others.is_empty() || folder.join(mark).is_file();
        ensure!(is_ours, "it holds other files and no {mark}; name a new or empty folder");
        for draft in drafts.iter().map(fs::DirEntry::path) {
            if draft.is_dir() { fs::remove_dir_all(draft) } else { fs::remove_file(draft) }?;
        }
        Ok(lock)
    };
    claim().with_context(|| format!("cannot use the folder {}", folder.display()))
}
