//! Files that release 0.1.0 wrote or accepted, opened by today's commands.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::os::unix::process::CommandExt;

use libtest_mimic::Trial;

use crate::mock;
use crate::support::{Desk, run, test};

const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0");
/// The directory in which the fixtures were written. A campaign records its compiler's path.
const ORIGINAL_DIRECTORY: &str = "/tmp/course/";
const FINDING: &str = "campaign/findings/emit-wrong-rejection-3";
const RESUME_CAMPAIGN: &str =
    "fuzz --compiler toolchain/no-loops.sh --suite emit --count 10 --seed 5 --out campaign";

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        test("compatibility::runs_corpus_with_profile", &["lli"], runs_corpus_with_profile),
        test("compatibility::regrades_results_directory", &["lli"], regrades_results_directory),
        test("compatibility::merges_grading_shards", &[], merges_grading_shards),
        test("compatibility::resumes_campaign", &["lli"], resumes_campaign),
        test("compatibility::promotes_finding", &["cc"], promotes_finding),
    ];
    if (ARCH, OS) == ("x86_64", "linux") {
        trials.push(test("compatibility::links_object_files", &["cc"], links_object_files));
    }
    trials
}

/// Copies the fixtures into the test directory, with the reference compiler in their toolchain.
pub fn copy_fixtures(desk: &Desk) {
    let copy = run(desk.tool("cp").args(["-R", &format!("{FIXTURE_DIRECTORY}/."), "."]));
    assert_eq!(copy.status, 0, "{copy:?}");
    desk.install_reference("toolchain");
}

/// Asserts the scores, the adjustment and the build failure that 0.1.0 reported.
fn assert_original_grades(desk: &Desk, results_directory: &str) {
    let csv = desk.read(format!("{results_directory}/grades.csv"));
    let rows: Vec<_> = csv.lines().collect();
    let expected_prefixes = [
        "submission,score,max_score,Sums,Errors,Liveness,Generated programs,",
        "ann,97.5,100,60,20,10,10,-2.5,two days late",
        "bob,85,100,45,20,10,10,0,",
        "cy,0,100,0,0,0,0,0,not built",
    ];
    assert_eq!(rows.len(), expected_prefixes.len(), "{csv}");
    for (row, prefix) in rows.iter().zip(expected_prefixes) {
        assert!(row.starts_with(prefix), "expected {prefix:?} in\n{csv}");
    }
    let read_feedback = |name| desk.read(format!("{results_directory}/feedback/{name}.html"));
    assert!(read_feedback("bob").contains("sums/subtract"));
    assert!(read_feedback("cy").contains("main.sh"));
}

fn runs_corpus_with_profile(desk: &Desk) {
    copy_fixtures(desk);
    let output = desk.uscheck("run --corpus cases --profile profile.toml", 0);
    output.says("parse     2 passed").says("semantic  3 passed").says("emit      5 passed");
    assert_eq!(output.last_line(), "10 passed, 0 failed, 0 skipped");
    desk.uscheck("bless --corpus cases", 0).says("0 changed, 8 unchanged, 0 refused");
}

/// Saved verdicts are keyed by the executable's hash, so this also reruns the whole rubric.
fn regrades_results_directory(desk: &Desk) {
    copy_fixtures(desk);
    fs::remove_file(desk.path("results/grades.csv")).unwrap();
    desk.uscheck("grade class --rubric rubric.toml --out results", 0)
        .says("the starter code scores 0");
    assert_original_grades(desk, "results");
}

fn merges_grading_shards(desk: &Desk) {
    copy_fixtures(desk);
    desk.uscheck("merge shard-1 shard-2 --out merged", 0).says("3 graded out of 100 points");
    assert_original_grades(desk, "merged");
    assert_eq!(desk.json("merged/grades.json")["submissions"][0]["identity"], "name:ann");
    assert!(desk.read("merged/adjustments.csv").contains("ann,-2.5,two days late"));
}

fn resumes_campaign(desk: &Desk) {
    copy_fixtures(desk);
    let state = desk.read("campaign/campaign.json");
    let relocated = state.replace(ORIGINAL_DIRECTORY, desk.path("").to_str().unwrap());
    desk.write("campaign/campaign.json", relocated);
    desk.uscheck(RESUME_CAMPAIGN, 1).says(FINDING).says("while (0) ;");
    let state = desk.json("campaign/campaign.json");
    assert!(state["programs"].as_u64().unwrap() >= 10, "{state}");
    let finding = &state["findings"][0];
    assert_eq!(finding["id"], "emit-wrong-rejection-3");
    assert_eq!(finding["is_fixed"], false);
    assert!(finding["duplicates"].as_u64().unwrap() >= 6, "{finding}");
}

fn promotes_finding(desk: &Desk) {
    copy_fixtures(desk);
    desk.uscheck(&format!("promote {FINDING} loops/empty --corpus cases"), 0);
    let case = desk.read("cases/loops/empty.usc");
    assert!(case.contains("rejected a valid program") && case.contains("while (0) ;"), "{case}");
    assert_eq!(desk.read("cases/golden/loops/empty.output"), "");
}

/// `main.usc` imports `multiples.o`, which imports `maths.o`. `-OO` also inlines their saved IR.
fn links_object_files(desk: &Desk) {
    copy_fixtures(desk);
    for flags in [&["--link"][..], &["--link", "-OO"]] {
        let mut uscc = desk.tool(mock::path("plain"));
        let link = run(uscc.arg0("uscc").args(flags).args(["objects/main.usc", "-o", "program"]));
        assert_eq!(link.status, 0, "{link:?}");
        assert_eq!(run(&mut desk.tool(desk.path("program"))).stdout, "36\n");
    }
}
