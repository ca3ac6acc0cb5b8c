//! Every program of the corpus, by each route through the command and LLVM's tools.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Failed, Trial};
use uscc::backend::c;
use uscc::ir::{self, Op};
use uscc::syntax::{self, Mode};

use super::{files, shell, test};

pub const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus");
const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../golden");

/// `runs COMMAND` demands the golden output, and the exit status that the interpreter gives.
const PRELUDE: &str = r#"set -e
runs() {
    wanted=0 found=0
    uscc --run p.usc > /dev/null || wanted=$?
    "$@" > found || found=$?
    cmp found p.output && test $found = $wanted
}"#;

/// A name, the tools needed, and a script about `p.usc` that must succeed in silence.
const ROUTES: [(&str, &str, &str); 6] = [
    (
        "disassembly",
        "llvm-dis-15",
        "uscc -p p.usc -o a.bc > a; uscc -M -p p.usc -o b.bc > b
        uscc -OOO -p p.usc -o c.bc > c; llvm-dis-15 a.bc b.bc c.bc
        for f in a b c; do
            diff -I '^; ModuleID' -I '^source_filename' $f $f.ll
        done",
    ),
    ("lli-14", "lli-14", "uscc p.usc; runs lli-14 p.bc"),
    ("lli-15", "lli-15", "uscc -OO p.usc; runs lli-15 p.bc"),
    ("lli-19", "lli-19", "uscc -M p.usc; runs lli-19 p.bc"),
    (
        "staged",
        "",
        "uscc -G p.usc; uscc -G p.ll -o again.ll; cmp p.ll again.ll
        uscc -OO -s p.usc -o direct.s; uscc -OO -s p.ll -o staged.s; diff direct.s staged.s
        runs uscc --run p.ll",
    ),
    (
        "through-opt",
        "opt-15 llvm-dis-15",
        "uscc p.usc; opt-15 -passes=tailcallelim p.bc -o back.bc
        runs uscc -OO --run back.bc",
    ),
];

/// A source that runs, and what it prints.
#[derive(Clone)]
struct Program {
    source: PathBuf,
    output: PathBuf,
}

pub fn trials() -> Vec<Trial> {
    let program = |source: PathBuf| {
        let output =
            Path::new(GOLDEN).join(source.strip_prefix(CORPUS).ok()?.with_extension("output"));
        output.exists().then_some(Program { source, output })
    };
    let programs: Vec<_> = files(CORPUS).filter_map(program).collect();
    assert!(programs.len() > 100, "the corpus was not found");
    let mut trials = Vec::new();
    for topic in programs.chunk_by(|a, b| a.source.parent() == b.source.parent()) {
        let name = topic[0].source.parent().unwrap().file_name().unwrap().display();
        for (route, tools, script) in ROUTES {
            let topic = topic.to_vec();
            trials.push(test(format!("corpus/{route}/{name}"), tools, move |folder| {
                topic.iter().try_for_each(|program| follow(script, program, folder))
            }));
        }
    }
    for compiler in ["gcc", "clang-15"] {
        let programs = programs.clone();
        let name = format!("corpus/as-c/{compiler}");
        trials.push(test(name, compiler, move |folder| as_c(&programs, compiler, folder)));
    }
    trials.push(test("corpus/no-trivial-phi".into(), "", move |folder| {
        no_trivial_phi(&programs, folder)
    }));
    trials
}

fn follow(script: &str, program: &Program, folder: &Path) -> Result<(), Failed> {
    fs::copy(&program.source, folder.join("p.usc"))?;
    fs::copy(&program.output, folder.join("p.output"))?;
    match shell(&format!("{PRELUDE}\n{script}"), folder).as_str() {
        "" => Ok(()),
        complaint => Err(format!("{}:\n{complaint:.1500}", program.source.display()).into()),
    }
}

/// All the programs go into one file, since a C compiler is slow to start.
fn as_c(programs: &[Program], compiler: &str, folder: &Path) -> Result<(), Failed> {
    let parse =
        |it: &Program| syntax::parse(&fs::read(&it.source).unwrap(), Mode::Checked).unwrap();
    let mut text =
        c::emit_batch(&programs.iter().map(parse).collect::<Vec<_>>()) + "int main(void) {\n";
    let mut expected = Vec::new();
    for (position, program) in programs.iter().enumerate() {
        _ = writeln!(text, "usc_{position}_main();");
        expected.extend(fs::read(&program.output)?);
    }
    fs::write(folder.join("all.c"), text + "}\n")?;
    fs::write(folder.join("all.output"), expected)?;
    let flags =
        "-std=c11 -pedantic -Wall -Wextra -fsanitize=undefined -fsanitize-undefined-trap-on-error";
    match shell(&format!("{compiler} {flags} all.c && ./a.out | diff -a - all.output"), folder)
        .as_str()
    {
        "" => Ok(()),
        complaint => Err(format!("{complaint:.3000}").into()),
    }
}

/// A phi is trivial if, itself aside, it takes only one value.
fn no_trivial_phi(programs: &[Program], folder: &Path) -> Result<(), Failed> {
    let mut phis = 0;
    for program in programs {
        follow("uscc -G p.usc", program, folder)?;
        for function in ir::parse(&fs::read(folder.join("p.ll"))?)?.functions.values() {
            for phi in function.instructions() {
                let Op::Phi(incoming) = &function[phi].op else { continue };
                let mut others = incoming.iter().map(|&(_, value)| value).filter(|&it| it != phi);
                let first = others.next();
                assert!(others.any(|it| Some(it) != first), "{}", program.source.display());
                phis += 1;
            }
        }
    }
    assert!(phis > 0);
    Ok(())
}
