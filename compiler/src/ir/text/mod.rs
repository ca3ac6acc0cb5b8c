//! The IR as text, both ways.
//!
//! What is printed is what `llvm-dis` 15 prints for the same module. What is read is wider: the
//! output of any `llvm-dis` from 14 on, with typed or opaque pointers. Metadata and the attributes that
//! `attributes` lists are dropped. An instruction with any other syntax outside our subset is kept
//! as an opaque one, and such syntax elsewhere is recorded in the module as unsupported.

mod attributes;
mod body;
mod cursor;
mod graph;
mod lexer;
mod locals;
mod module;
mod print;
mod types;

pub use graph::graphviz;
pub use module::parse;
pub use print::{MODULE_HEADER, Printer, print};

use super::Origin;

/// Text that is not LLVM IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    /// Where the offending token is.
    pub origin: Origin,
    /// What is wrong with it.
    pub message: String,
}

type Parsed<T> = Result<T, ParseError>;

/// Whether a byte may stand in a name that has no quotes.
fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'$')
}
