//! Compares a compiler's diagnostics with the expected ones, as strictly as the course specifies them.

use uscc::syntax;

use super::bench::Bench;
use super::wording::diagnostics;
use crate::corpus::{Case, Layout};
use crate::workers::with_stack;

/// Returns what is wrong with the errors in `actual`, if anything.
pub(super) fn find_mismatch(
    bench: &Bench,
    case: &Case,
    expected: &[u8],
    actual: &[u8],
) -> Option<String> {
    if expected == actual {
        return None;
    }
    let file_name = &case.source.file_name;
    let expected_errors = diagnostics(expected, file_name);
    let is_exact = bench.is_reference()
        || bench.plan.exact_diagnostics
        || case.layout == Layout::Course
        || expected_errors.is_empty();
    // A campaign requires only that a program is rejected for the correct reason.
    let is_specified =
        !bench.plan.behaviour_only && expected_errors.iter().all(|error| error.is_shown());
    if is_exact || is_specified {
        let tests_recovery =
            case.header.rules.first().is_some_and(|rule| rule.starts_with("recovery."));
        let is_match = !is_exact
            && !tests_recovery
            && matches_without_follow_on_errors(case, expected, actual);
        return (!is_match).then(|| "the compiler printed the wrong errors".to_owned());
    }
    let expected_first = &expected_errors[0];
    match diagnostics(actual, file_name).first() {
        None => Some(format!("no error has the form {file_name}:LINE:COLUMN: error: MESSAGE")),
        Some(first) if first.line != expected_first.line => {
            Some(format!("the first error is on line {}, which is the wrong line", first.line))
        }
        Some(first) if expected_first.is_shown() && first.message != expected_first.message => {
            Some("the first error has the wrong wording".to_owned())
        }
        Some(_) => None,
    }
}

/// Whether `actual` starts with the first expected error and has the other primary errors in order.
///
/// The course does not specify follow-on errors. After a syntax error they depend on where the parser
/// resumes, so they may be anywhere. After a semantic error they are on the same line.
fn matches_without_follow_on_errors(case: &Case, expected: &[u8], actual: &[u8]) -> bool {
    let [mut expected, actual] =
        [expected, actual].map(|text| split_errors(text, &case.source.file_name));
    if with_stack(|| syntax::parse(&case.source.text, syntax::Mode::ParseOnly).is_err()) {
        expected.dedup_by_key(|(line_number, _)| *line_number);
    } else if !actual
        .iter()
        .all(|(line_number, _)| expected.iter().any(|error| error.0 == *line_number))
    {
        return false;
    }
    let mut remaining = actual.iter();
    expected.first() == actual.first()
        && expected.iter().all(|error| remaining.any(|other| other == error))
}

/// Splits `output` before each error's heading. Returns each error's line number and its text,
/// with the source line and the caret. The final count is omitted, as it includes follow-on errors.
fn split_errors(output: &[u8], file_name: &str) -> Vec<(Option<u32>, Vec<u8>)> {
    let mut errors: Vec<(Option<u32>, Vec<u8>)> = Vec::new();
    let lines = output.split_inclusive(|&byte| byte == b'\n');
    for line in lines.filter(|line| !line.trim_ascii_end().ends_with(b" Error(s)")) {
        match (diagnostics(line, file_name).first(), errors.last_mut()) {
            (None, Some((_, text))) => text.extend(line),
            (heading, _) => errors.push((heading.map(|heading| heading.line), line.to_vec())),
        }
    }
    errors
}
