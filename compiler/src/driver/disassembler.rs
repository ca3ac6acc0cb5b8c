//! Finds and runs `llvm-dis`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The releases of LLVM whose tools are looked for. Older ones cannot read our bitcode.
pub const LLVM_VERSIONS: std::ops::RangeInclusive<u32> = 14..=40;

/// Returns the IR text of the bitcode file at `path`.
pub fn disassemble_file(path: &Path) -> io::Result<Vec<u8>> {
    let program = find_newest_disassembler()
        .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "llvm-dis is not installed"))?;
    let output = Command::new(program).stdin(File::open(path)?).output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let error_output = String::from_utf8_lossy(&output.stderr);
    Err(io::Error::other(error_output.lines().next().unwrap_or("llvm-dis failed")))
}

/// LLVM reads the bitcode of older releases but not of newer ones, so the newest is the best.
fn find_newest_disassembler() -> Option<PathBuf> {
    let unversioned = which::which("llvm-dis").ok();
    let find_version = |version| Some((version, which::which(format!("llvm-dis-{version}")).ok()?));
    let Some((version, versioned)) = LLVM_VERSIONS.rev().find_map(find_version) else {
        return unversioned;
    };
    unversioned.filter(|program| query_major_version(program) > Some(version)).or(Some(versioned))
}

fn query_major_version(program: &Path) -> Option<u32> {
    let output = Command::new(program).arg("--version").stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (_, version) = text.split_once("LLVM version ")?;
    version.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}
