//! Runs a source through the system's C compiler, as a judge that shares nothing with ours.

use std::sync::LazyLock;

use anyhow::Result;

use super::{Execution, native};
use crate::process::{Limits, TempDirectory};
use crate::tools;

/// What makes C mean what USC does, wherever the oracle finds that the two agree.
pub const AS_USC: [&str; 4] = ["-fwrapv", "-fsigned-char", "-fno-builtin", "-w"];

/// The one declaration that USC does without.
pub const PRELUDE: &[u8] = b"int printf(const char *, ...);\n";

/// Compiles a USC source as C, and runs it.
pub fn run_usc(source: &[u8], limits: Limits) -> Result<Execution> {
    run(&[PRELUDE, source].concat(), &AS_USC, limits)
}

/// What the output of `--emit-c` must pass without a complaint.
const STRICT: [&str; 7] = [
    "-std=c11",
    "-pedantic",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
];

/// Why [`run_strictly`] cannot be used.
pub const NO_SANITIZERS: &str =
    "no C compiler on PATH makes programs that run under the sanitizers";

/// The leak checker would trace the program, which a sandbox forbids.
const NO_LEAK_CHECK: &[u8] =
    b"const char *__asan_default_options(void) { return \"detect_leaks=0\"; }\n";

/// Compiles and runs a C source, in which any warning or undefined behaviour is a failure.
pub fn run_strictly(source: &[u8], limits: Limits) -> Result<Execution> {
    run(&[source, NO_LEAK_CHECK].concat(), &STRICT, limits)
}

/// Whether [`run_strictly`] works here.
pub fn has_sanitizers() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| {
        let execution = run_strictly(b"int main(void) { return 0; }\n", Limits::TOOL);
        matches!(execution, Ok(Execution::Ran(run)) if run.succeeded())
    });
    *WORKS
}

/// Compiles a C source with these flags, and runs it.
pub fn run(source: &[u8], flags: &[&str], limits: Limits) -> Result<Execution> {
    let Some(compiler) = tools::c_compiler() else {
        tools::allow_missing_tool(tools::NO_C_COMPILER)?;
        return Ok(Execution::Undecided(tools::NO_C_COMPILER.to_owned()));
    };
    let folder = TempDirectory::new()?;
    folder.write("program.c", source)?;
    let args = [flags, &["-pipe", "program.c", "-o", "program"]].concat();
    let built = tools::run(compiler, &args, &folder)?;
    if !built.succeeded() {
        return Ok(Execution::Refused(built.stderr));
    }
    native::run_linked(&folder, limits).map(Execution::Ran)
}
