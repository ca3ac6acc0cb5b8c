//! Runs the commands that the manual shows, each page in a folder of its own.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::mock;
use crate::support::{Desk, run, test};

const PAGES: [&str; 11] = [
    "README.md",
    "docs/students.md",
    "docs/running.md",
    "docs/cases.md",
    "docs/fuzzing.md",
    "docs/grading.md",
    "docs/gradebooks.md",
    "docs/uscc.md",
    "docs/linking.md",
    "docs/native.md",
    "docs/pic.md",
];

/// Status 1 is expected, since the compiler at hand is faulty. What builds the checkout is not run.
const PREAMBLE: &str = r#"
uscheck() { "$USCHECK" "$@" || [ $? = 1 ]; }
uscc() { ./uscc "$@"; }
lli() { lli-15 "$@"; }
opt() { opt-15 "$@"; }
mkdir -p .local/share/man/man1 .local/share/bash-completion/completions include
cc -c -x c /dev/null -o helper.o
cargo() { :; }
"#;

pub fn trials() -> Vec<Trial> {
    PAGES
        .map(|page| {
            test(format!("manual::{page}"), &["lli-15", "opt-15"], move |desk| follow(desk, page))
        })
        .into()
}

fn follow(desk: &Desk, page: &str) {
    fs::copy(mock::path("plain"), desk.path("mock-plain")).unwrap();
    fs::hard_link(desk.path("mock-plain"), desk.path("mock-computed-address")).unwrap();
    fs::hard_link(desk.path("mock-plain"), desk.path("uscc")).unwrap();
    for name in ["sort.usc", "main.usc"] {
        desk.write(name, include_str!("../../corpus/programs/insertion-sort.usc"));
    }
    desk.script("bin/uscc", "exec \"${0%/*}/../mock-computed-address\" \"$@\"");
    desk.script("submissions/ann/bin/uscc", "exit 1");
    desk.script("ci/test", "");
    desk.write("export.csv", "Student,ID,PA3\nAnn,1,\n");
    desk.write("mine.usc", "int main() { char s[] = \"ab\"; int i = 1; printf(&s[i]); return 0; }");

    let text =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(page)).unwrap();
    let blocks = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    let script = blocks
        .collect::<String>()
        .replace("--time 8h", "--count 48")
        .replace("--time 20s", "--count 48");
    assert!(script.contains("usc"));
    let mut shell = desk.tool("sh");
    let ran = run(shell
        .env("HOME", desk.path(""))
        .env("USCHECK", env!("CARGO_BIN_EXE_uscheck"))
        .args(["-exc", &format!("{PREAMBLE}{script}")]));
    assert_eq!(ran.status, 0, "{}", ran.stderr);
}
