//! What `uscc` says when it compiles for a PIC.

use crate::{Called, uscc};

const SQUARES: &[u8] = b"int square(char x) { return x * x; }
int depth(int n) { if (n == 0) return 0; return depth(n - 1) + square(n); }
int main() { return depth(3) + square(4); }";

fn compile(flags: &str, source: &str) -> Called {
    uscc(&format!("--target pic16f887 {flags}"), &[("main.usc", source.as_bytes())])
}

fn with_rules(rules: &str) -> Called {
    let files = [("main.usc", &b"int main() { return 41; }"[..]), ("my.peep", rules.as_bytes())];
    uscc("--target pic16f887 --peep-file my.peep -V -s -o -", &files)
}

#[test]
fn a_program_that_does_not_fit_is_told_what_it_needs() {
    let many = |line: &str, count| {
        (0..count).map(|n| line.replace('#', &format!("{n}"))).collect::<String>()
    };
    let scalars =
        many("int v# = a[0] + #;", 95) + "a[0] = 1; a[0] = 0" + &many(" + v#", 95) + "; return 0;";
    for (body, needs, has) in [
        ("int b[25]; return 0;".to_owned(), "an array needs 100 bytes", "has 96"),
        (
            many("int b#[20];", 5) + "return 0;",
            "its arrays need 404 bytes",
            "has 80 + 80 + 96 + 96",
        ),
        (scalars, "bytes of RAM", "has 368"),
        (many("a[0] = a[0] * 9 + #;", 400) + "return 0;", "words of flash", "has 8192"),
        (many("a[0] = a[0] * 9 + #;\n", 25_000) + "return 0;", "words of flash", "has 8192"),
    ] {
        let called = compile("-s", &format!("int main() {{ int a[1]; {body} }}"));
        assert!(called.stderr.contains(needs) && called.stderr.contains(has), "{}", called.stderr);
        assert_eq!((called.status, called.host.files.len()), (1, 1));
    }
}

#[test]
fn only_what_is_used_is_linked() {
    let assembly = |source| compile("-s -o -", source).stdout;
    let plain = assembly("int main() { printf(\"%c!\", 65); return 0; }");
    assert!(plain.contains("_put:") && !plain.contains("_decimal") && !plain.contains("_stack"));
    let number = assembly("int main() { printf(\"%d\", 65); return 0; }");
    assert!(
        number.contains("_decimal:")
            && !number.contains("_padded")
            && !number.contains("_multiply")
    );
    assert!(
        compile("--stats", "int main() { return 7; }")
            .stdout
            .starts_with("words: 2 of 8192\nram: 0 of 368\n")
    );
}

#[test]
fn functions_that_never_run_together_share_ram() {
    let function = |name| format!("int {name}(int i) {{ int a[20]; a[i] = i; return a[i]; }}\n");
    let functions: String =
        ["a", "b", "c", "d", "e", "f"].map(|it| function(format!("{it}1"))).concat();
    let called =
        compile("--stats", &(functions + "int main() { return f1(e1(d1(c1(b1(a1(1)))))); }"));
    let ram = called
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("ram: ")?.split(' ').next()?.parse().ok());
    assert!(ram.is_some_and(|bytes: u32| (80..100).contains(&bytes)), "{}", called.stdout);
}

#[test]
fn a_call_in_last_place_takes_no_call() {
    let assembly = compile("-s -o -", "void twice(char c) { printf(\"%c%c\", c, c); } int main() { twice(1); twice(2); return 0; }").stdout;
    assert_eq!(assembly.matches("call    _put").count(), 1, "{assembly}");
}

#[test]
fn the_call_tree_shows_frames_and_recursion() {
    let tree = uscc("--target pic16f1788 --call-tree", &[("main.usc", SQUARES)]).stdout;
    let line = |start: &str| {
        tree.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{tree}"))
    };
    assert!(line("  usc_main: ").contains("depth 2"));
    assert!(line("    usc_depth: ").contains("recursive"));
    assert!(line("      usc_square: ").contains("frame"));
    assert!(line("      usc_depth: ").ends_with("see above"));
}

#[test]
fn a_users_rule_fires_and_is_named() {
    let called = with_rules(
        "; Not a sound rule, but a visible one.\nreplace answer { movlw 41 } by { movlw 0x2a }",
    );
    assert!(called.stdout.contains("movlw   42"), "{}", called.stdout);
    assert!(called.stderr.contains("peephole: answer fired 1 time\n"), "{}", called.stderr);
}

#[test]
fn a_rule_with_no_name_is_known_by_its_line() {
    let said = with_rules("\nreplace { movlw 41 } by { movlw 42 }").stderr;
    assert!(said.contains("peephole: the rule on line 2 fired"), "{said}");
}

#[test]
fn rules_that_never_settle_still_end() {
    assert_eq!(with_rules("replace grow { movlw %1 } by {\n movlw %1\n movlw %1\n}").status, 0);
}

#[test]
fn a_faulty_rule_is_located() {
    for (rules, message) in [
        ("\n\nreplace x { movlx 1 } by {}", "3: error: unknown mnemonic 'movlx'"),
        (
            "replace x {\n movf %1\n} by {}",
            "2: error: expected ',' and a destination (w or f) before the end of the line",
        ),
        ("replace x { movlw 256 } by {}", "1: error: expected a byte, not '256'"),
        ("replace x { clrf %1 }\nby { clrf %2 }", "2: error: %2 is not in the target"),
        (
            "replace x { clrf %1 } by { goto %1 }",
            "1: error: %1 is a register, not a wildcard for a label",
        ),
        ("replace x { nop } by {} if dead q", "1: error: expected w, c, z or a wildcard, not 'q'"),
        (
            "replace x { %1: } by {}",
            "1: error: the replacement must place the same labels as the target",
        ),
        ("replace x {} by {}", "1: error: the target is empty"),
        ("replace x {\n nop", "2: error: expected '}' before the end of the file"),
        ("é", "1: error: expected 'replace', not 'é'"),
    ] {
        let called = with_rules(rules);
        assert_eq!((called.status, called.stderr), (1, format!("my.peep:{message}\n")));
    }
}

#[test]
fn options_must_suit_the_target() {
    assert!(
        compile("-s --num-colors 4", "int main() { return 0; }").stderr.contains("not for a PIC")
    );
    assert!(uscc("--peep-file x -s", &[("main.usc", SQUARES)]).stderr.contains("need a PIC"));
    assert!(compile("-s", "void f() {}").stderr.contains("'main'"));
}

#[test]
fn of_several_outputs_the_linked_one_takes_the_chosen_name() {
    let called = compile("-s --link -o firmware.hex", "int main() { return 0; }");
    let has = |name: &str| called.host.files.contains_key(std::path::Path::new(name));
    assert!(has("firmware.hex") && has("main.asm") && !has("main.hex"));
}
