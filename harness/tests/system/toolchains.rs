//! Small projects in real toolchains, each wrapping the reference, earn every point.

use libtest_mimic::Trial;

use crate::support::{Desk, GRADE, Host, run, test};

/// A submission. Its compiler starts `$REFERENCE`, which `bin/uscc` sets, with its own arguments.
struct Project {
    name: &'static str,
    tools: &'static [&'static str],
    files: &'static [(&'static str, &'static str)],
    build_command: &'static str,
    /// Relative to the project's root, which is `$root`.
    run_command: &'static str,
}

const FORWARDING_C: &str = r#"#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **args) {
    int status;
    if (!fork()) _exit(execv(getenv("REFERENCE"), args));
    wait(&status);
    return WEXITSTATUS(status);
}
"#;

const CARGO_FILES: &[(&str, &str)] = &[
    ("Cargo.toml", "[package]\nname = 'student'\nedition = '2021'\n[workspace]\n"),
    (
        "src/main.rs",
        r#"use std::{env, os::unix::process::CommandExt, process::Command};
        fn main() {
            let fallback = concat!(env!("CARGO_MANIFEST_DIR"), "/bin/reference").to_owned();
            let reference = env::var("REFERENCE").unwrap_or(fallback);
            panic!("{}", Command::new(reference).args(env::args().skip(1)).exec());
        }"#,
    ),
];

const PLY_FILES: &[(&str, &str)] = &[(
    "main.py",
    r#"import os, sys, ply.yacc
tokens = ("NAME",)
def p_list(production): "list : list NAME\n | NAME"
def p_error(token): pass
ply.yacc.yacc()
os.execv(os.path.dirname(__file__) + "/bin/reference", sys.argv)
"#,
)];

const PROJECTS: [Project; 7] = [
    Project {
        name: "flex",
        tools: &["make", "flex", "cc"],
        files: &[("main.c", FORWARDING_C), ("lexer.l", "%option noyywrap\n%%\n.|\\n ;\n")],
        // The timeout fires, and must stop only its own command.
        build_command: "timeout 0.1 sleep 60; flex lexer.l && cc main.c lex.yy.c -o student",
        run_command: "$root/student",
    },
    Project {
        name: "sanitizer",
        tools: &["make", "cc"],
        files: &[("main.c", FORWARDING_C)],
        build_command: "cc -fsanitize=address,undefined main.c -o student",
        run_command: "$root/student",
    },
    Project {
        name: "cmake",
        tools: &["make", "cmake", "c++"],
        files: &[
            ("main.cpp", FORWARDING_C),
            ("CMakeLists.txt", "project(student CXX)\nadd_executable(student main.cpp)\n"),
        ],
        build_command: "cmake -Wno-dev -S . -B build && cmake --build build",
        run_command: "$root/build/student",
    },
    Project {
        name: "cargo",
        tools: &["make", "cargo"],
        files: CARGO_FILES,
        build_command: "cargo build --offline",
        run_command: "$root/target/debug/student",
    },
    Project {
        name: "maven",
        tools: &["make", "mvn", "javac"],
        files: &[
            (
                "pom.xml",
                "<project><modelVersion>4.0.0</modelVersion><groupId>course</groupId>
                <artifactId>student</artifactId><version>1</version><properties>
                <maven.compiler.source>11</maven.compiler.source>
                <maven.compiler.target>11</maven.compiler.target></properties></project>",
            ),
            (
                "src/main/java/Main.java",
                r#"import java.util.*;
                public class Main {
                    public static void main(String[] args) throws Exception {
                        java.nio.file.Files.createTempFile("student", ".ll");
                        var command = new ArrayList<>(List.of(args));
                        command.add(0, System.getenv("REFERENCE"));
                        System.exit(new ProcessBuilder(command).inheritIO().start().waitFor());
                    }
                }"#,
            ),
        ],
        // Debian's repository has one version of each plugin.
        build_command: "mvn -q --offline -Dmaven.repo.local=/usr/share/maven-repo org.apache.maven.plugins:\
                        maven-compiler-plugin:$$(ls /usr/share/maven-repo/org/apache/maven/plugins/\
                        maven-compiler-plugin | head -n 1):compile",
        run_command: "java -cp $root/target/classes Main",
    },
    Project {
        name: "dune",
        tools: &["make", "dune", "ocamlopt"],
        files: &[
            ("dune-project", "(lang dune 2.0)"),
            ("dune", "(executable (name main) (libraries unix))"),
            ("main.ml", r#"let () = Unix.execv (Sys.getenv "REFERENCE") Sys.argv"#),
        ],
        build_command: "dune build --root . ./main.exe",
        run_command: "$root/_build/default/main.exe",
    },
    Project {
        name: "ply",
        tools: &["make", "/usr/bin/python3"],
        files: PLY_FILES,
        build_command: "true",
        run_command: "/usr/bin/python3 $root/main.py",
    },
];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        test("toolchain::cargo_run_profile", &["cargo"], runs_profile_with_cargo_run),
        test("toolchain::parser_cache", &["/usr/bin/python3"], lets_compiler_write_its_cache),
    ];
    for project in &PROJECTS {
        for host in [Host::Default, Host::UnprivilegedLandlock] {
            let name = format!("toolchain::{}::{host:?}", project.name);
            trials.push(test(name, project.tools, move |desk| grade_project(desk, project, host)));
        }
    }
    trials
}

/// Writes a corpus with a valid and an invalid program, and a project in `directory`.
fn write_project(desk: &Desk, directory: &str, files: &[(&str, &str)]) {
    desk.write("cases/valid.usc", "int main() { return 0; }");
    desk.write(
        "cases/invalid.usc",
        "// error: Use of undeclared identifier 'x'\nint main() { return x; }",
    );
    desk.uscheck("bless --corpus cases", 0);
    desk.install_reference(&format!("{directory}/bin"));
    files.iter().for_each(|(path, text)| desk.write(&format!("{directory}/{path}"), text));
}

fn grade_project(desk: &Desk, project: &Project, host: Host) {
    write_project(desk, "class/ann", project.files);
    let rubric = "stage = 2\ncorpus = 'cases'\nbuilt-in = false\n[[part]]\npoints = 100";
    desk.write("rubric.toml", rubric);
    desk.write("class/ann/Makefile", format!("all:\n\t{}\n", project.build_command));
    let launcher = "root=${0%/bin/*}; export REFERENCE=$root/bin/reference";
    desk.script("class/ann/bin/uscc", &format!("{launcher}\nexec {} \"$@\"", project.run_command));
    let output = host.run_uscheck(desk, GRADE);
    assert!(
        output.stdout.contains("100.00  ann"),
        "{output:?}\n{}",
        desk.read("out/verdicts/ann.json")
    );
}

fn runs_profile_with_cargo_run(desk: &Desk) {
    write_project(desk, "project", CARGO_FILES);
    desk.write("project/profile.toml", "command = ['cargo', 'run', '-q', '--']");
    let line = "run --profile project/profile.toml --corpus cases --stage 2";
    assert_eq!(desk.uscheck(line, 0).last_line(), "2 passed, 0 failed, 0 skipped");
    assert!(!desk.path("project/target").exists());
    assert_eq!(Host::Landlock.run_uscheck(desk, line).says("the sandbox denied").status, 2);
}

fn lets_compiler_write_its_cache(desk: &Desk) {
    write_project(desk, "project", PLY_FILES);
    desk.write("project/profile.toml", "command = ['/usr/bin/python3', '{dir}/main.py']");
    let line = "run --profile project/profile.toml --corpus cases --stage 2";
    assert_eq!(run(&mut desk.command(line)).last_line(), "2 passed, 0 failed, 0 skipped");
    assert!(!desk.path("project/parsetab.py").exists());
    assert_eq!(Host::Landlock.run_uscheck(desk, line).says("the sandbox denied").status, 2);
}
