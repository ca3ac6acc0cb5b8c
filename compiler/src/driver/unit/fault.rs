//! Why a set of objects cannot be used together, and what to do about it.

use std::path::PathBuf;

use super::record::VERSION;
use crate::backend::native::Target;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{} {flaw}", .path.display())]
    Object { path: PathBuf, flaw: Flaw },
    #[error("{}, which {} imports, {flaw}", .path.display(), .importer.display())]
    Imported { path: PathBuf, importer: PathBuf, flaw: Flaw },
    #[error("{0} is stale: {change}; recompile {0}", .importer.display())]
    Stale { importer: PathBuf, change: String },
    #[error(
        "Units import each other in a cycle: {}; move what they share into a unit of its own",
        .0.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(" -> ")
    )]
    Cycle(Vec<PathBuf>),
    #[error(
        "'{symbol}' is ambiguous: {} and {} both define it; rename it in one, or link only one",
        .first.display(), .second.display()
    )]
    DefinedTwice { symbol: String, first: PathBuf, second: PathBuf },
}

/// What is wrong with one object.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("is missing; compile its source with uscc -c first")]
    Missing,
    #[error("cannot be read: {0}")]
    Unreadable(std::io::Error),
    #[error("is not an object file; compile its source again")]
    NotAnObject,
    #[error("is truncated or damaged; compile its source again")]
    Damaged,
    #[error("is not for target {0}; compile its source again for that target")]
    OtherTarget(Target),
    #[error(
        "is a unit of format {0}, and this uscc reads format {VERSION}; compile its source again"
    )]
    Version(u32),
    #[error(
        "was not made by uscc -c; to call C, declare each function with extern and name the object when linking"
    )]
    Foreign,
    #[error("was compiled as a whole program; compile its source with uscc -c")]
    Program,
}
