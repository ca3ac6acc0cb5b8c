//! From source bytes to a tree, or to the diagnostics that say why there is none.
//!
//! ```
//! use uscc::syntax::{Mode, dump_ast, parse};
//!
//! let program = parse(b"void f() {}", Mode::Checked).unwrap();
//! let mut dump = Vec::new();
//! dump_ast(&program, &mut dump).unwrap();
//! assert!(dump.starts_with(b"Program:\n---Function: void f\n"));
//! ```

pub mod ast;
mod diagnostic;
mod dump;
mod encoding;
mod exports;
mod import;
mod interner;
mod list;
mod parser;
mod position;
mod scanner;
mod sema;
#[cfg(test)]
mod tests;

pub use diagnostic::{Diagnostic, Message, render_diagnostics, render_excerpts};
pub use dump::{dump_ast, dump_symbols};
pub use encoding::{decode_source, is_utf16};
pub use exports::Exports;
pub use import::{Importer, Prototype};
pub use parser::{parse, parse_importing};
pub use position::{Excerpt, LineIndex, Location, Pos};

/// How deeply blocks, `if` and `while` statements, parentheses, subscripts and calls may nest
/// inside a function's body. Each `else if` counts towards a second limit of the same size.
pub const MAX_NESTING: u32 = 10_000;

/// The size of the largest source file.
pub const MAX_SOURCE_BYTES: usize = 1 << 30;

/// The stack that a thread needs to parse, or to walk recursively, a program nested to the limit.
/// Only the pages that a program's depth reaches are ever touched.
pub const STACK_BYTES: usize = 256 << 20;

/// How much of the language's rules [`parse`] applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// The grammar, scopes and types.
    #[default]
    Checked,
    /// The grammar alone: no name is looked up and no conversion is inserted.
    ParseOnly,
}
