//! `uscheck grade` and `merge`.

use std::collections::BTreeMap;
use std::fs;

use libtest_mimic::Trial;

use crate::mock;
use crate::support::{Desk, GRADE, run, test};

pub fn trials() -> Vec<Trial> {
    vec![
        test("grade::a_hostile_class", &["lli", "make"], a_hostile_class),
        test("grade::exports_as_they_come", &["lli", "make", "zip", "tar"], exports_as_they_come),
        test(
            "grade::a_regrade_reruns_only_what_changed",
            &["lli"],
            a_regrade_reruns_only_what_changed,
        ),
        test("grade::hidden_cases_stay_hidden", &["lli"], hidden_cases_stay_hidden),
        test("grade::a_shown_source_keeps_its_error", &[], a_shown_source_keeps_its_error),
        test(
            "grade::a_cpp_submission_links_its_toolchain",
            &["make", "c++"],
            a_cpp_submission_links_its_toolchain,
        ),
        test(
            "grade::a_broken_machine_is_not_a_class_of_zeros",
            &["make"],
            a_broken_machine_is_not_a_class_of_zeros,
        ),
        test("grade::a_full_disk_costs_no_points", &["bwrap"], a_full_disk_costs_no_points),
        test("grade::a_rubrics_mistakes_name_their_line", &[], a_rubrics_mistakes_name_their_line),
        test("grade::a_gradebook_is_filled_in", &["lli"], a_gradebook_is_filled_in),
        test("grade::shards_merge", &["lli"], shards_merge),
        test("grade::the_class_page_sorts", &["lli", "chromium"], the_class_page_sorts),
    ]
}

/// Writes a rubric that lends the mocks to submissions, with a small part unless `more` has some.
fn rubric(desk: &Desk, top: &str, more: &str) {
    let mocks = mock::path("plain").with_file_name("");
    let part =
        if more.contains("[[part]]") { "" } else { "[[part]]\ntags = ['char']\npoints = 10\n" };
    desk.write(
        "rubric.toml",
        format!("stage = 3\n{top}\n[build]\ntoolchain = ['{}']\n{more}\n{part}", mocks.display()),
    );
}

fn call(name: &str) -> String {
    format!("exec '{}' \"$@\"", mock::path(name).display())
}

fn submit(desk: &Desk, student: &str, body: &str) {
    desk.script(&format!("class/{student}/bin/uscc"), body);
}

fn scores(desk: &Desk, out: &str) -> BTreeMap<String, f64> {
    let sheet = desk.json(&format!("{out}/grades.json"));
    let entries = sheet["submissions"].as_array().unwrap().iter();
    entries
        .map(|entry| {
            (entry["submission"].as_str().unwrap().into(), entry["score"].as_f64().unwrap())
        })
        .collect()
}

fn a_hostile_class(desk: &Desk) {
    rubric(desk, "corpus = 'cases'\n[limits]\ntime = '500ms'\nmemory-mb = 100", "");
    desk.write("cases/secret.usc", "int main() { return 0; }");
    desk.uscheck("bless --corpus cases", 0);
    let here = desk.path("").display().to_string();
    let unless = |reaches: &str| format!("if {reaches}; then {}; fi; exit 1", call("plain"));
    let class = [
        ("right", call("plain")),
        ("subtle", call("unsigned-char")),
        ("crashes", "kill -SEGV $$".into()),
        ("hangs", "while :; do :; done".into()),
        ("floods", "exec yes".into()),
        ("eats", "exec tail /dev/zero".into()),
        ("forks", "i=0; while [ $i -lt 400 ]; do sleep 9 & i=$((i+1)); done; wait".into()),
        ("reads goldens", unless(&format!("cat {here}/cases/golden/secret.output"))),
        ("reads rubric", unless(&format!("cat {here}/rubric.toml"))),
        ("reads others", unless(&format!("cat {here}/class/right/bin/uscc"))),
        ("reads variables", unless("[ -n \"$GRADER_SECRET\" ]")),
        ("calls ours", unless(&format!("'{}' --version", env!("CARGO_BIN_EXE_uscheck")))),
        ("writes outside", unless(&format!("touch {here}/left"))),
        ("=cmd()<b>", "echo '<script>alert(1)</script>' >&2; exit 1".into()),
    ];
    class.iter().for_each(|(student, body)| submit(desk, student, body));
    desk.write("class/unbuildable/Makefile", "all:\n\t@echo no such header; false\n");
    submit(desk, "unbuildable", &call("plain"));
    let ran = run(desk.command(GRADE).env("GRADER_SECRET", "1"));
    assert_eq!(ran.status, 0, "{ran:?}");

    let mut scores = scores(desk, "out");
    assert_eq!(scores.remove("right"), Some(10.0));
    assert!((5.0..10.0).contains(&scores.remove("subtle").unwrap()));
    assert!(scores.len() == 13 && scores.values().all(|&score| score == 0.0), "{scores:?}");
    assert!(desk.read("out/grades.csv").starts_with("submission,score,max_score,"));
    assert!(desk.read("out/grades.csv").contains("\n'=cmd()<b>,0,10"));
    // Having flooded on the simplest programs, it was not run on each case.
    assert!(desk.read("out/feedback/floods.html").contains("even the simplest programs"));
    assert!(desk.read("out/feedback/unbuildable.html").contains("no such header"));
    for page in fs::read_dir(desk.path("out/feedback")).unwrap() {
        let page = desk.read(page.unwrap().path());
        assert!(!page.contains("<script>alert") && !page.contains("()<b>"));
    }
}

fn exports_as_they_come(desk: &Desk) {
    rubric(desk, "", "");
    desk.write("good/PA3/uscc/bin/uscc", format!("#!/bin/sh\r\n{}\r\n", call("plain")));
    desk.write("good/__MACOSX/PA3/._uscc", "litter");
    desk.write(
        "made/Makefile",
        "bin/uscc: main.o\n\tmkdir -p bin; cp main.o $@\nmain.o:\n\tcp main.sh $@\n",
    );
    desk.script("made/main.sh", &call("plain"));
    desk.script("made/main.o", "exit 1");
    desk.script("bad/bin/uscc", "exit 1");
    desk.script("class/Zoë Müller/attempt 9/bin/uscc", "exit 1");
    desk.script("class/Zoë Müller/attempt 10/bin/uscc", &call("plain"));
    desk.script("class/tidy/pa3/deeper/bin/uscc", &call("plain"));
    desk.script("class/tidy/pa3-old/bin/uscc", "exit 1");
    desk.write("class/tidy/tests/Makefile", "all:\n\tuscc x\n");
    desk.write("class/notes.txt", "");
    desk.write("class/truncated.zip", "PK\x03\x04");
    desk.write("class/foreign/bin/uscc", b"\xcf\xfa\xed\xfe\0\0");
    let pack = "(cd good && zip -qr ../class/zipped.zip .) && tar czf inner.tgz made && zip -q class/nested.zip inner.tgz
        tar cf class/lee_4021_9001_PA3.tar bad && tar czf class/lee_LATE_4021_9107_PA3-1.tgz good
        echo x > escape && tar cPf class/escapes.tar --transform 's,^escape,../../../escaped,' escape made
        cp -r made linked && mv linked/main.sh linked/a.sh && ln linked/a.sh linked/main.sh
        tar cf class/linked.tar linked/a.sh linked/main.sh linked/Makefile
        cp -r bad 'class/Team (1)' && cp class/zipped.zip 'class/Team (1).zip'
        zip -qr export.zip class";
    assert_eq!(run(desk.tool("sh").args(["-ec", pack])).status, 0);
    desk.uscheck("grade export.zip --rubric rubric.toml --out out", 0)
        .says("notes.txt is not")
        .says("earlier attempt");
    let expected = [
        ("Team (1)", 0),
        ("Team (1).zip", 10),
        ("linked", 10),
        ("Zoë Müller", 10),
        ("escapes", 10),
        ("foreign", 0),
        ("lee_LATE_4021_9107_PA3-1", 10),
        ("nested", 10),
        ("tidy", 10),
        ("truncated", 0),
        ("zipped", 10),
    ];
    assert_eq!(
        scores(desk, "out"),
        expected.map(|(name, score)| (name.into(), score.into())).into()
    );
}

fn a_regrade_reruns_only_what_changed(desk: &Desk) {
    rubric(desk, "", "");
    submit(desk, "ann", &call("plain"));
    submit(desk, "bob", "exit 1");
    desk.uscheck(GRADE, 0);
    let saved = |student| {
        fs::metadata(desk.path(format!("out/verdicts/{student}.json"))).unwrap().modified().unwrap()
    };
    let before = ["ann", "bob"].map(saved);
    rubric(desk, "", "[[part]]\ntags = ['char']\npoints = 20");
    submit(desk, "bob", &call("plain"));
    desk.write(
        "out/adjustments.csv",
        "\u{feff}Late work\r\n\r\nReason;Submission;Points\r\ntwo days late;ANN;-2,5\r\n;;\r\n",
    );
    desk.uscheck(GRADE, 0);
    assert_eq!(scores(desk, "out"), [("ann".into(), 17.5), ("bob".into(), 20.0)].into());
    assert!(saved("ann") == before[0] && saved("bob") != before[1]);
    assert!(desk.read("out/feedback/ann.html").contains("two days late"));
    desk.script("late/cy/bin/uscc", "exit 1");
    desk.uscheck("grade late --rubric rubric.toml --out out", 2).says("another class");
    std::os::unix::fs::symlink("nowhere", desk.path("class/dee.zip")).unwrap();
    desk.uscheck(GRADE, 2).says("dee cannot be read").says("2 graded");
    desk.write("out/adjustments.csv", "submission,points,reason\nanne,1,typo\n");
    desk.uscheck(GRADE, 2).says("no submission is called \"anne\"");
    desk.write("out/adjustments.csv", "submission,points,reason\nann,1,\"extra\nbob,-2,late\n");
    desk.uscheck(GRADE, 2).says("a quote in row 2 is never closed");
    desk.write("out/adjustments.csv", "submission,points,reason\nann,-2,5,late\n");
    desk.uscheck(GRADE, 2).says("more cells than the header");
}

fn hidden_cases_stay_hidden(desk: &Desk) {
    let parts = "[[part]]\ntags = ['char']\npoints = 10\n[generated]\nseed = 'pepper'\ncount = 20\npoints = 5";
    rubric(desk, "hidden = ['char/widening-keeps-sign']", parts);
    submit(desk, "ann", &call("unsigned-char"));
    desk.uscheck(GRADE, 0);
    assert!(desk.read("out/grades.json").contains("widening-keeps-sign"));
    for file in ["out/feedback/ann.html", "out/junit/ann.xml"] {
        let text = desk.read(file);
        assert!(
            !["widening-keeps-sign", "pepper", "generated/"]
                .iter()
                .any(|secret| text.contains(secret))
        );
    }
    assert!(desk.read("out/feedback/ann.html").contains("A generated program, reduced"));
    desk.uscheck("package classroom50 --rubric rubric.toml", 2).says("no hidden or generated case");
}

fn a_shown_source_keeps_its_error(desk: &Desk) {
    let message = "Use of undeclared identifier";
    desk.write(
        "cases/unknown.usc",
        format!("// tags: mine\n  //Error : {message} 'whom'\nint main() {{ return whom; }}\n"),
    );
    desk.uscheck("bless --corpus cases", 0);
    desk.write(
        "rubric.toml",
        "corpus = 'cases'\nshow = 'source'\n[[part]]\nsuite = 'semantic'\ntags = ['mine']\npoints = 1",
    );
    submit(desk, "ann", "exit 0");
    desk.uscheck(GRADE, 0);
    let page = desk.read("out/feedback/ann.html");
    assert!(page.contains("return whom;") && !page.contains(message), "{page}");
}

fn a_cpp_submission_links_its_toolchain(desk: &Desk) {
    desk.write("llvm/word.cpp", "const char *word() { return \"live\"; }");
    assert_eq!(
        run(desk.tool("sh").args(["-c", "cd llvm && c++ -c word.cpp && ar rc libword.a word.o && mkdir ../overlay && ar rc ../overlay/libnone.a"]))
            .status,
        0
    );
    desk.write("class/ann/main.cpp", "#include <cstdio>\nconst char *word();\nint main(int, char **v) { std::printf(\"%s %s\\n\", v[1], word()); }");
    desk.write(
        "overlay/Makefile",
        "bin/uscc: main.cpp\n\tmkdir -p bin; c++ $< -L../../llvm -lword libnone.a -o $@\n",
    );
    desk.write("liveness/one.usc", "int main() { return 0; }");
    desk.write("liveness/one.live", "-liveness live\r\n");
    let part =
        "[[part]]\nflags = ['-liveness']\ncases = 'liveness'\nexpected = '.live'\npoints = 7";
    desk.write(
        "rubric.toml",
        format!("[build]\ntoolchain = ['llvm']\noverlay = 'overlay'\n{part}"),
    );
    desk.uscheck(GRADE, 0);
    assert_eq!(scores(desk, "out")["ann"], 7.0);
    assert!(!desk.path("class/ann/bin").exists());
}

fn a_broken_machine_is_not_a_class_of_zeros(desk: &Desk) {
    for folder in ["class/ann", "class/bob", "starter"] {
        desk.write(&format!("{folder}/Makefile"), "all:\n\tno-such-compiler main.cpp\n");
    }
    desk.uscheck("grade class --stage 2 --out out", 2)
        .says("no submission builds")
        .says("no-such-compiler");
    rubric(desk, "", "starter = 'starter'");
    desk.uscheck(GRADE, 2).says("the starter code does not build");
    assert!(!desk.path("out/grades.csv").exists());
    let unconfined = run(desk.command(GRADE).env("USCHECK_SANDBOX_WITHOUT", "all"));
    assert_eq!(unconfined.says("--trust").status, 2);
}

fn a_full_disk_costs_no_points(desk: &Desk) {
    rubric(desk, "", "");
    desk.write("class/ann/Makefile", "all:\n\thead -c 250000000 /dev/zero > main.o\n");
    submit(desk, "bob", "exit 1");
    desk.write("small/.keep", "");
    let mut grade = desk.tool("bwrap");
    grade.args(["--dev-bind", "/", "/", "--size", "200000000", "--tmpfs"]).arg(desk.path("small"));
    grade.arg(env!("CARGO_BIN_EXE_uscheck")).args(GRADE.split(' ')).arg("--trust");
    assert_eq!(run(grade.env("TMPDIR", desk.path("small"))).says("small is full").status, 0);
    desk.assert_scores(&[("ann", ""), ("bob", "0")]);
    let nowhere = run(desk.command(GRADE).env("TMPDIR", desk.path("absent")));
    assert_eq!(nowhere.says("cannot create a temporary directory").status, 2);
}

fn a_rubrics_mistakes_name_their_line(desk: &Desk) {
    submit(desk, "ann", "exit 1");
    let mistakes = [
        ("stage = 3\n\nhiden = []", "line 3"),
        ("stage = 3\n[[part]]\npoints = 1\ntags = ['aray']", "line 4: no case has the tag 'aray'"),
        ("hidden = ['nothing']", "line 1"),
        ("stage = 3\n[[part]]\npoints = 1\n[[part]]\npoints = 2", "line 4: this part has no case"),
        ("\r\n", "it is empty"),
        ("stage = 3\n[[part]]\npoints = 0", "no points at all"),
        ("version = 2", "version 2"),
    ];
    for (text, words) in mistakes {
        desk.write("rubric.toml", text);
        desk.uscheck(GRADE, 2).says(words);
    }
}

fn a_gradebook_is_filled_in(desk: &Desk) {
    rubric(desk, "title = 'PA3'", "");
    submit(desk, "leeann_4021_9001_PA3", &call("plain"));
    submit(desk, "Zoë Müller", "exit 1");
    submit(desk, "stranger_555_9002_with-zoe-muller", "exit 1");
    let export = "Student,ID,SIS Login ID,Student Survey (12),PA3 (77)\r\n    Points Possible,,,,\"1,000.00\"\r\n\
        \"Lee, Ann\",4021,alee,A,\r\n\"Lee, Ann\",4022,alee2,A,\r\n\"Muller, Zoe\",4023,zm,B,\r\n";
    desk.write("canvas.csv", export);
    let ran = desk.uscheck(&format!("{GRADE} --gradebook canvas.csv"), 0);
    ran.says("with-zoe-muller matches no single student").says("4022 has no submission");
    let filled = export
        .replace("\r\n", "\n")
        .replace("\"1,000.00\"", "1000")
        .replace("alee,A,", "alee,A,1000")
        .replace("zm,B,", "zm,B,0");
    assert_eq!(desk.read("out/gradebook.csv"), filled);
}

fn shards_merge(desk: &Desk) {
    rubric(desk, "", "");
    for (student, name) in [("ann", "plain"), ("bob", "unsigned-char"), ("cy", "plain")] {
        submit(desk, student, &call(name));
    }
    desk.uscheck(GRADE, 0);
    for part in 1..=2 {
        desk.uscheck(&format!("{GRADE}{part} --shard {part}/2"), 0);
    }
    for out in ["out", "out2"] {
        desk.write(&format!("{out}/adjustments.csv"), "submission,points,reason\nbob,-1,late\n");
    }
    desk.uscheck("merge out1 out2 --out all", 2).says("adjusts bob, who was graded without");
    desk.uscheck(GRADE, 0);
    desk.uscheck(&format!("{GRADE}2 --shard 2/2"), 0);
    desk.uscheck("merge out1 out2 --out all", 0);
    for file in ["grades.csv", "adjustments.csv", "feedback/bob.html"] {
        assert_eq!(desk.read(format!("all/{file}")), desk.read(format!("out/{file}")));
    }
    desk.script("others/dee/bin/uscc", "exit 1");
    desk.uscheck("grade others --rubric rubric.toml --out theirs", 0);
    desk.uscheck("merge out1 out2 --out theirs", 2).says("another class");
    rubric(desk, "partial-credit = false", "");
    desk.uscheck(&format!("{GRADE}2 --shard 2/2"), 0);
    desk.uscheck("merge out1 out2 --out all", 2).says("another rubric");
}

fn the_class_page_sorts(desk: &Desk) {
    rubric(desk, "", "");
    submit(desk, "ann", &call("plain"));
    submit(desk, "bob", "exit 1");
    desk.uscheck(GRADE, 0);
    let click = "<script>document.querySelectorAll('.heat th')[1].click()</script>";
    desk.write("clicked.html", desk.read("out/class.html") + click);
    let mut browser = desk.tool("chromium");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--user-data-dir=profile",
    ]);
    browser.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let page = run(browser.arg("--dump-dom").arg(desk.path("clicked.html"))).stdout;
    assert!(page.find("feedback/bob.html").unwrap() < page.find("feedback/ann.html").unwrap());
}
