//! A student's feedback as plain text, for every platform.

use crate::grade::answers::Answers;
use crate::grade::feedback::FailureCategory;
use crate::grade::score::{self, PartScore};
use crate::grade::{Exam, feedback};
use crate::report::broken_rules;
use crate::suite::Verdict;

/// How many clusters of failures the text of one part shows.
const MAX_CLUSTERS: usize = 8;

/// Returns the build failure, or whether the results are partial, and the notes.
pub(super) fn format_overview(part_scores: &[PartScore], answers: &Answers) -> String {
    if let Some(log) = &answers.build_failure {
        return format!("The build failed: {log}\n");
    }
    let counts =
        part_scores.iter().flat_map(|marked| [false, true].map(|h| count_tests(marked, h)));
    let (not_run, total) =
        counts.fold((0, 0), |sum, counts| (sum.0 + counts.not_run, sum.1 + counts.total));
    let mut overview = String::new();
    if not_run > 0 {
        overview = format!(
            "Time ran out after {} of {total} cases. The {not_run} that were not run earn nothing.\n",
            total - not_run
        );
    }
    let mut notes = score::list_review_notes(part_scores);
    if !notes.is_empty() {
        notes
            .push("Those tests earn nothing yet, and need review: ask the course staff".to_owned());
    }
    notes.extend(answers.list_notes());
    overview.extend(notes.iter().map(|note| format!("{note}.\n")));
    overview
}

/// How many of a part's scored tests there are, among the hidden or the visible ones.
pub(super) struct TestCounts {
    pub(super) passed: usize,
    pub(super) total: usize,
    not_run: usize,
    is_hidden: bool,
}

pub(super) fn count_tests(marked: &PartScore, is_hidden: bool) -> TestCounts {
    let (passed, total) = feedback::count_passes(marked, is_hidden);
    let not_run = marked.list_counted_tests().filter(|test| {
        test.is_hidden == is_hidden && matches!(test.outcome.verdict, Verdict::Skipped(_))
    });
    TestCounts { passed, total, not_run: not_run.count(), is_hidden }
}

impl std::fmt::Display for TestCounts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = if self.is_hidden { "hidden cases" } else { "cases" };
        write!(f, "{} of {} {kind} passed", self.passed, self.total)?;
        if self.not_run > 0 {
            write!(f, "; {} not run", self.not_run)?;
        }
        Ok(())
    }
}

/// Returns what a student may see of one part. It quotes the submission's output.
pub(super) fn format_part(exam: &Exam, marked: &PartScore, answers: &Answers) -> String {
    let (visible, counts) =
        (feedback::list_visible_tests(exam, marked), count_tests(marked, false));
    let mut text = if counts.total == 0 { String::new() } else { format!("{counts}\n") };
    // The cost of a visible failure depends on the results of the part's hidden tests.
    let shows_costs = count_tests(marked, true).total == 0;
    for category in FailureCategory::ALL {
        for (cluster, cost) in
            feedback::cluster_failures(&visible, category).iter().take(MAX_CLUSTERS)
        {
            let mut note = match category {
                FailureCategory::CurrentStage => String::new(),
                FailureCategory::Inherited => "inherited: ".to_owned(),
                FailureCategory::Advisory => "costs nothing: ".to_owned(),
            };
            if shows_costs && category != FailureCategory::Advisory {
                note += &format!("costs {}: ", score::format_points(*cost));
            }
            let smallest = cluster.members[0];
            let Some(failure) = smallest.failure() else { continue };
            text += &format!(
                "\n== {note}{}\n{}\n{}\n{failure}\n",
                cluster.heading,
                smallest.job.case.name,
                feedback::source(exam, smallest)
            );
            text.extend(broken_rules(smallest).iter().map(|rule| format!("rule {rule}\n")));
            text +=
                &format!("to see it again: {}\n", feedback::how_to_repeat(exam, smallest, failure));
        }
    }
    for (source, failure) in feedback::reduced(marked, answers) {
        text += &format!("\n== a generated program, reduced\n{source}\n{failure}\n");
    }
    text
}
