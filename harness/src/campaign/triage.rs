//! Turns suspects into findings: confirms each, and reduces it unless its fault is known.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::screen::{Screening, Suspicion};
use super::specimen::Expected;
use super::{Campaign, Finding, Record, Specimen, Trial, shrink};
use crate::feature::{Feature, Features};
use crate::suite::{Failure, Fault};
use crate::text;

/// Later faults are only counted, so that a campaign's disk stays bounded.
const MOST_FINDINGS: usize = 200;
/// How often a suspect is run again before it is called flaky.
const RERUNS: usize = 3;
/// The longest that one reduction may take.
const REDUCTION_TIME: Duration = Duration::from_secs(120);
/// How far past a campaign's end its last reductions may go.
const GRACE: Duration = Duration::from_secs(15);

pub(super) struct Triage<'a, 'j> {
    pub(super) campaign: &'a mut Campaign<'j>,
    /// The record as it will be after this round.
    pub(super) after: &'a mut Record,
    pub(super) deadline: Option<Instant>,
}

impl Triage<'_, '_> {
    pub(super) fn take_up(&mut self, screening: &Screening) -> Result<()> {
        let suspects = screening.suspects.iter();
        let mut suspects: Vec<_> =
            suspects.map(|(&at, suspicion)| (&screening.specimens[at], suspicion)).collect();
        // Each step in reducing a hang takes the whole time limit, so other symptoms come first.
        suspects.sort_by_key(|(specimen, Suspicion { failure, .. })| {
            (failure.as_ref().is_some_and(|seen| seen.fault.is_timeout()), specimen.source.len())
        });
        suspects.into_iter().try_for_each(|(specimen, suspicion)| self.examine(specimen, suspicion))
    }

    fn examine(&mut self, specimen: &Specimen, suspicion: &Suspicion) -> Result<()> {
        let (judge, trial) = (self.campaign.judge, &suspicion.trial);
        if self.after.findings.iter().any(|finding| finding.program == specimen.number) {
            return Ok(());
        }
        // A compiler that fails on everything, perhaps by hanging, is not run on each suspect again.
        if self.after.is_hopeless() {
            return Ok(());
        }
        let mut reruns = (0..RERUNS).map(|_| judge.judge(trial, specimen).transpose());
        let confirmed =
            reruns.by_ref().enumerate().find_map(|(misses, done)| Some((misses, done?)));
        let (is_flaky, failure) = match confirmed {
            Some((misses, failure)) => (misses > 0, failure?),
            None => {
                let unknown = || Failure::new(Fault::WrongOutput, "it failed once, in process");
                (true, suspicion.failure.clone().unwrap_or_else(unknown))
            }
        };
        let mut finding = self.describe(specimen, trial, failure, is_flaky)?;
        if self.is_duplicate(&finding) {
            return Ok(());
        }
        let limit = Instant::now() + REDUCTION_TIME;
        let deadline = self.deadline.map_or(limit, |end| limit.min(end + GRACE));
        let avoided: Features =
            self.after.open_findings().filter_map(|known| known.feature).collect();
        let allowed = self.after.settings.features() - avoided - Feature::UNFAIR;
        let failing = (trial, &finding.failure);
        let reduced = if is_flaky {
            None
        } else {
            shrink(judge, failing, specimen, allowed, Some(deadline))?
        };
        let smallest = match &reduced {
            Some((smallest, failure)) => {
                finding = Finding {
                    program: specimen.number,
                    ..self.describe(smallest, trial, failure.clone(), false)?
                };
                smallest
            }
            None => specimen,
        };
        if self.is_duplicate(&finding) {
            return Ok(());
        }
        finding.name_itself();
        finding.save(&self.campaign.folder, specimen, smallest)?;
        self.after.findings.push(finding.clone());
        self.campaign.record.findings.push(finding);
        self.campaign.record.save(&self.campaign.folder)
    }

    fn describe(
        &self,
        specimen: &Specimen,
        trial: &Trial,
        failure: Failure,
        is_flaky: bool,
    ) -> Result<Finding> {
        let part = if is_flaky { None } else { self.campaign.judge.trace(trial, specimen)? };
        let features =
            if specimen.examined().is_some() { specimen.features() } else { Features::new() };
        let likeliest = self.after.likeliest(features.iter());
        Ok(Finding {
            id: String::new(),
            program: specimen.number,
            trial: trial.clone(),
            failure,
            feature: likeliest.filter(|_| part.is_none() && !is_flaky),
            features: features.iter().collect(),
            error: matches!(specimen.expected, Expected::Rejection(_))
                .then(|| specimen.errors().pop())
                .flatten(),
            part,
            source: text::escape_lines(&specimen.source),
            duplicates: 0,
            is_flaky,
            is_fixed: false,
        })
    }

    fn is_duplicate(&mut self, new: &Finding) -> bool {
        let is_full = self.after.findings.len() >= MOST_FINDINGS;
        let mut known = self.after.findings.iter_mut().filter(|known| !known.is_fixed);
        let same = known
            .find(|known| known.explains(new) || (is_full && known.trial.leg == new.trial.leg));
        same.map(|known| known.duplicates += 1).is_some()
    }
}
