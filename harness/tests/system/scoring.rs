//! Scores reflect the stage's own work and the severity of each bug.

use std::collections::BTreeSet;
use std::fs;

use libtest_mimic::Trial;
use serde_json::Value;

use crate::mock::{self, CORRECT};
use crate::support::{Desk, GRADE, test};

pub fn trials() -> Vec<Trial> {
    type Body = fn(&Desk);
    let tests: [(&str, &'static [&str], Body); 14] = [
        ("held_tests_await_decision", &["lli", "cc"], held_tests_await_decision),
        ("core_bugs_cost_most", &["lli"], core_bugs_cost_most),
        ("stage_4_separates_ssa_bugs", &["lli"], stage_4_separates_ssa_bugs),
        ("stage_5_caps_inherited_failures", &["lli"], stage_5_caps_inherited_failures),
        ("miscompiled_programs_cost_half", &["lli"], miscompiled_programs_cost_half),
        ("stage_6_requires_allocator", &["lli", "cc"], stage_6_requires_allocator),
        ("run_matches_grade", &["lli"], run_matches_grade),
        ("run_accepts_every_rubric_key", &["lli"], run_accepts_every_rubric_key),
        ("rubric_accepts_test_names", &["lli"], rubric_accepts_test_names),
        ("class_page_flags_shared_failures", &["lli"], class_page_flags_shared_failures),
        ("hidden_test_is_hidden_everywhere", &["lli"], hidden_test_is_hidden_everywhere),
        ("placeholder_seed_is_refused", &[], placeholder_seed_is_refused),
        ("original_weights_can_be_restored", &["lli", "cc"], original_weights_can_be_restored),
        (
            "correct_compilers_score_100",
            &["lli", "cc", "clang-15", "opt-15"],
            correct_compilers_score_100,
        ),
    ];
    tests.map(|(name, tools, body)| test(format!("scoring::{name}"), tools, body)).into()
}

/// Omits most tests of stages 1 to 3, for speed.
const FEWER_TESTS: &str = "without = ['arithmetic/', 'array/', 'char/', 'check/', 'comparison/', \
    'control/', 'function/', 'grammar/', 'logic/', 'programs/', 'string/', 'syntax/', 'token/']\n";

/// Also omits the tests that take longest to link.
const FEW_TESTS: &str = "without = ['arithmetic/', 'array', 'char', 'check/', 'comparison/', \
    'control/', 'function/', 'grammar/', 'logic/', 'programs/', 'string/', 'syntax/', 'token/', \
    'while', 'order/', 'printf/', 'scope/', 'ssa', 'fold/', 'early-return']\n";

/// Writes `rubric.toml`, with `keys` at the top and the mocks as a toolchain.
fn write_rubric(desk: &Desk, stage: u8, keys: &str) {
    let mock_directory = mock::path("plain").with_file_name("");
    desk.write(
        "rubric.toml",
        format!("stage = {stage}\n{keys}\n[build]\ntoolchain = [{mock_directory:?}]\n"),
    );
}

/// Submits a compiler that runs the shell commands `prelude`, and then the mock `mock_name`. In
/// `prelude`, `$uscc` is that mock and `$input` is the source file.
fn submit_compiler(desk: &Desk, student: &str, mock_name: &str, prelude: &str) {
    let variables = format!("uscc={:?}; for input; do :; done", mock::path(mock_name));
    desk.script(
        &format!("class/{student}/bin/uscc"),
        &format!("{variables}\n{prelude}\nexec \"$uscc\" \"$@\""),
    );
}

/// Returns shell commands that reject each program with a line of code that matches `pattern`.
fn reject_pattern(pattern: &str) -> String {
    format!("[ \"$1\" != -a ] && grep -qE '^[^/]*({pattern})' \"$input\" && exit 1")
}

fn read_entry(desk: &Desk, student: &str) -> Value {
    let sheet = desk.json("out/grades.json");
    let mut entries = sheet["submissions"].as_array().unwrap().iter();
    entries.find(|entry| entry["submission"] == student).unwrap().clone()
}

fn read_score(desk: &Desk, student: &str) -> f64 {
    read_entry(desk, student)["score"].as_f64().unwrap()
}

fn read_part_scores(desk: &Desk, student: &str) -> Vec<f64> {
    serde_json::from_value(read_entry(desk, student)["parts"].clone()).unwrap()
}

/// Returns the student's failures, and those of them that are inherited.
fn read_failures(desk: &Desk, student: &str) -> [BTreeSet<String>; 2] {
    let entry = read_entry(desk, student);
    let failures = entry["failures"].as_object().unwrap().keys().cloned().collect();
    [failures, serde_json::from_value(entry["inherited"].clone()).unwrap_or_default()]
}

/// Asserts that the student has failures, that all are inherited, and that they cost at most 10.
#[track_caller]
fn assert_only_inherited_failures(desk: &Desk, student: &str) {
    let [failures, inherited] = read_failures(desk, student);
    assert_eq!(failures, inherited, "{student}");
    let score = read_score(desk, student);
    assert!((90.0..100.0).contains(&score), "{student}: {score}");
    let page = desk.read(format!("out/feedback/{student}.html"));
    assert!(page.contains("Inherited from earlier stages") && !page.contains("What went wrong"));
}

/// Asserts that the costs of the groups on the student's page add up to the points lost.
#[track_caller]
fn assert_costs_explain_score(desk: &Desk, student: &str) {
    let page = desk.read(format!("out/feedback/{student}.html"));
    let parse_cost = |text: &str| text.split(' ').next().unwrap().parse().unwrap_or(0.0);
    let costs: Vec<f64> = page.split("(costs ").skip(1).map(parse_cost).collect();
    assert_eq!(costs.len(), page.matches("<h3>").count());
    let error = costs.iter().sum::<f64>() + read_score(desk, student) - 100.0;
    assert!(error.abs() <= 0.01 * costs.len() as f64, "{student}: {costs:?}");
}

fn held_tests_await_decision(desk: &Desk) {
    let parts = "part = [{ tests = ['register/many-live-values'], points = 60 }, \
        { tests = ['printf/decimal'], points = 40 }]";
    write_rubric(desk, 6, parts);
    submit_compiler(desk, "ann", "plain", r#""$uscc" "$@" | sed 's/.*%/paso %/'; exit"#);
    desk.write("export.csv", "Student,ID,SIS Login ID,PA6\nAnn Lee,1,ann,\n");
    let grade = format!("{GRADE} --gradebook export.csv --column PA6");
    desk.uscheck(&grade, 0).says("needs review: the score is from 40 to 100");
    desk.assert_scores(&[("ann", "")]);
    assert_eq!(desk.read("out/gradebook.csv"), desk.read("export.csv"));
    for page in ["out/class.html", "out/feedback/ann.html"] {
        assert!(desk.read(page).contains(">40 to 100"), "{page}");
    }
    desk.uscheck("run --rubric rubric.toml --compiler class/ann/bin/uscc", 0)
        .says("40 / 100, or up to 100 after review");
    for platform in ["gradescope", "classroom50"] {
        desk.uscheck(
            &format!("autograde {platform} class/ann --rubric rubric.toml --out r.json"),
            0,
        );
        assert_eq!(desk.json("r.json")["score"].as_f64(), Some(40.0));
        assert!(desk.read("r.json").contains("need review"));
    }

    desk.write("out/adjustments.csv", "submission,points,reason\nann,-5,late\n");
    desk.uscheck(&grade, 0).says("from 35 to 95");
    desk.assert_scores(&[("ann", "")]);
    desk.write("out/adjustments.csv", "submission,points,reason\nann,-5,late\nann,50,trace\n");
    desk.uscheck(&grade, 0).says("reviewed by staff");
    desk.assert_scores(&[("ann", "85")]);
    assert!(desk.read("out/gradebook.csv").contains("ann,85"));
}

fn core_bugs_cost_most(desk: &Desk) {
    write_rubric(desk, 3, "");
    submit_compiler(desk, "even", "lowest-bit", "");
    submit_compiler(desk, "sum", "plain", &reject_pattern(r"[0-9] \+ [0-9]+ \+ [0-9]"));
    submit_compiler(desk, "operand", "short-circuit-operand", "");
    desk.uscheck(GRADE, 0);
    for (student, range) in [("even", 60.0..=85.0), ("sum", 60.0..=85.0), ("operand", 92.0..=99.0)]
    {
        let score = read_score(desk, student);
        assert!(range.contains(&score), "{student}: {score}");
        assert_costs_explain_score(desk, student);
    }
}

fn stage_4_separates_ssa_bugs(desk: &Desk) {
    write_rubric(desk, 4, FEWER_TESTS);
    submit_compiler(desk, "earlier", "plain", &reject_pattern("else"));
    submit_compiler(desk, "phis", "lost-swap", "");
    submit_compiler(desk, "idle", "no-ssa", "");
    desk.uscheck(GRADE, 0);
    assert_only_inherited_failures(desk, "earlier");
    let [failures, inherited] = read_failures(desk, "phis");
    assert!(
        failures.contains("emit ssa/swap") && inherited.is_empty(),
        "{failures:?} {inherited:?}"
    );
    assert_eq!(read_part_scores(desk, "idle"), [0.0, 30.0, 5.0]);
}

fn stage_5_caps_inherited_failures(desk: &Desk) {
    write_rubric(desk, 5, FEWER_TESTS);
    submit_compiler(desk, "no-else", "plain", &reject_pattern("else"));
    submit_compiler(desk, "no-loops", "plain", &reject_pattern("while"));
    submit_compiler(desk, "idle", "no-optimiser", &reject_pattern("else"));
    submit_compiler(desk, "idle-in-memory", "idle-in-memory", "");
    submit_compiler(desk, "front-end", "plain", &reject_pattern("main"));
    desk.uscheck(GRADE, 0);
    for student in ["no-else", "no-loops"] {
        assert_only_inherited_failures(desk, student);
        assert_eq!(read_score(desk, student), 90.0);
        assert_costs_explain_score(desk, student);
    }
    assert!(desk.read("out/junit/no-else.xml").contains("(inherited: it also fails without -O)"));
    for student in ["idle", "idle-in-memory"] {
        assert_eq!(read_part_scores(desk, student)[..3], [0.0; 3], "{student}");
    }
    assert_eq!(read_score(desk, "front-end"), 5.0);
}

fn miscompiled_programs_cost_half(desk: &Desk) {
    write_rubric(desk, 5, "");
    let programs = "binary-search|counting-out|disjoint-sets|heap-sort|long-factorial|maze|\
        merge-sort|shortest-paths|sieve|towers";
    let prelude = format!("[ \"$1\" = -O ] && case ${{input%.usc}} in {programs}) exit 1; esac");
    submit_compiler(desk, "ann", "plain", &prelude);
    desk.uscheck(GRADE, 0);
    let [failures, inherited] = read_failures(desk, "ann");
    assert_eq!((failures.len(), inherited.len()), (10, 0));
    assert_eq!(desk.json("out/grades.json")["parts"][4][1], 25.0);
    assert!(read_part_scores(desk, "ann")[4] <= 12.5, "{}", desk.read("out/grades.csv"));
}

fn stage_6_requires_allocator(desk: &Desk) {
    write_rubric(desk, 6, FEW_TESTS);
    submit_compiler(desk, "silent", "plain", r#"exec "$uscc" "$@" > /dev/null"#);
    submit_compiler(desk, "no-option", "plain", r#"[ "$2" = --num-colors ] && exit 1"#);
    submit_compiler(desk, "earlier", "plain", &reject_pattern("else"));
    let trace =
        "Found neighbors=0 for %vreg0\nRemoval 0: %vreg0\nAssigning to physical register: %vreg0";
    submit_compiler(
        desk,
        "constant",
        "plain",
        &format!(r#"echo '{trace}'; exec "$uscc" "$@" > /dev/null"#),
    );
    desk.uscheck(GRADE, 0);
    assert!(read_part_scores(desk, "constant")[0] < 20.0, "{}", desk.read("out/grades.csv"));
    for student in ["silent", "no-option"] {
        assert_eq!(read_part_scores(desk, student), [0.0, 30.0, 10.0], "{student}");
    }
    assert_only_inherited_failures(desk, "earlier");
}

fn run_matches_grade(desk: &Desk) {
    desk.script(
        "class/ann/bin/uscc",
        "[ \"$1\" = -a ] && kill -SEGV $$; exec \"${0%/*}/mock-plain\" \"$@\"",
    );
    fs::copy(mock::path("plain"), desk.path("class/ann/bin/mock-plain")).unwrap();
    desk.uscheck("grade class --stage 3 --out out", 0);
    let output = desk.uscheck("run --compiler class/ann/bin/uscc --stage 3", 1);
    let lines = output.stdout.lines().rev().take(5);
    let lines: Vec<_> =
        lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
    let expected =
        ["Score 90 / 100", "Front end 0 / 10", "Other programs 60 / 60", "Core constructs 30 / 30"];
    assert_eq!(lines[1..], expected);
    assert_eq!(read_part_scores(desk, "ann"), [30.0, 60.0, 0.0]);
    let junit = desk.read("out/junit/ann.xml");
    let [test_count, failed_count] =
        ["<testcase ", "<failure "].map(|tag| junit.matches(tag).count());
    assert_eq!(
        lines[0],
        format!("{} passed, {failed_count} failed, 0 skipped", test_count - failed_count)
    );

    let filtered = desk.uscheck("run --compiler class/ann/bin/uscc --stage 3 printf/", 0);
    assert!(!filtered.stdout.contains("Score"), "{}", filtered.stdout);
}

/// The rubric of the 0.1.0 fixtures has an interpreter, a profile, its own suite and generated tests.
fn run_accepts_every_rubric_key(desk: &Desk) {
    crate::compatibility::copy_fixtures(desk);
    desk.run_shell("sed -i 's/^hidden = true//' rubric.toml; mkdir bin");
    desk.write("bin/compiler.sh", format!("exec {:?} \"$@\"", desk.path("toolchain/reference")));
    let output = desk.uscheck("run --rubric rubric.toml --compiler bin/compiler.sh", 1);
    output.says("60 / 60").says("20 / 20").says(" 0 / 10").says("10 / 10").says("90 / 100");
    let command = output.stdout.lines().find_map(|line| line.strip_prefix("  reproduce: uscheck "));
    assert_eq!(desk.uscheck(command.unwrap(), 1).last_line(), "0 passed, 1 failed, 0 skipped");
}

fn rubric_accepts_test_names(desk: &Desk) {
    submit_compiler(desk, "ann", "short-circuit-operand", "");
    let part = "part = [{ tags = ['logic/under-not', 'logic/and-table.usc'], points = 10, fault-cap = 1 }]";
    for (key, status, expected_score, expected_tally) in [
        ("", 1, " 5 / 10", "1 passed, 1 failed, 0 skipped"),
        ("without = ['logic/under-not']", 0, "10 / 10", "1 passed, 0 failed, 0 skipped"),
        ("advisory = ['logic/under-not']", 0, "10 / 10", "1 passed, 0 failed, 1 skipped"),
    ] {
        write_rubric(desk, 3, &format!("{key}\n{part}"));
        let output = desk.uscheck("run --rubric rubric.toml --compiler class/ann/bin/uscc", status);
        assert_eq!(output.says(expected_score).last_line(), expected_tally);
    }
    write_rubric(desk, 3, "advisory = ['logic/under-nto']");
    desk.uscheck(GRADE, 2).says("line 2: no test or directory").says("'logic/under-not'?");

    // A package omits a test that is left out, and so must omit its name too.
    desk.uscheck("init course", 0);
    desk.write("course/rubric.toml", "stage = 2\ncorpus = 'cases'\nwithout = ['misspelt']");
    desk.write("elf", b"\x7fELF");
    desk.uscheck("package gradescope --rubric course/rubric.toml --binary elf", 0);
}

fn class_page_flags_shared_failures(desk: &Desk) {
    write_rubric(
        desk,
        3,
        "part = [{ tags = ['logic/under-not', 'logic/even-is-true', 'printf/decimal'], points = 10 }]",
    );
    let reject_under_not = "[ \"$input\" = under-not.usc ] && exit 1";
    for (student, mock_name) in [("ann", "plain"), ("bob", "plain"), ("cy", "lowest-bit")] {
        submit_compiler(desk, student, mock_name, reject_under_not);
    }
    desk.write("class/dee/bin/other", "");
    desk.uscheck(GRADE, 0);
    let page = desk.read("out/class.html");
    assert!(page.contains("of the 3 working compilers"), "{page}");
    assert!(page.contains("advisory = [&quot;logic/under-not&quot;]"), "{page}");
}

fn hidden_test_is_hidden_everywhere(desk: &Desk) {
    let format_program = |value: &str| format!("int main() {{\n    return {value} * 0;\n}}\n");
    for (file_name, header, value) in [
        ("secret.usc", "// tags: exam\n", "71001"),
        ("copy.usc", "// The same code.\n", "71001"),
        ("invalid.usc", "// tags: exam\n// error: Use of undeclared identifier 'y'\n", "y + 71002"),
        ("invalid.twin", "", "71002"),
        ("same-as-twin.usc", "", "71002"),
        ("public.usc", "", "555"),
    ] {
        desk.write(&format!("cases/{file_name}"), header.to_owned() + &format_program(value));
    }
    desk.uscheck("bless --corpus cases", 0);
    let keys = "corpus = 'cases'\nbuilt-in = false\npart = [{ suite = 'opt', points = 1 }, \
        { suite = 'semantic', tags = ['exam'], hidden = true, points = 1 }, { suite = 'emit', points = 1 }]";
    write_rubric(desk, 5, keys);
    submit_compiler(desk, "ann", "plain", "cat \"$input\" >&2; exit 1");
    desk.uscheck(GRADE, 0);
    desk.uscheck("autograde gradescope class/ann --rubric rubric.toml --out results.json", 0);
    for path in ["out/feedback/ann.html", "out/junit/ann.xml", "results.json"] {
        let text = desk.read(path);
        assert!(text.contains("return 555"), "{text}");
        for secret in ["71001", "71002", "secret", "same-as-twin"] {
            assert!(!text.contains(secret), "{path} contains {secret}");
        }
    }
}

fn placeholder_seed_is_refused(desk: &Desk) {
    let seeds = ["first", "second"].map(|directory| {
        desk.uscheck(&format!("init {directory}"), 0);
        let rubric = desk.read(format!("{directory}/rubric.toml"));
        rubric.split("seed = \"").nth(1).unwrap().split('"').next().unwrap().to_owned()
    });
    assert!(seeds[0] != seeds[1] && u128::from_str_radix(&seeds[0], 16).is_ok(), "{seeds:?}");
    desk.write(
        "rubric.toml",
        "stage = 3\n[generated]\nseed = \"choose your own secret\"\npoints = 1",
    );
    submit_compiler(desk, "ann", "plain", "");
    for command in [GRADE, "run --rubric rubric.toml", "package gradescope --rubric rubric.toml"] {
        desk.uscheck(command, 2).says("line 2: the seed").says("is public");
    }
}

/// The expected rows are those that the default parts and the scoring code of 0.1.0 produce.
fn original_weights_can_be_restored(desk: &Desk) {
    let manual =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rubrics.md")).unwrap();
    let blocks = manual.split("```toml\n").skip(1).map(|block| block.split("```").next().unwrap());
    let blocks: Vec<_> = blocks.collect();
    let expected_rows = [
        "ann,59,100,54,5,0,",
        "ann,63.48,100,43.33,17.65,2.5,0,",
        "ann,58.17,100,6.67,15,16.67,5,9,3.33,2.5,0,",
        "ann,54.33,100,30,18.33,6,0,",
    ];
    assert_eq!(blocks.len(), expected_rows.len());
    let headers = [
        "2",
        "3\n// tags: core",
        "3",
        "4",
        "5",
        "5\n// tags: folds",
        "5\n// tags: constant-branch",
        "5\n// tags: invariant",
        "6",
    ];
    for (index, header) in headers.iter().enumerate() {
        for value in 0..2 + index % 2 {
            let source = format!("// stage: {header}\nint main() {{\n    return {value};\n}}\n");
            desk.write(&format!("cases/t{index}-{value}.usc"), source);
        }
    }
    desk.uscheck("bless --corpus cases", 0);
    submit_compiler(desk, "ann", "plain", "grep -q 'return 1' \"$input\" && exit 1");
    for ((stage, block), expected_row) in (3..).zip(blocks).zip(expected_rows) {
        let parts = block.strip_prefix(&format!("stage = {stage}\n")).unwrap();
        write_rubric(desk, stage, &format!("corpus = 'cases'\nbuilt-in = false\n{parts}"));
        desk.uscheck(&format!("{GRADE}{stage}"), 0);
        let csv = desk.read(format!("out{stage}/grades.csv"));
        assert!(csv.contains(expected_row), "stage {stage}: {csv}");
    }
}

/// `running.rs` checks these compilers on the whole corpus.
fn correct_compilers_score_100(desk: &Desk) {
    CORRECT.iter().for_each(|(name, _)| submit_compiler(desk, name, name, ""));
    for stage in 1..=6 {
        write_rubric(desk, stage, FEW_TESTS);
        desk.uscheck(GRADE, 0);
        desk.assert_scores(&Vec::from_iter(CORRECT.iter().map(|(name, _)| (*name, "100"))));
        fs::remove_dir_all(desk.path("out")).unwrap();
    }
}
