//! Decides what each of a campaign's programs is.

use super::specimen::{Expected, Specimen};
use super::{Judge, Leg, Record};
use crate::feature::{Feature, Features};
use crate::generate::{self, Config};
use crate::subject::{Subject, Suite};

/// One program in this many has a planted error, and as many are variants.
const MODES: u64 = 10;
/// One program in this many keeps a faulty feature, and goes without one of its companions.
const BOLD: u64 = 6;

pub(super) struct Supply<'a> {
    record: &'a Record,
    is_reference: bool,
    plants_errors: bool,
    allowed: Features,
}

impl<'a> Supply<'a> {
    pub(super) fn new(record: &'a Record, judge: &Judge) -> Self {
        let is_reference = matches!(judge.subject, Subject::Reference);
        let plants_errors =
            [Leg::Errors, Leg::Suite(Suite::Semantic)].iter().any(|leg| judge.legs.contains(leg));
        Self { record, is_reference, plants_errors, allowed: record.settings.features() }
    }

    /// The program with this number in the present shard, unless it came out unusable.
    pub(super) fn specimen(&self, nth: u64) -> Option<Specimen> {
        let settings = &self.record.settings;
        let number = settings.shard.nth(nth);
        let mut random =
            fastrand::Rng::with_seed(fastrand::Rng::with_seed(settings.seed).u64(..) ^ number);
        let mut config = Config { features: self.steered(&mut random), ..Config::default() };
        if !self.is_reference {
            // Most faults show in small programs, which are also quick to reduce.
            config.statements = 4..=(16 + nth as usize / 4).min(*config.statements.end());
        }
        let seed = random.u64(..);
        let generated = generate::vet(generate::from_seed(seed, &config), config.features)?;
        let changed = match random.u64(..MODES) {
            0 if self.plants_errors => {
                generate::with_error(&generated, seed).map(|(source, words)| Specimen {
                    number,
                    source,
                    expected: Expected::Rejection(words.to_owned()),
                })
            }
            1 => generate::variant(&generated, seed)
                .and_then(|source| generate::vet(source, config.features))
                .map(Specimen::from),
            _ => None,
        };
        Some(Specimen { number, ..changed.unwrap_or_else(|| generated.into()) })
    }

    /// Leaves out something that each known fault needs, so that it does not hide the others.
    fn steered(&self, random: &mut fastrand::Rng) -> Features {
        let mut features = self.allowed;
        let round_start = self.record.settings.shard.nth(self.record.programs);
        let known = self.record.open_findings().filter(|finding| finding.program < round_start);
        for finding in known {
            let Some(culprit) = finding.feature else { continue };
            let companions = finding.features.iter().copied().filter(|&other| other != culprit);
            let companions: Vec<Feature> = companions.collect();
            let other = random.choice(companions).filter(|_| random.u64(..BOLD) == 0);
            features -= other.unwrap_or(culprit);
        }
        features
    }
}
