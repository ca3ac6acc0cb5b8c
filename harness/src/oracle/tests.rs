//! What the oracle makes of small programs.

use super::*;

fn in_main(body: &str) -> String {
    format!(
        "int set(int a[], int v) {{ a[0] = v; return v; }} \
         int say(int v) {{ printf(\"%d\", v); return v; }} \
         void poke(char s[]) {{ s[0] = 1; }} \
         int main() {{\n{body}\nreturn 0; }}"
    )
}

fn run_main(body: &str) -> Run {
    let source = in_main(body);
    let examined = examine(source.as_bytes(), Limits::QUICK);
    examined.unwrap_or_else(|why| panic!("{body}: {}", why.describe(source.as_bytes()))).run
}

fn complaint(source: &str, limits: Limits) -> String {
    examine(source.as_bytes(), limits).expect_err(source).describe(source.as_bytes())
}

#[test]
fn computes_as_the_language_says() {
    for (body, output) in [
        ("say(2147483647 + 1);", "-2147483648"),
        ("say(-7 / 2); say(-7 % 2); say(7 % -2);", "-3-11"),
        ("char c = 127; say(++c); c = 300; say(c);", "-12844"),
        ("say(0 == 1 < 0); say(3 > 2 > 1); say(!5); say(2 && 4);", "0001"),
        ("int i = 1; say(i + ++i); say(++i * ++i);", "312"),
        ("int a[3]; int i = 1; a[++i] = i; say(a[2]);", "1"),
        ("say(0) && say(1); say(2) || say(3);", "02"),
        ("int a[3]; set(&a[2], 7); say(a[2]);", "7"),
        ("char s[5] = \"a\"; printf(\"%s%d%3c|\", s, s[4], 98);", "a0  b|"),
        ("int i = 2; while (i) { char s[] = \"a\"; say(s[0]); s[0] = 1; --i; }", "9797"),
        ("int x = 1; { int x = 2; say(x); } say(x);", "21"),
        ("if (printf(\"\")) say(1); else say(2);", "2"),
    ] {
        assert_eq!(run_main(body).output, output.as_bytes(), "{body}");
    }
    assert_eq!(run_main("if (1) return 513;").status, 1);
}

#[test]
fn locates_each_kind_of_undefined_behaviour() {
    for (body, place, words) in [
        ("int x; say(x);", "2:12", "'x' is read but was never written"),
        ("int x = x;", "2:9", "'x' is read"),
        ("int i = 2; while (i) { int x; if (i == 1) say(x); x = 1; --i; }", "2:47", "'x' is read"),
        ("int a[2]; a[0] = 1; say(a[1]);", "2:25", "element 1 of 'a'"),
        ("int a[2]; a[2] = 1;", "2:11", "index 2 is out of bounds"),
        ("int a[2]; say(a[-1]);", "2:15", "index -1 is out of bounds"),
        ("int a[2]; set(&a[2], 1);", "1:27", "index 0 is out of bounds"),
        ("say(1 / 0);", "2:7", "division by zero"),
        ("say(-2147483648 % -1);", "2:17", "-2147483648 by -1"),
        ("poke(\"a\");", "1:117", "string literal is written to"),
        ("printf(\"%d\");", "2:1", "too few arguments"),
        ("printf(\"%s\", 1);", "2:1", "wants a char[]"),
        ("printf(\"%d\", \"a\");", "2:1", "wants an int"),
        ("char s[1]; s[0] = 1; printf(s);", "2:22", "no terminating zero"),
        ("char s[1]; printf(s);", "2:12", "never written"),
    ] {
        let said = complaint(&in_main(body), Limits::QUICK);
        assert!(said.starts_with(&format!("{place}: undefined behaviour: ")), "{body}: {said}");
        assert!(said.contains(words), "{body}: {said}");
    }
}

#[test]
fn endless_programs_are_stopped() {
    let recursion = "int main() { return 1 + main(); }";
    assert!(complaint(recursion, Limits::NONE).ends_with("runs out of stack"));
    assert!(complaint(recursion, Limits::QUICK).contains("nest deeper"));
    assert!(complaint(&in_main("while (1) ;"), Limits::QUICK).contains("limit of steps"));
    let flood = in_main("while (1) printf(\"%99999d\", 1);");
    assert!(complaint(&flood, Limits::QUICK).contains("printed more"));
}

#[test]
fn notices_when_the_order_of_operands_matters() {
    let depends = |stmt| {
        let body = format!("int i = 0; int j = 0; int a[2]; a[0] = 0; a[1] = 0; {stmt}");
        run_main(&body).order_dependence.is_some()
    };
    for stmt in [
        "j = i + ++i;",
        "i = ++i;",
        "a[++i] = i;",
        "j = say(1) + say(2);",
        "j = a[0] + set(a, 1);",
        "set(&a[i], ++i);",
        "j = (i && 1) + (1 && ++i);",
    ] {
        assert!(depends(stmt), "{stmt}");
    }
    for stmt in [
        "j = ++i && i;",
        "a[++i] = ++j;",
        "j = a[1] + set(a, 1);",
        "a[0] = set(a, 1);",
        "say(say(1));",
        "j = i + (0 && ++i);",
    ] {
        assert!(!depends(stmt), "{stmt}");
    }
}

#[test]
fn notes_wrapping_of_ints_alone() {
    assert!(run_main("say(65536 * 65536);").overflow.is_some());
    assert!(run_main("char c = 127; ++c;").overflow.is_none());
}

#[test]
fn says_who_can_be_judged() {
    let judged = |body| {
        let examined = examine(in_main(body).as_bytes(), Limits::QUICK).unwrap();
        (examined.is_fair(), examined.agrees_with_c())
    };
    assert_eq!(judged("say(1);"), (true, true));
    assert_eq!(judged("if (1) return 1;"), (false, true));
    assert_eq!(judged("say(0 == 1 < 0);"), (true, false));
    assert_eq!(judged("say(1) + say(2);"), (false, false));
}
