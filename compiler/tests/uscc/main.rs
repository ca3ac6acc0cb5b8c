//! Tests of the real `uscc` command, with the real tools around it.
//!
//! A test that lacks a tool is skipped, and names the tool; with `USCHECK_REQUIRE_TOOLS`, it fails.

mod corpus;
mod mutants;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

fn main() -> ExitCode {
    let trials = [transcript::trials(), corpus::trials(), mutants::trials()];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}

/// A test that runs in a fresh folder, if these tools are installed.
fn test(
    name: String,
    tools: &str,
    body: impl FnOnce(&Path) -> Result<(), Failed> + Send + 'static,
) -> Trial {
    let tools: Vec<_> = tools.split_whitespace().map(str::to_owned).collect();
    Trial::ignorable_test(name, move || {
        let is_missing = |tool: &&String| !search_path().any(|folder| folder.join(tool).is_file());
        match tools.iter().find(is_missing).map(|tool| format!("{tool} is not installed")) {
            Some(reason) if std::env::var_os("USCHECK_REQUIRE_TOOLS").is_some() => {
                Err(reason.into())
            }
            // nextest would report a skip at run time as a pass.
            Some(reason) if std::env::var_os("NEXTEST").is_some() => Err(reason.into()),
            Some(reason) => Ok(Completion::ignored_with(reason)),
            None => body(tempfile::tempdir()?.path()).map(|()| Completion::Completed),
        }
    })
}

/// Every file under a folder, in order.
fn files(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

fn search_path() -> impl Iterator<Item = PathBuf> {
    let inherited: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    [Path::new(env!("CARGO_BIN_EXE_uscc")).with_file_name("")].into_iter().chain(inherited)
}

/// Runs a line of shell in a folder. Gives all that it prints, then `[STATUS]` unless that is 0.
fn shell(line: &str, folder: &Path) -> String {
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1\n{line}")])
        .current_dir(folder)
        .env_clear()
        .env("PATH", std::env::join_paths(search_path()).unwrap())
        .output()
        .unwrap();
    let mut text = String::from_utf8_lossy(&output.stdout).into_owned();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(" (no LF)\n");
    }
    match output.status.code() {
        Some(0) => text,
        Some(status) => format!("{text}[{status}]\n"),
        None => format!("{text}[{}]\n", output.status),
    }
}
