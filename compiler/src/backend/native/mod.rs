//! Assembly for x86-64 and AArch64.
//!
//! Each function goes through three steps, which all targets share: `select` turns IR into machine
//! `code`, `allocate` gives that code registers, and `emit` writes it out. A target is a `machine`
//! that answers their questions and spells each instruction.

mod aarch64;
mod allocate;
mod code;
mod emit;
mod machine;
mod parallel;
mod registers;
mod select;
mod target;
mod x86_64;

use std::path::Path;

pub use target::{Architecture, System, Target};

use crate::ir::{FunctionId, Module, Origin};
use crate::workers;

/// The fewest registers that will do: a store reads a value, a base and an index.
pub const MIN_COLORS: usize = 3;

/// The most stack that one function's arrays may take, so that any offset fits in 32 bits.
const MAX_LOCAL_BYTES: u64 = 1 << 30;

/// How to write assembly.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// What to write it for.
    pub target: Target,
    /// The most registers that the allocator may use, if not all of them.
    pub colors: Option<usize>,
    /// What to put before each symbol and label that the module defines, `main` included. With a
    /// prefix each, and no `lines`, the texts of many modules can be joined into one file.
    pub prefix: &'a str,
    /// Whether to record the allocator's steps in [`Assembly::trace`].
    pub trace: bool,
    /// Whether to check each allocation. A debug build always does.
    pub verify: bool,
    /// Whether each function counts its calls for gprof.
    pub profile: bool,
    /// Where each piece of the IR came from, if a debugger is to be told.
    pub lines: Option<&'a dyn Lines>,
}

/// The source of a module, as a debugger should see it.
pub trait Lines {
    /// The file that was compiled.
    fn file(&self) -> &Path;

    /// The folder from which relative paths are meant.
    fn folder(&self) -> &Path {
        Path::new(".")
    }

    /// The file and the line, counted from 1, of an origin.
    fn locate(&self, origin: Origin) -> (&Path, u32);
}

/// What the back end makes of a module.
#[derive(Clone, Debug)]
pub struct Assembly {
    /// The contents of the `.s` file.
    pub text: String,
    /// The steps of each colouring, if they were asked for.
    pub trace: String,
}

/// Why there is no assembly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The limit on registers is below [`MIN_COLORS`].
    #[error(
        "--num-colors must be at least {MIN_COLORS}: one instruction can read that many registers."
    )]
    TooFewColors,
    /// The named function has more local memory than an instruction can reach.
    #[error("The arrays of function {0} take \
        more than the limit of {limit} MiB of stack.", limit = MAX_LOCAL_BYTES >> 20)]
    FrameTooLarge(String),
    /// Profiling was asked for on a system that has no gprof.
    #[error("-P needs gprof, which target {0} does not have.")]
    NoProfiler(Target),
    /// The checker found a fault in the compiler.
    #[error("Allocated registers wrongly in function {function}: {fault}. Compilation halted.")]
    BadAllocation {
        /// The function's name.
        function: String,
        /// What is wrong.
        fault: String,
    },
}

/// Compiles a module to assembly.
pub fn assemble(module: &Module, options: &Options) -> Result<Assembly, Error> {
    let Options { target, trace: is_traced, verify, .. } = *options;
    let colors = options.colors.unwrap_or(usize::MAX).min(target.max_colors());
    if colors < MIN_COLORS {
        return Err(Error::TooFewColors);
    }
    if options.profile && target.system == System::MacOs {
        return Err(Error::NoProfiler(target));
    }
    let prepare = |&id: &FunctionId| {
        let function = &module.functions[id];
        let name = &module.names[function.name];
        let mut code = select::select(module, function, target)?;
        let selected = (verify || cfg!(debug_assertions)).then(|| code.clone());
        let mut trace = allocate::Trace::new(is_traced, name);
        allocate::allocate(&mut code, target.machine(), colors, &mut trace);
        if let Some(selected) = selected {
            allocate::check(&selected, &code, target.machine(), colors)
                .map_err(|fault| Error::BadAllocation { function: name.to_owned(), fault })?;
        }
        Ok((id, code, trace.finish()))
    };
    let bodies: Vec<_> =
        module.functions.keys().filter(|&id| !module.functions[id].is_declaration()).collect();
    let (mut out, mut trace) = (emit::Writer::new(module, options), String::new());
    workers::in_order(&bodies, prepare, |prepared| {
        prepared.map(|(id, code, steps)| {
            out.function(id, code);
            trace.push_str(&steps);
        })
    })?;
    Ok(Assembly { text: out.finish(), trace })
}
