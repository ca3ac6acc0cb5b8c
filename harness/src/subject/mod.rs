//! The compiler under test: the reference in this process, or any outside command.
//!
//! Both have one shape. Flags and a source go in; a status, two streams and a file come out.

mod external;
mod profile;
mod reference;
mod suite;

use std::path::Path;

use anyhow::Result;

use crate::digest::Digest;
use crate::process::{Denial, ExitReason, Limit, Limits, ProcessOutput};
pub use external::ExternalCompiler;
pub(crate) use external::{READABLE_SETTING, REFERENCE_NAME, TOOLCHAIN_SETTING};
pub use profile::Profile;
pub use suite::Suite;

/// A valid program that every compiler should accept.
pub(crate) const TRIVIAL_PROGRAM: &[u8] = b"int main()\n{\n\treturn 0;\n}\n";

/// How the pic suite calls a compiler: for each device, unoptimised and optimised.
const PIC_FLAGS: &[&str] = &[
    "--target pic16f1788 --link --stats",
    "--target pic16f1788 -OO --link --stats",
    "--target pic16f887 --link --stats",
    "--target pic16f887 -OO --link --stats",
];

/// A USC program, and the bare file name under which a compiler is given it.
#[derive(Clone, Debug)]
pub struct Source {
    /// Diagnostics quote it.
    pub file_name: String,
    /// Any bytes at all.
    pub text: Vec<u8>,
}

impl Source {
    /// The file that a compiler writes beside it.
    pub fn output_name(&self, product: Product) -> Option<String> {
        let extension = match product {
            Product::Dump => return None,
            Product::Bitcode => "bc",
            Product::Assembly => "s",
            Product::IrText => "ll",
            Product::PicAssembly => "asm",
            Product::Hex => "hex",
            Product::C => "c",
        };
        let name = Path::new(&self.file_name).with_extension(extension);
        Some(name.to_string_lossy().into_owned())
    }
}

/// What a compilation is expected to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// Only what it prints.
    Dump,
    /// A `.bc` file beside the source.
    Bitcode,
    /// A `.s` file beside the source.
    Assembly,
    /// A `.ll` file beside the source.
    IrText,
    /// An `.asm` file for gpasm beside the source.
    PicAssembly,
    /// A `.hex` file beside the source.
    Hex,
    /// A `.c` file beside the source.
    C,
}

/// One way to call a compiler.
#[derive(Clone, Debug)]
pub struct Mode {
    /// They precede the file name.
    pub flags: Vec<String>,
    /// What they ask for.
    pub product: Product,
}

impl Mode {
    /// From flags separated by spaces.
    pub fn new(flags: &str, product: Product) -> Self {
        let flags = flags.split_whitespace().map(str::to_owned).collect();
        Self { flags, product }
    }
}

/// What a compiler printed.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    /// Dumps and IR.
    pub stdout: Vec<u8>,
    /// Diagnostics.
    pub stderr: Vec<u8>,
}

impl Printed {
    /// Both streams as one text, which is how the course compares them.
    pub fn merged(&self) -> Vec<u8> {
        [self.stdout.as_slice(), &self.stderr].concat()
    }
}

/// How one run of a compiler ended.
#[derive(Clone, Debug)]
pub enum Compilation {
    /// Status 0, with the file that was asked for if it was written.
    Accepted(Printed, Option<Vec<u8>>),
    /// Status 1.
    Rejected(Printed),
    /// A signal, a panic or any other status, described here.
    Crashed(Printed, String),
    /// It had to be stopped.
    OverLimit(Limit),
}

impl Compilation {
    fn new(finished: ProcessOutput, file: Option<Vec<u8>>) -> Self {
        let printed = Printed { stdout: finished.stdout, stderr: finished.stderr };
        match finished.exit_reason {
            ExitReason::Exited(0) => Self::Accepted(printed, file),
            ExitReason::Exited(1) => Self::Rejected(printed),
            ExitReason::Exited(status) => {
                Self::Crashed(printed, format!("exit status {status} is neither 0 nor 1"))
            }
            ExitReason::Crashed(how) => Self::Crashed(printed, how),
            ExitReason::OverLimit(limit) => Self::OverLimit(limit),
        }
    }
}

/// A compiler to test.
#[derive(Debug)]
pub enum Subject {
    /// `uscc`, called as a library.
    Reference,
    /// Any command.
    External(Box<ExternalCompiler>),
}

impl Subject {
    /// Compiles a source. An error is the machine's fault, never the compiler's.
    pub fn compile(&self, source: &Source, mode: &Mode, limits: Limits) -> Result<Compilation> {
        match self {
            Self::Reference => reference::compile(source, mode),
            Self::External(external) => external.compile(source, mode, limits),
        }
    }

    /// Compiles `source` with an unbuffered stdout that shares a pipe with stderr, and returns what was
    /// printed. Returns `None` if `stdbuf` is not installed or the compilation fails, and for the
    /// reference, which does not run as a process.
    pub fn capture_unbuffered_output(
        &self,
        source: &Source,
        mode: &Mode,
        limits: Limits,
    ) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Reference => Ok(None),
            Self::External(external) => external.capture_unbuffered_output(source, mode, limits),
        }
    }

    /// The ways in which a suite calls this compiler; a case must pass in each.
    pub fn modes(&self, suite: Suite) -> Vec<Mode> {
        match self {
            Self::Reference => reference::modes(suite),
            Self::External(external) => external.profile.modes(suite),
        }
    }

    /// The call that prints the register allocator's trace.
    pub fn tracing_mode(&self, colours: u32) -> Mode {
        let mut mode = Mode::new(&format!("-s --num-colors {colours}"), Product::Assembly);
        match self {
            Self::Reference => mode.flags.push("--print-regalloc".to_owned()),
            Self::External(external) => mode.flags.extend_from_slice(&external.profile.trace_flags),
        }
        mode
    }

    /// The suites to run when the user names none.
    pub fn default_suites(&self) -> Vec<Suite> {
        match self {
            Self::Reference => Suite::ALL.to_vec(),
            Self::External(external) => external.profile.suites(),
        }
    }

    /// Whether its semantic dump ends with the symbol table.
    pub fn prints_symbols(&self) -> bool {
        match self {
            Self::Reference => true,
            Self::External(external) => external.profile.prints_symbols(),
        }
    }

    /// The words that call it, for showing to a user.
    pub fn command(&self) -> Vec<String> {
        match self {
            Self::Reference => vec!["uscc".to_owned()],
            Self::External(external) => external.command(),
        }
    }

    /// Changes whenever the compiler's program or its profile does.
    pub fn fingerprint(&self) -> Result<String> {
        let mut digest = Digest::default();
        match self {
            Self::Reference => digest.add_file(&std::env::current_exe()?)?,
            Self::External(external) => external.add_to_digest(&mut digest)?,
        }
        Ok(digest.finish())
    }

    /// Returns the denied operation or missing tool that a failed compilation's `output` reports.
    pub(crate) fn find_denial(&self, output: &[u8]) -> Option<Denial> {
        match self {
            Self::Reference => None,
            Self::External(external) => external.find_denial(output),
        }
    }

    /// The whole call on one source, for showing to a user.
    pub fn command_line(&self, source: &Source, mode: &Mode) -> String {
        crate::text::shell_line(&[self.command(), arguments(source, mode)].concat())
    }
}

/// The flags with their placeholders filled in, and the file name last unless they place it.
fn arguments(source: &Source, mode: &Mode) -> Vec<String> {
    let output = source.output_name(mode.product).unwrap_or_default();
    let fill =
        |flag: &String| flag.replace("{output}", &output).replace("{input}", &source.file_name);
    let mut arguments: Vec<_> = mode.flags.iter().map(fill).collect();
    if !mode.flags.iter().any(|flag| flag.contains("{input}")) {
        arguments.push(source.file_name.clone());
    }
    arguments
}
