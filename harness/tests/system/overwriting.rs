//! No command overwrites an input, a source file, or a file that the user did not name.

use std::fs;

use libtest_mimic::Trial;

use crate::compatibility::copy_fixtures;
use crate::support::{Desk, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("overwrite::run_protects_inputs", &[], run_protects_inputs),
        test("overwrite::autograde_protects_inputs", &[], autograde_protects_inputs),
        test("overwrite::package_replaces_only_packages", &["zip"], package_replaces_only_packages),
        test("overwrite::grade_protects_inputs", &["lli"], grade_protects_inputs),
        test("overwrite::corpus_commands_keep_files", &["cc"], corpus_commands_keep_files),
    ]
}

/// Asserts that `command` fails with `expected_error`, and leaves the file at `path` unchanged.
#[track_caller]
fn assert_refused(desk: &Desk, command: &str, path: &str, expected_error: &str) {
    let original = fs::read(desk.path(path)).unwrap();
    desk.uscheck(command, 2).says(expected_error);
    assert!(fs::read(desk.path(path)).unwrap() == original, "`{command}` changed {path}");
}

fn run_protects_inputs(desk: &Desk) {
    copy_fixtures(desk);
    desk.run_shell("mv profile.toml profile; mv toolchain/driver.sh toolchain/driver");
    desk.write("profile", desk.read("profile").replace("driver.sh", "driver"));
    desk.write("other/golden/a.output", "1\n");
    let command = "run --corpus cases --profile profile --suite parse";
    let protected = [
        ("profile", "an input"),
        ("toolchain/driver", "an input"),
        ("cases/sums/add.usc", "an input"),
        ("cases/golden/sums/add.output", "an input"),
        ("objects/main.usc", "a source file"),
        ("rubric.toml", "a source file"),
        ("other/golden/a.output", "a golden"),
        ("toolchain/reference", "an executable"),
    ];
    for (path, kind) in protected {
        desk.run_shell(&format!("ln -sf {path} link.json"));
        for spelling in [path, "link.json", &format!("absent/../{path}"), &format!("{path}/")] {
            for option in ["--json", "--junit"] {
                assert_refused(desk, &format!("{command} {option} {spelling}"), path, kind);
            }
        }
    }
    desk.run_shell("ln profile hard-link.json");
    assert_refused(desk, &format!("{command} --json hard-link.json"), "profile", "an input");
    desk.uscheck(&format!("{command} --json a --junit ./a"), 2).says("the same file");
    desk.write("notes.txt", "named as the output");
    desk.uscheck(&format!("{command} --json notes.txt"), 0);
    assert_eq!(desk.json("notes.txt")["passed"], 2);
}

fn autograde_protects_inputs(desk: &Desk) {
    copy_fixtures(desk);
    let command = "autograde classroom50 class/cy --rubric rubric.toml --out";
    for path in
        ["rubric.toml", "profile.toml", "late.csv", "class/cy/README", "liveness/empty.live"]
    {
        assert_refused(desk, &format!("{command} {path}"), path, "an input");
    }
    desk.write("release-body.md", "release notes");
    assert_refused(desk, &format!("{command} result.json"), "release-body.md", "exists already");
}

fn package_replaces_only_packages(desk: &Desk) {
    copy_fixtures(desk);
    desk.write("elf", b"\x7fELF");
    desk.run_shell("zip -qr autograder.zip class setup.sh");
    let command = "package gradescope --stage 1 --binary elf";
    assert_refused(desk, command, "autograder.zip", "not a package that uscheck wrote");
    for path in ["autograder.zip", "elf", "late.csv"] {
        assert_refused(desk, &format!("{command} --out absent/../{path}"), path, "not a package");
    }
    for path in ["packages/gradescope.zip", "packages/classroom50.zip"] {
        let original = fs::read(desk.path(path)).unwrap();
        for _ in 0..2 {
            desk.uscheck(&format!("{command} --out {path}"), 0);
        }
        assert_ne!(fs::read(desk.path(path)).unwrap(), original);
    }
}

fn grade_protects_inputs(desk: &Desk) {
    copy_fixtures(desk);
    let command = "grade class --rubric rubric.toml --out";
    desk.uscheck(&format!("{command} absent/../class/out"), 2).says("among the submissions");
    desk.uscheck("merge shard-1 shard-2 --out absent/../shard-1", 2).says("one of the shards");
    desk.write("results/gradebook.csv", "Student,ID,PA3\nAnn,1,\n");
    let with_gradebook = format!("{command} results --gradebook results/gradebook.csv");
    assert_refused(desk, &with_gradebook, "results/gradebook.csv", "would be overwritten");
    desk.run_shell("ln -sf ../late.csv results/grades.csv");
    assert_refused(desk, &format!("{command} results"), "late.csv", "an input");
}

fn corpus_commands_keep_files(desk: &Desk) {
    copy_fixtures(desk);
    for command in ["init", "init absent/.."] {
        assert_refused(desk, command, "rubric.toml", "exists already");
    }
    desk.write("cases/golden/orphan.output", "kept\n");
    let promote = "promote campaign/findings/emit-wrong-rejection-3 --corpus cases";
    for (name, path) in
        [("orphan", "cases/golden/orphan.output"), ("sums/add", "cases/sums/add.usc")]
    {
        assert_refused(desk, &format!("{promote} {name}"), path, "exists already");
    }
    desk.run_shell("ln -sf ../../sums/add.usc cases/golden/sums/add.output");
    assert_refused(desk, "bless --corpus cases sums/add", "cases/sums/add.usc", "an input");
}
