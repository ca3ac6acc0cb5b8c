//! What the command needs from the world around it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Files, streams and outside tools.
pub trait Host {
    /// The contents of a file, or its first `most` bytes if it is longer.
    fn read(&mut self, path: &Path, most: usize) -> io::Result<Vec<u8>>;

    /// Creates or replaces a file, whole or not at all.
    fn write(&mut self, path: &Path, contents: Vec<u8>) -> io::Result<()>;

    /// Like [`Host::write`], for a file that must be executable.
    fn write_executable(&mut self, path: &Path, contents: Vec<u8>) -> io::Result<()> {
        self.write(path, contents)
    }

    /// Removes a file.
    fn remove(&mut self, path: &Path) -> io::Result<()>;

    /// The length of an ordinary file, if the path leads to one.
    fn file_size(&self, path: &Path) -> Option<u64>;

    /// Whether a path leads to an ordinary file.
    fn is_file(&self, path: &Path) -> bool {
        self.file_size(path).is_some()
    }

    /// The absolute path of something that exists, with every link followed.
    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf>;

    /// A private folder, which lasts as long as the host.
    fn scratch_folder(&mut self) -> io::Result<PathBuf>;

    /// A variable of the environment.
    fn variable(&self, name: &str) -> Option<OsString>;

    /// Runs a tool, which must succeed, and gives its standard output. One that prints `most` bytes
    /// is stopped there. Its complaints go to the standard error.
    fn run(&mut self, command: &mut Command, most: usize) -> io::Result<Vec<u8>>;

    /// Whether two paths lead to one file.
    fn is_same_file(&self, first: &Path, second: &Path) -> bool;

    /// The text that `llvm-dis` makes of a bitcode file.
    fn disassemble(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    /// The standard output.
    fn stdout(&mut self) -> &mut dyn Write;

    /// The standard error.
    fn stderr(&mut self) -> &mut dyn Write;
}

/// A host that is all in memory, and has no outside tools.
#[derive(Clone, Debug, Default)]
pub struct MemoryHost {
    /// Each file, by its path as typed.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// What was written to the standard output.
    pub stdout: Vec<u8>,
    /// What was written to the standard error.
    pub stderr: Vec<u8>,
}

impl Host for MemoryHost {
    fn read(&mut self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        let contents = self.files.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(contents[..most.min(contents.len())].to_vec())
    }

    fn write(&mut self, path: &Path, contents: Vec<u8>) -> io::Result<()> {
        self.files.insert(path.to_owned(), contents);
        Ok(())
    }

    fn remove(&mut self, path: &Path) -> io::Result<()> {
        self.files.remove(path).map(drop).ok_or(io::ErrorKind::NotFound.into())
    }

    fn file_size(&self, path: &Path) -> Option<u64> {
        self.files.get(path).map(|contents| contents.len() as u64)
    }

    fn canonicalize(&self, _: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn scratch_folder(&mut self) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn variable(&self, _: &str) -> Option<OsString> {
        None
    }

    fn run(&mut self, _: &mut Command, _: usize) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn is_same_file(&self, first: &Path, second: &Path) -> bool {
        first == second
    }

    fn disassemble(&mut self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "llvm-dis cannot be run from memory"))
    }

    fn stdout(&mut self) -> &mut dyn Write {
        &mut self.stdout
    }

    fn stderr(&mut self) -> &mut dyn Write {
        &mut self.stderr
    }
}
