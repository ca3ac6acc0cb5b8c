//! The oracle: says what a program must do by evaluating its syntax tree, checking every step.
//!
//! It shares nothing with lowering or the IR's arithmetic, so a fault there cannot hide here. It
//! stops at the first undefined behaviour, and notes where a run leans on what C leaves open.

mod examine;
mod machine;
mod memory;
mod order;
mod printf;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use cranelift_entity::{EntitySet, SecondaryMap};
use uscc::ir::printf::UnsupportedFormat;
use uscc::syntax::Pos;
use uscc::syntax::ast::{ExprId, Program, StmtId};

use crate::feature::Features;

pub use examine::{Examined, Unusable, examine};

/// How much a run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Statements and operators evaluated. Filling or printing many bytes counts as several.
    pub steps: u64,
    /// Bytes printed.
    pub output_bytes: usize,
    /// Calls in progress at once.
    pub depth: usize,
}

impl Limits {
    /// No limit but the size of a real stack.
    pub const NONE: Self = Self { steps: u64::MAX, output_bytes: usize::MAX, depth: usize::MAX };

    /// Enough for any generated program, and little enough for any compiler's code to run at once.
    pub const QUICK: Self = Self { steps: 2_000_000, output_bytes: 1 << 20, depth: 1000 };
}

/// A run in which `main` returned and nothing undefined happened.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// What it printed. Empty if [`stream`] sent that elsewhere.
    pub output: Vec<u8>,
    /// The low eight bits of `main`'s result.
    pub status: u8,
    /// The steps taken, as [`Limits::steps`] counts them.
    pub steps: u64,
    /// The most calls that were in progress at once.
    pub depth: usize,
    /// The first access whose outcome depends on an order of evaluation that C leaves open.
    pub order_dependence: Option<Pos>,
    /// The first `int` operation that wrapped around, which C defines only under `-fwrapv`.
    pub overflow: Option<Pos>,
    /// The features that only running shows. [`crate::feature::of_text`] finds the others.
    pub features: Features,
    /// The statements that ran.
    pub ran: EntitySet<StmtId>,
    /// What each scalar expression evaluated to. Only [`observe`] fills it.
    pub values: SecondaryMap<ExprId, Option<Values>>,
}

/// The values that one expression had during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Values {
    /// The first.
    pub first: i32,
    /// The last.
    pub last: i32,
    /// Whether any differed from the first.
    pub varied: bool,
}

/// Why and where a run ended before `main` returned.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Stop {
    /// Why.
    pub reason: Reason,
    /// Where.
    pub pos: Pos,
}

/// Why a run ended before `main` returned.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Reason {
    #[error("undefined behaviour: {0}")]
    Undefined(#[from] Undefined),
    #[error("the program has no main function")]
    NoMain,
    #[error(transparent)]
    Unsupported(#[from] UnsupportedFormat),
    #[error("the program ran past its limit of steps")]
    StepLimit,
    #[error("the program printed more than its limit")]
    OutputLimit,
    #[error("the program's calls nest deeper than their limit")]
    DepthLimit,
    #[error("the output cannot be written: {0}")]
    Output(io::Error),
}

/// Something that the language gives no meaning to.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Undefined {
    #[error("'{0}' is read but was never written")]
    UnwrittenVariable(String),
    #[error("element {index} of '{array}' is read but was never written")]
    UnwrittenElement { array: String, index: i32 },
    #[error("index {index} is out of bounds for '{array}', which has {length} elements")]
    OutOfBounds { array: String, index: i32, length: u32 },
    #[error("division by zero")]
    DivisionByZero,
    #[error("division of -2147483648 by -1")]
    DivisionOverflow,
    #[error("a string literal is written to through '{0}'")]
    WriteToLiteral(String),
    #[error("printf has too few arguments for its format")]
    MissingArgument,
    #[error("argument {number} of printf does not match the format, which wants {wanted}")]
    ArgumentType { number: usize, wanted: &'static str },
    #[error("printf reads out of bounds: the string has no terminating zero")]
    UnterminatedString,
    #[error("printf reads an element that was never written")]
    UnwrittenString,
    #[error("the program runs out of stack")]
    StackOverflow,
}

/// Runs a checked program and keeps what it prints.
pub fn run(program: &Program, limits: Limits) -> Result<Run, Stop> {
    capture(program, limits, false)
}

/// Like [`run`], and also fills [`Run::values`].
pub fn observe(program: &Program, limits: Limits) -> Result<Run, Stop> {
    capture(program, limits, true)
}

/// Runs a checked program and writes what it prints to `out`, even if it then stops.
pub fn stream(program: &Program, limits: Limits, out: &mut dyn Write) -> Result<Run, Stop> {
    machine::run(program, limits, false, out)
}

fn capture(program: &Program, limits: Limits, keeps_values: bool) -> Result<Run, Stop> {
    let mut output = Vec::new();
    let run = machine::run(program, limits, keeps_values, &mut output)?;
    Ok(Run { output, ..run })
}
