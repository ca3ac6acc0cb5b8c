//! The ways in which the command fails.

use std::io::{self, Write};
use std::path::PathBuf;

use super::MAX_INPUT_BYTES;
use super::unit::Fault;
use crate::backend::{native, pic};
use crate::ir::{Trap, VerifyError};
use crate::opt::UnknownPass;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("No input file specified.")]
    NoInput,
    #[error("Only a single input file is supported.")]
    SeveralInputs,
    #[error("Unknown option {0}.")]
    UnknownOption(String),
    #[error("{0}.")]
    Usage(String),
    #[error(transparent)]
    UnknownPass(#[from] UnknownPass),
    #[error("Input file {} not found.", .0.display())]
    InputNotFound(PathBuf),
    #[error("Input file {} is larger than the limit of {} MiB.", .0.display(), MAX_INPUT_BYTES >> 20)]
    InputTooLarge(PathBuf),
    #[error("Unable to read the bitcode in {}: {cause}", .path.display())]
    Bitcode { path: PathBuf, cause: io::Error },
    #[error("Unable to write {}.", .0.display())]
    Unwritable(PathBuf),
    #[error("Output {} would overwrite the input; name another with -o.", .0.display())]
    OverwritesInput(PathBuf),
    #[error("Output {} would overwrite a source file; move it, or name another output with -o.", .0.display())]
    OverwritesSource(PathBuf),
    #[error("{} was not written by uscc; move it, or name the output with -o.", .0.display())]
    OverwritesForeignFile(PathBuf),
    #[error("Two outputs have the path {}; name another with -o.", .0.display())]
    DuplicateOutput(PathBuf),
    #[error("Included file {} is UTF-16, which the C preprocessor cannot read; save it as UTF-8.", .0.display())]
    Utf16Include(PathBuf),
    #[error("There is not enough memory to read {}.", .0.display())]
    Memory(PathBuf),
    #[error("Unable to use a temporary folder: {0}.")]
    Scratch(io::Error),
    #[error("{0}.")]
    Tool(String),
    #[error("{0}.")]
    Unit(#[from] Fault),
    #[error("The program has no main function; define one, or compile a unit with -c.")]
    NoMain,
    #[error("Emitted bad IR. Compilation halted.\nuscc: note: after {step}, {cause}")]
    BadIr { step: &'static str, cause: VerifyError },
    #[error(transparent)]
    Native(#[from] native::Error),
    #[error(transparent)]
    Pic(#[from] pic::Error),
    #[error("Unable to run the program: {0}.")]
    Run(Trap),
    #[error("Unable to write to the standard output: {0}.")]
    Stream(#[from] io::Error),
    /// The input is at fault, and its diagnostics have been written.
    #[error("The input has errors.")]
    Reported,
}

impl Error {
    pub fn report(&self, stderr: &mut dyn Write) {
        match self {
            Error::Reported => {}
            // Whoever was reading has seen enough, as `head` does.
            Error::Stream(cause) | Error::Run(Trap::Output(cause))
                if cause.kind() == io::ErrorKind::BrokenPipe => {}
            _ => _ = writeln!(stderr, "uscc: error: {self}"),
        }
    }
}
