//! The points that one part loses, and how they are divided among its failed tests.

use super::{PartScore, ScoredTest, rounded};
use crate::grade::exam::DeductionRules;
use crate::report::diagnosis::diagnose;

/// A part loses this multiple of the fraction of its critical tests that fail, besides their
/// ordinary share.
const CRITICAL_FACTOR: f64 = 2.0;

/// Sets the score of a part, and the costs of its tests, from the tests that `is_included` accepts.
pub(super) fn score_part(score: &mut PartScore, is_included: impl Fn(&ScoredTest) -> bool) {
    let mut tests: Vec<_> =
        score.tests.iter_mut().filter(|test| !test.is_advisory() && is_included(test)).collect();
    let (lost_fraction, weights) =
        compute_deduction(&Vec::from_iter(tests.iter().map(|test| &**test)), score.part.rules);
    let points = score.part.points;
    score.score = rounded(points * (1.0 - lost_fraction));
    if lost_fraction > 0.0 {
        // Rounding never hides a failure.
        score.score = rounded(score.score.min(rounded(points) - 0.01).max(0.0));
        let cost_per_weight = (rounded(points) - score.score) / weights.iter().sum::<f64>();
        for (test, weight) in tests.iter_mut().zip(weights) {
            test.cost = weight * cost_per_weight;
        }
    }
}

/// Returns the fraction of the points that `tests` lose, and each test's relative share of it.
fn compute_deduction(tests: &[&ScoredTest], rules: DeductionRules) -> (f64, Vec<f64>) {
    let test_weight = 1.0 / tests.len() as f64;
    let mut weights: Vec<_> =
        tests.iter().map(|test| if test.has_passed() { 0.0 } else { test_weight }).collect();
    let failed_count = tests.iter().filter(|test| !test.has_passed()).count();
    if failed_count == 0 {
        return (0.0, weights);
    }
    let clusters = diagnose(&Vec::from_iter(tests.iter().map(|test| &test.outcome)));
    for cluster in clusters.iter().filter(|cluster| cluster.has_cause) {
        let capped_weight = test_weight.min(rules.fault_cap / cluster.members.len() as f64);
        for (test, weight) in tests.iter().zip(&mut weights) {
            if cluster.contains(&test.outcome) {
                *weight = capped_weight;
            }
        }
    }
    let critical_count = tests.iter().filter(|test| test.is_critical).count();
    for (test, weight) in tests.iter().zip(&mut weights) {
        if test.is_critical && !test.has_passed() {
            *weight += CRITICAL_FACTOR / critical_count as f64;
        }
    }
    // This lower bound overrides the cap, so that a compiler which passes nothing earns nothing.
    let min_fraction = 2.0 * failed_count as f64 / tests.len() as f64 - 1.0;
    let fraction = weights.iter().sum::<f64>().clamp(min_fraction, 1.0);
    let min_deduction = if rules.partial_credit { rules.min_deduction } else { 1.0 };
    (min_deduction + (1.0 - min_deduction) * fraction, weights)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::{Case, Goldens, Layout};
    use crate::subject::Suite;
    use crate::suite::{Failure, Fault, Job, Outcome, Verdict};

    const UNCAPPED: DeductionRules =
        DeductionRules { fault_cap: 1.0, min_deduction: 0.0, partial_credit: true };

    /// Returns the fraction lost by 20 tests, of which the first `failed_count` have a loop and fail,
    /// and the first `critical_count` are critical.
    fn compute_fraction(failed_count: usize, critical_count: usize, rules: DeductionRules) -> f64 {
        let create_test = |index: usize| {
            let failure = Verdict::Failed(Failure::new(Fault::WrongOutput, "").into());
            let (body, verdict) =
                if index < failed_count { ("while (0) ;", failure) } else { ("", Verdict::Passed) };
            let source = format!("int main() {{ {body} return 0; }}").into();
            let case =
                Case::new("case", source, Goldens::default(), Layout::Mirrored).unwrap().into();
            ScoredTest {
                outcome: Outcome::new(Job { case, suite: Suite::Emit, advisory: false }, verdict),
                is_hidden: false,
                is_critical: index < critical_count,
                is_inherited: false,
                cost: 0.0,
            }
        };
        let tests: Vec<_> = (0..20).map(create_test).collect();
        rounded(compute_deduction(&Vec::from_iter(&tests), rules).0)
    }

    #[test]
    fn fault_cap_applies_until_most_tests_fail() {
        let rules = DeductionRules { fault_cap: 0.25, ..UNCAPPED };
        let fractions = [0, 2, 5, 12, 16, 20].map(|count| compute_fraction(count, 0, rules));
        assert_eq!(fractions, [0.0, 0.1, 0.25, 0.25, 0.6, 1.0]);
    }

    #[test]
    fn min_deduction_applies_from_first_failure() {
        let rules = DeductionRules { min_deduction: 0.5, ..UNCAPPED };
        let fractions = [0, 2, 10, 20].map(|count| compute_fraction(count, 0, rules));
        assert_eq!(fractions, [0.0, 0.55, 0.75, 1.0]);
    }

    #[test]
    fn critical_failures_cost_extra() {
        let fractions = [0, 1, 2, 5].map(|count| compute_fraction(count, 10, UNCAPPED));
        assert_eq!(fractions, [0.0, 0.25, 0.5, 1.0]);
    }
}
