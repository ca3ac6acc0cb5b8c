//! All that a campaign remembers, which is saved as `campaign.json`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::screen::Screening;
use super::{Finding, Leg};
use crate::feature::{Feature, Features};
use crate::files;
use crate::shard::Shard;
use crate::subject::Suite;

/// The file that marks a folder as a campaign's.
pub const RECORD_FILE: &str = "campaign.json";
const VERSION: u32 = 1;
const MOST_SAMPLES: usize = 256;

/// The options that decide which programs a campaign writes, and how they are judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// Where its random choices start.
    pub seed: u64,
    /// Its part of the programs.
    pub shard: Shard,
    /// The words that call the compiler.
    pub compiler: Vec<String>,
    /// The suites that were asked for.
    pub suites: Vec<Suite>,
    /// The features that its programs never have.
    pub without: Vec<Feature>,
}

impl Settings {
    pub(super) fn features(&self) -> Features {
        !self.without.iter().collect::<Features>()
    }

    /// The first setting in which two differ.
    pub(super) fn difference(&self, other: &Self) -> Option<&'static str> {
        let differences = [
            (self.compiler != other.compiler, "compiler"),
            (self.seed != other.seed, "seed"),
            (self.shard != other.shard, "shard"),
            (self.suites != other.suites, "choice of suites"),
            (self.without != other.without, "choice of features"),
        ];
        differences.into_iter().find_map(|(differs, setting)| differs.then_some(setting))
    }
}

/// How many programs had something, and how many of those failed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Reach {
    pub programs: u64,
    pub failures: u64,
}

/// A campaign's totals at one time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    pub programs: u64,
    pub findings: usize,
}

/// What a campaign has done so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// Its options.
    pub settings: Settings,
    pub(super) fingerprint: String,
    /// The programs and seconds at which the compiler last changed.
    pub(super) budget_start: (u64, f64),
    /// How many programs it has written.
    pub programs: u64,
    /// How many of those the oracle refused.
    pub unusable: u64,
    /// The size of the others.
    pub source_bytes: u64,
    /// Its time on the clock.
    pub seconds: f64,
    /// How many programs each leg ran.
    pub legs: BTreeMap<Leg, u64>,
    /// The legs that could not run, and why.
    pub skipped: BTreeMap<Leg, String>,
    pub(super) features: BTreeMap<Feature, Reach>,
    pub(super) timeline: Vec<Sample>,
    /// In order of discovery.
    pub findings: Vec<Finding>,
}

impl Record {
    pub(super) fn new(settings: Settings) -> Self {
        let (fingerprint, budget_start, programs, unusable, source_bytes, seconds) =
            Default::default();
        let (legs, skipped, features, timeline, findings) = Default::default();
        Self {
            version: VERSION,
            settings,
            fingerprint,
            budget_start,
            programs,
            unusable,
            source_bytes,
            seconds,
            legs,
            skipped,
            features,
            timeline,
            findings,
        }
    }

    /// Reads the record in a campaign's folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let record: Self = files::load_json(&folder.join(RECORD_FILE), VERSION)?;
        for Finding { id, .. } in &record.findings {
            let is_plain =
                !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            ensure!(
                is_plain,
                "{} names a finding {id:?}, which cannot be a folder",
                folder.display()
            );
        }
        ensure!(
            record.seconds >= record.budget_start.1,
            "{} has impossible times",
            folder.display()
        );
        Ok(record)
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        files::save_json(&folder.join(RECORD_FILE), self)
    }

    /// The findings that the compiler still shows.
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.is_fixed)
    }

    /// Whether the compiler cannot even make bitcode of a program with no feature, so that nothing
    /// more can be learnt.
    pub fn is_hopeless(&self) -> bool {
        self.open_findings().any(|finding| {
            let is_bare =
                finding.features.is_empty() && finding.error.is_none() && !finding.is_flaky;
            is_bare
                && finding.source.lines().count() <= 3
                && finding.trial.leg == Leg::Suite(Suite::Emit)
                && !finding.failure.fault.is_at_run_time()
        })
    }

    pub(super) fn count(&mut self, screening: &Screening) {
        screening.runs.iter().for_each(|(&leg, runs)| *self.legs.entry(leg).or_default() += runs);
        for (place, specimen) in screening.specimens.iter().enumerate() {
            self.source_bytes += specimen.source.len() as u64;
            for feature in specimen.examined().into_iter().flat_map(|examined| examined.features) {
                let reach = self.features.entry(feature).or_default();
                reach.programs += 1;
                reach.failures += u64::from(screening.suspects.contains_key(&place));
            }
        }
    }

    /// Of some features, the one that goes most with failure.
    pub(super) fn likeliest(&self, features: impl Iterator<Item = Feature>) -> Option<Feature> {
        features.max_by(|&a, &b| self.suspicion(a).total_cmp(&self.suspicion(b)))
    }

    /// Chooses each open finding's cause again, since the first choice rested on few programs.
    pub(super) fn revise_causes(&mut self) {
        for place in 0..self.findings.len() {
            let finding = &self.findings[place];
            if finding.feature.is_some() && !finding.is_fixed {
                self.findings[place].feature = self.likeliest(finding.features.iter().copied());
            }
        }
    }

    /// The share of the programs with a feature that failed, held back a little while they are few.
    fn suspicion(&self, feature: Feature) -> f64 {
        let reach = self.features.get(&feature).copied().unwrap_or_default();
        reach.failures as f64 / (reach.programs + 1) as f64
    }

    pub(super) fn add_time(&mut self, time: Duration) {
        self.seconds += time.as_secs_f64();
        let sample = Sample {
            seconds: self.seconds,
            programs: self.programs,
            findings: self.findings.len(),
        };
        // Samples thin out as time goes on, so that the record stays small.
        let spacing = self.seconds / MOST_SAMPLES as f64;
        let mut kept = f64::NEG_INFINITY;
        self.timeline
            .retain(|old| (old.seconds - kept >= spacing).then(|| kept = old.seconds).is_some());
        self.timeline.push(sample);
    }
}
