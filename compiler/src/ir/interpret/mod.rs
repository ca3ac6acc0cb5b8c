//! Runs a module.
//!
//! Each function is first decoded into compact register code. The module may come from anyone, so
//! every access to memory is checked, and both time and memory are bounded.

mod code;
mod machine;
mod memory;
pub mod printf;

use std::io::{self, Write};

use super::{Module, Type, check_supported};

/// How much a run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Instructions executed. Copying or printing many bytes counts as several.
    pub steps: u64,
    /// Bytes of call frames and arrays.
    pub memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { steps: u64::MAX, memory_bytes: 256 << 20 }
    }
}

/// A run in which `main` returned, or the program called `exit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finished {
    /// The low eight bits of `main`'s result.
    pub status: u8,
    /// The instructions executed, phis and terminators included.
    pub steps: u64,
}

/// Why a run stopped early.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Trap {
    #[error("the program has no main function")]
    NoMain,
    #[error("{0}")]
    Unsupported(String),
    #[error("the program ran past its limit of steps")]
    StepLimit,
    #[error("the program ran out of stack")]
    StackOverflow,
    #[error("division by zero, or of the least integer by -1")]
    Division,
    #[error("a memory access is out of bounds")]
    OutOfBounds,
    #[error("a write to a string literal")]
    ReadOnly,
    #[error("control reached an 'unreachable' instruction")]
    Unreachable,
    #[error("printf has too few arguments for its format")]
    MissingArgument,
    #[error("the output cannot be written: {0}")]
    Output(#[from] io::Error),
}

impl From<printf::UnsupportedFormat> for Trap {
    fn from(format: printf::UnsupportedFormat) -> Trap {
        Trap::Unsupported(format.to_string())
    }
}

/// Runs `main` of a verified module, and writes what it prints to `out`.
pub fn interpret(module: &Module, limits: Limits, out: &mut dyn Write) -> Result<Finished, Trap> {
    interpret_with_stderr(module, limits, out, &mut io::sink())
}

/// Like [`interpret`], and writes the report of a failed check to `errors`.
pub fn interpret_with_stderr(
    module: &Module,
    limits: Limits,
    out: &mut dyn Write,
    errors: &mut dyn Write,
) -> Result<Finished, Trap> {
    check_supported(module).map_err(|error| Trap::Unsupported(error.to_string()))?;
    let main = module.main().ok_or(Trap::NoMain)?;
    if !module.functions[main].params.is_empty() || module.functions[main].result == Type::Ptr {
        return Err(Trap::Unsupported("main must take nothing and return an integer".into()));
    }
    let routines = code::decode(module)?;
    machine::run(&routines, main, memory::Memory::new(module), limits, out, errors)
}
