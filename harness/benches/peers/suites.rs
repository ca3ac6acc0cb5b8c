//! Each suite, in process and on an outside compiler, against LLVM's `lit`.

use anyhow::{Context, Result};
use uscheck::corpus::{Corpus, Golden};
use uscheck::subject::{ExternalCompiler, Subject, Suite};
use uscheck::suite::Plan;
use uscheck::tools::Llvm;

use crate::lab::{Lab, table};

const LIT: &str = "python3 /usr/lib/llvm-15/build/utils/lit/lit.py";
const LIT_CONFIG: &str = "import lit.formats
config.name = 'usc'
config.suffixes = ['.test']
config.test_format = lit.formats.ShTest()";

pub fn measure(lab: &Lab) -> Result<()> {
    let (corpus, compiler) = (Corpus::built_in()?, lab.path("tools/compiler"));
    let outside = Subject::External(ExternalCompiler::new(Some(&compiler), None)?.into());
    let (uscc, lli) =
        (compiler.display(), Llvm::newest().context("there is no lli")?.lli.display());
    let runs = |start: String| format!("{start} > %t.out || true\nRUN: diff %t.out %s.expected");
    let scripts = [
        (
            Suite::Semantic,
            format!(
                "cd %S && {uscc} -a -l NAME > %t.out 2>&1 || true\nRUN: diff %t.out %s.expected"
            ),
        ),
        (Suite::Emit, runs(format!("{uscc} %S/NAME -o %t.bc\nRUN: {lli} %t.bc"))),
        (Suite::Opt, runs(format!("{uscc} -O %S/NAME -o %t.bc\nRUN: {lli} %t.bc"))),
        (
            Suite::Asm,
            runs(format!("{uscc} -s %S/NAME -o %t.s\nRUN: cc %t.s -o %t\nRUN: %t"))
                + "\nRUN: "
                + &runs(format!("{uscc} -O -s %S/NAME -o %t.s\nRUN: cc %t.s -o %t\nRUN: %t")),
        ),
    ];
    table(
        "Suites",
        "Suite | The reference, with every tool | Cases for an outside compiler | uscheck | lit | Times as fast",
    );
    for (suite, script) in scripts {
        let jobs = Plan { suites: vec![suite], ..Plan::default() }.select(&corpus, &outside)?.jobs;
        lab.write(&format!("{suite}/lit.cfg"), LIT_CONFIG)?;
        for case in jobs.iter().map(|job| &job.case) {
            let folder = format!("{suite}/{}", case.name);
            let goldens = Golden::of_front_end(suite).map_or([Golden::Output; 2], <[_; 2]>::from);
            lab.write(&format!("{folder}/{}", case.source.file_name), &case.source.text)?;
            lab.write(
                &format!("{folder}/case.test"),
                format!("RUN: {}\n", script.replace("NAME", &case.source.file_name)),
            )?;
            let expected = goldens.into_iter().find_map(|golden| case.goldens.get(golden));
            lab.write(&format!("{folder}/case.test.expected"), expected.unwrap_or_default())?;
        }
        let inside = lab.time(&format!("uscheck run --suite {suite}"))?.seconds;
        let ours =
            lab.time(&format!("uscheck run --suite {suite} --compiler tools/compiler"))?.seconds;
        let theirs = lab.time(&format!("{LIT} -q {suite}"))?.seconds;
        println!(
            "| {suite} | {inside:.2} s | {} | {ours:.2} s | {theirs:.2} s | {:.1} |",
            jobs.len(),
            theirs / ours
        );
    }
    for (name, options) in [("parse", "--suite parse"), ("pic", "--suite pic"), ("all six", "")] {
        println!(
            "| {name} | {:.2} s | | | | |",
            lab.time(&format!("uscheck run {options}"))?.seconds
        );
    }
    Ok(())
}
