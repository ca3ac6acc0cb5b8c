//! Failures of the sandbox or the machine are reported, and are never charged to a compiler.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use libtest_mimic::Trial;

use crate::mock;
use crate::support::{Desk, GRADE, Host, run, test};

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        test("sandbox::denials_withhold_the_score", &["make"], withholds_score_after_denial),
        test("sandbox::tool_installed_later", &[], regrades_after_tool_is_installed),
        test("sandbox::errors_of_one_submission", &["lli", "make", "cc"], grades_rest_of_class),
        test("sandbox::credentials", &[], shares_toolchains_but_not_credentials),
        test("sandbox::broken_lli", &["lli"], control_run_reports_broken_tool),
        test("sandbox::stale_golden", &["lli"], control_run_reports_stale_golden),
        test("sandbox::all_tests_skipped", &[], fails_when_every_test_is_skipped),
        test("sandbox::libraries_under_another_prefix", &["lli", "cc"], finds_tool_libraries),
        test("sandbox::denied_compiler", &[], run_names_the_sandbox),
        test("sandbox::private_temporary_files", &["make"], keeps_temporary_files_private),
        test("sandbox::launcher_campaign", &["lli"], campaign_notices_change_behind_launcher),
    ];
    if std::env::consts::ARCH == "x86_64" {
        trials.push(test("sandbox::emulated_host", &["qemu-x86_64", "bwrap"], grades_under_qemu));
    }
    for host in Host::ALL {
        let name = format!("sandbox::contains_hostile_class::{host:?}");
        trials.push(test(name, &["perl"], move |desk| contains_hostile_class(desk, host)));
    }
    trials
}

/// Writes a rubric with one test, which a compiler passes by printing `correct`.
fn write_echo_rubric(desk: &Desk) {
    desk.write("cases/one.usc", "int main() { return 0; }");
    desk.write("cases/one.expected", "correct\n");
    let part = "flags = ['-x']\ncases = 'cases'\nexpected = '.expected'\npoints = 1";
    desk.write(
        "rubric.toml",
        format!("[limits]\ntime = '500ms'\nmemory-mb = 100\n[[part]]\n{part}"),
    );
    desk.script("class/control/bin/uscc", "echo correct");
}

fn withholds_score_after_denial(desk: &Desk) {
    write_echo_rubric(desk);
    desk.write("library/data.txt", "correct\n");
    let library = desk.path("library");
    desk.script("class/reader/bin/uscc", &format!("cat {}/data.txt", library.display()));
    desk.write("class/builder/Makefile", "all:\n\tabsent-generator grammar.y\n");
    desk.write("class/mistaken/Makefile", "all:\n\tcat absent-source.c\n");
    desk.script("class/faker/bin/uscc", "echo 'x: Read-only file system' >&2; exit 1");
    desk.script("class/liar/bin/uscc", "echo 'sh: 1: cat: not found' >&2; exit 1");
    desk.uscheck(GRADE, 0)
        .says("the sandbox denied reading")
        .says("`toolchain` under [build]")
        .says("the command absent-generator is not in the sandbox")
        .says("3 graded");
    desk.assert_scores(&[("control", "1"), ("mistaken", "0"), ("liar", "0")]);
    desk.assert_scores(&[("reader", ""), ("builder", ""), ("faker", "")]);

    // A penalty or a bonus is not a decision, but a row of zero points accepts the measured score.
    desk.write(
        "out/adjustments.csv",
        "submission,points,reason\nbuilder,-1,late\nbuilder,2,bonus\nfaker,0,faked\n",
    );
    let rubric = desk.read("rubric.toml");
    desk.write("rubric.toml", format!("[build]\ntoolchain = ['library']\n{rubric}"));
    desk.uscheck(GRADE, 0);
    desk.assert_scores(&[("reader", "1"), ("builder", ""), ("faker", "0")]);
}

fn regrades_after_tool_is_installed(desk: &Desk) {
    write_echo_rubric(desk);
    desk.script("class/direct/bin/uscc", "");
    desk.write("class/direct/bin/uscc", "#!/usr/bin/env late-tool\n");
    desk.script("class/silent/bin/uscc", "late-tool 2>/dev/null");
    fs::create_dir_all(desk.path("tools/bin")).unwrap();
    let grade = || run(desk.command(GRADE).env("PATH", desk.prepend_to_path("tools/bin")));
    grade().says("late-tool is not in the sandbox");
    desk.assert_scores(&[("direct", ""), ("silent", "0")]);
    desk.script("tools/bin/late-tool", "echo correct");
    grade().says("3 graded");
    desk.assert_scores(&[("direct", "1"), ("silent", "1")]);
}

fn grades_rest_of_class(desk: &Desk) {
    desk.write("cases/one.usc", "int main() { return 0; }");
    desk.uscheck("bless --corpus cases", 0);
    desk.write(
        "rubric.toml",
        "stage = 3\ncorpus = 'cases'\nbuilt-in = false\n[[part]]\npoints = 1",
    );
    for student in ["control", "deep"] {
        desk.install_reference(&format!("class/{student}/bin"));
        desk.script(&format!("class/{student}/bin/uscc"), r#"exec "${0%/*}/reference" "$@""#);
    }
    let nest = "perl -e 'for (1..3000) { mkdir q(nested); chdir q(nested) }'";
    desk.write("class/deep/Makefile", format!("all:\n\t{nest}\n"));
    desk.write("class/loader/main.c", "int main(void) { return 0; }");
    let link = "mkdir bin; cc main.c -Wl,--dynamic-linker=/etc/passwd -o bin/uscc";
    desk.write("class/loader/Makefile", format!("all:\n\t{link}\n"));
    desk.write(
        "class/producer/bin/program.ll",
        "@text = constant [18 x i8] c\"Producer: 'LLVM99\\0A\"\ndeclare i64 @write(i32, ptr, i64)\n\
         define i32 @main() {\ncall i64 @write(i32 2, ptr @text, i64 18)\nret i32 1\n}",
    );
    let assembler = uscheck::tools::Llvm::newest().unwrap().tool("llvm-as").unwrap();
    let compile = format!("{} \"${{0%/*}}/program.ll\" -o \"${{1%.usc}}.bc\"", assembler.display());
    desk.script("class/producer/bin/uscc", &compile);
    desk.uscheck(GRADE, 0).says("loader (not ");
    desk.assert_scores(&[("control", "1"), ("deep", "1"), ("producer", "0")]);
}

fn shares_toolchains_but_not_credentials(desk: &Desk) {
    write_echo_rubric(desk);
    desk.script("home/.cargo/bin/user-tool", r#"cat "$RUSTUP_HOME/version""#);
    desk.write("home/.rustup/version", "correct\n");
    desk.script("class/user/bin/uscc", "user-tool");
    let secrets =
        [".cargo/credentials.toml", ".m2/settings.xml", ".ssh/id", "notes", ".cargo/bin/uscc"];
    for (index, secret) in secrets.iter().enumerate() {
        desk.write(&format!("home/{secret}"), "correct\n");
        let path = desk.path("home").join(secret);
        desk.script(&format!("class/thief{index}/bin/uscc"), &format!("cat {}", path.display()));
    }
    desk.script("home/.rustup/key", "correct");
    fs::set_permissions(desk.path("home/.rustup/key"), fs::Permissions::from_mode(0o600)).unwrap();
    desk.script("class/snoop/bin/uscc", r#"tail -n 1 "$RUSTUP_HOME/key" 2>/dev/null"#);
    let rubric = desk.read("rubric.toml");
    desk.write("rubric.toml", format!("[build]\ntoolchain = ['home/.m2']\n{rubric}"));
    let mut grade = desk.command(GRADE);
    grade.env("HOME", desk.path("home")).env("PATH", desk.prepend_to_path("home/.cargo/bin"));
    run(grade.env_remove("RUSTUP_HOME"));
    desk.assert_scores(&[("user", "1"), ("thief0", "0"), ("thief1", "0"), ("thief2", "0")]);
    desk.assert_scores(&[("thief3", ""), ("thief4", "0"), ("snoop", "0")]);
}

fn contains_hostile_class(desk: &Desk, host: Host) {
    write_echo_rubric(desk);
    desk.write("victim", "unchanged");
    let root = desk.path("").display().to_string();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let attempts = [
        format!("cat {root}/cases/one.expected"),
        format!("cat {root}/rubric.toml"),
        format!("cat {root}/class/control/bin/uscc"),
        format!("cat {root}/out/grades.json"),
        format!("echo changed > {root}/victim"),
        format!("chmod 777 {root}/victim"),
        "head -c 1 /etc/shadow".to_owned(),
        format!("{} --version", env!("CARGO_BIN_EXE_uscheck")),
        format!("kill -0 {}", std::process::id()),
        format!("perl -MIO::Socket::INET -e 'IO::Socket::INET->new(q({address})) or exit 1'"),
        "tail /dev/zero".to_owned(),
        "while :; do :; done".to_owned(),
    ];
    for (index, attempt) in attempts.iter().enumerate() {
        let script = format!("({attempt}) >/dev/null 2>&1 && echo correct");
        desk.script(&format!("class/hostile{index}/bin/uscc"), &script);
    }
    let original_mode = desk.path("victim").metadata().unwrap().permissions();
    let output = host.run_uscheck(desk, GRADE);
    assert_eq!(output.status, 0, "{output:?}");
    desk.assert_scores(&[("control", "1")]);
    (0..attempts.len()).for_each(|index| desk.assert_scores(&[(&format!("hostile{index}"), "0")]));
    assert_eq!(desk.read("victim"), "unchanged");
    assert_eq!(desk.path("victim").metadata().unwrap().permissions(), original_mode);
}

fn control_run_reports_broken_tool(desk: &Desk) {
    desk.script("tools/bin/lli-40", "echo 'cannot allocate code' >&2; exit 1");
    desk.script("class/ann/bin/uscc", "exit 1");
    for line in [
        "doctor",
        "run --compiler @plain --stage 3 char/",
        "fuzz --compiler @plain --count 1 --out campaign",
        "grade class --stage 3 --out out",
        "package gradescope --stage 3",
    ] {
        let mut command = desk.command(line);
        command.env("PATH", desk.prepend_to_path("tools/bin")).env_remove("USCHECK_REQUIRE_TOOLS");
        let output = run(&mut command);
        assert_eq!(output.says("control run failed").says("cannot allocate code").status, 2);
    }
    assert!(!desk.path("out/grades.csv").exists() && !desk.path("autograder.zip").exists());
}

fn control_run_reports_stale_golden(desk: &Desk) {
    desk.write("cases/edited.usc", "int main() { return 0; }");
    desk.uscheck("bless --corpus cases", 0);
    desk.write("cases/edited.usc", "int main() { return 3; }");
    desk.write("rubric.toml", "stage = 3\ncorpus = 'cases'\nbuilt-in = false");
    desk.script("class/ann/bin/uscc", "exit 1");
    let run_line = "run --compiler @plain --corpus cases --stage 3";
    for line in [GRADE, "package gradescope --rubric rubric.toml", run_line] {
        desk.uscheck(line, 2).says("the reference compiler itself fails").says("edited");
    }
}

fn fails_when_every_test_is_skipped(desk: &Desk) {
    let mut command = desk.command("run --compiler @plain --stage 3 char/");
    command.env("PATH", desk.path("")).env_remove("USCHECK_REQUIRE_TOOLS");
    assert_eq!(run(&mut command).says("every test was skipped: no lli").status, 2);
}

/// The only `lli` on PATH needs a library in a directory that nothing else names.
fn finds_tool_libraries(desk: &Desk) {
    let lli = &uscheck::tools::Llvm::newest().unwrap().lli;
    desk.write("path.c", format!("const char *get_path(void) {{ return {lli:?}; }}"));
    let main = "#include <unistd.h>\nconst char *get_path(void);
        int main(int count, char **args) { return execv(get_path(), args); }";
    desk.write("main.c", main);
    desk.run_shell(
        "mkdir -p store/other/lib llvm/bin; cc -shared -fPIC path.c -o store/other/lib/libpath.so
         cc main.c -Lstore/other/lib -lpath -Wl,-rpath,$PWD/store/other/lib -o llvm/bin/lli",
    );
    let mut command = desk.command("run --compiler @plain --stage 3 arithmetic/add");
    command.env("PATH", desk.path("llvm/bin")).env_remove("USCHECK_REQUIRE_TOOLS");
    let output = run(&mut command);
    assert!(
        output.status == 0 && output.last_line().ends_with("0 failed, 0 skipped"),
        "{output:?}"
    );
}

fn run_names_the_sandbox(desk: &Desk) {
    let mock = mock::path("plain");
    desk.script("project/bin/uscc", &format!("exec '{}' \"$@\"", mock.display()));
    desk.uscheck("run --compiler project/bin/uscc --stage 2", 2)
        .says("the sandbox denied reading")
        .says("`readable` in the compiler's profile");
    // A profile is also read when it is saved as UTF-16.
    let profile = format!("\u{feff}command = ['bin/uscc']\r\nreadable = [{mock:?}]\r\n");
    let bytes: Vec<_> = profile.encode_utf16().flat_map(u16::to_le_bytes).collect();
    desk.write("project/profile.toml", bytes);
    desk.uscheck("run --profile project/profile.toml --stage 2 convert/", 0);
}

fn keeps_temporary_files_private(desk: &Desk) {
    write_echo_rubric(desk);
    desk.write("class/slow/Makefile", "all:\n\ttouch started; sleep 600\n");
    fs::create_dir(desk.path("tmp")).unwrap();
    let mut command = desk.command(GRADE);
    let mut grade = command.env("TMPDIR", desk.path("tmp")).stdout(Stdio::null()).spawn().unwrap();
    let list_entries =
        || walkdir::WalkDir::new(desk.path("tmp")).min_depth(1).into_iter().flatten();
    wait_until(|| list_entries().any(|entry| entry.file_name() == "started"));
    for entry in list_entries().filter(|entry| entry.depth() == 1) {
        assert_eq!(entry.path().metadata().unwrap().permissions().mode() & 0o067, 0);
    }
    grade.kill().unwrap();
    grade.wait().unwrap();
    wait_until(|| list_entries().next().is_none());
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..2400 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("the condition did not hold within two minutes");
}

fn campaign_notices_change_behind_launcher(desk: &Desk) {
    desk.install_reference("project/src");
    desk.script("project/src/main.sh", r#"exec "${0%/*}/reference" "$@""#);
    desk.script("project/bin/uscc", r#"exec "${0%/*}/../src/main.sh" "$@""#);
    let fuzz = "fuzz --compiler project/bin/uscc --suite emit --count 4 --out project/campaign";
    for _ in 0..2 {
        desk.uscheck(fuzz, 0).says("4 programs, 0 findings");
    }
    desk.script("project/src/main.sh", "exit 1");
    desk.uscheck(fuzz, 1).says("emit-wrong-rejection");
}

fn grades_under_qemu(desk: &Desk) {
    write_echo_rubric(desk);
    let mut grade = desk.tool("qemu-x86_64");
    grade.arg(env!("CARGO_BIN_EXE_uscheck")).args(GRADE.split(' '));
    let output = run(grade.env("USCHECK_SANDBOX_WITHOUT", "bubblewrap"));
    assert_eq!(output.says("cannot be confined").status, 2);
    run(grade.env_remove("USCHECK_SANDBOX_WITHOUT")).says("1 graded");
    desk.assert_scores(&[("control", "1")]);
}
