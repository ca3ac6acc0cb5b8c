//! Which features small programs have.

use uscc::syntax::{Mode, parse};

use super::Feature::*;
use super::*;

fn features_of(body: &str) -> Features {
    let source = format!("int main() {{ int x = 1; {body} return x; }}");
    let program = parse(source.as_bytes(), Mode::Checked).expect(body);
    of_text(source.as_bytes(), &program)
}

#[test]
fn finds_exactly_the_features_present() {
    for (body, expected) in [
        ("", Features::new()),
        ("if (x) x = 2; else ;", If | Else | NumberConditions | EmptyStatements),
        ("while (x < 2) while (x < 1) ++x;", Loops | NestedLoops | Increments),
        ("{ int x; }", InnerDeclarations | Shadowing | Uninitialised),
        ("x = x - 1 + x;", Chains.into()),
        ("x = (x - 1) + (x * -1);", Multiplication.into()),
        ("x = x / 2 + 1;", Division | MixedPrecedence),
        ("x = x == 1 < 2;", Chains | ComparisonValues | MixedComparisons),
        ("x = (x < 1) && (x > 2);", ShortCircuit | ShortCircuitValues),
        ("x = -2147483648;", LeastInt | LargeConstants),
        ("x = '\\';", CharConstants | OddCharacters),
        ("char s[3] = \"a\";", Chars | Arrays | Strings | ShortInitialiser),
        ("int a[2]; &a[x];", Arrays | AddressOf | ComputedAddress),
        ("int for = x;", CKeywords | Copies),
        ("printf(\"%d + 1 * 2 // %c\", x, x);", Features::new()),
        ("printf(\"%5d\", x);", Formats.into()),
        ("return main();", EarlyReturn | DeadCode | Recursion | TailCalls),
    ] {
        assert_eq!(features_of(body), expected, "{body}");
    }
}

#[test]
fn names_are_read_back_and_typing_errors_get_a_hint() {
    for feature in Features::all() {
        assert_eq!(feature.name().parse::<Feature>().unwrap(), feature);
    }
    assert_eq!("Early_Return".parse::<Feature>().unwrap(), EarlyReturn);
    assert!("recusion".parse::<Feature>().unwrap_err().to_string().contains("'recursion'"));
}
