//! Running the real `uscheck` as a user would.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Completion, Trial};
use uscheck::tools;

pub const GRADE: &str = "grade class --rubric rubric.toml --out out";

/// A test that needs outside tools: skipped without them, unless every tool is required.
pub fn test(
    name: impl Into<String>,
    needs: &'static [&str],
    body: impl FnOnce(&Desk) + Send + 'static,
) -> Trial {
    let find_missing_tool = || {
        needs.iter().find(|tool| match **tool {
            "lli" => tools::Llvm::newest().is_none(),
            tool => which::which(tool).is_err(),
        })
    };
    // nextest reports a test as skipped only if it is listed as ignored.
    let is_ignored = tools::is_under_nextest()
        && find_missing_tool().is_some_and(|tool| tools::allow_missing_tool(tool).is_ok());
    let trial = Trial::ignorable_test(name, move || {
        if let Some(tool) = find_missing_tool() {
            let reason = format!("{tool} is not installed");
            tools::allow_missing_tool(&reason)?;
            tools::allow_test_skip(&reason)?;
            return Ok(Completion::ignored_with(reason));
        }
        body(&Desk(tempfile::tempdir()?));
        Ok(Completion::Completed)
    });
    trial.with_ignored_flag(is_ignored)
}

/// An empty folder to work in.
pub struct Desk(tempfile::TempDir);

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The command `uscheck LINE`, where `@NAME` stands for the path of a mock.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.tool(env!("CARGO_BIN_EXE_uscheck"));
        for word in shlex::split(line).unwrap() {
            command.arg(word.strip_prefix('@').map_or(word.clone().into(), crate::mock::path));
        }
        command
    }

    pub fn tool(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    /// Creates `reference` in `directory`: a script that runs a copy of the reference compiler.
    pub fn install_reference(&self, directory: &str) {
        let body = r#"exec bash -c 'exec -a uscc "$0" "$@"' "${0%/*}/mock" "$@""#;
        self.script(&format!("{directory}/reference"), body);
        fs::copy(crate::mock::path("plain"), self.path(directory).join("mock")).unwrap();
    }

    /// Returns our `PATH` with `directory` in front.
    pub fn prepend_to_path(&self, directory: &str) -> String {
        format!("{}:{}", self.path(directory).display(), std::env::var("PATH").unwrap())
    }

    /// Asserts the `score` cell of some submissions in `out/grades.csv`.
    #[track_caller]
    pub fn assert_scores(&self, expected_scores: &[(&str, &str)]) {
        let csv = self.read("out/grades.csv");
        for (submission, score) in expected_scores {
            let prefix = format!("\n{submission},{score},");
            assert!(csv.contains(&prefix), "expected {prefix:?} in\n{csv}");
        }
    }

    /// Runs shell commands, each of which must succeed.
    #[track_caller]
    pub fn run_shell(&self, script: &str) -> Ran {
        let output = run(self.tool("sh").args(["-ec", script]));
        assert_eq!(output.status, 0, "{script}\n{}{}", output.stdout, output.stderr);
        output
    }

    /// Runs `uscheck LINE`, which must exit with `status`.
    #[track_caller]
    pub fn uscheck(&self, line: &str, status: i32) -> Ran {
        let ran = run(&mut self.command(line));
        assert_eq!(ran.status, status, "uscheck {line}\n{}{}", ran.stdout, ran.stderr);
        ran
    }
}

/// A kind of machine, imitated by disabling layers of the sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Default,
    /// Namespaces, but no separate user.
    Unprivileged,
    Bubblewrap,
    Landlock,
    UnprivilegedLandlock,
}

impl Host {
    pub const ALL: [Self; 5] = [
        Self::Default,
        Self::Unprivileged,
        Self::Bubblewrap,
        Self::Landlock,
        Self::UnprivilegedLandlock,
    ];

    pub fn run_uscheck(self, desk: &Desk, line: &str) -> Ran {
        let disabled_layers = match self {
            Self::Default => "",
            Self::Unprivileged => "user",
            Self::Bubblewrap => "namespaces",
            Self::Landlock => "namespaces,bubblewrap",
            Self::UnprivilegedLandlock => "namespaces,bubblewrap,user",
        };
        run(desk.command(line).env("USCHECK_SANDBOX_WITHOUT", disabled_layers))
    }
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        status: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

impl Ran {
    pub fn last_line(&self) -> &str {
        self.stdout.lines().last().unwrap_or_default()
    }

    /// Checks that one of the streams holds some words.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        let Self { stdout, stderr, .. } = self;
        assert!(
            stdout.contains(words) || stderr.contains(words),
            "no {words:?} in\n{stdout}{stderr}"
        );
        self
    }
}
