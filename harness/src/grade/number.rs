//! Parses and formats numbers with either decimal separator.

use anyhow::{Context, Result, bail};

/// Characters that only ever group digits.
const GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Parses `text` if `decimal_separator`, a point or a comma, gives it a value.
pub(super) fn parse_with_separator(text: &str, decimal_separator: char) -> Option<f64> {
    let text = text.replace('−', "-");
    let (integer, fraction) = text.split_once(decimal_separator).unwrap_or((&text, ""));
    let is_group_separator = |c| c == '.' || c == ',' || GROUP_SEPARATORS.contains(&c);
    let groups: Vec<_> = integer.split(is_group_separator).collect();
    let leading_digits = groups[0].trim_start_matches(['+', '-']);
    let is_valid_grouping = (1..=3).contains(&leading_digits.len())
        && !leading_digits.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if groups.len() > 1 && !is_valid_grouping {
        return None;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{}{point}{fraction}", groups.concat()).parse().ok().filter(|n: &f64| n.is_finite())
}

/// Parses `text`, and fails if its value depends on the decimal separator, as for `1,500`.
pub(super) fn parse_unambiguous(text: &str) -> Result<f64> {
    match ['.', ','].map(|separator| parse_with_separator(text, separator)) {
        [Some(first), Some(second)] if first != second => {
            bail!("{text:?} is ambiguous: it is either {first} or {second}; write one of those")
        }
        [first, second] => first.or(second).with_context(|| format!("{text:?} is not a number")),
    }
}

/// Returns the decimal separator that most of the unambiguous numbers in `cells` use.
pub(super) fn detect_decimal_separator<'a>(cells: impl Iterator<Item = &'a str>) -> Option<char> {
    let count_vote = |cell| match ['.', ','].map(|c| parse_with_separator(cell, c).is_some()) {
        [true, false] => 1,
        [false, true] => -1,
        _ => 0,
    };
    let point_lead: i64 = cells.map(count_vote).sum();
    (point_lead != 0).then_some(if point_lead > 0 { '.' } else { ',' })
}

/// Formats `value` to two decimals, and omits trailing zeros beyond `min_decimals`.
pub(super) fn format_number(value: f64, decimal_separator: char, min_decimals: usize) -> String {
    let text = format!("{value:.2}");
    let (integer, fraction) = text.split_once('.').unwrap_or((&text, ""));
    match format!("{:0<min_decimals$}", fraction.trim_end_matches('0')) {
        fraction if fraction.is_empty() => integer.to_owned(),
        fraction => format!("{integer}{decimal_separator}{fraction}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_only_unambiguous_numbers() {
        for (text, expected) in [
            ("−2,5", -2.5),
            ("+.5", 0.5),
            ("0,125", 0.125),
            ("1,000.25", 1000.25),
            ("1.000,25", 1000.25),
            ("1\u{a0}000", 1000.0),
        ] {
            assert_eq!(parse_unambiguous(text).unwrap(), expected, "{text}");
        }
        for text in ["1,500", "-12.500"] {
            assert!(parse_unambiguous(text).unwrap_err().to_string().contains("ambiguous"));
        }
        for text in ["", "-", "1,2.5", "1 2", "1.2.3", "10%", "NaN", "inf"] {
            assert!(parse_unambiguous(text).unwrap_err().to_string().contains("not a number"));
        }
    }
}
