//! Programs that strain one part of the back end each. The IR interpreter says what they must do.

use std::fmt::Write;
use std::path::Path;

use uscc::backend::pic::STACK_OVERFLOW_STATUS;
use uscheck::corpus::Corpus;
use uscheck::execute::pic::{self, Device, End, Report, Run, gpsim};
use uscheck::suite::Suite;
use uscheck::tools;

use crate::uscc;

/// Compiles and simulates a file, and has gpsim agree if it `confirms`.
fn run(
    file: (&str, &str),
    device: Device,
    flags: &str,
    confirms: bool,
) -> Result<(Report, Run), String> {
    let called = uscc(
        &format!("--target {} {flags} -s --link --stats", device.name()),
        &[(file.0, file.1.as_bytes())],
    );
    let output = |extension| called.host.files.get(&Path::new(file.0).with_extension(extension));
    let (Some(hex), Some(assembly)) = (output("hex"), output("asm")) else {
        return Err(called.stderr);
    };
    let image = pic::read_hex(hex)?;
    let report = Report::read(called.stdout.as_bytes(), device, &image)?;
    let run = pic::simulate(device, &image, report.landmarks, 10 * pic::MOST_CYCLES);
    match gpsim::Tools::find() {
        _ if !confirms => {}
        Some(tools) => assert_eq!(tools.disagreement(assembly, &image, &run).unwrap(), None),
        None => tools::allow_missing_tool(gpsim::NO_TOOLS).unwrap(),
    }
    Ok((report, run))
}

fn assert_is_right(file: (&str, &str), run: &Run, context: &str) {
    let expected = uscc("--run", &[(file.0, file.1.as_bytes())]);
    assert_eq!(expected.stderr, "");
    assert_eq!(run.end, End::Exited(expected.status), "{context}");
    assert_eq!(String::from_utf8_lossy(&run.output), expected.stdout, "{context}");
}

/// Checks a program on some devices at two levels, and gives its unoptimised costs on the first.
fn check(source: &str, devices: &[Device]) -> Report {
    let file = ("program.usc", source);
    let builds = devices.iter().flat_map(|&device| ["", "-OO"].map(|level| (device, level)));
    let check_build = |(device, level)| {
        let (report, run) = run(file, device, level, true).unwrap();
        assert_is_right(file, &run, &format!("{device} {level}"));
        report
    };
    builds.map(check_build).collect::<Vec<_>>()[0]
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn calls_go_deeper_than_the_hardware_stack() {
    let links = lines(24, |n| {
        format!(
            "int f{}(int x) {{ printf(\"%d \", x / 3); if (x < 0) return f{n}(1); return f{n}(x + 7) - x; }}",
            n + 1
        )
    });
    check(
        &format!("int f0(int x) {{ return x * x; }}\n{links}int main() {{ return f24(5); }}"),
        &Device::ALL,
    );
}

#[test]
fn recursion_keeps_arrays_apart_across_banks() {
    let source = r#"
        int sum(int n, char outer[]) {
            char own[19];
            int total = 0;
            own[0] = n; own[18] = outer[0] * 2;
            if (n > 0) total = sum(n - 1, own);
            printf("%d %d %d\n", own[0], own[18], outer[0]);
            return total + own[18];
        }
        int main() { char first[] = "a"; return sum(4, first); }"#;
    check(source, &Device::ALL);
}

#[test]
fn a_full_software_stack_stops_the_program() {
    let scalars = "int down(int n) { if (n == 0) return 0; return down(n - 1) / 2 + n; }";
    let arrays = "int down(int n) { int a[9]; a[n % 9] = n; if (n) down(n - 1); return a[n % 9]; }";
    for (device, function) in Device::ALL.into_iter().flat_map(|it| [(it, scalars), (it, arrays)]) {
        let source = format!("{function} int main() {{ printf(\"in\"); return down(5000); }}");
        let (_, run) = run(("deep.usc", &source), device, "", true).unwrap();
        assert_eq!(
            (run.end, &run.output[..]),
            (End::OutOfStack(STACK_OVERFLOW_STATUS), &b"in"[..])
        );
    }
}

#[test]
fn main_may_call_itself() {
    check("int main() { if (printf(\"\")) return main() + 1; return 3; }", &Device::ALL);
}

fn long_loop(statements: usize) -> String {
    let body = lines(statements, |n| {
        format!("if (x % 4 == {}) x = x + y * 3; else y = step(y - x + {n}, {});", n % 4, n % 2)
    });
    format!(
        "int step(int x, int n) {{ if (n) return step(x, 0) + 1; if (x < 0) printf(\"neg \"); return x; }}\n\
         int main() {{ int x = 1; int y = 2; int i = 0; while (i < 3) {{\n{body} ++i; }} printf(\"%d %d\", x, y); return 0; }}"
    )
}

#[test]
fn one_loop_spans_several_pages() {
    assert!(check(&long_loop(45), &Device::ALL).words > 2 * 2048);
}

/// Each further store is one word, which moves the end of the first page through all that follows.
#[test]
fn a_page_may_end_anywhere() {
    let program = |stores: usize| {
        format!(
            "int down(char s[], int n) {{ if (n == 0) return 1; printf(\"%c\", s[n]); return down(s, n - 1) + 1; }}\n\
             int main() {{ char a[1]; {} return down(\"page\", 3); }}",
            "a[0] = 0;".repeat(stores)
        )
    };
    for device in Device::ALL {
        let others = run(("short.usc", &program(0)), device, "", false).unwrap().0.words as usize;
        for stores in 2048 - others..2048 {
            let (_, run) = run(("long.usc", &program(stores)), device, "", false).unwrap();
            assert_eq!(
                (run.end, &run.output[..]),
                (End::Exited(4), &b"ega"[..]),
                "{device}, {stores}"
            );
        }
    }
}

#[test]
fn code_may_lie_beyond_the_reach_of_gpsim() {
    assert!(check(&long_loop(130), &[Device::Pic16f1788]).words > 5 * 2048);
}

#[test]
fn scalars_spread_over_several_banks() {
    let declarations = lines(50, |n| format!("int v{n} = seed * {};", 1 << (n % 24)));
    let steps =
        lines(50, |n| format!("if (v{n} < v{}) v{n} = v{n} - v{};", (n + 23) % 50, (n + 37) % 50));
    let sum = lines(50, |n| format!("+ v{n}"));
    let source = format!(
        "int mix(int seed) {{\n{declarations} while (seed > 0) {{\n{steps} seed = seed - 4000; }} return 0 {sum}; }}\n\
         int main() {{ printf(\"%d %d\", mix(9999), mix(-77777)); return 0; }}"
    );
    assert!(check(&source, &Device::ALL).ram > 200);
}

#[test]
fn arithmetic_is_right_at_every_width() {
    let operands = ["x", "c", "x % 100", "(c + 128)", "x % 30000", "(x % 256 + 255)", "x / 256"];
    let divisors =
        ["y", "d", "(y % 60 + 61)", "1", "2", "3", "128", "129", "256", "1000", "65536", "(0 - 8)"];
    for operand in operands {
        let mut body = String::new();
        for divisor in divisors {
            _ = writeln!(
                body,
                "h = mix(mix(mix(h, {operand} / {divisor}), {operand} % {divisor}), {operand} * {divisor});"
            );
            _ = writeln!(
                body,
                "h = mix(h, ({operand} < {divisor}) + 2 * ({operand} == {divisor}) - {divisor});"
            );
        }
        let values = [
            1,
            -2,
            127,
            -128,
            255,
            257,
            -32767,
            65535,
            8388609,
            i32::MAX,
            i32::MIN + 1,
            128,
            0,
            i32::MIN + 256,
        ];
        let fill = lines(values.len(), |n| format!("v[{n}] = {};", values[n]));
        let source = format!(
            "int mix(int h, int x) {{ return h * 31 + x; }}\n\
             int all(int x, int y, char c, char d) {{ int h = 0;\n{body} return h; }}\n\
             int main() {{ int v[14]; int i = 0;\n{fill}\n\
               while (i < 14 * 12) {{ printf(\"%d\\n\", all(v[i / 12], v[i % 12], v[i / 12], v[i % 12])); ++i; }}\n\
               return 0; }}"
        );
        check(&source, &Device::ALL);
    }
}

#[test]
fn formats_work_whether_known_or_not() {
    let numbers = [
        "%d", "%5d|", "%-5d|", "%05d", "%+d", "% d", "%.4d", "%8.3i", "%.0d", "%u", "%#x", "%#X",
        "%#o", "%#010x", "a%%b%3c|", "%hd", "%hhd", "%6hu|", "%#hhx",
    ];
    let known =
        lines(numbers.len(), |n| format!("printf(\"=%d\\n\", printf(\"{}\", x));", numbers[n]));
    let unknown = lines(numbers.len(), |n| format!("one(\"{}\", x);", numbers[n]));
    let stars = "\"%*d|%-*.*s|%s|%.*d|\", x % 7, x, 6, x % 5, \"abcdef\", \"\", x % 4, 7";
    let source = format!(
        "void one(char f[], int x) {{ printf(\"=%d\\n\", printf(f, x)); }}\n\
         void many(char f[], int a, int b, int c, int d, char s[], char t[], int e, int g) {{ printf(f, a, b, c, d, s, t, e, g); }}\n\
         void all(int x) {{\n{known}{unknown} printf({stars}); many({stars}); }}\n\
         int main() {{ all(0); all(97); all(-48); all(2147483647 - 32 * 4 - 30); return 0; }}"
    );
    check(&source, &Device::ALL);
}

#[test]
fn length_modifiers_truncate_in_a_run_time_format() {
    let source = "int main() { char text[] = \"%hi %hhi %hx %hhu %d\"; \
                  printf(text, 98304, 129, -2, -2, 98304); return 0; }";
    for device in Device::ALL {
        let (_, run) = run(("program.usc", source), device, "", true).unwrap();
        assert_eq!(String::from_utf8_lossy(&run.output), "-32768 -127 fffe 254 98304");
    }
}

#[test]
fn an_unsupported_conversion_in_a_run_time_format_aborts() {
    for conversion in ["%ld", "%f", "%n", "%hs", "%hhhd", "%"] {
        let source = format!(
            "int main() {{ char text[] = \"%d {conversion}\"; printf(text, 1, 2); return 0; }}"
        );
        for device in Device::ALL {
            let (_, run) = run(("program.usc", &source), device, "", false).unwrap();
            assert_eq!((&run.output[..], run.end), (&b"1 "[..], End::Exited(134)), "{conversion}");
        }
    }
}

/// A PIC's pointers have 2 bytes, so the second one is at byte offset 2, and not at 8.
#[test]
fn optimization_preserves_the_layout_of_pointers_in_memory() {
    let text = "define i32 @main() {
        %target = alloca i8
        %pointers = alloca [2 x ptr]
        %first_byte = getelementptr i8, ptr %pointers, i32 2
        %second_byte = getelementptr i8, ptr %pointers, i32 3
        store i8 255, ptr %first_byte
        store i8 255, ptr %second_byte
        %second = getelementptr [2 x ptr], ptr %pointers, i32 0, i32 1
        store ptr %target, ptr %second
        %low = load i8, ptr %first_byte
        %high = load i8, ptr %second_byte
        %both = and i8 %low, %high
        %is_overwritten = icmp ne i8 %both, 255
        %status = zext i1 %is_overwritten to i32
        ret i32 %status
    }";
    for device in Device::ALL {
        for level in ["", "-OO", "-OOO"] {
            let (_, run) = run(("pointers.ll", text), device, level, false).unwrap();
            assert_eq!(run.end, End::Exited(1), "{device} {level}");
        }
    }
}

/// IR that was optimised for a large machine has selects, shifts and 64-bit products.
#[test]
fn ir_meant_for_another_machine_runs() {
    let mut ran = 0;
    for case in Corpus::built_in()
        .unwrap()
        .cases
        .iter()
        .filter(|case| case.is_in(Suite::Pic) && case.is_brief())
    {
        let text = uscc("-OOO -G -o -", &[("case.usc", &case.source.text)]).stdout;
        let file = ("case.ll", text.as_str());
        match run(file, Device::ALL[ran % 2], "", false) {
            Ok((_, Run { end: End::OutOfStack(_), .. })) => continue,
            Ok((_, run)) => assert_is_right(file, &run, &case.name),
            Err(message) => {
                assert!(pic::says_too_large(message.as_bytes()), "{}: {message}", case.name)
            }
        }
        ran += 1;
    }
    assert!(ran > 100);
}

#[test]
fn unsigned_operators_and_shifts_by_variables_are_right() {
    let operators = ["shl", "lshr", "ashr", "udiv", "urem", "sdiv", "srem", "mul"];
    for ty in ["i8", "i16", "i32", "i64"] {
        let cases = operators
            .iter()
            .flat_map(|op| ["%n", "3", "7"].map(|rhs| format!("{op} {ty} %x, {rhs}")));
        let cases: Vec<_> = cases.collect();
        let body = lines(cases.len(), |n| {
            format!(
                "%r{n} = {}\n%m{n} = mul {ty} %h{n}, 5\n%h{} = add {ty} %m{n}, %r{n}",
                cases[n],
                n + 1
            )
        });
        let calls = lines(4, |n| {
            format!(
                "%c{n} = call {ty} @all({ty} {}, {ty} {})",
                [-128, -1, 77, 127][n],
                [1, 7, 5, 2][n]
            )
        });
        let text = format!(
            "define {ty} @all({ty} %x, {ty} %n) {{\n%h0 = xor {ty} %x, 1\n{body}ret {ty} %h{}\n}}\n\
             define i32 @main() {{\n{calls}%a = xor {ty} %c0, %c1\n%b = add {ty} %c2, %c3\n%s = sub {ty} %a, %b\n\
             %u = urem {ty} %s, 101\n%t = icmp ult {ty} %a, %b\n%z = zext i1 %t to i32\n%w = {} {ty} %u to i32\n\
             %y = add i32 %w, %z\nret i32 %y\n}}\n",
            cases.len(),
            if ty == "i64" { "trunc" } else { "zext" },
        );
        let text = text.replace("zext i32 %u to i32", "add i32 %u, 0");
        for device in Device::ALL {
            let (_, run) = run(("odd.ll", &text), device, "", false).unwrap();
            assert_is_right(("odd.ll", &text), &run, &format!("{ty} on the {device}"));
        }
    }
}
