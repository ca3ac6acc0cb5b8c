//! Totals and notes that every report of a score shares.

use std::collections::BTreeMap;

use super::inherited::sum_inherited_costs;
use super::{PartScore, rounded};

/// Returns the total so far, and the total if every test that needs review passed.
pub fn compute_score_range(scores: &[PartScore]) -> (f64, f64) {
    let total = rounded(scores.iter().map(|part| part.score).sum());
    (total, rounded(scores.iter().map(|part| part.upper_bound).sum()).max(total))
}

/// Returns a note for each reason why tests could not be judged.
pub fn list_review_notes(scores: &[PartScore]) -> Vec<String> {
    let mut counts = BTreeMap::new();
    let tests = scores.iter().flat_map(|score| &score.tests);
    for reason in tests.filter_map(|test| test.get_review_reason()) {
        *counts.entry(reason).or_insert(0) += 1;
    }
    let format_note =
        |(reason, count)| format!("{} could not be judged: {reason}", format_count(count, "test"));
    counts.into_iter().map(format_note).collect()
}

/// Returns the number and the cost of the inherited failures, if there are any.
pub fn format_inherited_note(scores: &[PartScore]) -> Option<String> {
    let tests = scores.iter().flat_map(|score| &score.tests);
    let count = tests.filter(|test| test.is_inherited).count();
    let cost = format_points(scores.iter().map(sum_inherited_costs).sum());
    let mut note = format!("{} cost {cost}", format_count(count, "inherited failure"));
    for score in scores {
        // With no passing test, a part's points are only an estimate from the other parts.
        if score.score > 0.0 && score.list_counted_tests().all(|test| test.is_inherited) {
            note += &format!(
                "; every failure in \"{}\" is inherited, and none of its tests passed",
                score.part.name
            );
        }
    }
    (count > 0).then_some(note)
}

/// Formats `points` with its unit, as in "1 point" or "2.5 points".
pub fn format_points(points: f64) -> String {
    match rounded(points) {
        0.0 if points > 1e-9 => "less than 0.01 points".to_owned(),
        1.0 => "1 point".to_owned(),
        points => format!("{points} points"),
    }
}

fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
