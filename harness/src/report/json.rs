//! The results of a run as JSON.

use serde::Serialize;

use super::{Report, Tally, reproduction};
use crate::subject::Suite;
use crate::suite::{Cost, Savings, Verdict};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    tally: Tally,
    instructions: Savings,
    results: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    case: &'a str,
    suite: Suite,
    advisory: bool,
    #[serde(flatten)]
    verdict: &'a Verdict,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    costs: &'a [Cost],
    reproduce: String,
}

/// The same run gives the same bytes, so no time is recorded.
pub fn render(report: &Report) -> serde_json::Result<Vec<u8>> {
    let entries = report.outcomes.iter().map(|outcome| Entry {
        case: &outcome.job.case.name,
        suite: outcome.job.suite,
        advisory: outcome.job.advisory,
        verdict: &outcome.verdict,
        costs: &outcome.costs,
        reproduce: reproduction(&report.rerun, outcome),
    });
    let (tally, instructions) = (report.tally(), report.savings);
    let results = entries.collect();
    serde_json::to_vec_pretty(&Document { version: VERSION, tally, instructions, results })
}
