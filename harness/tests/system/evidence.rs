//! A test passes only on evidence of the work that it checks, and fails only for what is required.

use std::collections::BTreeSet;

use libtest_mimic::Trial;
use uscheck::corpus::Corpus;

use crate::mock;
use crate::support::{Desk, Ran, test};

pub fn trials() -> Vec<Trial> {
    type Body = fn(&Desk);
    let tests: [(&str, &'static [&str], Body); 15] = [
        ("missing_allocator_fails", &["cc"], missing_allocator_fails),
        ("split_trace_is_read", &["cc", "stdbuf"], split_trace_is_read),
        ("variadic_call_must_set_al", &["cc"], variadic_call_must_set_al),
        ("stubs_hide_nothing", &["lli"], stubs_hide_nothing),
        ("trivial_phis_hide_no_invariant", &["lli"], trivial_phis_hide_no_invariant),
        ("cascaded_phi_fails", &["lli"], cascaded_phi_fails),
        ("rejecting_everything_passes_nothing", &[], rejecting_everything_passes_nothing),
        ("instructor_twin_is_checked", &[], instructor_twin_is_checked),
        ("twin_is_cached_and_packaged", &[], twin_is_cached_and_packaged),
        ("follow_on_errors_are_ignored", &[], follow_on_errors_are_ignored),
        ("missing_symbols_flag_is_detected", &[], missing_symbols_flag_is_detected),
        ("slow_tests_pass_after_hangs", &[], slow_tests_pass_after_hangs),
        ("smoke_test_covers_small_parts", &[], smoke_test_covers_small_parts),
        ("unspecified_passes_cost_nothing", &["lli"], unspecified_passes_cost_nothing),
        ("core_tests_isolate_basic_bugs", &["lli"], core_tests_isolate_basic_bugs),
    ];
    tests.map(|(name, tools, body)| test(format!("evidence::{name}"), tools, body)).into()
}

/// Writes the compiler `class/ann/bin/uscc`. In `body`, `$uscc` is a correct compiler and `$input`
/// is the source file.
fn write_compiler(desk: &Desk, body: &str) {
    let prelude = "uscc=\"${0%/*}/mock-plain\"; for input; do :; done";
    desk.script("class/ann/bin/uscc", &format!("{prelude}\n{body}"));
    if !desk.path("class/ann/bin/mock-plain").exists() {
        std::fs::copy(mock::path("plain"), desk.path("class/ann/bin/mock-plain")).unwrap();
    }
}

#[track_caller]
fn run_compiler(desk: &Desk, arguments: &str, expected_status: i32) -> Ran {
    desk.uscheck(&format!("run --compiler class/ann/bin/uscc {arguments}"), expected_status)
}

/// Runs `uscheck run ARGUMENTS`, and returns the names of the tests with `verdict`.
fn list_tests(desk: &Desk, arguments: &str, verdict: &str) -> BTreeSet<String> {
    let output = crate::support::run(&mut desk.command(&format!("run {arguments} --json r.json")));
    assert!(output.status < 2, "{}", output.stderr);
    let report = desk.json("r.json");
    let results = report["results"].as_array().unwrap().iter();
    let selected = results.filter(|result| result["verdict"] == verdict);
    selected.map(|result| result["case"].as_str().unwrap().to_owned()).collect()
}

fn list_tagged_tests(tag: &str) -> BTreeSet<String> {
    let cases = Corpus::built_in().unwrap().cases;
    cases.iter().filter(|case| case.lists_tag(tag)).map(|case| case.name.clone()).collect()
}

fn missing_allocator_fails(desk: &Desk) {
    for (body, expected_message) in [
        (r#""$uscc" "$@" > /dev/null"#, "printed no removal"),
        (r#""$uscc" "$@" | sed '/neighbors\|Removal/d'"#, "printed no removal"),
        (r#"[ "$2" != --num-colors ] && exec "$uscc" "$@""#, "no assembly with --num-colors 3"),
    ] {
        write_compiler(desk, body);
        let arguments = "--suite asm --stage 6 register/many-l --json r.json";
        run_compiler(desk, arguments, 1)
            .says(expected_message)
            .says("0 passed, 2 failed, 0 skipped");
        assert!(desk.read("r.json").contains("missing-trace"));
    }
    write_compiler(desk, r#""$uscc" "$@" | sed 's/.*%/paso %/'"#);
    run_compiler(desk, "--suite asm --stage 6 many-live-values", 0).says("is not recognized");
}

/// Copies stdin, with each label going to a buffered stdout and its register to stderr.
const STREAM_SPLITTER: &str = r#"#include <stdio.h>
#include <string.h>
int main(int argc, char **argv) {
    static char line[512], buffer[1 << 16];
    if (argc > 1) setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    while (fgets(line, sizeof line, stdin)) {
        int label_length = strcspn(line, "%");
        printf("%.*s", label_length, line);
        fputs(line + label_length, stderr);
    }
}
"#;

fn split_trace_is_read(desk: &Desk) {
    desk.write("class/ann/bin/split.c", STREAM_SPLITTER);
    desk.run_shell("cd class/ann/bin; cc split.c -o split");
    // Lowercase labels can be read only from the merged stream. With an argument, the splitter
    // overrides `stdbuf`, so its labels can be read only by interleaving the two streams.
    for (spelling, argument) in [("y/FSRA/fsra/", ""), ("", "buffered")] {
        let run_with_edit = |edit: &str, expected_status| {
            let filter = format!("sed '/Coalescing/d; s/ ->.*//; {edit}; {spelling}'");
            write_compiler(
                desk,
                &format!(r#""$uscc" "$@" | {filter} | "${{0%/*}}/split" {argument}"#),
            );
            run_compiler(desk, "--suite asm --stage 6 many-live-values", expected_status)
        };
        run_with_edit("", 0).says("1 passed, 0 failed, 0 skipped");
        run_with_edit("s/Found neighbors=/&9/", 1).says("removed as trivially colorable");
        run_with_edit("0,/weight=/s/weight=/&999/", 1).says("minimum weight");
    }
}

fn variadic_call_must_set_al(desk: &Desk) {
    if !cfg!(target_arch = "x86_64") {
        return;
    }
    for (al, expected_status, expected_message) in [(8, 0, "1 passed"), (200, 1, "al above 8")] {
        let edit = format!(r"s/^\s*call.*printf/\tmovb ${al}, %al\n&/");
        write_compiler(desk, &format!(r#""$uscc" "$@" && sed -i '{edit}' "${{input%.usc}}.s""#));
        run_compiler(desk, "--suite asm printf/decimal", expected_status).says(expected_message);
    }
}

fn stubs_hide_nothing(desk: &Desk) {
    for (with_stubs, without_stubs, selection) in [
        ("stubs-in-memory", "idle-in-memory", "--suite emit --stage 4 ssa/"),
        ("stubs-in-memory", "idle-in-memory", "--suite opt fold/ branch/ hoist/"),
        ("stubs-in-ssa", "no-optimiser", "--suite opt fold/ branch/ hoist/"),
    ] {
        let list_failures =
            |mock| list_tests(desk, &format!("--compiler @{mock} {selection}"), "failed");
        let expected = list_failures(without_stubs);
        assert!(expected.len() > 30, "{expected:?}");
        assert_eq!(list_failures(with_stubs), expected);
    }
}

fn trivial_phis_hide_no_invariant(desk: &Desk) {
    let failed = list_tests(desk, "--compiler @hidden-operands --suite opt hoist/", "failed");
    assert_eq!(failed, list_tagged_tests("invariant"));
}

fn cascaded_phi_fails(desk: &Desk) {
    let failed = list_tests(desk, "--compiler @cascaded-phi --suite emit --stage 4 ssa/", "failed");
    for name in ["ssa/untouched-by-and-condition", "ssa/untouched-by-branches-in-loop"] {
        assert!(failed.contains(name), "{failed:?}");
    }
}

fn rejecting_everything_passes_nothing(desk: &Desk) {
    let reject =
        r#"echo "$input:$(grep -n ';' "$input" | sed -n '$s/:.*//p'):1: error: x" >&2; exit 1"#;
    // The second compiler recognizes an error test by its header.
    for body in [reject, &format!(r#"grep -q '^// error:' "$input" || exit 0; {reject}"#)] {
        write_compiler(desk, body);
        let output = run_compiler(desk, "--suite semantic --stage 2", 1);
        assert!(output.last_line().starts_with("0 passed"), "{}", output.stdout);
    }
}

const UNDECLARED: &str =
    "// error: Use of undeclared identifier 'y'\nint main() {\n    return 2 % y;\n}\n";
const REJECTS_REMAINDER: &str = r#""$uscc" "$@" && ! grep -q % "$input""#;

fn instructor_twin_is_checked(desk: &Desk) {
    desk.write("mine/undeclared.usc", UNDECLARED);
    desk.uscheck("bless --corpus mine", 0);
    let run_corpus = |status| run_compiler(desk, "--corpus mine --suite semantic", status);
    write_compiler(desk, r#""$uscc" "$@"; exit 1"#);
    run_corpus(1).says("did not accept its valid twin");
    write_compiler(desk, REJECTS_REMAINDER);
    run_corpus(0);
    desk.write("mine/undeclared.twin", "int main() {\n    return 2 % 3;\n}\n");
    run_corpus(1).says("did not accept its valid twin").says("return 2 % 3;");
    desk.write("mine/undeclared.twin", "int main() {");
    run_corpus(2).says("the twin undeclared.twin is not a valid program");
    desk.uscheck("bless --corpus mine", 1).says("undeclared.twin");
}

fn twin_is_cached_and_packaged(desk: &Desk) {
    desk.write("mine/undeclared.usc", UNDECLARED);
    desk.uscheck("bless --corpus mine", 0);
    desk.write("rubric.toml", "stage = 2\ncorpus = 'mine'\nbuilt-in = false\n");
    write_compiler(desk, REJECTS_REMAINDER);
    let assert_score = |expected_row: &str| {
        desk.uscheck("grade class --rubric rubric.toml --out results --trust", 0);
        let grades = desk.read("results/grades.csv");
        assert!(grades.contains(expected_row), "{grades}");
    };
    assert_score("ann,100,");
    desk.write("mine/undeclared.twin", "int main() {\n    return 2 % 3;\n}\n");
    assert_score("ann,0,");
    desk.uscheck("package gradescope --rubric rubric.toml --out package.zip", 0);
    let archive =
        zip::ZipArchive::new(std::fs::File::open(desk.path("package.zip")).unwrap()).unwrap();
    assert!(archive.file_names().any(|name| name.unwrap().ends_with("/undeclared.twin")));
}

fn follow_on_errors_are_ignored(desk: &Desk) {
    let extra_error = r#"echo "$input:99:1: error: Expected end of file" >&2"#;
    write_compiler(
        desk,
        &format!(
            r#""$uscc" "$@" 2> errors || {{ sed '$d' errors >&2; {extra_error}; echo '2 Error(s)' >&2; exit 1; }}"#
        ),
    );
    let syntax_tests = "--suite semantic syntax/address-of-number syntax/not-operand";
    run_compiler(desk, syntax_tests, 0).says("2 passed");
    run_compiler(desk, &format!("{syntax_tests} --exact-diagnostics"), 1).says("2 failed");
    let strict_tests = "--suite semantic recovery/skips-second-error check/undeclared-variable";
    run_compiler(desk, strict_tests, 1).says("0 passed, 2 failed");
    write_compiler(
        desk,
        &format!(r#""$uscc" "$@" 2> errors || {{ {extra_error}; cat errors >&2; exit 1; }}"#),
    );
    run_compiler(desk, syntax_tests, 1).says("0 passed, 2 failed");
}

fn missing_symbols_flag_is_detected(desk: &Desk) {
    for body in [r#"[ "$2" != -l ] && exec "$uscc" "$@""#, r#"exec "$uscc" -a "$input""#] {
        write_compiler(desk, body);
        run_compiler(desk, "--suite semantic convert/ check/undeclared", 0).says(" 0 skipped");
        run_compiler(desk, "--suite semantic symbols/", 1)
            .says("`symbols = false`")
            .says("0 passed");
    }
}

fn slow_tests_pass_after_hangs(desk: &Desk) {
    for name in ["a-hang", "b-hang", "c-hang", "d-hang", "e-slow", "f-slow"] {
        desk.write(&format!("mine/{name}.usc"), "// stage: 2\nint main() {\n    return 0;\n}\n");
    }
    desk.uscheck("bless --corpus mine", 0);
    write_compiler(
        desk,
        r#"case $input in *hang*) sleep 100;; *slow*) sleep 0.6;; esac; exec "$uscc" "$@""#,
    );
    run_compiler(desk, "--corpus mine --suite semantic --time-limit 1500ms --jobs 1", 1)
        .says("2 passed, 4 failed, 0 skipped");
    let rubric = "stage = 2\ncorpus = 'mine'\nbuilt-in = false\n[limits]\ntime = '1500ms'\n";
    desk.write("rubric.toml", rubric);
    desk.uscheck("grade class --rubric rubric.toml --out results --trust", 0);
    let saved = desk.json("results/verdicts/ann.json");
    let verdicts = saved["verdicts"].as_object().unwrap().values();
    assert_eq!(verdicts.filter(|verdict| verdict["verdict"] == "passed").count(), 2);
}

fn smoke_test_covers_small_parts(desk: &Desk) {
    write_compiler(desk, "exec sleep 100");
    let part = |tag| format!("[[part]]\npoints = 1\ntags = ['{tag}']\n");
    let parts = part("folds") + &part("invariant");
    desk.write("rubric.toml", format!("stage = 3\n[limits]\ntime = '500ms'\n{parts}"));
    desk.uscheck("grade class --rubric rubric.toml --out results --trust", 0);
    let saved = desk.json("results/verdicts/ann.json");
    let verdicts = saved["verdicts"].as_object().unwrap();
    let is_untried =
        |verdict: &&serde_json::Value| verdict.to_string().contains("simplest programs");
    assert_eq!(verdicts.values().filter(is_untried).count(), verdicts.len());
}

fn unspecified_passes_cost_nothing(desk: &Desk) {
    let dead_regions =
        "run --compiler @no-dead-blocks --suite opt dead-loop dead-arm-with-branches";
    desk.uscheck(dead_regions, 0).says("ADVISORY");
    desk.uscheck(&format!("{dead_regions} --with dead-region"), 1).says("2 failed");
    let overflow = "run --compiler @hoisted-division --suite opt hoist/product may-overflow";
    desk.uscheck(overflow, 0).says("1 passed, 0 failed");
    desk.uscheck(&format!("{overflow} --with unsettled"), 1);
}

fn core_tests_isolate_basic_bugs(desk: &Desk) {
    let core_tests = Vec::from_iter(list_tagged_tests("core"));
    let count_passes = |compiler: &str| {
        let arguments = format!("--compiler {compiler} --suite emit {}", core_tests.join(" "));
        list_tests(desk, &arguments, "passed").len()
    };
    write_compiler(desk, r#"! grep -q '+ [a-z0-9]* +\|- [a-z] +' "$input" && exec "$uscc" "$@""#);
    for compiler in ["@lowest-bit", "class/ann/bin/uscc"] {
        assert!(count_passes(compiler) * 10 <= core_tests.len() * 7, "{compiler}");
    }
    for compiler in ["@short-circuit-operand", "@no-early-return"] {
        assert_eq!(count_passes(compiler), core_tests.len(), "{compiler}");
    }
}
