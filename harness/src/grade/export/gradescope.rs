//! Gradescope's `results.json`.

use serde_json::{Value, json};

use super::summary::{count_tests, format_overview, format_part};
use crate::grade::Exam;
use crate::grade::answers::Answers;
use crate::grade::rubric::Reveal;
use crate::grade::score::{PartScore, rounded};

pub(super) fn render_results(exam: &Exam, part_scores: &[PartScore], answers: &Answers) -> Value {
    let hidden_visibility = match exam.rubric.hidden_until {
        Reveal::Never => "hidden",
        Reveal::Due => "after_due_date",
        Reveal::Published => "after_published",
    };
    let mut tests = Vec::new();
    for marked in part_scores {
        let (name, text) = (&marked.part.name, format_part(exam, marked, answers));
        let hidden_counts = count_tests(marked, true);
        // The score of a part with hidden cases would reveal their results.
        let mut scored_test = if hidden_counts.total == 0 {
            render_test(name, &text, "visible")
        } else {
            let visible_counts = count_tests(marked, false);
            let has_passed =
                visible_counts.passed == visible_counts.total && text.lines().count() <= 1;
            let mut feedback = render_test(&format!("{name}: feedback"), &text, "visible");
            feedback["status"] = json!(if has_passed { "passed" } else { "failed" });
            tests.extend((!text.is_empty()).then_some(feedback));
            render_test(name, &hidden_counts.to_string(), hidden_visibility)
        };
        scored_test["score"] = json!(marked.score);
        scored_test["max_score"] = json!(rounded(marked.part.points));
        tests.push(scored_test);
    }
    let mut results = render_message(&format_overview(part_scores, answers));
    results["score"] = json!(rounded(part_scores.iter().map(|marked| marked.score).sum()));
    results["tests"] = json!(tests);
    results
}

/// Returns results without a score. `cause` can name a hidden case, so it goes to `extra_data`,
/// which Gradescope does not display.
pub(super) fn render_not_graded(cause: &str) -> Value {
    let mut results = render_message(
        "This submission was not graded, because the autograder failed. \
         Ask the course staff, who can see the cause in the autograder's output.\n",
    );
    results["extra_data"] = json!({ "error": cause });
    results
}

fn render_message(output: &str) -> Value {
    json!({ "output": output, "output_format": "text", "stdout_visibility": "hidden" })
}

fn render_test(name: &str, output: &str, visibility: &str) -> Value {
    json!({ "name": name, "output": output, "output_format": "text", "visibility": visibility })
}
