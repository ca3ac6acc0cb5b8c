//! Builds and runs assembly with the system's tools.
//!
//! A test that lacks a tool says so and stops; with `USCHECK_REQUIRE_TOOLS` set, it fails.

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Output};

use uscc::backend::native::{self, Architecture, Options, System, Target};
use uscc::ir::{self, Limits, Module};
use uscc::lower::{Scalars, lower};
use uscc::opt;
use uscc::syntax::{self, Mode};

/// Whether a program is installed.
pub fn has(tool: &str) -> bool {
    let is_found = Command::new(tool).arg("--version").output().is_ok();
    if !is_found {
        // nextest would report a skip at run time as a pass.
        for variable in ["USCHECK_REQUIRE_TOOLS", "NEXTEST"] {
            assert!(std::env::var_os(variable).is_none(), "{tool} is not installed");
        }
        eprintln!("skipped: {tool} is not installed");
    }
    is_found
}

/// Runs a command in a folder, and gives its standard output. It must succeed without a warning.
pub fn run(folder: &Path, words: &[&str]) -> String {
    let Output { status, stdout, stderr } =
        Command::new(words[0]).args(&words[1..]).current_dir(folder).output().unwrap();
    let complaints = String::from_utf8_lossy(&stderr);
    assert!(status.success() && complaints.is_empty(), "{words:?}: {status}\n{complaints:.2000}");
    String::from_utf8_lossy(&stdout).into_owned()
}

/// The means to link and run programs for one target.
pub struct Toolchain {
    pub target: Target,
    compiler: &'static [&'static str],
    emulator: Option<&'static str>,
}

impl Toolchain {
    /// The host's, and an emulated AArch64's.
    pub fn all() -> Vec<Toolchain> {
        let mut all = vec![Toolchain { target: Target::HOST, compiler: &["cc"], emulator: None }];
        let target = Target { architecture: Architecture::AArch64, system: System::Linux };
        let (compiler, emulator) = (&["aarch64-linux-gnu-gcc", "-static"], "qemu-aarch64");
        if target != Target::HOST && has(compiler[0]) && has(emulator) {
            all.push(Toolchain { target, compiler, emulator: Some(emulator) });
        }
        all
    }

    /// Builds `a.out` in a folder from assembly, C and flags, and gives what it prints.
    pub fn output(&self, folder: &Path, assembly: &str, c: &str, flags: &[&str]) -> String {
        std::fs::write(folder.join("ours.s"), assembly).unwrap();
        std::fs::write(folder.join("theirs.c"), c).unwrap();
        run(folder, &[self.compiler, flags, &["ours.s", "theirs.c"]].concat());
        run(folder, &[self.emulator.as_slice(), &["./a.out"]].concat())
    }
}

pub fn from_source(source: &[u8], scalars: Scalars) -> Option<Module> {
    syntax::parse(source, Mode::Checked).ok().map(|program| lower(&program, scalars))
}

pub fn from_ir(text: &str) -> Module {
    let module = ir::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    ir::verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

pub fn optimised(mut module: Module, level: usize) -> Module {
    opt::run(&mut module, &opt::pipeline(level));
    module
}

/// A program, and how it ends on the interpreter.
pub struct Case {
    name: String,
    module: Module,
    expected: String,
}

impl Case {
    /// Gives nothing for a program that is too slow, or that does something undefined.
    pub fn new(name: String, module: Module) -> Option<Case> {
        let mut output = Vec::new();
        let limits = Limits { steps: 1 << 24, ..Limits::default() };
        let status = ir::interpret(&module, limits, &mut output).ok()?.status;
        let expected = format!("{}[{status}]", String::from_utf8_lossy(&output));
        Some(Case { name, module, expected })
    }
}

/// The assembly of many programs, each with its position in its prefix. They take turns at having
/// all the registers, a few, and the fewest.
pub fn joined(cases: &[Case], target: Target) -> String {
    let assemble = |(position, case): (usize, &Case)| {
        let colors = [None, Some(native::MIN_COLORS), None, Some(4), Some(7)][position % 5];
        let prefix = &format!("p{position}_");
        let options = Options { target, colors, prefix, verify: true, ..Options::default() };
        let assembly = native::assemble(&case.module, &options);
        assembly.unwrap_or_else(|error| panic!("{} on {target}: {error}", case.name)).text
    };
    cases.iter().enumerate().map(assemble).collect()
}

/// Checks that each program behaves as it did on the interpreter, on every target that can be run,
/// and that clang assembles it for every target.
pub fn check(cases: &[Case]) {
    const SEPARATOR: &str = "<end of a case>";
    assert!(!cases.is_empty());
    let folder = tempfile::tempdir().unwrap();
    let mut caller = String::from("#include <stdio.h>\nint main(void) {\n");
    for position in 0..cases.len() {
        let main = format!("p{position}_main");
        _ = writeln!(caller, "int {main}(void); printf(\"[%d]{SEPARATOR}\", {main}() & 255);");
    }
    caller.push_str("}\n");
    for toolchain in Toolchain::all() {
        let output =
            toolchain.output(folder.path(), &joined(cases, toolchain.target), &caller, &[]);
        let mut outputs = output.split(SEPARATOR);
        for case in cases {
            let (found, expected) = (outputs.next().unwrap_or_default(), &case.expected);
            let difference = found.lines().zip(expected.lines()).find(|pair| pair.0 != pair.1);
            assert!(found == expected, "{} on {}: {difference:?}", case.name, toolchain.target);
        }
    }
    for target in Target::ALL {
        assemble_with_clang(folder.path(), &joined(cases, target), target);
    }
}

pub fn assemble_with_clang(folder: &Path, assembly: &str, target: Target) {
    let triple = match (target.architecture, target.system) {
        (Architecture::X86_64, System::Linux) => "x86_64-linux-gnu",
        (Architecture::AArch64, System::Linux) => "aarch64-linux-gnu",
        (Architecture::X86_64, System::MacOs) => "x86_64-apple-macos11",
        (Architecture::AArch64, System::MacOs) => "arm64-apple-macos11",
    };
    if has("clang-15") {
        std::fs::write(folder.join("ours.s"), assembly).unwrap();
        run(folder, &["clang-15", "-target", triple, "-c", "ours.s"]);
    }
}
