//! A short, readable difference between two untrusted texts.

use std::fmt::Write;

use similar::{ChangeTag, TextDiff};

use crate::text::{self, LINE_BYTES};

const CONTEXT_LINES: usize = 2;
/// How many lines of each text are compared, from the first that differs.
const COMPARED_LINES: usize = 500;
const SHOWN_LINES: usize = 30;

/// Marks lines that are only expected with `-`, and those that only came with `+`. A tab shows as
/// `→` and a trailing space as `·`.
pub fn unified(expected: &[u8], actual: &[u8]) -> String {
    let (expected, actual) = (lines(expected), lines(actual));
    let agreed = common_prefix(&expected, &actual);
    let first = agreed.saturating_sub(CONTEXT_LINES);
    // In a very long line, what is shown starts a little before the difference.
    let column = match (expected.get(agreed), actual.get(agreed)) {
        (Some(expected), Some(actual)) => common_prefix(expected, actual),
        _ => 0,
    };
    let hidden = if column < LINE_BYTES { 0 } else { column - LINE_BYTES / 4 };

    let window = |length: usize| first..length.min(first + COMPARED_LINES);
    let (expected, actual) = (&expected[window(expected.len())], &actual[window(actual.len())]);
    let diff = TextDiff::configure().diff_slices(expected, actual);
    let mut shown = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        shown.push(format!("@ line {}", first + hunk[0].old_range().start + 1));
        for change in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
            let hidden = if change.tag() == ChangeTag::Equal { 0 } else { hidden };
            shown.push(format!("{} {}", change.tag(), visible(change.value(), hidden)));
        }
    }
    if shown.len() > SHOWN_LINES {
        shown.truncate(SHOWN_LINES);
        shown.push("…".to_owned());
    }
    shown.join("\n")
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

fn common_prefix<T: PartialEq>(first: &[T], second: &[T]) -> usize {
    first.iter().zip(second).take_while(|(first, second)| first == second).count()
}

fn visible(line: &[u8], hidden: usize) -> String {
    let body = line.strip_suffix(b"\n").unwrap_or(line);
    let mut shown = match body.get(hidden..) {
        Some(rest) if hidden > 0 => format!("…{}", text::clip(rest, with_visible_blanks)),
        _ => text::clip(body, with_visible_blanks),
    };
    if body.len() == line.len() {
        _ = write!(shown, "  (no line break)");
    }
    shown
}

fn with_visible_blanks(line: &[u8]) -> String {
    let parts: Vec<_> = line.split(|&byte| byte == b'\t').map(text::escape).collect();
    let line = parts.join("→");
    let body = line.trim_end_matches(' ');
    format!("{body}{}", "·".repeat(line.len() - body.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_and_a_missing_line_break_can_be_seen() {
        let shown = unified(b"same\nIfStmt: \n\t^\n", b"same\nIfStmt:\n ^");
        let wanted = "@ line 1\n  same\n- IfStmt:·\n- →^\n+ IfStmt:\n+  ^  (no line break)";
        assert_eq!(shown, wanted);
    }

    #[test]
    fn a_late_difference_in_a_huge_text_is_found() {
        let same = "line\n".repeat(100_000) + &"x".repeat(1000);
        let shown = unified(format!("{same}1\n").as_bytes(), format!("{same}2\n").as_bytes());
        let near = "x".repeat(LINE_BYTES / 4);
        assert_eq!(shown, format!("@ line 99999\n  line\n  line\n- …{near}1\n+ …{near}2"));
    }
}
