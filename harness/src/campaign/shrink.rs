//! Reduces a failing specimen, and keeps it fair to the compiler at each step.

use std::time::Instant;

use anyhow::Result;

use super::specimen::Expected;
use super::{Judge, Leg, Specimen, Trial};
use crate::feature::Features;
use crate::oracle::Limits;
use crate::reduce::{self, Goal};
use crate::suite::{Failure, Fault, Plan};

struct SameFault<'a> {
    judge: &'a Judge<'a>,
    trial: &'a Trial,
    original: &'a Specimen,
    original_errors: Vec<String>,
    fault: Fault,
    allowed: Features,
    deadline: Option<Instant>,
}

/// The smallest specimen found that fails as this one does. It gains no feature but `allowed` ones.
pub fn shrink(
    judge: &Judge,
    (trial, failure): (&Trial, &Failure),
    original: &Specimen,
    allowed: Features,
    deadline: Option<Instant>,
) -> Result<Option<(Specimen, Failure)>> {
    // With the reference's own front end in doubt, nothing could vet a smaller program.
    if trial.leg == Leg::Errors {
        return Ok(None);
    }
    let hurried = Plan { is_hurried: true, ..judge.plan.clone() };
    let goal = SameFault {
        judge: &judge.under(&hurried),
        trial,
        original,
        original_errors: original.errors(),
        fault: failure.fault,
        allowed: allowed | original.features(),
        deadline,
    };
    let Some(reduced) = goal.vet(&reduce::reduce(&original.source, &goal)?) else {
        return Ok(None);
    };
    Ok(judge.judge(trial, &reduced)?.map(|failure| (reduced, failure)))
}

impl Goal for SameFault<'_> {
    type Vetted = Specimen;

    fn vet(&self, source: &[u8]) -> Option<Specimen> {
        let steps = 2000 + 4 * self.original.examined().map_or(0, |original| original.run.steps);
        let specimen = Specimen::of(source, Limits { steps, ..Limits::NONE }).ok()?;
        let is_alike = match (&specimen.expected, &self.original.expected) {
            (Expected::Run(_), Expected::Run(_)) => true,
            (Expected::Rejection(_), Expected::Rejection(_)) => {
                let errors = specimen.errors();
                let is_known =
                    |error: &String| self.original_errors.iter().any(|old| is_like(old, error));
                errors.len() <= self.original_errors.len() && errors.iter().all(is_known)
            }
            _ => false,
        };
        let is_fair =
            specimen.features().is_subset(self.allowed) && self.trial.leg.suits(&specimen);
        (is_alike && is_fair).then_some(specimen)
    }

    /// A fault's symptom may change from run to run, as when it reads freed memory. So all that
    /// must stay is whether the compiler or its program goes wrong, and a quick failure must not
    /// become a hang. An invalid program keeps its symptom, or nearly any wrong message would do.
    fn fails(&self, specimen: &Specimen) -> Result<bool> {
        let failure = self.judge.judge(self.trial, specimen)?;
        let is_alike = |fault: Fault| match specimen.expected {
            Expected::Rejection(_) => fault == self.fault,
            Expected::Run(_) => {
                fault.is_at_run_time() == self.fault.is_at_run_time()
                    && (self.fault.is_timeout() || !fault.is_timeout())
            }
        };
        Ok(failure.is_some_and(|failure| is_alike(failure.fault)))
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }
}

/// Whether two messages differ at most in a name and a number.
pub(super) fn is_like(first: &str, second: &str) -> bool {
    let (first, second): (Vec<_>, Vec<_>) =
        (first.split(' ').collect(), second.split(' ').collect());
    first.len() == second.len() && first.iter().zip(&second).filter(|(a, b)| a != b).count() <= 2
}
