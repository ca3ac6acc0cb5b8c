//! Compile time and memory, for each kind of output and each level.

use anyhow::Result;

use crate::lab::{AS_C, Cost, Lab, table};

/// Our flags, then those of clang and of gcc for the same job.
const JOBS: [(&str, &str, Option<&str>); 7] = [
    ("-b", "-O0 -emit-llvm -c", None),
    ("-G", "-O0 -emit-llvm -S", None),
    ("-s", "-O0 -S", Some("-O0 -S")),
    ("--emit-c", "-fsyntax-only", Some("-fsyntax-only")),
    ("-O -s", "-O1 -S", Some("-O1 -S")),
    ("-OO -s", "-O1 -S", Some("-O1 -S")),
    ("-OOO -s", "-O2 -S", Some("-O2 -S")),
];

pub fn measure(lab: &Lab) -> Result<()> {
    let show = |cost: Cost| format!("{:.1} ms, {:.0} MB", cost.seconds * 1000.0, cost.megabytes);
    table("Compiling", "Lines | Flags | uscc | clang-15 | gcc | Times as fast as the better");
    for wanted in [100, 25_000] {
        let lines = generate(lab, wanted, "")?;
        for (flags, clang, gcc) in JOBS {
            let ours = lab.time(&format!("uscc {flags} input.usc"))?;
            let clang = lab.time(&format!("clang-15 {clang} {AS_C} input.usc -o theirs"))?;
            let gcc = gcc
                .map(|gcc| lab.time(&format!("gcc {gcc} {AS_C} input.usc -o theirs")))
                .transpose()?;
            let ratio =
                gcc.iter().fold(clang.seconds, |best, gcc| best.min(gcc.seconds)) / ours.seconds;
            println!(
                "| {lines} | `{flags}` | {} | {} | {} | {ratio:.1} |",
                show(ours),
                show(clang),
                gcc.map(show).unwrap_or_default()
            );
        }
        lab.run("cat prelude.h input.usc > whole.c")?;
        println!(
            "| {lines} | the limit: `tcc -c` takes {} | | | | |",
            show(lab.time("tcc -w -c whole.c")?)
        );
    }
    table("Growth", "Lines | Functions | `-b` | `-s` | `-OO -s`");
    for (shape, without) in [("many", ""), ("one", "--without functions")] {
        for wanted in [25_000, 250_000] {
            let lines = generate(lab, wanted, without)?;
            let costs = ["-b", "-s", "-OO -s"]
                .map(|flags| lab.time(&format!("uscc {flags} input.usc")).map(show));
            println!(
                "| {lines} | {shape} | {} |",
                costs.into_iter().collect::<Result<Vec<_>>>()?.join(" | ")
            );
        }
    }
    Ok(())
}

/// Writes `input.usc` with about as many lines as are wanted, and gives its lines.
fn generate(lab: &Lab, wanted: u64, options: &str) -> Result<u64> {
    let generate = format!("uscheck gen --fair --like-c {options}");
    // Each seed draws its own features, and some leave out functions.
    let has_functions = |seed: &u32| {
        let sample = lab.run(&format!("{generate} --seed {seed} --size 100"));
        sample.is_ok_and(|source| source.contains(" f1("))
    };
    let seed = (lab.seed..lab.seed + 20).find(has_functions).unwrap_or(lab.seed);
    let write = |statements: u64| -> Result<u64> {
        let generate = format!("{generate} --seed {seed} --size {statements}");
        Ok(lab.run(&format!("{generate} > input.usc && wc -l < input.usc"))?.trim().parse()?)
    };
    write((wanted / 4 * wanted / write(wanted / 4)?).min(200_000))
}
