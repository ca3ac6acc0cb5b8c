//! Converts verdicts to points.
//!
//! `deduction` scores one part, and `inherited` limits what failures from earlier stages cost across
//! all parts. Scores are computed twice if any test needs review: as if none of those passed, which
//! is the score so far, and as if all did, which is the upper bound.

mod deduction;
mod inherited;
mod summary;

use super::answers::Answers;
use super::exam::{Exam, GradedTest, Part};
use crate::suite::{Outcome, Verdict};
pub(super) use summary::{
    compute_score_range, format_inherited_note, format_points, list_review_notes,
};

/// One submission's results in one part.
pub(super) struct PartScore<'a> {
    pub(super) part: &'a Part,
    /// In the order of the part's tests.
    pub(super) tests: Vec<ScoredTest>,
    pub(super) score: f64,
    /// The score if every test that needs review passed.
    pub(super) upper_bound: f64,
}

/// The result of one test, and its effect on the score.
#[derive(Clone)]
pub(super) struct ScoredTest {
    /// A test that was never run is skipped, and earns nothing.
    pub(super) outcome: Outcome,
    pub(super) is_hidden: bool,
    is_critical: bool,
    /// Whether it also fails without the feature that this stage adds.
    pub(super) is_inherited: bool,
    /// Its share of the points that its part lost.
    pub(super) cost: f64,
}

impl ScoredTest {
    pub(super) fn has_passed(&self) -> bool {
        self.outcome.verdict == Verdict::Passed
    }

    pub(super) fn is_advisory(&self) -> bool {
        self.outcome.job.advisory
    }

    /// Returns why staff must review it, if it is worth points and could not be judged.
    pub(super) fn get_review_reason(&self) -> Option<&str> {
        match &self.outcome.verdict {
            Verdict::Held(reason) if !self.is_advisory() => Some(reason),
            _ => None,
        }
    }
}

impl PartScore<'_> {
    /// Returns the tests that are not advisory.
    pub(super) fn list_counted_tests(&self) -> impl Iterator<Item = &ScoredTest> {
        self.tests.iter().filter(|test| !test.is_advisory())
    }
}

/// Returns the score of each part of `exam`.
pub(super) fn mark<'a>(exam: &'a Exam, answers: &Answers) -> Vec<PartScore<'a>> {
    let mut scores = score_parts(exam, answers, false);
    let mut tests = scores.iter().flat_map(|score| &score.tests);
    if tests.any(|test| test.get_review_reason().is_some()) {
        for (score, best) in scores.iter_mut().zip(score_parts(exam, answers, true)) {
            score.upper_bound = best.score;
        }
    }
    scores
}

fn score_parts<'a>(exam: &'a Exam, answers: &Answers, held_tests_pass: bool) -> Vec<PartScore<'a>> {
    let create_score = |part: &'a Part| {
        let create_test = |test: &GradedTest| {
            let verdict = match answers.verdicts.get(&test.key) {
                Some(Verdict::Held(_)) if held_tests_pass => Verdict::Passed,
                Some(verdict) => part.filter_verdict(verdict),
                None => Verdict::Skipped("it was not run".to_owned()),
            };
            ScoredTest {
                outcome: Outcome::new(test.job.clone(), verdict),
                is_hidden: test.is_hidden,
                is_critical: test.is_critical,
                is_inherited: false,
                cost: 0.0,
            }
        };
        let tests = part.questions.iter().map(create_test).collect();
        PartScore { part, tests, score: 0.0, upper_bound: 0.0 }
    };
    let mut scores: Vec<_> = exam.parts.iter().map(create_score).collect();
    match exam.inheritance {
        Some(inheritance) => inherited::score_with_cap(&mut scores, inheritance, answers),
        None => scores.iter_mut().for_each(|score| deduction::score_part(score, |_| true)),
    }
    scores.iter_mut().for_each(|score| score.upper_bound = score.score);
    scores
}

/// To the two decimals that gradebooks keep.
pub(super) fn rounded(points: f64) -> f64 {
    (points * 100.0).round() / 100.0 + 0.0
}
