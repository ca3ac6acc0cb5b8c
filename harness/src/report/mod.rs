//! Shows the outcomes of a run to people and to programs.

pub mod actions;
pub mod diagnosis;
pub mod html;
pub mod json;
pub mod junit;
pub mod terminal;

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::corpus::{Case, rules};
use crate::suite::{Outcome, Savings, Verdict};
use crate::text;

/// All that one run found.
pub struct Report<'a> {
    /// In the order of their jobs.
    pub outcomes: &'a [Outcome],
    /// The cases that a tag switched off, each with that tag.
    pub left_out: &'a [(Arc<Case>, String)],
    /// What `-O` saved.
    pub savings: Savings,
    /// The command that, given a case and a suite as well, repeats a verdict.
    pub rerun: Vec<String>,
    /// The score by part, if the run covers a whole assignment.
    pub score_lines: Vec<String>,
}

impl Report<'_> {
    /// The totals.
    pub fn tally(&self) -> Tally {
        Tally::of(self.outcomes)
    }
}

/// The command that repeats one outcome.
pub fn reproduction(rerun: &[String], outcome: &Outcome) -> String {
    let job = [outcome.job.case.name.clone(), "--suite".into(), outcome.job.suite.to_string()];
    text::escape(text::shell_line(&[rerun, &job].concat()).as_bytes())
}

/// The rules that a failure breaks, quoted from the language reference.
pub fn broken_rules(outcome: &Outcome) -> Vec<String> {
    match outcome.failure().and_then(|failure| failure.fault.rule()) {
        Some(rule) => rules::quote(&[rule.to_owned()]),
        None => rules::quote(&outcome.job.case.header.rules),
    }
}

/// How many jobs ended each way. Whatever neither passed nor counts as a failure is skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Everything asked was right.
    pub passed: usize,
    /// Failures that count.
    pub failed: usize,
    /// Not judged, held for review, or failed but only advisory.
    pub skipped: usize,
}

impl Tally {
    /// Counts outcomes.
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let mut tally = Self::default();
        for outcome in outcomes {
            match outcome.verdict {
                Verdict::Passed => tally.passed += 1,
                Verdict::Failed(_) if !outcome.job.advisory => tally.failed += 1,
                _ => tally.skipped += 1,
            }
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}
