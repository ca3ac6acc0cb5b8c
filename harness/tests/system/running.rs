//! `uscheck run` and `uscheck bless`.

use std::fs;

use libtest_mimic::Trial;

use crate::mock::{self, CORRECT, FAULTY, LAZY, Quirk};
use crate::support::{Desk, run, test};

const SUM: &str = "int main() {\n    printf(\"%d\\n\", 3 + 4);\n    return 0;\n}\n";

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        test("run::broken_compilers_pass_nothing", &["lli"], broken_compilers_pass_nothing),
        test("run::failures_are_diagnosed", &["lli"], failures_are_diagnosed),
        test("run::an_early_return_is_only_advisory", &["lli"], an_early_return_is_only_advisory),
        test("run::a_new_case_takes_a_file_and_bless", &[], a_new_case_takes_a_file_and_bless),
        test("run::the_course_layout_is_read_as_saved", &[], the_course_layout_is_read_as_saved),
        test("run::a_profile_gives_other_flags", &["lli"], a_profile_gives_other_flags),
        test("run::an_idle_optimiser_fails_on_branches_too", &["lli"], |desk| {
            desk.uscheck("run --compiler @no-optimiser --stage 5 branch/always-true", 1);
        }),
        test("run::a_linked_compiler_sees_both_folders", &[], a_linked_compiler_sees_both_folders),
        test("run::stage_six_is_checked", &[], stage_six_is_checked),
        test("run::mistakes_are_status_two", &[], mistakes_are_status_two),
    ];
    for &(name, quirk) in FAULTY.iter().chain(LAZY) {
        let cases = match quirk {
            Quirk::Overlooks(_) => "--suite semantic",
            Quirk::Assembly(..) => "--suite asm char/",
            Quirk::Optimised(_) | Quirk::Passes(_) => "--suite opt hoist/ fold/ branch/",
            _ => "--suite emit",
        };
        trials.push(test(format!("run::catches::{name}"), &["lli"], move |desk| {
            let ran = desk.uscheck(&format!("run --compiler @{name} {cases}"), 1);
            assert!(!ran.last_line().starts_with("0 passed") || name == "no-ssa", "{}", ran.stdout);
        }));
    }
    for &(name, _) in CORRECT {
        let needs: &[_] = if name == "clang" { &["lli", "clang-15", "opt-15"] } else { &["lli"] };
        trials.push(test(format!("run::spares::{name}"), needs, move |desk| {
            let ran = desk.uscheck(&format!("run --compiler @{name} --suite semantic,emit,opt"), 0);
            assert!(
                ran.last_line().ends_with(" 0 skipped") || name == "no-early-return",
                "{}",
                ran.stdout
            );
            desk.uscheck(&format!("run --compiler @{name} --suite asm register/"), 0)
                .says(" 0 skipped");
        }));
    }
    trials
}

fn broken_compilers_pass_nothing(desk: &Desk) {
    let compilers = [
        ("exit 0", "missing-output"),
        ("exit 1", "wrong-rejection"),
        ("kill -SEGV $$", "compiler-crash"),
        ("while :; do :; done", "compiler-hang"),
        ("exec sleep 1000", "compiler-hang"),
        ("exec yes", "compiler-over-limit"),
        ("for last; do :; done; echo text > \"${last%.usc}.bc\"", "invalid-output"),
    ];
    for (body, fault) in compilers {
        desk.script("bin/uscc", body);
        let ran = desk
            .uscheck("run --compiler bin/uscc --time-limit 200ms --json r.json check/ char/", 1);
        assert!(ran.last_line().starts_with("0 passed"), "{body}: {}", ran.stdout);
        assert!(desk.read("r.json").contains(fault), "{body} is not a {fault}");
    }
}

fn failures_are_diagnosed(desk: &Desk) {
    let ran = desk.uscheck("run --compiler @short-circuit-operand --stage 3 --junit r.xml", 1);
    ran.says("failures have `&&` or `||` other than as a whole condition").says("rule:      run.");
    assert!(desk.read("r.xml").contains("type=\"wrong-rejection\""));
    let repeat = ran.stdout.lines().find_map(|line| line.strip_prefix("  reproduce: uscheck "));
    assert_eq!(desk.uscheck(repeat.unwrap(), 1).last_line(), "0 passed, 1 failed, 0 skipped");
}

fn an_early_return_is_only_advisory(desk: &Desk) {
    let run = "run --compiler @no-early-return --stage 3 early-return/";
    desk.uscheck(run, 0).says("ADVISORY");
    desk.uscheck(&format!("{run} --with early-return"), 1);
}

fn a_new_case_takes_a_file_and_bless(desk: &Desk) {
    desk.write("mine/sum.usc", SUM);
    desk.uscheck("run --corpus mine", 2).says("uscheck bless");
    desk.uscheck("bless --corpus mine", 0).says("added    sum.output");
    desk.uscheck("run --corpus mine --suite semantic,emit", 0).says("2 passed, 0 failed");
    desk.write("mine/golden/sum.output", "7 \n");
    desk.uscheck("run --corpus mine --suite emit", 1).says("- 7·").says("+ 7\n");
    desk.write("mine/undefined.usc", "int main() { int a[1]; return a[0]; }");
    desk.uscheck("bless --corpus mine", 1).says("changed  sum.output").says("never written");
}

fn the_course_layout_is_read_as_saved(desk: &Desk) {
    desk.write("tests/sum.usc", SUM.replace('\n', "\r\n"));
    desk.write("tests/._sum.usc", b"\0\x05\x16\x07");
    desk.write("tests/unused.usc", SUM);
    desk.write("tests/expected/sum.output", "\u{feff}7\r\n");
    desk.uscheck("run --corpus tests --suite emit,opt", 0).says("2 passed, 0 failed");
}

fn a_profile_gives_other_flags(desk: &Desk) {
    let mock = mock::path("plain");
    let body = format!("[ \"$1\" = --tree ] && exec '{}' -a \"$2\"; exit 1", mock.display());
    desk.script("old/cc", &body);
    let profile = format!(
        "command = ['cc']\nreadable = ['{}']\nsuites = ['semantic']\n[flags]\nsemantic = ['--tree']\n",
        mock.display()
    );
    desk.write("old/profile.toml", format!("\u{feff}{}", profile.replace('\n', "\r\n")));
    desk.uscheck("run --profile old/profile.toml convert/", 0);
    desk.uscheck("run --compiler old/cc --suite semantic convert/", 1);
}

fn a_linked_compiler_sees_both_folders(desk: &Desk) {
    let data = desk.path("work/data.txt");
    desk.write("work/data.txt", "");
    desk.script(
        "cache/cc",
        &format!(
            "cat '{}' && exec '{}' \"$@\"",
            data.display(),
            desk.path("cache/mock-plain").display()
        ),
    );
    fs::copy(mock::path("plain"), desk.path("cache/mock-plain")).unwrap();
    std::os::unix::fs::symlink("../cache/cc", desk.path("work/cc")).unwrap();
    desk.uscheck("run --compiler work/cc --suite semantic convert/", 0);
}

fn stage_six_is_checked(desk: &Desk) {
    let mock = mock::path("plain");
    desk.write("profile.toml", format!("command = ['./cc']\nreadable = ['{}']\n", mock.display()));
    let run = |after: &str, status| {
        desk.script("cc", &format!("for last; do :; done; '{}' \"$@\" {after}", mock.display()));
        desk.uscheck("run --profile profile.toml --stage 6 many-live-values", status)
    };
    run("", 0).says("1 passed");
    run("> /dev/null", 1).says("printed no removal");
    run("| sed 's/Found neighbors=/&9/'", 1).says("asm.colouring");
    if cfg!(target_arch = "x86_64") {
        run("; sed -i 's/^main:/&\\n\\tincq %r15/' \"${last%.usc}.s\"", 1).says("r15 changed");
    }
}

fn mistakes_are_status_two(desk: &Desk) {
    desk.uscheck("run --compiler nowhere/uscc", 2).says("does not exist");
    desk.uscheck("run no-such-case", 2).says("no case matches");
    desk.uscheck("run --without recurson", 2).says("did you mean 'recursion'");
    desk.uscheck("eval /dev/zero", 2).says("limit of 64 MiB");
    desk.uscheck("run token/crlf --json /dev/full", 2).says("cannot write /dev/full");
    desk.uscheck("run --corpus .", 2).says("no .usc file");
    desk.uscheck("bless", 2).says("name a --corpus");
    desk.write("dashed/-d.usc", SUM);
    desk.uscheck("bless --corpus dashed", 1).says("rename it");
    for (line, why) in [("#!/no/python2 -u\n", "asks for /no/python2,"), ("#!/bin/sh\r\n", "CR LF")]
    {
        desk.script("cc", "");
        desk.write("cc", line);
        desk.uscheck("run --compiler ./cc --stage 2", 2).says(why);
    }
    for (kilobytes, why) in [(200_000, "`ulimit -v` is set"), (800_000, "limit of 64 MiB")] {
        let capped = format!("ulimit -v {kilobytes}; exec \"$0\" eval /dev/zero");
        let ran = run(desk.tool("sh").args(["-c", &capped, env!("CARGO_BIN_EXE_uscheck")]));
        assert_eq!(ran.says(why).status, 2);
    }
}
