//! Classroom 50's `result.json`, and `release-body.md`, which is the only feedback that it shows.

use std::path::Path;
use std::time::SystemTime;
use std::{env, fs};

use serde_json::{Value, json};

use super::summary::{format_overview, format_part};
use crate::grade::Exam;
use crate::grade::answers::Answers;
use crate::grade::score::{PartScore, rounded};
use crate::report::actions::escape_markdown;

pub(super) const SCHEMA: &str = "classroom50/result/v1";
pub(super) const RELEASE_BODY_FILE: &str = "release-body.md";
/// The first line of every release body, by which a later run knows that it may replace the file.
const RELEASE_BODY_MARKER: &str = "<!-- uscheck -->\n";
/// The total size of the code blocks. GitHub refuses a release body over 125,000 characters.
const MAX_FEEDBACK_BYTES: usize = 100_000;
const MIN_FENCE_LENGTH: usize = 3;
const TRUNCATION_NOTE: &str = "\n[truncated]";

/// A score in integers, as the format requires.
#[derive(Clone, Copy, Debug)]
struct IntegerScore {
    score: u64,
    max_score: u64,
}

/// Returns the total and the score of each part.
fn round_scores(part_scores: &[PartScore]) -> (IntegerScore, Vec<IntegerScore>) {
    let pairs = part_scores.iter().map(|marked| (marked.score, rounded(marked.part.points)));
    let parts = round_parts(&pairs.collect::<Vec<_>>());
    let total = IntegerScore {
        score: parts.iter().map(|part| part.score).sum(),
        max_score: parts.iter().map(|part| part.max_score).sum(),
    };
    (total, parts)
}

/// Rounds each `(score, max_score)` so that the sum is the rounded total, however many parts there
/// are. Any failure costs at least one point of the total.
fn round_parts(parts: &[(f64, f64)]) -> Vec<IntegerScore> {
    let round_sum = |values: &[f64]| rounded(values.iter().sum()).round() as u64;
    let (scores, points): (Vec<_>, Vec<_>) = parts.iter().copied().unzip();
    let max_total = round_sum(&points);
    let max_scores = apportion_total(max_total, &points, &vec![u64::MAX; parts.len()]);
    let deductions: Vec<_> = parts.iter().map(|(score, points)| points - score).collect();
    let min_deduction = u64::from(deductions.iter().any(|&deduction| deduction > 0.0));
    let total_deduction = max_total.saturating_sub(round_sum(&scores)).max(min_deduction);
    let deductions = apportion_total(total_deduction, &deductions, &max_scores);
    let to_score =
        |(max_score, deduction)| IntegerScore { score: max_score - deduction, max_score };
    max_scores.into_iter().zip(deductions).map(to_score).collect()
}

/// Splits `total` by the largest remainder method among the positive `shares`, within `limits`.
fn apportion_total(total: u64, shares: &[f64], limits: &[u64]) -> Vec<u64> {
    let mut counts: Vec<_> =
        shares.iter().zip(limits).map(|(&share, &limit)| limit.min(share as u64)).collect();
    for _ in counts.iter().sum()..total {
        let get_remainder = |index: usize| shares[index] - counts[index] as f64;
        let eligible = (0..shares.len()).filter(|&i| shares[i] > 0.0 && counts[i] < limits[i]);
        if let Some(index) = eligible.max_by(|&a, &b| get_remainder(a).total_cmp(&get_remainder(b)))
        {
            counts[index] += 1;
        }
    }
    counts
}

fn is_perfect(marked: &PartScore) -> bool {
    marked.score >= rounded(marked.part.points)
}

pub(super) fn render_results(exam: &Exam, part_scores: &[PartScore], answers: &Answers) -> Value {
    let overview = format_overview(part_scores, answers);
    let (total, parts) = round_scores(part_scores);
    let render_test = |(marked, IntegerScore { score, max_score }): (&PartScore, _)| {
        json!({
            "test-name": marked.part.name,
            "passed": is_perfect(marked),
            "score": score,
            "max-score": max_score,
            "output": overview.clone() + &format_part(exam, marked, answers),
        })
    };
    let get_variable = |name| env::var(name).unwrap_or_default();
    json!({
        "schema": SCHEMA,
        "classroom": get_variable("CLASSROOM"),
        "assignment": get_variable("ASSIGNMENT"),
        "submission": get_variable("SUBMISSION_TAG"),
        "commit": get_variable("COMMIT_URL"),
        "release": get_variable("RELEASE_URL"),
        "review": get_variable("REVIEW_URL"),
        "datetime": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        "score": total.score,
        "max-score": total.max_score,
        "tests": part_scores.iter().zip(parts).map(render_test).collect::<Vec<_>>(),
    })
}

/// Returns Markdown in which all of the submission's text is inside code blocks.
pub(super) fn render_release_body(
    exam: &Exam,
    part_scores: &[PartScore],
    answers: &Answers,
) -> String {
    let format_heading = |name: &str, IntegerScore { score, max_score }| {
        format!("{}: {score} / {max_score}\n\n", escape_markdown(name))
    };
    let max_block_bytes = MAX_FEEDBACK_BYTES / (part_scores.len() + 1);
    let (total, parts) = round_scores(part_scores);
    let title = format_heading(&exam.rubric.title(), total);
    let overview = format_code_block(&format_overview(part_scores, answers), max_block_bytes);
    let mut body = format!("{RELEASE_BODY_MARKER}\n## {title}{overview}");
    for (marked, score) in part_scores.iter().zip(parts) {
        body += &format!("### {}", format_heading(&marked.part.name, score));
        body += &format_code_block(&format_part(exam, marked, answers), max_block_bytes);
    }
    body
}

pub(super) fn is_release_body(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
        && fs::read(path).is_ok_and(|bytes| bytes.starts_with(RELEASE_BODY_MARKER.as_bytes()))
}

/// Puts `text` between fences that it cannot close, truncating it to fit in about `max_bytes`.
fn format_code_block(text: &str, max_bytes: usize) -> String {
    let count_fence_length = |text: &str| {
        text.split(|c| c != '`').map(|run| run.len() + 1).fold(MIN_FENCE_LENGTH, usize::max)
    };
    let text = text.trim_end();
    if text.is_empty() {
        return String::new();
    }
    let mut shown = &text[..text.floor_char_boundary(max_bytes)];
    // Long fences count towards the limit too.
    if shown.len() + 2 * (count_fence_length(shown) - MIN_FENCE_LENGTH) > max_bytes {
        shown = &text[..text.floor_char_boundary(max_bytes / 3)];
    }
    let note = if shown.len() < text.len() { TRUNCATION_NOTE } else { "" };
    let fence = "`".repeat(count_fence_length(shown));
    format!("{fence}text\n{shown}{note}\n{fence}\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_add_up_to_rounded_total() {
        let round = |parts: &[(f64, f64)]| -> Vec<_> {
            round_parts(parts).iter().map(|part| (part.score, part.max_score)).collect()
        };
        assert_eq!(round(&[(82.2, 90.0), (9.65, 10.0)]), [(82, 90), (10, 10)]);
        assert_eq!(round(&[(89.99, 90.0), (10.0, 10.0)]), [(89, 90), (10, 10)]);
        let thirds = [(33.34, 33.34), (33.33, 33.33), (0.0, 33.33)];
        assert_eq!(round(&thirds), [(34, 34), (33, 33), (0, 33)]);
        assert_eq!(round(&[(0.0, 2.5), (0.0, 2.5)]), [(0, 2), (0, 3)]);
    }

    #[test]
    fn fence_is_longer_than_any_backtick_run() {
        assert_eq!(format_code_block("a\n````\n# b\n", 100), "`````text\na\n````\n# b\n`````\n\n");
    }

    #[test]
    fn code_block_is_truncated_to_limit() {
        for unit in ["é", "`", "x\n"] {
            let block = format_code_block(&unit.repeat(10_000), 1001);
            assert!(block.len() < 1050 && block.contains(TRUNCATION_NOTE), "{block}");
        }
    }
}
