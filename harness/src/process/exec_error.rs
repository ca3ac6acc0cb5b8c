//! Explains why the operating system refused to execute a program.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::text;

/// Why `execve` failed after the sandbox was set up.
#[derive(Debug, thiserror::Error)]
pub enum ExecError {
    /// The program is a script with CR LF line endings.
    #[error("its first line ends in CR LF; save it with Unix line endings")]
    CarriageReturn,
    /// The program is a script whose interpreter does not exist.
    #[error("its first line asks for {0}, which is not installed")]
    MissingInterpreter(String),
    /// The program is a script whose interpreter exists outside the sandbox only.
    #[error("its first line asks for {0}, which the sandbox hides")]
    HiddenInterpreter(String),
    /// The program's format, or its ELF interpreter, is not for this machine.
    #[error("it is not an executable for this machine ({0})")]
    InvalidFormat(io::Error),
    /// Any other error, such as a `noexec` mount.
    #[error("the sandbox or the file system does not let it execute ({0})")]
    Denied(io::Error),
}

impl ExecError {
    /// Returns an I/O error that contains the explanation of `cause` for `program`.
    pub(super) fn wrap(program: &Path, cause: io::Error) -> io::Error {
        io::Error::other(Self::classify(program, cause))
    }

    /// Returns the explanation inside an error of [`run_job`](super::run_job), if it has one.
    pub fn find(error: &anyhow::Error) -> Option<&Self> {
        error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref()
    }

    fn classify(program: &Path, cause: io::Error) -> Self {
        let format_errors = [libc::ENOENT, libc::ENOEXEC, libc::EIO, libc::ELOOP, libc::ENOTDIR];
        let is_format_error =
            cause.raw_os_error().is_some_and(|code| format_errors.contains(&code));
        let Some(interpreter) = read_interpreter(program) else {
            return if is_format_error { Self::InvalidFormat(cause) } else { Self::Denied(cause) };
        };
        let path = Path::new(OsStr::from_bytes(&interpreter));
        match path.canonicalize() {
            _ if interpreter.ends_with(b"\r") => Self::CarriageReturn,
            Err(_) => Self::MissingInterpreter(text::escape(&interpreter)),
            Ok(path) if !super::view::View::new([]).allows(&path) => {
                Self::HiddenInterpreter(text::escape(&interpreter))
            }
            Ok(_) => Self::Denied(cause),
        }
    }
}

/// Returns the path after `#!` in the first line of `script`.
fn read_interpreter(script: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let mut words = start.strip_prefix(b"#!")?.split(|byte| b" \t\n".contains(byte));
    words.find(|word| !word.is_empty()).map(<[u8]>::to_vec)
}
