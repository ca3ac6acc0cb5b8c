//! The host of the real command: this process's files, streams and environment.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::{Resource, getrlimit};
use tempfile::TempDir;

use super::terminal::TerminalFilter;
use super::{Host, disassembler, paths};

/// The length of the longest chain of symbolic links that is followed, as on Linux.
const MAX_SYMLINK_DEPTH: usize = 40;

/// The bytes that stacks may reserve. Under `ulimit -v`, more would leave no room for the work.
pub fn room_for_stacks() -> usize {
    getrlimit(Resource::As).current.map_or(usize::MAX, |bytes| (bytes / 4) as usize)
}

/// The stack for one thread: what the parser needs, as far as `ulimit -v` allows.
pub fn stack_bytes() -> usize {
    room_for_stacks().min(crate::syntax::STACK_BYTES)
}

/// The operating system.
pub struct SystemHost {
    stdout: BufWriter<io::Stdout>,
    stderr: BufWriter<TerminalFilter<io::Stderr>>,
    scratch: Option<TempDir>,
}

impl Default for SystemHost {
    fn default() -> Self {
        // On a terminal, a running program's lines should appear as it prints them.
        let buffer_bytes = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
        let stdout = BufWriter::with_capacity(buffer_bytes, io::stdout());
        let stderr = BufWriter::new(TerminalFilter::new(io::stderr()));
        SystemHost { stdout, stderr, scratch: None }
    }
}

impl SystemHost {
    /// Writes a temporary file with permissions `mode`, less the umask, and renames it to `path`.
    fn write_atomically(&mut self, path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
        let path = follow_symlinks(path)?;
        if path == Path::new("/dev/stdout") {
            return self.stdout.write_all(contents).and_then(|()| self.stdout.flush());
        }
        // A device, a pipe or an open descriptor must be written to, not replaced.
        if paths::is_file_descriptor(&path) || fs::metadata(&path).is_ok_and(|it| !it.is_file()) {
            self.stdout.flush()?;
            return File::options().append(true).open(&path)?.write_all(contents);
        }
        let directory = path.parent().ok_or(io::ErrorKind::InvalidFilename)?;
        let mut file = tempfile::Builder::new()
            .permissions(PermissionsExt::from_mode(mode))
            .tempfile_in(directory)?;
        file.write_all(contents)?;
        file.persist(&path)?;
        Ok(())
    }
}

/// Returns the path that a write to `path` reaches, whether or not a file exists there.
fn follow_symlinks(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINK_DEPTH {
        match fs::read_link(&path) {
            Ok(target) if !paths::is_file_descriptor(&path) => path.set_file_name(target),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

impl Host for SystemHost {
    fn read(&mut self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        let file = File::open(path)?;
        let mut contents = Vec::new();
        match file.metadata()? {
            found if found.is_file() => {
                contents.try_reserve_exact(most.min(found.len() as usize + 1))?
            }
            // A stream has no size, and a buffer that doubles would need thrice the limit.
            _ => _ = contents.try_reserve_exact(most + 1),
        }
        file.take(most as u64).read_to_end(&mut contents)?;
        Ok(contents)
    }

    fn write(&mut self, path: &Path, contents: Vec<u8>) -> io::Result<()> {
        self.write_atomically(path, &contents, 0o666)
    }

    fn write_executable(&mut self, path: &Path, contents: Vec<u8>) -> io::Result<()> {
        self.write_atomically(path, &contents, 0o777)
    }

    fn remove(&mut self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn file_size(&self, path: &Path) -> Option<u64> {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn scratch_folder(&mut self) -> io::Result<PathBuf> {
        let folder = self.scratch.take().map_or_else(|| TempDir::with_prefix("uscc-"), Ok)?;
        Ok(self.scratch.insert(folder).path().into())
    }

    fn variable(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name)
    }

    fn run(&mut self, command: &mut Command, most: usize) -> io::Result<Vec<u8>> {
        _ = self.stderr.flush();
        // A tool's messages may quote the source, so on a terminal they pass through the filter.
        let mut error_log = io::stderr().is_terminal().then(tempfile::tempfile).transpose()?;
        if let Some(file) = &error_log {
            command.stderr(file.try_clone()?);
        }
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let mut output = Vec::new();
        // The pipe closes after this statement, which stops a tool that has more to print.
        let read = child.stdout.take().map(|pipe| pipe.take(most as u64).read_to_end(&mut output));
        let status = child.wait()?;
        if let Some(file) = &mut error_log {
            _ = file.rewind().and_then(|()| io::copy(file, &mut self.stderr));
        }
        if read.transpose()? == Some(most) || status.success() {
            return Ok(output);
        }
        Err(io::Error::other(status.to_string()))
    }

    fn is_same_file(&self, first: &Path, second: &Path) -> bool {
        let identity = |path| {
            fs::metadata(path)
                .ok()
                .filter(|file| file.is_file())
                .map(|file| (file.dev(), file.ino()))
        };
        identity(first).is_some_and(|file| Some(file) == identity(second))
    }

    fn disassemble(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        disassembler::disassemble_file(path)
    }

    fn stdout(&mut self) -> &mut dyn Write {
        &mut self.stdout
    }

    fn stderr(&mut self) -> &mut dyn Write {
        &mut self.stderr
    }
}
