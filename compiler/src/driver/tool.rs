//! The outside programs that the driver runs: which to choose, and what to say if one fails.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use super::error::Error;
use super::{Host, MAX_INPUT_BYTES};
use crate::backend::native::{Architecture, System, Target};

/// A command, and the variable of the environment that may name another.
pub struct Tool {
    role: &'static str,
    variable: &'static str,
    /// The program, then any arguments that it always takes.
    words: Vec<Vec<u8>>,
}

impl Tool {
    pub fn preprocessor(host: &dyn Host) -> Result<Tool, Error> {
        Tool::choose("C preprocessor", "CPP", "cpp", host)
    }

    /// The C compiler, which assembles and links. A cross compiler links statically, so that an
    /// emulator can run the result without the target's libraries.
    pub fn compiler(target: Target, host: &dyn Host) -> Result<Tool, Error> {
        let default = match (target.architecture, target.system) {
            _ if target == Target::HOST => "cc",
            (Architecture::X86_64, System::Linux) => "x86_64-linux-gnu-gcc -static",
            (Architecture::AArch64, System::Linux) => "aarch64-linux-gnu-gcc -static",
            (Architecture::X86_64, System::MacOs) => "clang -target x86_64-apple-macos11",
            (Architecture::AArch64, System::MacOs) => "clang -target arm64-apple-macos11",
        };
        Tool::choose("C compiler", "CC", default, host)
    }

    /// The `objcopy` that goes with a C compiler.
    pub fn objcopy(compiler: &Tool, host: &mut dyn Host) -> Result<Tool, Error> {
        let path = compiler.run("find objcopy", ["-print-prog-name=objcopy"], host)?;
        let path = String::from_utf8_lossy(path.trim_ascii_end());
        Tool::choose("object editor", "OBJCOPY", &shlex::try_quote(&path).unwrap_or_default(), host)
    }

    /// As in a Makefile, the variable may hold several words.
    fn choose(
        role: &'static str,
        variable: &'static str,
        default: &str,
        host: &dyn Host,
    ) -> Result<Tool, Error> {
        let chosen = host.variable(variable).filter(|it| !it.as_bytes().trim_ascii().is_empty());
        let words = shlex::bytes::split(chosen.as_deref().unwrap_or(default.as_ref()).as_bytes());
        let words = (words.filter(|words| !words.is_empty()))
            .ok_or_else(|| Error::Usage(format!("The value of {variable} is not a command")))?;
        Ok(Tool { role, variable, words })
    }

    /// Runs it to do `job`, and gives its standard output, cut short just past the largest input.
    pub fn run(
        &self,
        job: &str,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        host: &mut dyn Host,
    ) -> Result<Vec<u8>, Error> {
        let mut command = Command::new(OsStr::from_bytes(&self.words[0]));
        command.args(self.words[1..].iter().map(|word| OsStr::from_bytes(word))).args(args);
        host.run(&mut command, MAX_INPUT_BYTES + 1).map_err(|cause| {
            let (Tool { role, variable, .. }, name) = (self, command.get_program().display());
            let problem = match cause.kind() {
                io::ErrorKind::NotFound => {
                    format!("was not found; install it, or name another in {variable}")
                }
                _ => format!("failed ({cause})"),
            };
            Error::Tool(format!("Unable to {job}: the {role} '{name}' {problem}"))
        })
    }
}
