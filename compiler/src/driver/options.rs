//! The options of the command, and what follows from them.

use std::path::{Path, PathBuf};

use clap::{ArgAction, Parser};

use super::error::Error;
use super::link::{self, LinkOptions};
use super::native::NativeOptions;
use super::pic::PicOptions;
use super::preprocess::PreprocessOptions;
use super::source::Language;
use crate::backend::native::Target;
use crate::opt::{self, Pass};

const EXAMPLES: &str = "\
Examples:
  uscc sort.usc                         Write sort.bc, for lli
  uscc --run sort.usc                   Run the program on the built-in interpreter
  uscc -OO --link sort.usc -o sort      Make a native program
  uscc -c maths.usc                     Write maths.o, for extern { \"maths\" } to import
  uscc -G sort.usc                      Write sort.ll, which uscc also takes as input
  uscc --passes sccp,licm -p sort.usc   Print the IR after just these passes";

/// The reference compiler for University Simple C.
#[derive(Debug, Parser)]
#[command(name = "uscc", version, no_binary_name = true, args_override_self = true)]
#[command(override_usage = "uscc [OPTIONS] <input>", after_help = EXAMPLES)]
pub struct Options {
    /// USC source, or IR as text (.ll) or bitcode (.bc); when linking, objects and archives too
    #[arg(value_name = "input")]
    pub inputs: Vec<PathBuf>,

    /// Print the syntax tree, and stop unless some other output is asked for
    #[arg(short = 'a', long, help_heading = "Front end")]
    pub print_ast: bool,
    /// Print the symbol table
    #[arg(short = 'l', long, help_heading = "Front end")]
    pub print_symbols: bool,
    /// Check the syntax alone, and make no code
    #[arg(long, help_heading = "Front end")]
    #[arg(conflicts_with_all = ["bitcode", "print_bc", "ir_text", "assembly", "run", "emit_c"])]
    pub parse_only: bool,
    /// Keep variables in stack slots, not in SSA values
    #[arg(short = 'M', help_heading = "Front end")]
    pub slots: bool,
    /// Stop the program, with a message, at a bad subscript or division
    #[arg(long, conflicts_with = "emit_c", help_heading = "Front end")]
    pub checks: bool,

    /// Write LLVM bitcode (.bc): the default
    #[arg(short = 'b', long, help_heading = "Output")]
    bitcode: bool,
    /// Print the IR, after any optimisation
    #[arg(short = 'p', long, help_heading = "Output")]
    pub print_bc: bool,
    /// Write the IR as text (.ll)
    #[arg(short = 'G', help_heading = "Output")]
    pub ir_text: bool,
    /// Write assembly (.s, or .asm for a PIC)
    #[arg(short = 's', visible_short_alias = 'S', long, help_heading = "Output")]
    pub assembly: bool,
    /// Write portable C (.c)
    #[arg(long, help_heading = "Output")]
    pub emit_c: bool,
    /// Make an executable (a.out), or for a PIC, Intel HEX (.hex)
    #[arg(long, conflicts_with = "parse_only", help_heading = "Output")]
    pub link: bool,
    /// Interpret the program; its output and exit status are the command's
    #[arg(long, help_heading = "Output")]
    pub run: bool,
    /// Where to write, or - for stdout; ignored if there are several outputs
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,

    /// Optimise: -O runs the course's four passes, -OO the full pipeline, and -OOO also unrolls loops
    #[arg(short = 'O', action = ArgAction::Count, help_heading = "Optimiser")]
    level: u8,
    /// Run exactly these passes, in this order
    #[arg(long, value_name = "A,B", conflicts_with = "level", help_heading = "Optimiser")]
    passes: Option<String>,
    /// Describe the passes, and what each level runs
    #[arg(long, help_heading = "Optimiser")]
    pub list_passes: bool,
    /// Stop optimising after N passes
    #[arg(long, value_name = "N", help_heading = "Optimiser")]
    pass_limit: Option<usize>,
    /// Print what each pass changed, as a diff
    #[arg(long, help_heading = "Optimiser")]
    pub print_changed: bool,
    /// Print the control-flow graphs for Graphviz, after any optimisation
    #[arg(long, help_heading = "Optimiser")]
    pub print_cfg: bool,
    /// Say on stderr what was optimised, and what was not and why
    #[arg(short = 'V', help_heading = "Optimiser")]
    pub remarks: bool,
    /// Check the compiler's own work after every step
    #[arg(long, help_heading = "Optimiser")]
    verify: bool,

    #[command(flatten)]
    pub preprocess: PreprocessOptions,
    #[command(flatten)]
    pub linking: LinkOptions,
    #[command(flatten)]
    pub native: NativeOptions,
    #[command(flatten)]
    pub pic: PicOptions,

    /// Print the script that completes uscc's options in a shell
    #[arg(long, value_name = "SHELL", help_heading = None)]
    pub completions: Option<clap_complete::Shell>,
    /// Print the manual page, in roff
    #[arg(long, help_heading = None)]
    pub man: bool,
    /// Print the version
    #[arg(long, action = ArgAction::Version, help_heading = None)]
    version: (),
}

impl Options {
    /// Refuses inputs and options that make no sense together.
    pub fn check(&self) -> Result<(), Error> {
        if self.inputs.is_empty() {
            return Err(Error::NoInput);
        } else if self.sources().count() > 1 {
            return Err(Error::SeveralInputs);
        }
        let (linking, is_pic) = (&self.linking, self.native.device().is_some());
        let is_usc = self.has_source() && Language::of(self.input()) == Language::Usc;
        let has_libraries = !linking.libraries.is_empty();
        let problem = if !is_usc && (self.print_ast || self.print_symbols || self.parse_only) {
            "The options -a, -l and --parse-only need USC source, not IR"
        } else if !is_usc && (linking.export || self.emit_c || self.checks || self.preprocess.cpp) {
            "The options -X, --emit-c, --checks and --cpp need USC source"
        } else if !self.has_source()
            && (self.bitcode || self.ir_text || self.assembly || self.print_bc || self.run)
        {
            "The options -b, -p, -G, -s and --run need an input that is not an object"
        } else if is_pic && (self.is_unit() || has_libraries || self.checks) {
            "The options -c, -X, -r, --lib and --checks are not for a PIC"
        } else if self.run && (is_pic || self.native.target().is_some_and(|it| it != Target::HOST))
        {
            "The option --run interprets the program on this machine, so it cannot take another --target"
        } else if has_libraries && !self.links() {
            "The option --lib needs --link or -r"
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem.into()))
    }

    /// The file to compile or, if there are only objects, the first of them.
    pub fn input(&self) -> &Path {
        self.sources().next().unwrap_or(&self.inputs[0])
    }

    pub fn has_source(&self) -> bool {
        self.sources().next().is_some()
    }

    fn sources(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().map(PathBuf::as_path).filter(|path| !self.is_for_linker(path))
    }

    pub fn linker_inputs(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().map(PathBuf::as_path).filter(|path| self.is_for_linker(path))
    }

    fn is_for_linker(&self, path: &Path) -> bool {
        self.links() && self.native.device().is_none() && link::takes(path)
    }

    pub fn links(&self) -> bool {
        self.link || self.linking.relocatable
    }

    /// Whether other objects may call the source's functions.
    pub fn is_unit(&self) -> bool {
        self.linking.unit || self.linking.export || self.linking.relocatable
    }

    /// Whether something is asked for that takes the place of the default output.
    fn has_chosen_output(&self) -> bool {
        self.bitcode
            || self.assembly
            || self.ir_text
            || self.emit_c
            || self.run
            || self.links()
            || self.pic.prints_report()
    }

    /// Bitcode is a program's default output. `-a` turns that off unless `-p` is given.
    pub fn writes_bitcode(&self) -> bool {
        let has_other = self.has_chosen_output() || self.is_unit() || self.parse_only;
        self.bitcode || (!has_other && (!self.print_ast || self.print_bc))
    }

    /// An object is a unit's default output.
    pub fn writes_object(&self) -> bool {
        self.is_unit() && !self.has_chosen_output()
    }

    pub fn needs_ir(&self) -> bool {
        self.has_chosen_output()
            || self.writes_bitcode()
            || self.is_unit()
            || (self.print_cfg && !self.parse_only)
    }

    pub fn verifies(&self) -> bool {
        self.verify || cfg!(debug_assertions)
    }

    /// The passes to run, in order.
    pub fn pipeline(&self) -> Result<Vec<&'static Pass>, Error> {
        let mut passes = match &self.passes {
            Some(list) => {
                let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
                names.map(Pass::named).collect::<Result<_, _>>()?
            }
            None => opt::pipeline(self.level.into()),
        };
        passes.truncate(self.pass_limit.unwrap_or(usize::MAX));
        Ok(passes)
    }
}
