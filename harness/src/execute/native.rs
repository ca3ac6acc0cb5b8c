//! Links assembly with the system's C compiler and runs the result.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;

use super::Execution;
use crate::process::{self, Limits, ProcessOutput, TempDirectory};
use crate::{text, tools};

/// What is asked of assembly when it is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linking {
    /// It links with no flag.
    Plain,
    /// It may use absolute addresses, as old code generators do, and so need `-no-pie`.
    Lenient,
}

/// Why the reference's assembly cannot run on this machine, if it cannot.
pub fn unsupported_host() -> Option<&'static str> {
    let supported = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
    (!supported).then_some("the reference has no back end for this machine's processor")
}

/// Links and runs assembly, watching its calling convention where that can be done.
pub fn run(assembly: &[u8], linking: Linking, limits: Limits) -> Result<Execution> {
    let Some(compiler) = tools::c_compiler() else {
        tools::allow_missing_tool(tools::NO_C_COMPILER)?;
        return Ok(Execution::Undecided(tools::NO_C_COMPILER.to_owned()));
    };
    let folder = TempDirectory::new()?;
    folder.write("program.s", assembly)?;
    let mut args = vec!["-pipe", "program.s", "-o", "program"];
    if let Some(watcher) = convention_watcher() {
        folder.write("watcher.o", watcher)?;
        args.extend(["watcher.o", "-Wl,--wrap=main,--wrap=printf"]);
    }
    let mut linked = tools::run(compiler, &args, &folder)?;
    // Absolute addresses fail a plain link, or earn a warning and a program that may not load.
    let is_relocation = memchr::memmem::find(&linked.stderr, b"relocation").is_some();
    if linking == Linking::Lenient && (is_relocation || !linked.succeeded()) {
        args.push("-no-pie");
        linked = tools::run(compiler, &args, &folder)?;
    }
    if !linked.succeeded() || (linking == Linking::Plain && !linked.stderr.is_empty()) {
        return Ok(Execution::Refused(linked.stderr));
    }
    run_linked(&folder, limits).map(Execution::Ran)
}

/// Runs the file called `program` in a folder.
pub(super) fn run_linked(folder: &TempDirectory, limits: Limits) -> Result<ProcessOutput> {
    process::run::<&str>(&folder.path().join("program"), &[], folder, limits)
}

/// How a run broke the calling convention, if it was seen to.
pub fn broken_convention(run: &ProcessOutput) -> Option<String> {
    let mut lines = run.stderr.split(|&byte| byte == b'\n');
    lines.find_map(|line| line.strip_prefix(b"convention: ")).map(text::escape)
}

/// The object file of `convention.s`.
fn convention_watcher() -> Option<&'static [u8]> {
    static OBJECT: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
        let applies = cfg!(all(target_arch = "x86_64", target_os = "linux"));
        assemble(tools::c_compiler().filter(|_| applies)?, include_bytes!("convention.s"))
    });
    OBJECT.as_deref()
}

fn assemble(compiler: &Path, assembly: &[u8]) -> Option<Vec<u8>> {
    let folder = TempDirectory::new().ok()?;
    folder.write("watcher.s", assembly).ok()?;
    tools::run(compiler, &["-c", "watcher.s"], &folder).ok()?;
    folder.read("watcher.o")
}
