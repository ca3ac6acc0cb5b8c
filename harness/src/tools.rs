//! Finds the outside tools that judge a compiler's output: LLVM and the system's C compiler.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, ensure};

use uscc::driver::LLVM_VERSIONS;

use crate::process::{self, Limits, ProcessOutput, TempDirectory};

/// Why bitcode cannot be run when [`Llvm::newest`] finds nothing.
pub const NO_LLVM: &str = "no lli of LLVM 14 or later is on PATH";

/// Why assembly cannot be run when [`c_compiler`] finds nothing.
pub const NO_C_COMPILER: &str = "no working C compiler (cc, gcc or clang) is on PATH";

/// Why AArch64 code cannot be run on another machine.
pub const NO_QEMU: &str = "qemu-aarch64 and aarch64-linux-gnu-gcc are not both on PATH";

/// One installed release of LLVM.
#[derive(Debug)]
pub struct Llvm {
    /// Its major version.
    pub version: u32,
    /// Its `lli`, beside which its other tools lie.
    pub lli: PathBuf,
}

impl Llvm {
    /// Every release on PATH, oldest first.
    pub fn installed() -> &'static [Self] {
        static INSTALLED: LazyLock<Vec<Llvm>> = LazyLock::new(find_llvm);
        &INSTALLED
    }

    /// The release that reads the most bitcode.
    pub fn newest() -> Option<&'static Self> {
        Self::installed().last()
    }

    /// Another tool of this release, such as `llvm-dis`.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        let beside = self.lli.canonicalize().ok()?.with_file_name(name);
        let versioned = which::which(format!("{name}-{}", self.version));
        versioned.or_else(|_| which::which(beside)).ok()
    }
}

fn find_llvm() -> Vec<Llvm> {
    let versioned = |version| {
        let lli = which::which(format!("lli-{version}")).ok()?;
        Some(Llvm { version, lli })
    };
    let mut found: Vec<_> = LLVM_VERSIONS.filter_map(versioned).collect();
    // Asking for the version costs a process, which a mere alias is not worth.
    let is_alias = |lli: &Path| {
        let real = lli.canonicalize().ok();
        found.iter().any(|known| known.lli.canonicalize().ok() == real)
    };
    if let Ok(lli) = which::which("lli")
        && !is_alias(&lli)
        && let Some(version) = version_of(&lli)
        && version >= *LLVM_VERSIONS.start()
    {
        found.push(Llvm { version, lli });
    }
    found.sort_by_key(|llvm| llvm.version);
    found
}

/// Returns an error if an `lli` is on PATH, but no release was found because it does not start.
pub fn check_llvm() -> Result<()> {
    if let (None, Ok(lli)) = (Llvm::newest(), which::which("lli")) {
        check_tool_starts(&lli)?;
    }
    Ok(())
}

/// Returns an error, with the tool's own message, unless `tool --version` succeeds in the sandbox.
pub(crate) fn check_tool_starts(tool: &Path) -> Result<()> {
    let output = run(tool, &["--version"], &TempDirectory::new()?)?;
    let (path, message) = (tool.display(), crate::text::excerpt(&output.stderr));
    ensure!(output.succeeded(), "{path} does not work in the sandbox: {message}");
    Ok(())
}

fn version_of(lli: &Path) -> Option<u32> {
    let finished = run(lli, &["--version"], &TempDirectory::new().ok()?).ok()?;
    number_after("LLVM version ", &finished.stdout)
}

/// The number that follows `label` in a tool's output.
pub(crate) fn number_after(label: &str, output: &[u8]) -> Option<u32> {
    let output = String::from_utf8_lossy(output);
    let (_, rest) = output.split_once(label)?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The system's C compiler. It has linked a program, so a later failure is not the machine's.
pub fn c_compiler() -> Option<&'static Path> {
    static FOUND: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let names = ["cc", "gcc", "clang"].into_iter();
        let mut candidates = names.filter_map(|name| which::which(name).ok());
        candidates.find(|compiler| links_a_program(compiler).unwrap_or(false))
    });
    FOUND.as_deref()
}

fn links_a_program(compiler: &Path) -> Result<bool> {
    let folder = TempDirectory::new()?;
    folder.write("probe.c", b"int main(void) { return 0; }\n")?;
    Ok(run(compiler, &["probe.c"], &folder)?.succeeded())
}

/// Runs a trusted tool.
pub fn run(tool: &Path, args: &[&str], folder: &TempDirectory) -> Result<ProcessOutput> {
    process::run(tool, args, folder, Limits::TOOL)
}

/// Whether this test process was started by nextest.
pub fn is_under_nextest() -> bool {
    env::var_os("NEXTEST").is_some()
}

/// Fails if a test that has started may not be skipped for `reason`. nextest reads only the exit
/// status of a test, so it would report the skip as a pass.
pub fn allow_test_skip(reason: &str) -> Result<()> {
    ensure!(!is_under_nextest(), "{reason}, and nextest cannot skip a test that has started");
    Ok(())
}

/// Agrees to go on without a tool, unless `USCHECK_REQUIRE_TOOLS=1` forbids that.
pub fn allow_missing_tool(reason: &str) -> Result<()> {
    let required = env::var_os("USCHECK_REQUIRE_TOOLS").is_some_and(|value| value == "1");
    ensure!(!required, "{reason}, and USCHECK_REQUIRE_TOOLS is set");
    Ok(())
}
