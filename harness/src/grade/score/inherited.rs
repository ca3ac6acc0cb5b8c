//! Limits the cost of inherited failures: those that also occur without the stage's feature.
//!
//! Such a test says nothing about this stage's work, so each part is first scored on its other
//! tests. The inherited failures then cost their share of that score, up to a cap on their total.
//! The cap therefore never restores points for work that the other tests show to be missing.

use super::deduction::score_part;
use super::{PartScore, rounded};
use crate::grade::answers::Answers;
use crate::grade::baseline::{Inheritance, fails_at_baseline};
use crate::suite::{Fault, Verdict};

/// The cap applies in full until this fraction of the stage's tests is inherited, and then phases
/// out linearly, so that a compiler which passes almost nothing earns almost nothing.
const MAX_CAPPED_FRACTION: f64 = 2.0 / 3.0;

/// Labels the inherited failures, and sets every part's score.
pub(super) fn score_with_cap(
    scores: &mut [PartScore],
    inheritance: Inheritance,
    answers: &Answers,
) {
    let (mut current, mut earlier): (Vec<_>, Vec<_>) =
        scores.iter_mut().partition(|score| !inheritance.is_earlier_part(score.part));
    for score in &mut earlier {
        score_part(score, |_| true);
        label_failures(score, "an earlier stage requires this", |_| true);
    }
    for score in &mut current {
        label_baseline_failures(score, inheritance, answers);
        score_part(score, |test| !test.is_inherited);
    }
    estimate_untested_parts(&mut current);

    let tests = || current.iter().flat_map(|score| score.list_counted_tests());
    let cap_strength = if tests().any(|test| test.has_passed()) {
        let inherited_count = tests().filter(|test| test.is_inherited).count();
        let other_fraction = 1.0 - inherited_count as f64 / tests().count() as f64;
        (other_fraction / (1.0 - MAX_CAPPED_FRACTION)).min(1.0)
    } else {
        0.0
    };
    current.iter_mut().for_each(|score| charge_inherited_failures(score));
    // The parts for earlier stages are charged first, because their tests measure those failures.
    let earlier_cost = apply_cap(&mut earlier, inheritance.cap, cap_strength);
    apply_cap(&mut current, (inheritance.cap - earlier_cost).max(0.0), cap_strength);
}

fn label_baseline_failures(score: &mut PartScore, inheritance: Inheritance, answers: &Answers) {
    let get_fault = |index: usize| Some(score.tests[index].outcome.failure()?.fault);
    let indices = 0..score.tests.len();
    // Variables in memory stop the checks on the passes. If most tests stop there, too few remain to
    // show that the pass exists.
    let unchecked = indices.clone().filter(|&i| get_fault(i) == Some(Fault::ScalarInMemory));
    let lacks_evidence = unchecked.count() * 2 > score.tests.len();
    let is_inherited = |index: usize| {
        let baseline = answers.baselines.get(&score.part.questions[index].key);
        get_fault(index).zip(baseline).is_some_and(|(fault, baseline)| {
            fails_at_baseline(fault, baseline) && !(fault.is_shape() && lacks_evidence)
        })
    };
    let is_inherited: Vec<_> = indices.map(is_inherited).collect();
    label_failures(score, inheritance.describe_baseline(), |index| is_inherited[index]);
}

/// Labels the counted failures whose index `is_inherited` accepts.
fn label_failures(score: &mut PartScore, reason: &str, is_inherited: impl Fn(usize) -> bool) {
    for (index, test) in score.tests.iter_mut().enumerate() {
        if !test.is_advisory()
            && is_inherited(index)
            && let Verdict::Failed(failure) = &mut test.outcome.verdict
        {
            failure.summary += &format!(" (inherited: {reason})");
            test.is_inherited = true;
        }
    }
}

/// Scores each part in which every test is inherited like the worst other part that checks the
/// stage's work, or as zero if there is none.
fn estimate_untested_parts(scores: &mut [&mut PartScore]) {
    let is_untested = |score: &PartScore| score.list_counted_tests().all(|test| test.is_inherited);
    let tested = scores
        .iter()
        .filter(|score| score.part.shape && score.part.points > 0.0 && !is_untested(score));
    let min_fraction = tested.map(|score| score.score / score.part.points).reduce(f64::min);
    for score in scores.iter_mut().filter(|score| is_untested(score)) {
        score.score = rounded(score.part.points * min_fraction.unwrap_or(0.0).min(1.0));
    }
}

/// Deducts the inherited failures' share of the score that the part's other tests earned.
fn charge_inherited_failures(score: &mut PartScore) {
    let inherited_count = score.tests.iter().filter(|test| test.is_inherited).count() as f64;
    if inherited_count == 0.0 {
        return;
    }
    let fraction = inherited_count / score.list_counted_tests().count() as f64;
    let fraction = if score.part.rules.partial_credit { fraction } else { 1.0 };
    let cost = rounded(score.score * fraction).max(0.01).min(score.score);
    score.score = rounded(score.score - cost);
    let inherited = score.tests.iter_mut().filter(|test| test.is_inherited);
    inherited.for_each(|test| test.cost = cost / inherited_count);
}

/// Refunds the fraction `strength` of the inherited failures' cost over `cap`, in proportion to each
/// part's cost. Returns the remaining cost.
fn apply_cap(scores: &mut [&mut PartScore], cap: f64, strength: f64) -> f64 {
    let total_cost: f64 = scores.iter().map(|score| sum_inherited_costs(score)).sum();
    if total_cost <= cap {
        return total_cost;
    }
    let capped_total = total_cost - (total_cost - cap) * strength;
    // Rounding the running total keeps the sum of the rounded costs exact.
    let (mut running_total, mut charged) = (0.0, 0.0);
    for score in scores {
        let cost = sum_inherited_costs(score);
        if cost > 0.0 {
            running_total += cost * capped_total / total_cost;
            let capped_cost = rounded(running_total) - charged;
            charged += capped_cost;
            score.score = rounded(score.score + cost - capped_cost);
            let inherited = score.tests.iter_mut().filter(|test| test.is_inherited);
            inherited.for_each(|test| test.cost *= capped_cost / cost);
        }
    }
    charged
}

pub(super) fn sum_inherited_costs(score: &PartScore) -> f64 {
    score.tests.iter().filter(|test| test.is_inherited).map(|test| test.cost).sum()
}
