//! The files of a package, and the filter for the directories that a rubric names.
//!
//! A package contains only regular files, because Classroom 50 passes it through git and may refuse
//! symlinks. Symlinks, empty directories, modes and times are restored by shell commands.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::grade::SHEET_FILE;
use crate::text;

const VERSION_CONTROL_NAMES: [&str; 6] = [".git", ".hg", ".svn", ".jj", ".bzr", "CVS"];
/// The only hidden paths that are packaged by default. Build tools read them.
const ALLOWED_HIDDEN_PATHS: [&str; 9] = [
    ".bin",
    ".libs",
    ".cargo/config",
    ".cargo/config.toml",
    ".cargo-checksum.json",
    ".mvn/extensions.xml",
    ".mvn/jvm.config",
    ".mvn/maven.config",
    ".mvn/wrapper",
];
const BACKUP_SUFFIXES: [&str; 8] = ["~", "#", ".bak", ".old", ".orig", ".rej", ".swo", ".swp"];

/// A file or directory to copy into a package.
pub(super) struct SourceTree<'a> {
    pub(super) source: &'a Path,
    pub(super) destination: &'a Path,
    /// Canonical paths that are never copied from inside the tree.
    pub(super) private_paths: &'a [PathBuf],
    /// Whether hidden files and backups are copied too.
    pub(super) is_unfiltered: bool,
    pub(super) restores_times: bool,
}

#[derive(Default)]
pub(super) struct PackageContents {
    files: BTreeMap<PathBuf, Vec<u8>>,
    /// Shell commands to run in the unpacked package.
    pub(super) restore_commands: Vec<String>,
    /// The sources of what was filtered out, by the path that each would have had in the package.
    omitted: BTreeMap<PathBuf, PathBuf>,
}

impl PackageContents {
    pub(super) fn add_file(&mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), bytes.into());
    }

    /// Copies the allowed files of `tree`. Symlinks inside it are recreated, never followed.
    pub(super) fn add_tree(&mut self, tree: &SourceTree) -> Result<()> {
        let root = tree.source.canonicalize();
        let root = root.with_context(|| format!("cannot read {}", tree.source.display()))?;
        let mut executables = Vec::new();
        let mut entries = WalkDir::new(&root).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry?;
            let (source, file_type) = (entry.path(), entry.file_type());
            let relative = source.strip_prefix(&root)?;
            let destination: PathBuf = tree.destination.join(relative).components().collect();
            if entry.depth() > 0 && !tree.is_allowed(source, relative) {
                if file_type.is_dir() {
                    entries.skip_current_dir();
                }
                self.omitted.insert(destination, source.to_owned());
                continue;
            }
            let name = get_utf8_path(&destination)?;
            if file_type.is_dir() {
                self.add_command(&["mkdir", "-p", name]);
            } else if file_type.is_symlink() {
                let mut target = fs::read_link(source)?;
                if let Ok(inner) = target.strip_prefix(&root) {
                    target = PathBuf::from("../".repeat(entry.depth() - 1) + "./").join(inner);
                }
                self.add_command(&["ln", "-sfn", "--", get_utf8_path(&target)?, name]);
            } else if file_type.is_file() {
                let metadata = source.metadata()?;
                if metadata.mode() & 0o100 != 0 {
                    executables.push(name.to_owned());
                }
                if tree.restores_times {
                    let time = format!("@{}.{:09}", metadata.mtime(), metadata.mtime_nsec());
                    self.add_command(&["touch", "-c", "-d", &time, name]);
                }
                let bytes = fs::read(source);
                let bytes = bytes.with_context(|| format!("cannot read {}", source.display()))?;
                self.add_file(destination, bytes);
            }
        }
        for names in executables.chunks(100) {
            self.restore_commands.push(format!("chmod +x {}", text::shell_line(names)));
        }
        Ok(())
    }

    pub(super) fn add_command(&mut self, words: &[&str]) {
        self.restore_commands.push(text::shell_line(words));
    }

    pub(super) fn list_omitted_paths(&self) -> Vec<PathBuf> {
        // Another tree may have added what one tree omitted.
        let is_absent = |path: &PathBuf| {
            let next_file = self.files.range(path.clone()..).next();
            next_file.is_none_or(|(file, _)| !file.starts_with(path))
        };
        let omitted = self.omitted.iter().filter(|(destination, _)| is_absent(destination));
        omitted.map(|(_, source)| source.clone()).collect()
    }

    pub(super) fn find_largest_file(&self) -> Option<&Path> {
        self.files.iter().max_by_key(|(_, bytes)| bytes.len()).map(|(path, _)| path.as_path())
    }

    /// Writes the regular files under `directory`.
    pub(super) fn write_to(&self, directory: &Path) -> Result<()> {
        for (path, bytes) in &self.files {
            let path = directory.join(path);
            fs::create_dir_all(path.parent().unwrap_or(directory))?;
            fs::write(path, bytes)?;
        }
        Ok(())
    }

    pub(super) fn encode_zip(&self) -> Result<Vec<u8>> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in &self.files {
            let options = SimpleFileOptions::default().unix_permissions(0o755);
            zip.start_file(get_utf8_path(path)?, options)?;
            zip.write_all(bytes)?;
        }
        Ok(zip.finish()?.into_inner())
    }

    /// Returns the size of the files as a gzipped tar archive.
    pub(super) fn measure_tarball(&self) -> Result<usize> {
        let mut tarball = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for (path, bytes) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            tarball.append_data(&mut header, path, bytes.as_slice())?;
        }
        Ok(tarball.into_inner()?.finish()?.len())
    }
}

impl SourceTree<'_> {
    /// Whether to copy `source`, whose path inside the tree is `relative`.
    fn is_allowed(&self, source: &Path, relative: &Path) -> bool {
        let name = relative.file_name().unwrap_or_default().to_string_lossy();
        let is_private = VERSION_CONTROL_NAMES.contains(&&*name)
            || self.private_paths.iter().any(|path| path == source)
            || [SHEET_FILE, "campaign.json"].iter().any(|marker| source.join(marker).is_file())
            || super::package::is_package(source);
        let is_backup = BACKUP_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
        let from_hidden: PathBuf =
            relative.iter().skip_while(|name| !name.as_encoded_bytes().starts_with(b".")).collect();
        // The first test accepts the ancestors of an allowed path, and the empty path.
        let is_allowed_path = ALLOWED_HIDDEN_PATHS.iter().map(Path::new).any(|allowed| {
            allowed.starts_with(&from_hidden)
                || from_hidden.starts_with(allowed) && !name.starts_with('.')
        });
        !is_private && (self.is_unfiltered || is_allowed_path && !is_backup)
    }
}

pub(super) fn get_utf8_path(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("cannot package {}: not UTF-8", path.display()))
}
