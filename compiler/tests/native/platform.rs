//! Checks the back ends against the platform: its C compiler, linker, debugger and profiler.

use std::path::Path;

use uscc::backend::native::{self, Error, Lines, MIN_COLORS, Options, System, Target};
use uscc::ir::{Module, Origin};
use uscc::lower::Scalars;

use crate::tools::{Case, Toolchain, assemble_with_clang, check, from_ir, from_source, has, run};

const FACTORIAL: &str = "\
int factorial(int n) {
    if (n < 2)
        return 1;
    return n * factorial(n - 1);
}
int main() {
    int result = factorial(5);
    printf(\"%d\\n\", result);
    return 0;
}
";

fn compiled(source: &str) -> Module {
    from_source(source.as_bytes(), Scalars::Ssa).expect("the program is valid")
}

fn text(module: &Module, options: Options) -> String {
    native::assemble(module, &options).unwrap().text
}

#[test]
fn a_function_may_be_named_after_a_register_or_a_library_routine() {
    let names = [
        "rax",
        "x0",
        "sp",
        "lsl",
        "malloc",
        "memcpy",
        "exit",
        "mcount",
        "_start",
        "_GLOBAL_OFFSET_TABLE_",
    ];
    let definitions = names.map(|name| format!("int {name}(int n) {{ return n + 1; }}\n")).concat();
    let calls = names.into_iter().fold("0".to_owned(), |inner, name| format!("{name}({inner})"));
    let main =
        format!("int main() {{ char s[] = \"count\"; printf(\"%s %d\", s, {calls}); return 0; }}");
    let (module, folder) = (compiled(&(definitions + &main)), tempfile::tempdir().unwrap());
    for toolchain in Toolchain::all() {
        let assembly = text(&module, Options { target: toolchain.target, ..Options::default() });
        assert_eq!(toolchain.output(folder.path(), &assembly, "", &[]), "count 10");
    }
    for target in Target::ALL {
        let assembly = text(&module, Options { target, ..Options::default() });
        assemble_with_clang(folder.path(), &assembly, target);
    }
}

#[test]
fn calls_pass_to_and_from_c_with_arguments_on_the_stack() {
    let types = ["i32", "i8", "i32", "i32", "i32", "i32", "i32", "i32", "i8", "i8", "i32"];
    let list = |order: &mut dyn Iterator<Item = usize>| {
        order.map(|at| format!("{} %p{at}", types[at])).collect::<Vec<_>>().join(", ")
    };
    let module = from_ir(&format!(
        "declare i8 @theirs({})\n\
         define dso_local i32 @ours({}) {{\nentry:\n\
         %got = call i8 @theirs({})\n%wide = sext i8 %got to i32\nret i32 %wide\n}}\n",
        list(&mut (0..types.len()).rev()),
        list(&mut (0..types.len())),
        list(&mut (0..types.len()).rev()),
    ));
    let c = r#"
        #include <stdint.h>
        #include <stdio.h>
        typedef signed char byte;
        int ours(int, byte, int, int, int, int, int, int, byte, byte, int);
        byte theirs(int a, byte b, byte c, int d, int e, int f, int g, int h, int i, byte j, int k) {
            int misalignment = (uintptr_t) __builtin_frame_address(0) % 16;
            printf("%d %d %d %d %d %d %d %d %d %d %d, %d, ", a, b, c, d, e, f, g, h, i, j, k, misalignment);
            return a * 18;
        }
        int main(void) { printf("%d", ours(1, -2, 3, -4, 5, -6, 7, -8, 9, -10, 11)); }"#;
    let folder = tempfile::tempdir().unwrap();
    for toolchain in Toolchain::all() {
        for colors in [None, Some(MIN_COLORS)] {
            let options = Options { target: toolchain.target, colors, ..Options::default() };
            let output = toolchain.output(folder.path(), &text(&module, options), c, &["-O2"]);
            assert_eq!(output, "11 -10 9 -8 7 -6 5 -4 3 -2 1, 0, -58");
        }
    }
}

#[test]
fn a_branch_crosses_a_megabyte_of_code() {
    let body = "a[60000] = a[60001] * 100003 + i;\n".repeat(34_000);
    let source = format!(
        "int main() {{ int a[60002]; int i = 0; a[60001] = 1; while (i < 2) {{ {body} ++i; }} return a[60000]; }}"
    );
    check(&[Case::new("a long loop".into(), compiled(&source)).unwrap()]);
}

#[test]
fn hundreds_of_values_may_be_live_at_once() {
    let each = |line: &dyn Fn(usize) -> String| (0..200).map(line).collect::<String>();
    let source = format!(
        "int main() {{ int i = 0; {} while (i < 3) {{ {} ++i; }} {} return 0; }}",
        each(&|at| format!("int v{at} = {at};\n")),
        each(&|at| format!("v{at} = v{at} * 3 + v{};\n", (at * 7 + 1) % 200)),
        each(&|at| format!("printf(\"%d\\n\", v{at});\n")),
    );
    check(&[Case::new("a crowd".into(), compiled(&source)).unwrap()]);
}

#[test]
fn many_functions_keep_their_order() {
    let step = |at| format!("int f{}(int n) {{ return f{at}(n) * 3 + {at}; }}\n", at + 1);
    let chain: String = (0..150).map(step).collect();
    let module = compiled(&format!(
        "int f0(int n) {{ return n; }}\n{chain}int main() {{ return f150(1); }}"
    ));
    let assembly = text(&module, Options::default());
    let places: Vec<_> = (0..=150).map(|at| assembly.find(&format!("f{at}:")).unwrap()).collect();
    assert!(places.is_sorted());
    check(&[Case::new("a chain".into(), module).unwrap()]);
}

#[test]
fn what_cannot_be_done_is_refused() {
    let refusal = |module, options| native::assemble(module, &options).unwrap_err();
    let module = compiled(FACTORIAL);
    let colors = Some(MIN_COLORS - 1);
    assert_eq!(refusal(&module, Options { colors, ..Options::default() }), Error::TooFewColors);
    let target = Target { system: System::MacOs, ..Target::HOST };
    let options = Options { target, profile: true, ..Options::default() };
    assert_eq!(refusal(&module, options), Error::NoProfiler(target));
    let huge = from_ir(
        "define void @f() {\nentry:\n%a = alloca [400000000 x i32]\nstore i32 0, ptr %a\nret void\n}\n",
    );
    assert_eq!(refusal(&huge, Options::default()), Error::FrameTooLarge("f".into()));
}

struct FactorialLines;

impl Lines for FactorialLines {
    fn file(&self) -> &Path {
        Path::new("factorial.usc")
    }

    fn locate(&self, origin: Origin) -> (&Path, u32) {
        (self.file(), 1 + FACTORIAL[..origin.0 as usize].matches('\n').count() as u32)
    }
}

#[test]
fn gdb_steps_through_the_source_and_finds_each_caller() {
    let (module, folder) = (compiled(FACTORIAL), tempfile::tempdir().unwrap());
    let options = Options { lines: Some(&FactorialLines), ..Options::default() };
    for target in Target::ALL {
        assemble_with_clang(folder.path(), &text(&module, Options { target, ..options }), target);
    }
    std::fs::write(folder.path().join("factorial.usc"), FACTORIAL).unwrap();
    for toolchain in Toolchain::all().iter().rev() {
        let assembly = text(&module, Options { target: toolchain.target, ..options });
        assert_eq!(toolchain.output(folder.path(), &assembly, "", &[]), "120\n");
    }
    if !has("gdb") {
        return;
    }
    let script = "set disable-randomization off\nbreak main\nrun\ntbreak factorial\ncontinue\nnext\nbreak 3\ncontinue\nbacktrace\n";
    std::fs::write(folder.path().join("script"), script).unwrap();
    let transcript = run(folder.path(), &["gdb", "-nx", "-batch", "-x", "script", "a.out"]);
    let shown = transcript.lines().filter_map(|line| line.split_once('\t')?.0.parse().ok());
    assert_eq!(shown.collect::<Vec<u32>>(), [7, 2, 4, 3], "{transcript}");
    let frames = transcript.lines().filter(|line| line.starts_with('#'));
    let lines: Vec<_> = frames.filter_map(|frame| frame.split("factorial.usc:").nth(1)).collect();
    assert_eq!(lines, ["3", "4", "4", "4", "4", "7"], "{transcript}");
}

#[test]
fn gprof_counts_calls_under_the_names_in_the_source() {
    if Target::HOST.system == System::MacOs || !has("gprof") {
        return;
    }
    let (module, folder) = (compiled(FACTORIAL), tempfile::tempdir().unwrap());
    for toolchain in Toolchain::all() {
        let options = Options { target: toolchain.target, profile: true, ..Options::default() };
        assert_eq!(toolchain.output(folder.path(), &text(&module, options), "", &["-pg"]), "120\n");
        let gprof =
            if toolchain.target == Target::HOST { "gprof" } else { "aarch64-linux-gnu-gprof" };
        let graph = run(folder.path(), &[gprof, "--brief", "--graph", "a.out"]);
        // One call from outside, and four from itself.
        assert!(
            graph.lines().any(|line| line.contains(" 1+4 ") && line.contains("factorial")),
            "{graph}"
        );
    }
}
