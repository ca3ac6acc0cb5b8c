//! Runs the native back ends' code, and compares what it does with the interpreter.
//! `RANDOM_IR_SEEDS` sets how many random modules each test tries.

#[path = "../random_ir/generate.rs"]
mod generate;
mod platform;
mod tools;
mod widths;

use std::path::{Path, PathBuf};

use tools::{Case, check, from_ir, from_source, optimised};
use uscc::lower::Scalars;
use uscc::opt::MAX_LEVEL;

fn check_random(generate: fn(u64) -> String) {
    let count = std::env::var("RANDOM_IR_SEEDS").map_or(100, |count| count.parse().unwrap());
    let case = |seed: u64| {
        let level = seed as usize % (MAX_LEVEL + 1);
        let module = optimised(from_ir(&generate(seed)), level);
        Case::new(format!("seed {seed}"), module).unwrap_or_else(|| panic!("seed {seed} trapped"))
    };
    (0..count).step_by(500).for_each(|first| {
        check(&(first..count.min(first + 500)).map(case).collect::<Vec<_>>());
    });
}

#[test]
fn random_control_flow_runs_as_on_the_interpreter() {
    check_random(generate::module);
}

#[test]
fn every_operator_works_at_every_width() {
    check_random(widths::module);
}

#[test]
fn the_corpus_runs_as_on_the_interpreter() {
    let entries =
        |folder: PathBuf| folder.read_dir().into_iter().flatten().map(|it| it.unwrap().path());
    let topics = entries(Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus"));
    let mut paths: Vec<_> = topics.flat_map(entries).filter(|path| path.is_file()).collect();
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let source = std::fs::read(&path).unwrap();
        for (scalars, level) in [(Scalars::Slots, 0), (Scalars::Ssa, 1), (Scalars::Ssa, MAX_LEVEL)]
        {
            // The corpus also has programs that must be refused.
            let Some(module) = from_source(&source, scalars) else { break };
            let name = format!("{} at level {level}", path.display());
            cases.extend(Case::new(name, optimised(module, level)));
        }
    }
    assert!(cases.len() > 300, "only {} programs could be run", cases.len());
    check(&cases);
}
