//! The `uscc` command: its options, and the order of its steps.
//!
//! Everything outside the process is reached through a [`Host`], so the command runs the same from
//! a shell and inside the test harness.

mod arguments;
mod compile;
mod disassembler;
mod error;
mod front;
mod host;
mod link;
mod native;
mod optimise;
mod options;
mod overwrite;
mod paths;
mod pic;
mod plan;
mod preprocess;
mod source;
mod system;
mod terminal;
mod tool;
mod unit;

use std::ffi::OsString;
use std::path::Path;

pub use disassembler::LLVM_VERSIONS;
use error::Error;
pub use host::{Host, MemoryHost};
pub use source::MAX_INPUT_BYTES;
pub use system::{SystemHost, room_for_stacks, stack_bytes};
pub use terminal::TerminalFilter;

/// Runs the command with these arguments, which exclude its own name, and gives its exit status.
///
/// The calling thread needs [`STACK_BYTES`](crate::syntax::STACK_BYTES) of stack.
pub fn run(args: &[OsString], host: &mut dyn Host) -> u8 {
    let result = arguments::parse(args).and_then(|request| match request {
        arguments::Request::Compile(options) => compile::run(&options, host),
        arguments::Request::Show(text) => Ok(host.stdout().write_all(&text).map(|()| 0)?),
    });
    let flushed = host.stdout().flush();
    let status = result.and_then(|status| Ok(flushed.map(|()| status)?)).unwrap_or_else(|error| {
        error.report(host.stderr());
        1
    });
    // A failure to write to stderr has nowhere to be reported.
    _ = host.stderr().flush();
    status
}

/// Writes an output, to stdout if its path is `-`.
fn write(path: &Path, contents: Vec<u8>, host: &mut dyn Host) -> Result<(), Error> {
    if path == Path::new("-") {
        return Ok(host.stdout().write_all(&contents)?);
    }
    host.write(path, contents).map_err(|_| Error::Unwritable(path.into()))
}
