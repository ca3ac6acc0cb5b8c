//! The intermediate representation: a small SSA form whose text is a subset of LLVM's.
//!
//! A [`Function`] keeps flat tables of [`Value`]s and [`Block`]s. Constants, parameters and
//! instructions are all values, so one side table serves them all; only instructions stand in a
//! block. There are no use lists: a pass notes its [`Replacements`] and applies them in one sweep.
//!
//! There is one pointer type. What a pointer points at is said by the instruction that uses it.

pub mod analysis;
mod arithmetic;
mod function;
mod instruction;
mod interpret;
mod labels;
mod module;
mod name;
mod replace;
mod text;
mod transplant;
mod typed;
mod types;
mod verify;

pub use arithmetic::{BinaryOp, CastOp, Predicate};
pub use function::{
    Block, BlockData, Extension, Function, Linkage, Origin, Param, Value, ValueData,
};
pub use instruction::{Op, Opaque, Terminator};
pub use interpret::{Finished, Limits, Trap, interpret, interpret_with_stderr, printf};
pub(crate) use labels::{Label, Labels};
pub use module::{Builtin, FunctionId, Global, GlobalId, Module, UnsupportedSyntax, Word};
pub use name::{Name, Names};
pub use replace::Replacements;
pub use text::{MODULE_HEADER, ParseError, Printer, graphviz, parse, print};
pub(crate) use typed::Typed;
pub use types::{Storage, Type};
pub use verify::{VerifyError, check_supported, verify, verify_function};
