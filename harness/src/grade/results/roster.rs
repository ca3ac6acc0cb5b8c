//! Assigns submissions to shards, and verifies that shards cover a class exactly once.

use std::collections::HashMap;
use std::time::SystemTime;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::SubmissionKey;
use crate::digest::Digest;
use crate::grade::Sheet;
use crate::shard::Shard;

/// The whole class, as one shard saw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::grade) struct Roster {
    listed_at: SystemTime,
    pub(super) present: Vec<SubmissionKey>,
    /// The submissions that only earlier runs had. Adjustments may still name them.
    pub(in crate::grade) absent: Vec<SubmissionKey>,
}

impl Roster {
    pub(in crate::grade) fn new(present: &[SubmissionKey], previous: Option<&Self>) -> Self {
        let earlier = previous.iter().flat_map(|it| it.present.iter().chain(&it.absent));
        let absent = earlier.filter(|earlier| !present.iter().any(|key| key.replaces(earlier)));
        let absent = absent.cloned().collect();
        Self { listed_at: SystemTime::now(), present: present.to_vec(), absent }
    }
}

/// The result depends on neither the other submissions nor the attempt.
pub(in crate::grade) fn is_in_shard(key: &SubmissionKey, shard: Shard) -> bool {
    let mut digest = Digest::default();
    digest.add(key.get_author());
    shard.holds(digest.finish_as_integer())
}

/// Fails unless each submission that any of `reports` saw is in exactly one of them.
pub(in crate::grade) fn check_exactly_once(reports: &[Sheet]) -> Result<()> {
    let mut graded = Vec::new();
    let mut shards_by_key = HashMap::new();
    for report in reports {
        for entry in &report.entries {
            for key in [("name", &entry.submission), ("identity", &entry.identity)] {
                if let Some(other_shard) = shards_by_key.insert(key, report.shard) {
                    bail!(
                        "{} is in both shard {other_shard} and shard {}; grade every shard again \
                         from the same submissions",
                        entry.submission,
                        report.shard
                    );
                }
            }
            graded.push((SubmissionKey::from(entry), report));
        }
    }
    if reports.iter().all(|report| report.stage.is_none()) {
        return check_round_robin(graded);
    }
    for roster in reports.iter().flat_map(|report| &report.roster) {
        for key in &roster.present {
            let is_current = |(other, report): &(SubmissionKey, &Sheet)| {
                let is_newer =
                    report.roster.as_ref().is_some_and(|it| it.listed_at > roster.listed_at);
                // A shard that listed `key` may have kept an entry that supersedes it.
                let is_listed =
                    report.roster.iter().flat_map(|it| &it.present).any(|it| it.name == key.name);
                other.name == key.name || (is_newer || is_listed) && other.replaces(key)
            };
            if !graded.iter().any(is_current) {
                let owner = reports.iter().find(|report| is_in_shard(key, report.shard));
                bail!(
                    "{} is in no shard, because the submissions changed between runs; grade shard \
                     {} again, or every shard if it was withdrawn",
                    key.name,
                    owner.map_or(Shard::WHOLE, |report| report.shard)
                );
            }
        }
    }
    Ok(())
}

/// 0.1.0 recorded no roster, but assigned the sorted names to shards in rotation.
fn check_round_robin(mut graded: Vec<(SubmissionKey, &Sheet)>) -> Result<()> {
    graded.sort_by(|left, right| left.0.name.cmp(&right.0.name));
    for ((key, report), index) in graded.iter().zip(0..) {
        ensure!(
            report.shard.holds(index),
            "the shards were graded from different submissions, so one near {} may be missing; \
             grade every shard again",
            key.name
        );
    }
    Ok(())
}
