//! Results directories: regrades, shards, single submissions and notes for staff.

use std::fs;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use libtest_mimic::Trial;

use crate::compatibility::copy_fixtures;
use crate::support::{Desk, GRADE, run, test};

const STUDENTS: [&str; 5] = ["ann", "bob", "cy", "dee", "eve"];
const GRADE_FIXTURES: &str = "grade class --rubric rubric.toml --out results";

pub fn trials() -> Vec<Trial> {
    macro_rules! create_trials {
        ($($name:ident $tools:tt),* $(,)?) => {
            vec![$(test(concat!("results::", stringify!($name)), &$tools, $name)),*]
        };
    }
    create_trials![
        refuses_another_assignment [],
        keeps_absent_students [],
        keeps_absent_student_after_tests_change [],
        replaces_earlier_attempt [],
        keeps_results_after_failed_regrade [],
        resumes_killed_regrade [],
        stays_consistent_when_killed_during_commit ["strace"],
        keeps_modes_and_staff_files [],
        merges_late_submission_once_or_refuses [],
        verifies_legacy_results ["lli"],
        grades_single_submission ["make", "zip"],
        notes_identical_submissions ["zip"],
        notes_reference_compiler ["bash"],
        notes_clang_wrapper ["clang-15"],
    ]
}

/// Writes a rubric with two tests, each of which expects its own name as output.
fn write_rubric(desk: &Desk, top_level_keys: &str, points: u32) {
    for name in ["one", "two"] {
        add_test(desk, name);
    }
    let part = "[[part]]\nflags = ['-x']\ncases = 'cases'\nexpected = '.out'\nfault-cap = 1";
    desk.write("rubric.toml", format!("{top_level_keys}\n{part}\npoints = {points}\n"));
}

fn add_test(desk: &Desk, name: &str) {
    desk.write(&format!("cases/{name}.usc"), "int main() { return 0; }");
    desk.write(&format!("cases/{name}.out"), format!("{name}.usc\n"));
}

/// Submits a compiler that passes every test, and differs from the other students'.
fn add_submissions(desk: &Desk, students: &[&str]) {
    for student in students {
        desk.script(&format!("class/{student}/bin/uscc"), &format!("echo $2 # {student}"));
    }
}

/// Grades `students` out of 10 points.
fn grade_class(desk: &Desk, students: &[&str]) {
    write_rubric(desk, "", 10);
    add_submissions(desk, students);
    desk.uscheck(GRADE, 0);
}

/// Returns the checksum of each file in `out`, apart from hidden ones.
fn list_checksums(desk: &Desk) -> String {
    desk.run_shell("find out -name '.*' -prune -o -type f -exec cksum {} + | sort").stdout
}

fn refuses_another_assignment(desk: &Desk) {
    write_rubric(desk, "title = 'PA3'\nstage = 1", 10);
    add_submissions(desk, &["ann"]);
    desk.uscheck(GRADE, 0);
    desk.write("out/adjustments.csv", "submission,points,reason\nann,-2,late\n");
    let checksums = list_checksums(desk);
    desk.uscheck(&format!("{GRADE} --stage 2"), 2).says("another assignment: stage 1, not 2");
    write_rubric(desk, "title = 'PA4'\nstage = 1", 10);
    desk.uscheck(GRADE, 2).says("another assignment: \"PA3\", not \"PA4\"");
    assert_eq!(list_checksums(desk), checksums);
    write_rubric(desk, "title = 'PA3'\nstage = 1", 20);
    desk.uscheck(GRADE, 0).says("changed: ann: 10 / 10 -> 18 / 20");
}

fn keeps_absent_students(desk: &Desk) {
    grade_class(desk, &STUDENTS);
    let page = desk.read("out/feedback/dee.html");
    desk.run_shell("rm -r class/dee class/eve");
    let output = desk.uscheck(GRADE, 0);
    output.says("absent: dee was kept, with 10 / 10").says("absent: eve").says("5 graded");
    assert!(!output.stdout.contains("changed:"), "{output:?}");
    assert_eq!(desk.read("out/feedback/dee.html"), page);

    write_rubric(desk, "", 20);
    desk.write("out/adjustments.csv", "submission,points,reason\neve,-3,late\n");
    desk.uscheck(GRADE, 0).says("changed: eve: 10 / 10 -> 17 / 20");
    desk.assert_scores(&[("ann", "20"), ("dee", "20"), ("eve", "17")]);
    assert!(desk.read("out/feedback/eve.html").contains("17 / 20"));

    add_submissions(desk, &["eve"]);
    desk.uscheck(&format!("{GRADE} --remove-absent"), 0).says("removed: dee had 20 / 20");
    assert!(!desk.path("out/feedback/dee.html").exists());
    assert!(!desk.read("out/grades.csv").contains("absent"));
}

fn keeps_absent_student_after_tests_change(desk: &Desk) {
    grade_class(desk, &["ann", "bob"]);
    desk.run_shell("rm -r class/bob");
    write_rubric(desk, "", 30);
    add_test(desk, "three");
    desk.write("export.csv", "Username,Score\nann,\nbob,\n");
    for (points, score) in [(-1, 9), (-2, 8)] {
        desk.write("out/adjustments.csv", format!("submission,points,reason\nbob,{points},late\n"));
        desk.uscheck(&format!("{GRADE} --gradebook export.csv --column Score"), 0)
            .says(&format!("absent: bob keeps {score} / 10 from an earlier rubric"));
    }
    assert!(desk.read("out/grades.csv").contains("\nbob,8,10,,-2,"));
    assert_eq!(desk.read("out/gradebook.csv"), "Username,Score\nann,30\nbob,24\n");
    let page = desk.read("out/feedback/bob.html");
    assert!(page.contains(">8 / 10<") && !page.contains("9 / 10"), "{page}");
    add_submissions(desk, &["bob"]);
    desk.uscheck(GRADE, 0).says("changed: bob: 8 / 10 -> 28 / 30");
}

fn replaces_earlier_attempt(desk: &Desk) {
    grade_class(desk, &["leeann_41_901_pa3"]);
    desk.run_shell("rm -r class/*");
    desk.script("class/leeann_41_950_final/bin/uscc", "echo one.usc");
    desk.uscheck(GRADE, 0).says("changed: leeann_41_950_final: 10 / 10 -> 5 / 10").says("1 graded");
    assert_eq!(desk.run_shell("ls out/feedback").stdout, "leeann_41_950_final.html\n");
}

fn keeps_results_after_failed_regrade(desk: &Desk) {
    grade_class(desk, &["ann", "bob"]);
    let checksums = list_checksums(desk);
    for setting in ["command = 'mkae'", "command = 'false'", "interpreter = ['true']"] {
        write_rubric(desk, &format!("[build]\n{setting}"), 10);
        for submissions in ["class", "class/ann"] {
            desk.uscheck(&format!("grade {submissions} --rubric rubric.toml --out out"), 2);
            assert_eq!(list_checksums(desk), checksums, "{setting} on {submissions}");
        }
    }
    desk.uscheck(GRADE, 2).says("2 of 2 submissions that worked now fail");
    desk.uscheck(&format!("{GRADE} --force"), 0).says("changed: bob: 10 / 10 -> 0 / 10");
}

fn resumes_killed_regrade(desk: &Desk) {
    grade_class(desk, &["ann", "bob"]);
    let checksums = list_checksums(desk);
    desk.script("class/ann/bin/uscc", "echo one.usc");
    desk.write("class/bob/slow", "");
    write_rubric(desk, "[build]\ncommand = '[ ! -e slow ] || sleep 60'", 10);
    let mut child =
        desk.command(&format!("{GRADE} --jobs 1")).stdout(Stdio::null()).spawn().unwrap();
    let cache_path = "out/.uscheck-resume/verdicts/ann.json";
    let deadline = Instant::now() + Duration::from_secs(120);
    while !desk.path(cache_path).exists() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(list_checksums(desk), checksums);

    // Only a run that reuses the cache can report this note.
    let mut cache = desk.json(cache_path);
    cache["note"] = "from the cache".into();
    desk.write(cache_path, cache.to_string());
    fs::remove_file(desk.path("class/bob/slow")).unwrap();
    desk.uscheck(GRADE, 0).says("5.00  ann (from the cache)");
    assert_eq!(desk.run_shell("find . -name '.uscheck-*'").stdout, "");
}

/// Kills a regrade at the first system call of each kind that a commit makes, and at a later one.
fn stays_consistent_when_killed_during_commit(desk: &Desk) {
    grade_class(desk, &["ann", "bob"]);
    desk.write("out/notes.txt", "from staff");
    let checksums = list_checksums(desk);
    write_rubric(desk, "", 20);
    for (system_call, index) in [("linkat", 2), ("rename", 1), ("rename", 5), ("renameat2", 2)] {
        let pattern = if system_call == "rename" { "/^rename(at)?$" } else { system_call };
        let mut strace = desk.tool("strace");
        strace.args(["-f", "-b", "execve", "-o", "/dev/null", "-e"]);
        strace.arg(format!("inject={pattern}:signal=KILL:when={index}"));
        let output = run(strace.arg(env!("CARGO_BIN_EXE_uscheck")).args(GRADE.split(' ')));
        assert_eq!(output.status, -1, "{system_call} {index}: {output:?}");
        assert_eq!(list_checksums(desk), checksums, "{system_call} {index}");
    }
    desk.uscheck(GRADE, 0).says("changed: bob: 10 / 10 -> 20 / 20");
    assert_eq!(desk.read("out/notes.txt"), "from staff");
    assert_eq!(desk.run_shell("find . -name '.uscheck-*'").stdout, "");
}

fn keeps_modes_and_staff_files(desk: &Desk) {
    grade_class(desk, &["ann"]);
    desk.run_shell(
        "cd out; mkdir appeals; touch appeals/ann.txt feedback/index.html verdicts/mine.json
         chmod 600 grades.csv verdicts/ann.json; chmod 440 feedback/ann.html; chmod 710 . junit",
    );
    let list_modes = || desk.run_shell("ls -lRa out | awk 'NF > 8 { print $1, $NF }'").stdout;
    let modes = list_modes();
    desk.script("class/ann/bin/uscc", "echo one.usc");
    let output = run(desk
        .command("grade ../class --rubric ../rubric.toml --out .")
        .current_dir(desk.path("out")));
    assert_eq!(output.says("changed: ann: 10 / 10 -> 5 / 10").status, 0);
    assert_eq!(list_modes(), modes);
}

fn merges_late_submission_once_or_refuses(desk: &Desk) {
    write_rubric(desk, "", 10);
    add_submissions(desk, &STUDENTS);
    let grade_shard = |index| desk.uscheck(&format!("{GRADE}{index} --shard {index}/2"), 0);
    let merge = "merge out1 out2 --out out";
    grade_shard(1);
    let mut statuses = Vec::new();
    for (student, count) in ["aaron", "abe", "ada", "al"].into_iter().zip(6..) {
        add_submissions(desk, &[student]);
        grade_shard(2);
        let output = run(&mut desk.command(merge));
        if output.status != 0 {
            output.says(&format!("{student} is in no shard")).says("grade shard 1/2 again");
            grade_shard(1);
            desk.uscheck(merge, 0);
        }
        statuses.push(output.status);
        assert_eq!(desk.read("out/grades.csv").lines().count(), 1 + count);
        desk.assert_scores(&[(student, "10")]);
    }
    assert!(statuses.contains(&0) && statuses.contains(&2), "{statuses:?}");
    desk.uscheck(&format!("{GRADE}1 --shard 2/2"), 2).says("results of shard 1/2, not 2/2");
}

fn verifies_legacy_results(desk: &Desk) {
    copy_fixtures(desk);
    let shard = desk.read("shard-2/grades.json");
    for (student, expected) in [("ann", "ann is in both"), ("dee", "from different submissions")] {
        desk.write("shard-2/grades.json", shard.replace("\"bob\"", &format!("{student:?}")));
        desk.uscheck("merge shard-1 shard-2 --out merged", 2).says(expected);
    }
    desk.run_shell("rm -r class/bob");
    desk.uscheck(GRADE_FIXTURES, 0).says("absent: bob").says("85.00  bob");
    desk.write("rubric.toml", desk.read("rubric.toml").replace("PA3", "PA4"));
    desk.uscheck("grade class --rubric rubric.toml --out shard-1 --shard 1/2", 2)
        .says("another assignment");
}

fn grades_single_submission(desk: &Desk) {
    write_rubric(desk, "", 10);
    desk.script("ann/driver/main.sh", "echo $2");
    desk.write("ann/driver/Makefile", "all:\n\tmkdir ../bin; cp main.sh ../bin/uscc\n");
    desk.write("ann/Makefile", "all:\n\ttest ! -e results\n\t$(MAKE) -C driver\n");
    let grade_in_place = || {
        let mut command = desk.command("grade . --rubric ../rubric.toml");
        let output = run(command.current_dir(desk.path("ann")));
        assert_eq!(output.says("10.00  ann\n").says("1 graded").status, 0);
        desk.json("ann/results/verdicts/ann.json")["fingerprint"].clone()
    };
    desk.run_shell("zip -qr wrapped.zip ann; cd ann; zip -qr ../flat.zip .");
    assert_eq!(grade_in_place(), grade_in_place());
    desk.uscheck("grade ann --rubric rubric.toml --out ann", 2).says("--out must not");
    for name in ["wrapped", "flat"] {
        desk.uscheck(&format!("grade {name}.zip --rubric rubric.toml --out {name}"), 0)
            .says(&format!("10.00  {name}\n1 graded"));
    }

    add_submissions(desk, &["bob", "cy"]);
    desk.write("class/Makefile", "all:\n\tuscheck grade . --out ../out\n");
    desk.uscheck(GRADE, 0).says("2 graded");
    desk.write("class/Makefile", "all:\n\tls */bin/uscc\n");
    desk.uscheck(GRADE, 2).says("pass --layout");
    desk.uscheck(&format!("{GRADE} --layout class"), 0).says("2 graded");
}

/// Asserts that staff see `note` for `student`, who does not.
#[track_caller]
fn assert_staff_note(desk: &Desk, student: &str, note: &str) {
    let csv = desk.read("out/grades.csv");
    let row = csv.lines().find(|row| row.starts_with(&format!("{student},10,")));
    assert!(row.is_some_and(|row| row.contains(note)), "{csv}");
    assert!(desk.read("out/class.html").contains(note));
    for path in [format!("out/feedback/{student}.html"), format!("out/junit/{student}.xml")] {
        assert!(!desk.read(path).contains(note));
    }
}

fn notes_identical_submissions(desk: &Desk) {
    write_rubric(desk, "[build]\nstarter = 'starter'", 10);
    add_submissions(desk, &["ann", "cy", "eve"]);
    desk.run_shell("cd class; zip -qr bob.zip ann; cp -r cy dee; cp -r cy ../starter");
    for index in 1..=3 {
        desk.uscheck(&format!("{GRADE}{index} --shard {index}/3"), 0);
    }
    desk.uscheck("merge out1 out2 out3 --out out", 0).says("10.00  eve\n");
    assert_staff_note(desk, "ann", "identical to bob");
    assert_staff_note(desk, "bob", "identical to ann");
    assert_staff_note(desk, "dee", "identical to the starter code");
    assert!(!desk.read("out/grades.csv").contains("identical to cy"));
}

/// Submits a compiler that passes the rubric's tests, and otherwise runs `command`.
fn add_wrapper(desk: &Desk, student: &str, command: &str) {
    let body = format!("[ \"$1\" != -x ] || exec echo $2\n{command}");
    desk.script(&format!("class/{student}/bin/uscc"), &body);
}

fn notes_reference_compiler(desk: &Desk) {
    write_rubric(desk, "[build]\ntoolchain = ['tools']", 10);
    desk.install_reference("tools");
    add_wrapper(desk, "ann", &format!("exec {:?} -M \"$@\"", desk.path("tools/reference")));
    add_submissions(desk, &["bob", "cy"]);
    fs::copy(desk.path("tools/mock"), desk.path("class/bob/helper")).unwrap();
    desk.uscheck(GRADE, 0).says("10.00  cy\n");
    assert_staff_note(desk, "ann", "byte-identical to the reference compiler");
    assert_staff_note(desk, "bob", "contains a copy of the reference compiler");
}

fn notes_clang_wrapper(desk: &Desk) {
    write_rubric(desk, "", 10);
    add_wrapper(desk, "ann", "tool=clang-15; exec $tool -w -xc -c -emit-llvm \"$1\"");
    let assemble = "echo 'define i32 @main() { ret i32 0 }' > a.ll; clang-15 -c -emit-llvm a.ll";
    add_wrapper(desk, "bob", &format!("{assemble} -o \"${{1%.usc}}.bc\""));
    desk.uscheck(GRADE, 0).says("10.00  bob\n");
    assert_staff_note(desk, "ann", "as a wrapper around clang would");
}
