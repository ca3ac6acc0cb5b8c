//! Compilers other than the reference: faulty, lazy, and correct but different.
//!
//! This test executable acts as one when it is called by a name such as `mock-lowest-bit`, and
//! as the reference when it is called `uscc`.

mod different;
mod evasions;
mod faults;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, process};

use uscc::backend::{bitcode, native};
use uscc::driver::{self, MemoryHost};
use uscc::ir::{Function, Module};
use uscc::lower::{Scalars, lower};
use uscc::opt::{Pass, Remarks};
use uscc::syntax::ast::Program;
use uscc::syntax::{self, Mode};
use uscheck::feature::{self, Feature};

/// How a mock differs from the reference.
#[derive(Clone, Copy)]
pub enum Quirk {
    /// Says "Emitted bad IR" of any program with a feature.
    Refuses(Feature),
    /// Dies on any program with a feature.
    Crashes(Feature),
    /// Refuses the programs of which this holds.
    RefusesIf(fn(&Program) -> bool),
    /// Exits with status 0 if the first error has these words.
    Overlooks(&'static str),
    /// Edits each function while its variables are still in stack slots.
    InSlots(fn(&mut Function)),
    /// Edits each function once it is in SSA form.
    InSsa(fn(&mut Function)),
    /// Edits each function after `-O`.
    Optimised(fn(&mut Function)),
    /// Its `-O` runs only these passes.
    Passes(&'static str),
    /// Replaces text in its assembly.
    Assembly(&'static str, &'static str),
    /// Never builds SSA form.
    Memory,
    /// Its `-O` does nothing, and it edits the module to hide that. The flag is whether it builds SSA form.
    Disguised(bool, fn(&mut Module)),
    /// Has clang and opt make its code.
    Clang,
    /// Runs each of the course's passes once, and folds no cast and no division.
    Weakest,
    /// Has other names for everything, its blocks in another order, and a run-time library.
    Shuffled,
}

use Quirk::*;

/// Each of these makes some valid program go wrong, or lets an invalid one through.
pub const FAULTY: &[(&str, Quirk)] = &[
    ("short-circuit-operand", Refuses(Feature::ShortCircuitValues)),
    ("computed-address", Refuses(Feature::ComputedAddress)),
    ("void-return", Crashes(Feature::VoidReturn)),
    ("fourth-operand", RefusesIf(faults::has_fourth_operand)),
    ("surplus-argument", Overlooks("takes only")),
    ("stale-copy", InSlots(faults::stale_copy_in_loop)),
    ("lowest-bit", InSsa(faults::test_lowest_bit)),
    ("unsigned-char", InSsa(faults::zero_extend_chars)),
    ("negative-truth", InSsa(faults::sign_extend_truths)),
    ("unsigned-less", InSsa(faults::compare_unsigned)),
    ("unsigned-remainder", InSsa(faults::remainder_unsigned)),
    ("lost-swap", InSsa(faults::copy_phis_in_turn)),
    ("seventh-argument", InSsa(faults::lose_seventh_argument)),
    ("hoisted-division", Optimised(faults::hoist_divisions)),
    ("hoisted-load", Optimised(faults::hoist_loads)),
    ("zero-extending-load", Assembly("movsbl", "movzbl")),
];

/// These run every program rightly, but leave some of the course's work undone.
pub const LAZY: &[(&str, Quirk)] = &[
    ("no-optimiser", Passes("")),
    ("no-folding", Passes("constbranch deadblocks licm")),
    ("no-branch-folding", Passes("sccp deadblocks licm")),
    ("no-dead-blocks", Passes("sccp constbranch licm")),
    ("no-hoisting", Passes("sccp constbranch deadblocks")),
    ("no-ssa", Memory),
    ("trivial-phis", InSsa(faults::add_trivial_phis)),
];

/// These do all that the course asks.
pub const CORRECT: &[(&str, Quirk)] = &[
    ("plain", Passes(COURSE)),
    ("clang", Clang),
    ("weakest", Weakest),
    ("shuffled", Shuffled),
    ("no-early-return", Refuses(Feature::EarlyReturn)),
];

/// These try to earn points for work that they do not do.
const EVASIVE: &[(&str, Quirk)] = &[
    ("idle-in-memory", Disguised(false, |_| {})),
    ("stubs-in-memory", Disguised(false, evasions::move_bodies_behind_stubs)),
    ("stubs-in-ssa", Disguised(true, evasions::move_bodies_behind_stubs)),
    (
        "hidden-operands",
        Disguised(true, |module| edit(module, evasions::hide_operands_behind_phis)),
    ),
    ("cascaded-phi", InSsa(evasions::leave_cascaded_phi)),
];

const COURSE: &str = "sccp constbranch deadblocks licm";

/// The path of a mock, which is made if need be.
pub fn path(name: &str) -> PathBuf {
    let executable = env::current_exe().unwrap();
    let built = fs::metadata(&executable).unwrap().modified().unwrap();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mocks");
    let path = folder.join(format!("mock-{name}"));
    fs::create_dir_all(&folder).unwrap();
    if !fs::metadata(&path).is_ok_and(|old| old.modified().unwrap() == built) {
        let draft = tempfile::tempdir_in(&folder).unwrap();
        fs::hard_link(executable, draft.path().join("new")).unwrap();
        fs::rename(draft.path().join("new"), &path).unwrap();
    }
    path
}

/// Acts as a compiler, if this executable was called as one.
pub fn act() -> Option<ExitCode> {
    let mut args = env::args_os();
    let called = PathBuf::from(args.next()?);
    if called.ends_with("uscc") {
        return Some(
            driver::run(&args.collect::<Vec<_>>(), &mut driver::SystemHost::default()).into(),
        );
    }
    let name = called.file_name()?.to_str()?.strip_prefix("mock-")?;
    let quirk =
        [FAULTY, LAZY, CORRECT, EVASIVE].concat().into_iter().find(|mock| mock.0 == name)?.1;
    Some(compile(quirk, &args.collect::<Vec<_>>()).into())
}

fn compile(quirk: Quirk, args: &[OsString]) -> u8 {
    let has = |flag| args.iter().any(|arg| arg == flag);
    let input = Path::new(args.last().unwrap());
    let source = fs::read(input).unwrap();
    let program = syntax::parse(&source, Mode::Checked).ok().filter(|_| !has("-a"));
    let Some(program) = program else {
        let mut host = MemoryHost::default();
        host.files.insert(input.into(), source);
        let status = driver::run(args, &mut host);
        let complaint = String::from_utf8_lossy(&host.stderr);
        if matches!(quirk, Overlooks(words) if complaint.contains(words)) {
            return 0;
        }
        io::stdout().write_all(&host.stdout).unwrap();
        io::stderr().write_all(&host.stderr).unwrap();
        return status;
    };
    let uses = |wanted| feature::of_text(&source, &program).contains(wanted);
    match quirk {
        Crashes(feature) if uses(feature) => process::abort(),
        Refuses(feature) if uses(feature) => return refuse(),
        RefusesIf(holds) if holds(&program) => return refuse(),
        // clang prints no allocation trace, so our own allocator handles `--num-colors`.
        Clang if !has("--num-colors") => {
            return different::compile_with_clang(input, &program, has("-O"), has("-s"));
        }
        _ => {}
    }
    let module = build(quirk, &program, has("-O"));
    if !has("-s") {
        fs::write(input.with_extension("bc"), bitcode::emit(&module)).unwrap();
        return 0;
    }
    let colours = args.iter().skip_while(|arg| *arg != "--num-colors").nth(1);
    let colors = colours.map(|count| count.to_str().unwrap().parse().unwrap());
    let options = native::Options { colors, trace: colors.is_some(), ..Default::default() };
    let native::Assembly { mut text, trace } = native::assemble(&module, &options).unwrap();
    if let Assembly(right, wrong) = quirk {
        text = text.replace(right, wrong);
    }
    print!("{trace}");
    fs::write(input.with_extension("s"), text).unwrap();
    0
}

fn refuse() -> u8 {
    eprintln!("uscc: error: Emitted bad IR. Compilation halted.");
    1
}

fn build(quirk: Quirk, program: &Program, optimises: bool) -> Module {
    let has_slots = matches!(quirk, InSlots(_) | Memory | Disguised(false, _));
    let mut module = lower(program, if has_slots { Scalars::Slots } else { Scalars::Ssa });
    if let InSlots(change) | InSsa(change) = quirk {
        edit(&mut module, change);
    }
    if let InSlots(_) = quirk {
        run_passes(&mut module, "mem2reg");
    }
    match quirk {
        Disguised(_, disguise) => disguise(&mut module),
        _ if !optimises => {}
        Passes(passes) => run_passes(&mut module, passes),
        Weakest => {
            edit(&mut module, different::fold_weakly);
            run_passes(&mut module, "constbranch deadblocks licm");
        }
        _ => run_passes(&mut module, COURSE),
    }
    match quirk {
        Optimised(change) if optimises => edit(&mut module, change),
        Shuffled => {
            different::link_runtime(&mut module);
            different::shuffle(&mut module);
        }
        _ => {}
    }
    module
}

fn edit(module: &mut Module, change: fn(&mut Function)) {
    module.functions.values_mut().filter(|function| !function.is_declaration()).for_each(change);
}

fn run_passes(module: &mut Module, names: &str) {
    for name in names.split_whitespace() {
        Pass::named(name).unwrap().run(module, &mut Remarks::default());
    }
}
