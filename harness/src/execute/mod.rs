//! Ways to run what a compiler made: our IR interpreter, LLVM's `lli`, and the machine itself.

pub(crate) mod batch;
pub mod c;
pub(crate) mod interpreter;
pub(crate) mod llvm;
pub(crate) mod native;
pub mod pic;

use crate::process::ProcessOutput;

/// What came of trying to run a compiler's output.
#[derive(Clone, Debug)]
pub enum Execution {
    /// It ran, to whatever end.
    Ran(ProcessOutput),
    /// It is not a program. This holds the complaint of the tool that refused it.
    Refused(Vec<u8>),
    /// This executor cannot tell, for this reason, which says nothing against the compiler.
    Undecided(String),
}
