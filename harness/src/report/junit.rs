//! The results of runs as JUnit XML.

use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use crate::suite::{Outcome, Verdict};
use crate::text;

/// Each run comes with a prefix for the names of its suites.
pub fn render<'a>(
    runs: impl IntoIterator<Item = (&'a str, &'a [Outcome])>,
) -> Result<String, SerializeError> {
    let mut report = Report::new("uscheck");
    for (prefix, outcomes) in runs {
        for outcomes in outcomes.chunk_by(|first, second| first.job.suite == second.job.suite) {
            let name = format!("{}{}", text::escape(prefix.as_bytes()), outcomes[0].job.suite);
            let mut suite = TestSuite::new(&name);
            suite.add_test_cases(outcomes.iter().map(|outcome| test_case(&name, outcome)));
            report.add_test_suite(suite);
        }
    }
    report.to_string()
}

fn test_case(suite: &str, outcome: &Outcome) -> TestCase {
    let skipped = |why: String| {
        let mut status = TestCaseStatus::skipped();
        status.set_message(why);
        status
    };
    let status = match &outcome.verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Skipped(why) => skipped(why.clone()),
        Verdict::Held(why) => skipped(format!("held for review: {why}")),
        Verdict::Failed(failure) if outcome.job.advisory => {
            skipped(format!("advisory: {}", failure.summary))
        }
        Verdict::Failed(failure) => {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_type(failure.fault.to_string()).set_message(&failure.summary);
            status.set_description(failure.to_string());
            status
        }
    };
    let mut case = TestCase::new(text::escape(outcome.job.case.name.as_bytes()), status);
    case.set_classname(suite).set_time(outcome.time);
    case
}
