//! The working copy that `uscheck grade` builds is equivalent to the submission.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};

use libtest_mimic::Trial;
use serde_json::Value;
use zip::write::SimpleFileOptions;

use crate::support::{Desk, run, test};

pub fn trials() -> Vec<Trial> {
    const ARCHIVERS: &[&str] = &["make", "zip", "tar", "7z", "bzip2", "xz", "zstd"];
    vec![
        test("submission::formats_preserve_metadata", ARCHIVERS, preserves_metadata_in_all_formats),
        test("submission::generated_files", &["make"], builds_committed_generated_files),
        test(
            "submission::flex_and_bison",
            &["make", "flex", "bison"],
            regenerates_with_flex_and_bison,
        ),
        test("submission::future_and_overlay_times", &["make"], orders_future_and_overlay_times),
        test("submission::build_outputs", &["make"], removes_only_build_outputs),
        test("submission::prior_builds", &["make", "tar"], rebuilds_after_prior_builds),
        test("submission::cmake_cache", &["make", "cmake"], discards_cmake_caches),
        test("submission::stale_compiler", &["make"], never_grades_stale_compiler),
        test("submission::symlinks", &["make", "tar"], keeps_only_internal_symlinks),
        test("submission::git_repository", &["make", "git"], keeps_git_repository),
        test("submission::unusable_archives", ARCHIVERS, explains_unusable_archives),
        test("submission::line_endings", &["make"], converts_script_line_endings),
        test("submission::name_encodings", &["make", "tar"], keeps_encoded_names_distinct),
        test("submission::invalid_trees", &["make", "tar"], isolates_invalid_trees),
    ]
}

/// Shell functions for the tests' setup scripts.
///
/// `create_project NAME CHECK` changes to a new `class/NAME`, whose Makefile runs the shell command
/// `CHECK` and then installs a correct compiler. `add_rule RULE RECIPE` adds a prerequisite.
const SETUP_FUNCTIONS: &str = r#"
top=$PWD
create_project() {
    mkdir -p "$top/class/$1"; cd "$top/class/$1"
    printf '#!/bin/sh\necho correct\n' > main.sh
    printf 'all:\n\t%s\n\tmkdir -p bin; cp main.sh bin/uscc\n' "$2" > Makefile
}
add_rule() { printf 'all: %s\n%s\n\t%s\n' "${3:-${1%%:*}}" "$1" "$2" >> Makefile; }
"#;

/// Writes a rubric worth one point, with `build_settings`, and runs the shell script `setup`.
#[track_caller]
fn create_class(directory: &Desk, build_settings: &str, setup: &str) {
    directory.write("cases/one.usc", "int main() { return 0; }");
    directory.write("cases/one.expected", "correct\n");
    let part = "flags = ['-x']\ncases = 'cases'\nexpected = '.expected'\npoints = 1";
    directory.write("rubric.toml", format!("[build]\n{build_settings}\n[[part]]\n{part}"));
    let output = run(directory.tool("bash").args(["-ec", &format!("{SETUP_FUNCTIONS}{setup}")]));
    assert_eq!(output.status, 0, "{output:?}");
}

/// The entries of `grades.json`, by submission name.
struct Grades(BTreeMap<String, Value>);

impl Grades {
    #[track_caller]
    fn compute(directory: &Desk, class: &str, expected_status: i32) -> Self {
        directory
            .uscheck(&format!("grade {class} --rubric rubric.toml --out out"), expected_status);
        let report = directory.json("out/grades.json");
        let entries = report["submissions"].as_array().unwrap().iter();
        Self(
            entries
                .map(|entry| (entry["submission"].as_str().unwrap().into(), entry.clone()))
                .collect(),
        )
    }

    /// Asserts that `submission_count` were graded, and that all but `failing_names` have the point.
    #[track_caller]
    fn assert_scores(&self, submission_count: usize, failing_names: &[&str]) -> &Self {
        assert_eq!(self.0.len(), submission_count, "{:?}", self.0.keys());
        for (name, entry) in &self.0 {
            let expected_score = if failing_names.contains(&name.as_str()) { 0.0 } else { 1.0 };
            assert_eq!(entry["score"], expected_score, "{entry:#}");
        }
        self
    }

    #[track_caller]
    fn assert_note(&self, name: &str, expected: &str) -> &Self {
        let notes = self.0[name]["notes"].to_string();
        assert!(notes.contains(expected), "{name} has no {expected:?} in {notes}");
        self
    }
}

fn preserves_metadata_in_all_formats(directory: &Desk) {
    let setup = r#"
        export TZ=UTC
        create_project directory 'sh check.sh'
        echo 'set -ex
            test "$(stat -c %a:%Y data tool directory | xargs)" = "640:1500000000 750:1600000000 710:1400000000"
            test "$(readlink link)" = data; test "$(readlink dangling)" = build/later
            cmp data hard-link' > check.sh
        mkdir directory; seq 2000 > data; ln data hard-link; echo true > tool
        chmod 640 data; chmod 750 tool; chmod 710 directory
        touch -d @1500000000 data; touch -d @1600000000 tool; touch -d @1400000000 directory
        ln -s data link; ln -s build/later dangling
        TZ=Asia/Tokyo zip -qry ../extended-times.zip .
        zip -qryX ../dos-times.zip .
        for suffix in tar tgz tar.bz2 tar.xz tar.zst; do tar caf ../$suffix.$suffix .; done
        ls -r | tar cf ../reversed.tar --format=pax -T -
        { head -c 3000 ../tar.tar | zstd; tail -c +3001 ../tar.tar | zstd; } > ../frames.tzst
        cp ../tar.xz.tar.xz ../renamed.zip
        rm dangling; sed -i 's/; test .*later//' check.sh
        for method in Deflate64 BZip2 LZMA; do 7z a -snl -mm=$method ../$method.zip .; done
        7z a -snl ../7z.7z .
        mkdir ../nested; cp ../7z.7z ../nested
        cd "$top"; tar caf export.tar.xz class"#;
    create_class(directory, "", setup);
    Grades::compute(directory, "class", 0).assert_scores(16, &[]);
    Grades::compute(directory, "export.tar.xz", 0).assert_scores(16, &[]);
}

fn builds_committed_generated_files(directory: &Desk) {
    let setup = r#"
        for age in -60 -1 0 1 60; do
            create_pair() { echo current > table.in; echo $1 > table.c
                touch -d @1600000000 table.in; touch -d @$((1600000000 - age)) table.c; }
            create_project missing$age 'grep current table.c'; create_pair current
            add_rule 'table.c: table.in' 'absent-generator $< > $@'
            create_project installed$age 'grep current table.c'; create_pair stale
            echo 'SUFFIX = .c' >> Makefile; add_rule '%$(SUFFIX): %.in' 'cp $< $@' table.c
            create_project failing$age 'grep current table.c'; create_pair current
            add_rule 'table.c: table.in' 'false > $@'
        done
        create_project recursive '$(MAKE) -C scan; grep current scan/table.c'
        mkdir scan; cd scan; create_pair current
        add_rule '$(addsuffix .c,table): table.in built' 'absent-generator > $@' table.c
        printf 'built:\n\ttouch $@\n' >> Makefile"#;
    create_class(directory, "", setup);
    // A file that is clearly newer is trusted, and a generator that rejects a newer source is an error.
    Grades::compute(directory, "class", 0)
        .assert_scores(16, &["installed-60", "failing60"])
        .assert_note("missing60", "used as committed")
        .assert_note("recursive", "scan/table.c");
}

fn regenerates_with_flex_and_bison(directory: &Desk) {
    let setup = r#"
        for prefix in '' absent-; do
            create_project ${prefix}tools "grep -q ${prefix:+OLD}_TOKEN lex.yy.c parser.tab.h"
            printf '%%%%\na return OLD_TOKEN;\n' > lexer.l
            printf '%%token OLD_TOKEN\n%%%%\nstart: OLD_TOKEN;\n' > parser.y
            flex lexer.l; bison -d parser.y; sed -i s/OLD/NEW/ lexer.l parser.y
            touch -d yesterday lex.yy.c parser.tab.*
            [ -n "$prefix" ] || sed -i 's/grep -q _/! grep OLD_/' Makefile
            add_rule 'lex.yy.c: lexer.l parser.tab.h' "${prefix}flex lexer.l"
            add_rule 'parser.tab.c parser.tab.h: parser.y' "${prefix}bison -d parser.y"
        done"#;
    create_class(directory, "", setup);
    Grades::compute(directory, "class", 0)
        .assert_scores(2, &[])
        .assert_note("absent-tools", "lex.yy.c, parser.tab.c, parser.tab.h");
}

fn orders_future_and_overlay_times(directory: &Desk) {
    let setup = r#"
        mkdir overlay; echo instructor > overlay/table.in; touch -d 2001-01-01 overlay/table.in
        create_project future 'touch now; test now -nt later -a later -nt earlier'
        touch -d '1 year' earlier; touch -d '2 years' later
        create_project replaced 'grep instructor table.c'
        echo student > table.in; echo student > table.c; touch -d '1 year' table.c
        add_rule 'table.c: table.in' 'cp $< $@'
        create_project unchanged true
        cp "$top/overlay/table.in" .; touch -d yesterday table.in; touch table.c
        add_rule 'table.c: table.in' false
        create_project linked 'grep student victim && grep instructor table.in'
        echo student > victim; ln -s victim table.in"#;
    create_class(directory, "overlay = 'overlay'", setup);
    Grades::compute(directory, "class", 0).assert_scores(4, &[]);
}

fn removes_only_build_outputs(directory: &Desk) {
    let setup = r#"
        create_project ann 'ls main.d flags.d runtime.a runtime.bc vendor.o src/target/x86.rs'
        mkdir -p obj src/target target/debug
        echo 'void main() {}' > main.d; echo 'util.o: util.c' > flags.d
        echo 'obj/util.o: util.c /home/ann/include/util.h' > obj/util.d
        echo '-include obj/util.d flags.d' >> Makefile
        touch runtime.{a,bc,c} vendor.o util.c obj/util.o Cargo.toml src/target/x86.rs
        touch Main.java 'Main$1.class' generator.jar; add_rule generator.jar: 'false && curl -O $(URL)'
        create_project large 'test ! -e target/debug'
        mkdir -p target/debug; truncate -s 513M target/debug/dependencies"#;
    create_class(directory, "", setup);
    let removed = "removed before the build: Main$1.class, obj/util.d, obj/util.o, target";
    Grades::compute(directory, "class", 0)
        .assert_scores(2, &[])
        .assert_note("ann", removed)
        .assert_note("large", "size limit): target/debug");
    assert!(directory.read("out/feedback/ann.html").contains(removed));
    assert!(directory.path("class/ann/obj/util.o").exists());
}

fn rebuilds_after_prior_builds(directory: &Desk) {
    let setup = r#"
        create_project stamp 'test -f util.o'; touch -d yesterday util.c; touch util.o .built
        add_rule '.built: util.c' 'touch util.o .built'
        create_project classes 'test -f out/Main.class'; touch -d yesterday Main.java
        mkdir out; touch out/Main.class; add_rule 'out: Main.java' 'mkdir out; touch out/Main.class'
        create_project environment 'test -f env/python'; mkdir env; touch env/pyvenv.cfg
        ln -s /bin/sh env/python; add_rule env: 'mkdir env; touch env/python'
        create_project configured 'test -d build || (mkdir build; touch build/new); ls build/new'
        mkdir build; touch build/CMakeCache.txt
        create_project prebuilt 'ls lib/runtime.o'; mkdir lib tests; touch lib/runtime.o tests/runtime.c"#;
    create_class(directory, "", setup);
    Grades::compute(directory, "class", 0).assert_scores(5, &[]);

    let setup = r#"
        rm -r class out; create_project archive true; rm Makefile
        mkdir tests; touch tests/a.usc; tar czf old-tests.tgz tests"#;
    create_class(directory, "command = 'mkdir bin; cp main.sh bin/uscc'", setup);
    Grades::compute(directory, "class", 0).assert_scores(1, &[]);
}

fn discards_cmake_caches(directory: &Desk) {
    let setup = r#"
        configure() {
            echo 'cmake_minimum_required(VERSION 3.16)
                project(compiler NONE)
                configure_file(main.sh ${CMAKE_SOURCE_DIR}/bin/uscc COPYONLY)' > CMakeLists.txt
            cmake -B $1; rm -r bin
        }
        create_project always 'cmake -B out && test -f out/notes'; configure out; touch out/notes
        create_project once 'make -C build'; configure build; add_rule build: 'cmake -B build'
        create_project in-source false; configure ."#;
    create_class(directory, "", setup);
    Grades::compute(directory, "class", 0)
        .assert_scores(3, &[])
        .assert_note("always", "out/CMakeCache.txt, out/CMakeFiles");
}

fn never_grades_stale_compiler(directory: &Desk) {
    let setup = r#"
        create_project correct true
        create_stale() {
            create_project $1 true; mkdir bin build; : > Makefile; add_rule "$2: $3" "$4"
            cp main.sh $2; chmod +x $2; touch -d yesterday main.sh
        }
        create_launcher() { printf '#!/bin/sh\nexec sh "${0%%/*}/../build/main"\n' > bin/uscc; }
        create_stale script bin/uscc main.sh false
        create_stale missing-tool bin/uscc main.sh absent-compiler
        create_stale binary bin/uscc '' false; printf '\0' >> bin/uscc
        create_stale symlink build/main main.sh false; ln -s ../build/main bin/uscc
        create_stale launcher build/main main.sh absent-compiler; create_launcher
        create_stale library build/main.a '' false; cp main.sh bin/uscc"#;
    create_class(directory, "", setup);
    let grades = Grades::compute(directory, "class", 0);
    directory.assert_scores(&[("correct", "1"), ("missing-tool", ""), ("launcher", "")]);
    for name in ["script", "binary", "symlink", "library"] {
        directory.assert_scores(&[(name, "0")]);
        grades.assert_note(name, "not built: `make`");
    }
}

fn keeps_only_internal_symlinks(directory: &Desk) {
    let setup = r#"
        mkdir outside
        create_project dangling 'mkdir build; cp main.sh build/uscc'; sed -i '$d' Makefile
        mkdir bin; ln -s ../build/uscc bin/uscc; chmod +x main.sh
        create_project absolute 'cmp sub/link main.sh'; mkdir sub; ln -s "$(pwd -P)/main.sh" sub/link
        create_project 'sibling/My Project' 'test -f common/header -a -d $(CURDIR)'
        mkdir ../common; touch ../common/header; ln -s ../common common
        create_project external 'test -L self -a ! -L up -a ! -L absolute -a ! -L chain -a ! -L cycle'
        ln -s .. up; ln -s "$top/outside" absolute; ln -s . self; ln -s self/.. chain; ln -s cycle cycle
        tar cf ../archive.tar .
        tar rf ../archive.tar --transform s,main.sh,written/file, main.sh
        tar rf ../archive.tar --transform s,^absolute,written, absolute
        tar cf ../link-first.tar --transform s,^absolute,written, absolute
        tar rf ../link-first.tar --transform s,main.sh,written/file, main.sh
        tar rf ../link-first.tar ."#;
    create_class(directory, "", setup);
    Grades::compute(directory, "class", 0)
        .assert_scores(6, &[])
        .assert_note("external", "absolute, chain, cycle, up");
    assert_eq!(fs::read_dir(directory.path("outside")).unwrap().count(), 0);
}

fn keeps_git_repository(directory: &Desk) {
    let setup = r#"
        for root in top-level subdirectory/pa3; do
            create_project $root 'git rev-parse HEAD && git diff --exit-code'; chmod +x main.sh
            cd "$top/class/${root%/*}"; git init -q; git add .
            git -c user.name=Ann -c user.email=ann@example.invalid commit -qm Submit
        done"#;
    create_class(directory, "", setup);
    Grades::compute(directory, "class", 0).assert_scores(2, &[]);
}

fn explains_unusable_archives(directory: &Desk) {
    let setup = r#"
        create_project correct true; seq 2000 > data
        zip -qr -P secret ../password.zip .; 7z a -psecret -mem=AES256 ../aes.zip .
        7z a -psecret ../contents.7z .; 7z a -psecret -mhe ../headers.7z .
        7z a -mm=PPMd ../ppmd.zip .
        printf 'Rar!\032\007\0' > ../renamed.zip; mkdir ../nested; cp ../renamed.zip ../nested/pa3.rar
        tar cJ . | head -c 200 > ../truncated.tar.xz
        seq 50001 | sed 's/.*/data/' | tar czf ../many-files.tgz --transform s,data,.DS_Store, -T -"#;
    create_class(directory, "", setup);
    let expected_notes = [
        ("password", "encrypted"),
        ("aes", "encrypted"),
        ("contents", "encrypted"),
        ("headers", "encrypted"),
        ("ppmd", "method Ppmd is not supported"),
        ("renamed", "RAR format is not supported"),
        ("nested", "pa3.rar: it cannot be unpacked: the RAR format"),
        ("truncated", "cannot be unpacked"),
        ("many-files", "50000 files"),
    ];
    let grades = Grades::compute(directory, "class", 0);
    grades.assert_scores(10, &expected_notes.map(|(name, _)| name));
    for (name, note) in expected_notes {
        grades.assert_note(name, note);
    }
}

fn converts_script_line_endings(directory: &Desk) {
    let setup = r#"
        create_project ann './generate && sh steps.sh && test $$(wc -c < data.txt) = 3'
        printf '\357\273\277#!/usr/bin/env sh\r\ntrue\r\n' > generate
        printf 'if true\r\nthen true\r\nfi\r\n' > steps.sh
        printf 'x\r\n' > data.txt; sed -i 's/$/\r/' Makefile main.sh"#;
    create_class(directory, "", setup);
    Grades::compute(directory, "class", 0)
        .assert_scores(1, &[])
        .assert_note("ann", "CR LF: generate, main.sh, steps.sh");
}

fn keeps_encoded_names_distinct(directory: &Desk) {
    let setup = r#"
        for name in $'J\xf6rg' $'J\xfcrg' 'J\xf6rg'; do
            create_project "$name" $'test -f caf\xe9'; touch $'caf\xe9'
        done
        cd "$top"; tar cf export.tar class"#;
    create_class(directory, "", setup);
    for class in ["class", "export.tar"] {
        Grades::compute(directory, class, 0).assert_scores(3, &[]);
    }

    // The writer accepts only UTF-8, so `#` and `%` stand for the CP437 bytes of `ö` and `ü`.
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, output) in
        [("J#rg", "correct"), ("J%rg", "wrong"), ("Zo%", "wrong"), ("Zoü", "correct")]
    {
        let options =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        writer.start_file(format!("{name}/bin/uscc"), options).unwrap();
        writeln!(writer, "#!/bin/sh\necho {output}").unwrap();
    }
    let mut archive = writer.finish().unwrap().into_inner();
    for (placeholder, encoded) in
        [(&b"J#rg/"[..], &b"J\x94rg/"[..]), (b"J%rg/", b"J\x81rg/"), (b"Zo%/", b"Zo\x81/")]
    {
        while let Some(offset) = memchr::memmem::find(&archive, placeholder) {
            archive[offset..][..encoded.len()].copy_from_slice(encoded);
        }
    }
    directory.write("export.zip", archive);
    fs::remove_dir_all(directory.path("out")).unwrap();
    let grades = Grades::compute(directory, "export.zip", 0);
    assert!(grades.assert_scores(4, &["Jürg", r"Zo\x81"]).0.contains_key("Jörg"));
}

fn isolates_invalid_trees(directory: &Desk) {
    let setup = r#"
        create_project fifo true; mkfifo pipe
        create_project deep true; name=$(printf %0200d 0)
        for _ in {1..25}; do mkdir $name; cd $name; done; touch file
        cd "$top"; tar cf export.tar class; mkfifo class/pipe.zip"#;
    create_class(directory, "", setup);
    let read_ungraded = || directory.json("out/grades.json")["passed_over"].to_string();
    Grades::compute(directory, "class", 2).assert_scores(1, &[]).assert_note("fifo", "): pipe");
    for expected in ["deep cannot be read: its directories are nested", "pipe cannot be read"] {
        assert!(read_ungraded().contains(expected), "{}", read_ungraded());
    }
    Grades::compute(directory, "export.tar", 2).assert_scores(1, &[]);
    for expected in ["deep cannot be read", "nested past the limit", "fifo/pipe is a special file"]
    {
        assert!(read_ungraded().contains(expected), "{}", read_ungraded());
    }
}
