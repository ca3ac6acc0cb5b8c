//! Recognizes, in the output of a failed job, an operation that the sandbox or the machine denied.
//!
//! The output is untrusted. A message counts only if it is true of this machine where that can be
//! checked, and it can only withhold a score for review, never add to one.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::cleanup::get_root_directory;
use super::layers::Layers;
use super::view::{self, View};
use crate::text;

/// The lines that are examined at each end of an output, and the bytes of each.
const MAX_LINE_COUNT: usize = 200;
const MAX_LINE_BYTES: usize = 1000;

/// Messages of shells, build tools and runtimes. The capture is the command that was not found.
const MISSING_COMMAND_PATTERNS: &str = r#"(?x)
      (?:^g?make\S*|^\S*sh|^\S+:\x20(?:line\x20)?\d+):\x20(?:exec:\x20)?([^\s:]+):\x20(?:[Cc]ommand\x20)?not\x20found$
    | ^FileNotFoundError:\x20\[Errno\x202\][^']+'((?:ll|opt|clang|gcc|cc|as|ld)[\w+-]*)'$
    | spawn(?:Sync)?\x20(\S+)\x20ENOENT
    | Could\x20not\x20find\x20\S+\x20using\x20the\x20following\x20names:\x20([^\s,]+)
    | ^(?:g?make(?:\[\d+\])?|\S*env):\x20[‘']?([^\s:’']+)[’']?:\x20(?:No\x20such|Permission\x20denied)
    | ([^\s:]+):\x20bad\x20interpreter
    | Cannot\x20run\x20program\x20"([^"]+)"
    | Program\x20(\S+)\x20not\x20found"#;

/// The capture is the library or package that was not found.
const MISSING_LIBRARY_PATTERNS: &str = r#"(?x)
      error\x20while\x20loading\x20shared\x20libraries:\x20([^\s:]+)
    | ld\S*:\x20cannot\x20find\x20(-l[^\s:]+)
    | fatal\x20error:\x20'?((?:llvm|llvm-c|antlr4-runtime|boost|fmt|gtest|spdlog)/[^\s:']+|FlexLexer\.h)
    | (?:^ModuleNotFoundError|python[\d.]*):\x20No\x20module\x20named\x20'?([^'\s]+)
    | ^Error.*:\x20Cannot\x20find\x20(?:module|package)\x20'([^'./][^']*)'
    | ^Can't\x20locate\x20(\S+\.pm)\x20in\x20@INC
    | error:\x20package\x20((?:org|com|java_cup)\.\S+)\x20does\x20not\x20exist
    | ^Package\x20(\S+)\x20was\x20not\x20found\x20in\x20the\x20pkg-config
    | ^\s*Could\x20NOT\x20find\x20(\S+)
    | package\x20configuration\x20file\x20provided\x20by\x20"([^"]+)"
    | (?:Error:\x20Library\x20"|ocamlfind:\x20Package\x20`)([^"']+)["']\x20not\x20found
    | no\x20matching\x20package\x20named\x20`([^`]+)`"#;

const NETWORK_MESSAGES: [&str; 9] = [
    "Could not resolve host",
    "Couldn't resolve host",
    "Could not transfer artifact",
    "Network is unreachable",
    "Temporary failure in name resolution",
    "UnknownHostException",
    "but --offline was specified",
    "for offline mode",
    "in offline mode",
];

/// Errors with which the layers refuse an operation where there are no namespaces.
const REFUSAL_MESSAGES: [&str; 5] = [
    "Permission denied",
    "AccessDeniedException",
    "Operation not permitted",
    "Operation not supported",
    "Invalid cross-device link",
];

/// A cause of failure that is not the program's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    kind: DenialKind,
    /// The line that reported it, escaped.
    message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum DenialKind {
    MissingCommand(String),
    MissingLibrary(String),
    /// A path that exists outside the sandbox only.
    HiddenPath(String),
    Write,
    DiskSpace,
    Network,
    /// An operation that a job may perform only in namespaces, such as writing to `/tmp`.
    NeedsNamespaces,
}

impl Denial {
    /// Returns the first denial in the `output` of a job that could read `readable`.
    pub fn find(output: &[u8], readable: &[PathBuf]) -> Option<Self> {
        let view = View::new(readable.iter().map(PathBuf::as_path));
        Self::find_with_layers(output, &view, super::get_active_layers())
    }

    fn find_with_layers(output: &[u8], view: &View, layers: Layers) -> Option<Self> {
        let lines = output.split(|&byte| byte == b'\n');
        let first_lines = lines.clone().take(MAX_LINE_COUNT);
        let mut last_lines: Vec<_> = lines.rev().take(MAX_LINE_COUNT).collect();
        last_lines.reverse();
        let lines: Vec<_> = first_lines.chain(last_lines).chain([&b""[..]]).collect();
        // `make` says on the next line whether a command's failure matters.
        let pairs =
            lines.array_windows().filter(|[_, next_line]| !next_line.ends_with(b"(ignored)"));
        pairs.into_iter().find_map(|[line, _]| {
            let line = String::from_utf8_lossy(&line[..line.len().min(MAX_LINE_BYTES)]);
            // Maven, for one, colors its messages even when they go to a pipe.
            let line = anstream::adapter::strip_str(line.trim_end()).to_string();
            let kind = classify_line(&line, view, layers)?;
            Some(Self { kind, message: text::clip(line.trim().as_bytes(), text::escape) })
        })
    }

    /// Describes the denial and its remedy. `setting` names the list of readable directories.
    pub fn describe(&self, setting: &str) -> String {
        format!("{} ({}): {}", self.kind, self.message, self.describe_remedy(setting))
    }

    /// Describes only the remedy, which contains nothing that the job printed.
    pub fn describe_remedy(&self, setting: &str) -> String {
        match &self.kind {
            DenialKind::DiskSpace => "set TMPDIR to a larger disk".to_owned(),
            DenialKind::MissingCommand(_) => "install the command, and put it on PATH".to_owned(),
            DenialKind::MissingLibrary(_) => {
                format!(
                    "unless the submission should contain the library, install it, or add its directory to {setting}"
                )
            }
            DenialKind::HiddenPath(_) => format!("add the file's directory to {setting}"),
            DenialKind::Network => {
                format!("download the packages first, and add their directory to {setting}")
            }
            DenialKind::Write => {
                "USCHECK_SANDBOX_WITHOUT=all allows it for trusted code".to_owned()
            }
            DenialKind::NeedsNamespaces => {
                "enable user namespaces or install bubblewrap; see `uscheck doctor`".to_owned()
            }
        }
    }
}

impl fmt::Display for DenialKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingCommand(name) => write!(f, "the command {name} is not in the sandbox"),
            Self::MissingLibrary(name) => write!(f, "the library {name} is not in the sandbox"),
            Self::HiddenPath(path) => write!(f, "the sandbox denied reading {path}"),
            Self::Write => f.write_str("the sandbox denied a write outside the job's directory"),
            Self::DiskSpace => f.write_str("the job ran out of disk space"),
            Self::Network => f.write_str("the sandbox denied network access"),
            Self::NeedsNamespaces => {
                f.write_str("the sandbox denied an operation that needs namespaces")
            }
        }
    }
}

fn classify_line(line: &str, view: &View, layers: Layers) -> Option<DenialKind> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let absolute_path = r#"(?:^|[\s'"‘`(=\[])(/[^\s'"’`:,;()\]]+)"#;
        [MISSING_COMMAND_PATTERNS, MISSING_LIBRARY_PATTERNS, absolute_path]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [missing_command, missing_library, absolute_path] = &*PATTERNS;
    // A compiler quotes a line of source as `12 | text`.
    if line.split_once(" | ").is_some_and(|(number, _)| number.trim().parse::<u32>().is_ok()) {
        return None;
    }
    let capture_name = |pattern: &Regex| {
        let name = pattern.captures(line)?.iter().skip(1).flatten().next()?.as_str();
        Some(text::escape(name.as_bytes()))
    };
    let contains_any = |messages: &[&str]| messages.iter().any(|message| line.contains(message));

    let paths = absolute_path.captures_iter(line).filter_map(|captures| captures.get(1));
    let paths = paths.flat_map(|path| Path::new(path.as_str()).canonicalize());
    let root_directory = get_root_directory().ok()?;
    let mut hidden_paths = paths.filter(|path| !view.allows(path) && !is_supplied(path));
    let hidden_path = hidden_paths.find(|path| !path.starts_with(root_directory));
    if let Some(path) = hidden_path.filter(|_| reports_failure(line)) {
        // No setting allows a secret, so a program that needs one has failed by its own fault.
        let is_allowable = !view::is_denied(&path) && !view::is_our_program(&path);
        let path = text::escape(path.as_os_str().as_encoded_bytes());
        return is_allowable.then_some(DenialKind::HiddenPath(path));
    }
    if let Some(command) = capture_name(missing_command) {
        return is_missing_tool(command.as_ref()).then_some(DenialKind::MissingCommand(command));
    }
    if let Some(library) = capture_name(missing_library) {
        return Some(DenialKind::MissingLibrary(library));
    }
    // A script in the submission that lacks the execute bit is reported with a relative path.
    let is_refusal = contains_any(&REFUSAL_MESSAGES) && !line.contains(" ./");
    if contains_any(&NETWORK_MESSAGES) {
        Some(DenialKind::Network)
    } else if line.contains("No space left on device") {
        Some(DenialKind::DiskSpace)
    } else if line.contains("Read-only file system") {
        Some(DenialKind::Write)
    } else if !layers.has_namespaces() && layers != Layers::NONE {
        let needs_loopback =
            line.contains("usable wildcard IP") || line.contains("SocketException");
        (is_refusal || needs_loopback).then_some(DenialKind::NeedsNamespaces)
    } else {
        None
    }
}

/// Returns whether `line` says that a file could not be found or opened.
fn reports_failure(line: &str) -> bool {
    let line = line.to_lowercase();
    let phrases = ["no such", "not found", "not exist", "denied", "cannot", "can't", "could not"];
    phrases.iter().chain(&["unable", "no rule to make"]).any(|phrase| line.contains(phrase))
}

/// Returns whether the sandbox supplies its own version of `path`.
fn is_supplied(path: &Path) -> bool {
    ["/dev", "/proc"].iter().any(|directory| path.starts_with(directory))
        || ["/", "/tmp", "/var/tmp"].iter().any(|directory| path == *directory)
}

/// Returns whether `command` could be installed, and a job cannot run it now.
fn is_missing_tool(command: &Path) -> bool {
    if view::is_our_program(command) {
        false
    } else if command.as_os_str().as_encoded_bytes().contains(&b'/') {
        view::is_system_path(command) && !command.exists()
    } else {
        let layers = super::get_active_layers();
        // Without a file layer, the separate user cannot enter root's home directory.
        let is_runnable = |path: PathBuf| {
            layers.confines_files() || !layers.user || view::is_world_readable(&path)
        };
        !which::which(command).is_ok_and(is_runnable)
    }
}

#[cfg(test)]
mod tests {
    use super::DenialKind::*;
    use super::*;

    fn classify(line: &str, layers: Layers) -> Option<DenialKind> {
        Denial::find_with_layers(line.as_bytes(), &View::new([]), layers).map(|denial| denial.kind)
    }

    const NAMESPACES: Layers = Layers { namespaces: true, ..Layers::NONE };

    #[test]
    fn recognizes_missing_commands_in_each_format() {
        for line in [
            "/bin/sh: 1: absent-tool: not found",
            "build.sh: line 3: absent-tool: command not found",
            "make[2]: absent-tool: No such file or directory",
            "make: absent-tool: Command not found",
            "/usr/bin/env: ‘absent-tool’: No such file or directory",
            "java.io.IOException: Cannot run program \"absent-tool\": error=2",
            "run.sh: 2: exec: absent-tool: not found",
            "Error: spawnSync absent-tool ENOENT",
            "Error: Program absent-tool not found in the tree or in PATH",
        ] {
            assert_eq!(
                classify(line, NAMESPACES),
                Some(MissingCommand("absent-tool".into())),
                "{line}"
            );
        }
    }

    #[test]
    fn recognizes_missing_libraries_writes_and_network_access() {
        let library = |name: &str| MissingLibrary(name.into());
        for (line, expected) in [
            ("/usr/bin/ld: cannot find -lfl: No such file or directory", library("-lfl")),
            (
                "a.cpp:1:10: fatal error: llvm/IR/Module.h: No such file",
                library("llvm/IR/Module.h"),
            ),
            ("ModuleNotFoundError: No module named 'ply'", library("ply")),
            ("Error: Cannot find module 'antlr4'", library("antlr4")),
            ("Can't locate Parse/Yapp.pm in @INC", library("Parse/Yapp.pm")),
            ("A.java:1: error: package org.antlr.v4 does not exist", library("org.antlr.v4")),
            ("Error: Library \"menhirLib\" not found.", library("menhirLib")),
            ("touch: cannot touch '/usr/log': Read-only file system", Write),
            ("curl: (6) Could not resolve host: example.invalid", Network),
        ] {
            assert_eq!(classify(line, NAMESPACES), Some(expected), "{line}");
        }
    }

    #[test]
    fn ignores_errors_of_the_submission() {
        for line in [
            "main.cpp:3:10: fatal error: parser.h: No such file or directory",
            "make: *** No rule to make target 'lexer.o', needed by 'all'.  Stop.",
            "/bin/sh: 1: ./generate.sh: not found",
            "/bin/sh: 1: /home/absent-student/bin/tool: not found",
            "/bin/sh: 1: uscc: not found",
            "/bin/sh: 1: cat: not found",
            "error: x: not found",
            "    3 | puts(\"Network is unreachable\")",
            "make: absent-tool: No such file or directory\nmake: [Makefile:2: all] Error 127 (ignored)",
            "Error: Cannot find module './lexer'",
            "tmpfile: Permission denied",
        ] {
            assert_eq!(classify(line, NAMESPACES), None, "{line}");
        }
    }

    #[test]
    fn reports_hidden_paths_unless_they_are_secrets() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().canonicalize().unwrap();
        let line = format!("cat: {}: No such file or directory", path.display());
        assert_eq!(classify(&line, NAMESPACES), Some(HiddenPath(path.display().to_string())));
        view::deny_path(&path);
        assert_eq!(classify(&line, NAMESPACES), None);
    }

    #[test]
    fn reports_refusals_where_there_are_no_namespaces() {
        let landlock = Layers { landlock: true, ..Layers::NONE };
        assert_eq!(classify("tmpfile: Permission denied", landlock), Some(NeedsNamespaces));
        assert_eq!(classify("/bin/sh: 1: ./configure: Permission denied", landlock), None);
    }
}
