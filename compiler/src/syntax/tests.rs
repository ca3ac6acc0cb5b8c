//! What a corpus file cannot hold: limits, huge inputs and odd bytes.

use std::{io, thread};

use super::*;

/// Runs `test` on the stack that the front end asks for.
fn with_stack(test: impl FnOnce() + Send + 'static) {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

/// Both dumps of `source`, or its diagnostics.
fn listing(source: &[u8], mode: Mode) -> Vec<u8> {
    let mut out = Vec::new();
    match parse(source, mode) {
        Ok(program) => dump_ast(&program, &mut out).and_then(|()| dump_symbols(&program, &mut out)),
        Err(errors) => render_diagnostics(&errors, b"f.usc", source, &mut out),
    }
    .unwrap();
    out
}

#[track_caller]
fn check(source: &[u8], expected: &[u8]) {
    let actual = listing(source, Mode::Checked);
    assert_eq!(actual.escape_ascii().to_string(), expected.escape_ascii().to_string());
}

/// Each error of `source` as `LINE:COLUMN MESSAGE`.
fn errors(source: impl AsRef<[u8]>) -> Vec<String> {
    let lines = LineIndex::new(source.as_ref());
    let errors = parse(source.as_ref(), Mode::Checked).err().unwrap_or_default();
    let show = |error: &Diagnostic| {
        format!("{} {}", error.location(&lines), String::from_utf8_lossy(&error.message.text()))
    };
    errors.iter().map(show).collect()
}

fn in_function(body: &str) -> String {
    format!("int f(int x, int a[]) {{ {body} return 0; }}")
}

#[test]
fn an_empty_file_is_a_program() {
    check(b"", b"Program:\nSymbols:\nfunction printf\n");
    assert_eq!(listing(b"", Mode::ParseOnly), b"Program:\nSymbols:\n");
}

#[test]
fn a_byte_order_mark_takes_no_columns_and_is_not_echoed() {
    check(b"\xEF\xBB\xBF x", b"f.usc:1:2: error: Expected end of file\n x\n ^\n1 Error(s)\n");
}

#[test]
fn an_echoed_line_keeps_its_carriage_return() {
    check(b"\r\n\t;\r\n", b"f.usc:2:2: error: Expected end of file\n\t;\r\n\t^\n1 Error(s)\n");
}

#[test]
fn a_comment_does_not_hide_a_program_with_cr_line_endings() {
    for ending in ["", "\r", "\n", "\r\n"] {
        let source = format!("// title\rint main() {{ return 0; }}{ending}");
        assert_eq!(errors(source), ["1:9 Invalid symbol: \r"], "{ending:?}");
    }
    assert_eq!(errors("void f() {} // title\rvoid g() {}")[0], "1:21 Invalid symbol: \r");
}

#[test]
fn a_comment_that_hides_no_program_may_contain_a_cr() {
    for source in ["// a\rb\nvoid f() {}", "void f() {} // a\rb\n", "// a\r", "// a\r\n"] {
        assert_eq!(errors(source), [""; 0], "{source:?}");
    }
}

#[test]
fn odd_bytes_are_invalid_symbols_and_are_quoted_raw() {
    for byte in [0, b'\r', 0x0C, 0xFF] {
        let byte = &[byte][..];
        check(
            byte,
            &[b"f.usc:1:1: error: Invalid symbol: ", byte, b"\n", byte, b"\n^\n1 Error(s)\n"]
                .concat(),
        );
    }
}

#[test]
fn odd_bytes_are_ordinary_inside_quotes() {
    check(
        b"void f() { char s[] = \"\0\xFF\"; '\xFF'; }",
        b"Program:\n---Function: void f\n------CompoundStmt:\n\
          ---------Decl: char[3] s\n------------StringExpr: \0\xFF\n\
          ---------ExprStmt\n------------ConstantExpr: -1\n---------ReturnStmt: (empty)\n\
          Symbols:\nfunction f\nfunction printf\n---char[] s\n",
    );
}

#[test]
fn the_end_of_the_file_is_just_past_its_last_byte() {
    assert_eq!(errors("void f()"), ["1:9 Function implementation missing"]);
    check(b"void f()\n", b"f.usc:2:1: error: Function implementation missing\n\n^\n1 Error(s)\n");
    assert_eq!(errors("int"), ["1:4 Function name  is invalid", "1:4 Unexpected end of file"]);
}

#[test]
fn an_array_return_type_can_point_at_column_zero() {
    check(
        b"void[\n] f() {}",
        b"f.usc:2:0: error: USC does not allow return of array types\n] f() {}\n^\n1 Error(s)\n",
    );
}

#[test]
fn a_number_of_any_length_is_out_of_range() {
    let source = format!("void f() {{ {}; }}", "9".repeat(1000));
    assert_eq!(errors(source), ["1:12 Integer constant is out of range"]);
}

#[test]
fn a_source_past_the_size_limit_is_refused_unread() {
    let errors = parse(&vec![0; MAX_SOURCE_BYTES + 1], Mode::Checked).unwrap_err();
    assert_eq!(errors, [Diagnostic { pos: Pos(0), message: Message::SourceTooLarge }]);
}

#[test]
fn a_long_sum_is_one_node_and_needs_no_stack() {
    let source = in_function(&format!("x = x{};", " + x".repeat(99_999)));
    let program = parse(source.as_bytes(), Mode::Checked).unwrap();
    let chains = program.exprs.values().filter_map(|expr| match expr.kind {
        ast::ExprKind::Chain { rest, .. } => Some(program[rest].len()),
        _ => None,
    });
    assert_eq!(chains.collect::<Vec<_>>(), [99_999]);
    dump_ast(&program, &mut io::sink()).unwrap();
}

#[test]
fn every_kind_of_nesting_works_to_the_limit_and_stops_past_it() {
    let kinds = [
        ("{", ";", "}", ""),
        ("if (x) ", ";", "", ""),
        ("while (x) ", ";", "", ""),
        ("(", "x", ")", ";"),
        ("a[", "x", "]", ";"),
        ("f(x || x && x < x + x * !", "x", ", a)", ";"),
    ];
    with_stack(move || {
        for (open, core, close, end) in kinds {
            let nest = |depth| {
                in_function(&[&open.repeat(depth), core, &close.repeat(depth), end].concat())
            };
            let program = parse(nest(MAX_NESTING as usize).as_bytes(), Mode::Checked).unwrap();
            dump_ast(&program, &mut io::sink()).unwrap();
            dump_symbols(&program, &mut io::sink()).unwrap();

            let errors =
                parse(nest(MAX_NESTING as usize + 1).as_bytes(), Mode::ParseOnly).unwrap_err();
            assert!(
                matches!(errors[..], [Diagnostic { message: Message::NestingTooDeep, .. }]),
                "{open}"
            );
        }
    });
}

#[test]
fn an_else_if_ladder_has_a_limit_of_its_own() {
    with_stack(|| {
        let ladder = |rungs| {
            in_function(&format!("if (x) ; {}", "else if (x) { a[x] = 1; }\n".repeat(rungs)))
        };
        assert_eq!(errors(ladder(MAX_NESTING as usize)), [""; 0]);
        assert_eq!(errors(ladder(MAX_NESTING as usize + 1)), ["10001:6 Nesting is too deep"]);
    });
}

#[test]
fn recovery_gives_back_the_depth_that_it_abandons() {
    let count = MAX_NESTING as usize + 1;
    let errors = errors(in_function(&"(;".repeat(count)));
    assert_eq!(errors.len(), count);
    assert!(
        errors.iter().all(|error| error.ends_with("Not a valid expression inside parenthesis"))
    );
}

#[test]
fn an_extra_error_gives_way_to_any_other() {
    assert_eq!(errors(in_function("\n++a;")), ["2:3 Expected expression of type int"]);
    assert_eq!(errors(in_function("\n++a; y;")), ["2:6 Use of undeclared identifier 'y'"]);
}

#[test]
fn mutated_sources_give_a_tree_or_errors_and_never_a_panic() {
    const SAMPLE: &[u8] = b"char g(char s[], int n) { return s[n - 1]; }\n\
        int main() { char t[] = \"a\\n\"; int a[4]; char c = 'x'; // note\n\
        while (!(c < -3) && ++c) { if (g(&t[1], 2)) a[c % 4] = --c; else { printf(t, c); } }\n\
        return a[0] || 0; }\n";
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let mut accepted = 0;
    for _ in 0..20_000 {
        let mut source = SAMPLE.to_vec();
        for _ in 0..=below(3) {
            let (at, from) = (below(source.len()), below(SAMPLE.len() - 8));
            let removed = at..source.len().min(at + below(8));
            let noise = [below(256) as u8];
            let inserted = if below(8) == 0 { &noise } else { &SAMPLE[from..from + below(8)] };
            source.splice(removed, inserted.iter().copied());
        }
        let [checked, parsed] = [Mode::Checked, Mode::ParseOnly]
            .map(|mode| listing(&source, mode).starts_with(b"Program:"));
        assert!(parsed || !checked, "only checking accepts {}", source.escape_ascii());
        accepted += usize::from(checked);
    }
    assert!((100..10_000).contains(&accepted), "{accepted} mutants are valid");
}
