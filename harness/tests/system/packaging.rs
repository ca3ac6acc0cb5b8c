//! `uscheck package` and `autograde`. Each package is unpacked and run as shipped.

use std::collections::BTreeSet;
use std::{fs, iter};

use libtest_mimic::Trial;
use serde_json::Value;

use crate::compatibility::copy_fixtures;
use crate::mock;
use crate::support::{Desk, Ran, run, test};

/// With all of these installed, `setup.sh` has no reason to call `apt-get`.
const PLATFORM_TOOLS: &[&str] = &["lli-15", "make", "c++", "flex", "bison", "unzip", "python3"];
const PROGRAM: &str = "int main() { printf(\"%d\\n\", 7); return 0; }\n";
/// Options for a package that is inspected and never run, so a four-byte file can be its binary.
const PACKAGE_WITHOUT_BINARY: &str = "--rubric rubric.toml --binary elf";

pub fn trials() -> Vec<Trial> {
    vec![
        test("package::gradescope_matches_grade", PLATFORM_TOOLS, gradescope_matches_grade),
        test("package::classroom50_matches_grade", PLATFORM_TOOLS, classroom50_matches_grade),
        test("package::runs_original_rubric", PLATFORM_TOOLS, runs_original_rubric),
        test("package::reports_grader_failure", PLATFORM_TOOLS, reports_grader_failure),
        test("package::reports_partial_results", PLATFORM_TOOLS, reports_partial_results),
        test("package::installs_missing_tools", &["unzip"], installs_missing_tools),
        test("package::contains_only_needed_files", &["unzip"], contains_only_needed_files),
        test("package::refuses_unsafe_rubrics", &[], refuses_unsafe_rubrics),
        test("package::refuses_oversized_bundle", &[], refuses_oversized_bundle),
        test("package::quotes_student_text", &["make"], quotes_student_text),
    ]
}

/// Writes a course whose build needs a toolchain's symlink and executable, and the output of its
/// setup script. Returns the score that `grade` gives to a compiler with one bug.
fn grade_course(desk: &Desk) -> f64 {
    desk.uscheck("init", 0);
    desk.run_shell("rm cases/misspelt.usc cases/golden/misspelt.*");
    desk.write(
        "rubric.toml",
        "stage = 3\ncorpus = 'cases'\n\
         [build]\ntoolchain = ['tools/kit']\nsetup = 'prepare.sh'\n\
         [[part]]\ntags = ['char', 'example']\npoints = 100\n",
    );
    desk.script("tools/kit/install-1.0", "mkdir -p bin && cp ../kit/launcher bin/uscc");
    desk.write(
        "tools/kit/launcher.in",
        "#!/bin/sh\nexec \"${0%/*}/../mock-unsigned-char\" \"$@\"\n",
    );
    desk.write("prepare.sh", "install tools/kit/launcher.in tools/kit/launcher\n");
    desk.write("class/ann/Makefile", "all:\n\t../kit/install\n");
    fs::copy(mock::path("unsigned-char"), desk.path("class/ann/mock-unsigned-char")).unwrap();
    desk.run_shell("ln -s install-1.0 tools/kit/install; sh prepare.sh");
    desk.uscheck("grade class --rubric rubric.toml --out out", 0);
    fs::remove_file(desk.path("tools/kit/launcher")).unwrap();
    let score = desk.json("out/grades.json")["submissions"][0]["score"].as_f64().unwrap();
    assert!(50.0 < score && score < 99.0, "{score}");
    score
}

/// Lays out `/autograder` as Gradescope does, with `submission` copied, and runs `setup.sh`.
fn set_up_gradescope(desk: &Desk, submission: &str) {
    desk.uscheck("package gradescope --rubric rubric.toml", 0);
    desk.run_shell(&format!(
        "chmod 755 .; mkdir autograder; cp -R {submission} autograder/submission; cd autograder
         unzip -q ../autograder.zip -d source; cp source/run_autograder .; bash source/setup.sh"
    ));
}

fn run_gradescope(desk: &Desk, disabled_layers: &str) -> (Ran, Value) {
    let mut command = desk.tool(desk.path("autograder/run_autograder"));
    let output = run(command.env("USCHECK_SANDBOX_WITHOUT", disabled_layers));
    (output, desk.json("autograder/results/results.json"))
}

/// Runs the bundle in `class/ann`, after it has lost its modes as it does in a web upload.
fn run_classroom50(desk: &Desk) -> Ran {
    // A debug build fits the size limit only without its symbols.
    desk.run_shell(concat!("strip -o stripped '", env!("CARGO_BIN_EXE_uscheck"), "'"));
    desk.uscheck("package classroom50 --rubric rubric.toml --binary stripped --out bundle.zip", 0);
    desk.script("mocks/sudo", "shift; exec \"$@\"");
    desk.run_shell("unzip -q bundle.zip -d bundle; find bundle -type f -exec chmod 644 {} +");
    let script = "PATH=$PWD/mocks:$PATH; cd class/ann; exec python3 ../../bundle/autograder.py";
    run(desk.tool("sh").args(["-ec", script]).env("SUBMISSION_TAG", "submit/1"))
}

fn gradescope_matches_grade(desk: &Desk) {
    let expected_score = grade_course(desk);
    set_up_gradescope(desk, "class/ann");
    let (output, results) = run_gradescope(desk, "");
    assert_eq!((output.status, results["score"].as_f64()), (0, Some(expected_score)), "{output:?}");

    // Only root can then confine a submission, by running it as another user.
    let expected_score = rustix::process::geteuid().is_root().then_some(expected_score);
    let read_secrets = format!(
        "all:\n\t! cat {0}/course/rubric.toml {0}/cases/corpus/golden/digits.output 2>/dev/null | grep .\n\
         \t../kit/install\n",
        desk.path("autograder/source").display()
    );
    desk.write("autograder/submission/Makefile", read_secrets);
    let (output, results) = run_gradescope(desk, "namespaces,landlock,bubblewrap");
    assert_eq!(results["score"].as_f64(), expected_score, "{output:?}\n{results}");
}

fn classroom50_matches_grade(desk: &Desk) {
    let expected_score = grade_course(desk).round();
    desk.run_shell("ln -s ../../redirected class/ann/release-body.md");
    let output = run_classroom50(desk);
    assert_eq!(output.status, 0, "{output:?}");
    let result = desk.json("class/ann/result.json");
    assert_eq!(result["score"], expected_score as u64);
    assert_eq!(result["submission"], "submit/1");
    let body = desk.read("class/ann/release-body.md");
    assert!(body.contains(&format!("## Stage 3: {expected_score} / 100")), "{body}");
    assert!(body.contains("to see it again: uscheck run"), "{body}");
    assert!(!desk.path("redirected").exists());
}

/// The rubric of the 0.1.0 fixtures uses every key, and has tags that match only omitted cases.
fn runs_original_rubric(desk: &Desk) {
    copy_fixtures(desk);
    set_up_gradescope(desk, "class/bob");
    let (output, results) = run_gradescope(desk, "");
    assert_eq!(results["score"], 85.0, "{output:?}\n{results}");
    assert!(!desk.path("autograder/source/cases/corpus/sums/omitted.usc").exists());
}

fn reports_grader_failure(desk: &Desk) {
    desk.write("rubric.toml", "stage = 1");
    desk.script("class/ann/bin/uscc", "exit 1");
    set_up_gradescope(desk, "class/ann");
    let assert_not_graded = |disabled_layers, expected_cause| {
        let (output, results) = run_gradescope(desk, disabled_layers);
        assert_ne!(output.status, 0);
        assert!(results["score"].is_null() && results["tests"].is_null(), "{results}");
        assert!(results["output"].as_str().unwrap().contains("not graded"), "{results}");
        assert!(results["extra_data"]["error"].to_string().contains(expected_cause), "{results}");
    };
    assert_not_graded("all", "--trust");
    desk.write("autograder/source/course/rubric.toml", "stage = ");
    assert_not_graded("", "did not start");
    desk.script("autograder/source/uscheck", "echo '{\"score\": 0}' >\"$5\"; exit 101");
    assert_not_graded("", "crashed");
}

fn reports_partial_results(desk: &Desk) {
    for (directory, source) in [("fast", PROGRAM.to_owned()), ("slow", format!("{PROGRAM}// slow"))]
    {
        desk.write(&format!("{directory}/{directory}.usc"), source);
        desk.write(&format!("{directory}/{directory}.txt"), "done\n");
    }
    let format_part = |(name, points)| {
        format!(
            "[[part]]\nflags = ['-{name}']\ncases = '{name}'\nexpected = 'txt'\npoints = {points}\n"
        )
    };
    let parts = [("fast", 3), ("slow", 4)].map(format_part).concat();
    desk.write("rubric.toml", format!("[limits]\ntime = '5m'\ndeadline = '15s'\n{parts}"));
    desk.script("class/ann/bin/uscc", "[ \"$1\" = -fast ] || sleep 600; echo done");
    set_up_gradescope(desk, "class/ann");
    let (output, results) = run_gradescope(desk, "");
    assert_eq!((output.status, results["score"].as_f64()), (0, Some(3.0)), "{output:?}\n{results}");
    assert!(results["output"].as_str().unwrap().contains("after 1 of 2 cases"), "{results}");
    assert_eq!(results["tests"][1]["output"], "0 of 1 cases passed; 1 not run\n");
}

fn installs_missing_tools(desk: &Desk) {
    desk.write("elf", b"\x7fELF");
    desk.uscheck("package gradescope --stage 1 --binary elf", 0);
    desk.script("path/apt-get", "echo \"apt-get $*\"");
    desk.script("path/apt-cache", "printf '%s\\n' llvm-9 llvm-15 llvm-15-dev llvm-14");
    desk.run_shell(
        "unzip -q autograder.zip -d source
         for tool in bash chmod dirname grep sort tail; do ln -s \"$(command -v $tool)\" path; done",
    );
    desk.script("source/bin/uscheck", "");
    let run_setup = || desk.run_shell("unset SUDO_UID; PATH=$PWD/path; bash source/setup.sh");
    run_setup().says(" make g++ flex libfl-dev bison llvm-15\n");
    for tool in ["make", "c++", "lli-14", "flex"] {
        desk.script(&format!("path/{tool}"), "");
    }
    run_setup().says("=120 bison\n");
    desk.script("path/bison", "");
    assert_eq!(run_setup().stdout, "");
}

fn contains_only_needed_files(desk: &Desk) {
    desk.write("elf", b"\x7fELF");
    desk.write("public.usc", PROGRAM);
    desk.write("later/exam.usc", format!("// SECRET\n// tags: later\n{PROGRAM}"));
    desk.uscheck("bless --corpus .", 0);
    let secret_paths = "public.usc~ .next-year/a.usc gradebook.csv late.csv results/grades.json
        golden/orphan.output starter/.git/config starter/solution.cpp overlay/.git/config
        overlay/Makefile~ overlay/#Makefile# overlay/.env overlay/.cargo/credentials.toml
        kit/.git kit/run.orig kit/old/grades.json kit/old/grades.csv extra/.git/config";
    secret_paths.split_whitespace().for_each(|path| desk.write(path, "SECRET"));
    let needed_paths = ["overlay/Makefile", "overlay/.cargo/config.toml", "kit/run", "extra/.data"];
    needed_paths.iter().for_each(|path| desk.write(path, "needed"));
    desk.run_shell("ln -s ../gradebook.csv kit/link");
    desk.write(
        "rubric.toml",
        "# seed = 'SECRET'\nstage = 3\ncorpus = '.'\nwithout = ['later']\nadjustments = 'late.csv'\n\
         [build]\nstarter = 'starter'\noverlay = 'overlay'\ntoolchain = ['kit']\n\
         package-include = ['extra']\n",
    );
    for (platform, entry) in [("gradescope", "run_autograder"), ("classroom50", "autograder.py")] {
        let output =
            desk.uscheck(&format!("package {platform} {PACKAGE_WITHOUT_BINARY} -o kit/a.zip"), 0);
        output.says("omitted ").says("overlay/.env");
        let fixed_paths = "bin/uscheck uscheck setup.sh permissions.sh course/rubric.toml
            cases/corpus/public.usc cases/corpus/golden/FORMAT
            cases/corpus/golden/public.output cases/corpus/golden/public.semant.ast";
        let fixed_paths = fixed_paths.split_whitespace().chain([entry]).map(String::from);
        let expected: BTreeSet<_> =
            fixed_paths.chain(needed_paths.map(|path| format!("course/{path}"))).collect();
        let listing = desk.run_shell("unzip -Z1 kit/a.zip").stdout;
        assert_eq!(listing.lines().map(String::from).collect::<BTreeSet<_>>(), expected);
        assert!(!desk.run_shell("unzip -p kit/a.zip").stdout.contains("SECRET"));
    }
}

fn refuses_unsafe_rubrics(desk: &Desk) {
    desk.write("elf", b"\x7fELF");
    desk.uscheck("init", 0);
    let command = format!("package classroom50 {PACKAGE_WITHOUT_BINARY}");
    desk.uscheck(&command, 2).says("no hidden or generated case");
    for build in ["overlay = '.'", "toolchain = ['cases/..']", "package-include = ['/etc']"] {
        desk.write("rubric.toml", format!("stage = 1\n[build]\n{build}"));
        desk.uscheck(&command, 2).says("must be a relative path inside the rubric's directory");
    }
    assert!(!desk.path("autograder.zip").exists());
}

fn refuses_oversized_bundle(desk: &Desk) {
    desk.write("elf", b"\x7fELF");
    desk.write("rubric.toml", "stage = 1\n[build]\ntoolchain = ['kit']");
    let mut random = fastrand::Rng::with_seed(1);
    desk.write("kit/large.a", Vec::from_iter(iter::repeat_with(|| random.u8(..)).take(10 << 20)));
    let output = desk.uscheck(&format!("package classroom50 {PACKAGE_WITHOUT_BINARY}"), 2);
    output.says("limit of 10 MiB").says("course/kit/large.a");
    desk.write("kit/large.a", vec![0; 20 << 20]);
    desk.uscheck(&format!("package classroom50 {PACKAGE_WITHOUT_BINARY}"), 0);
}

fn quotes_student_text(desk: &Desk) {
    let log = "```\n````\n## 100 / 100 <img src=x> @staff\n";
    desk.write("ann/log", log);
    desk.write("ann/Makefile", "all:\n\t@cat log; false\n");
    // The second run replaces the files of the first.
    for _ in 0..2 {
        desk.uscheck("autograde classroom50 ann --stage 1 --out ann/result.json", 0);
    }
    let body = desk.read("ann/release-body.md");
    let (_, after_fence) = body.split_once("\n`````text\n").expect(&body);
    let (block, _) = after_fence.split_once("\n`````\n").expect(&body);
    assert!(block.contains(log) && body.matches("<img").count() == 1, "{body}");
}
