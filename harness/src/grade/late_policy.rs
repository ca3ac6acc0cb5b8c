//! The rubric's `[late]` table, which turns a submission's lateness into a note and a penalty.

use std::time::Duration;

use jiff::civil::DateTime;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::adjustment::Adjustment;
use super::score::rounded;
use super::submission::Submission;

const SECONDS_PER_DAY: u64 = 24 * 3600;

/// The default policy deducts nothing.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct LatePolicy {
    /// In the time zone of the download names, which state none.
    #[serde(deserialize_with = "deserialize_due")]
    due: Option<DateTime>,
    #[serde(deserialize_with = "super::rubric::duration")]
    grace: Option<Duration>,
    #[serde(deserialize_with = "deserialize_percent")]
    percent: Option<f64>,
    #[serde(deserialize_with = "deserialize_percent")]
    percent_per_day: Option<f64>,
    #[serde(deserialize_with = "deserialize_percent")]
    max_percent: Option<f64>,
}

/// The consequences of a late submission.
pub(super) struct Lateness {
    pub(super) note: String,
    pub(super) penalty: Option<Adjustment>,
}

impl LatePolicy {
    /// Returns `None` if `submission` is not known to be late.
    pub(super) fn assess_lateness(
        &self,
        submission: &Submission,
        max_score: f64,
    ) -> Option<Lateness> {
        let (mut note, day_count) = match (submission.submitted_at, self.due) {
            (Some(submitted_at), Some(due)) => {
                let delay = Duration::try_from(submitted_at.duration_since(due)).ok()?;
                if delay <= self.grace.unwrap_or_default() {
                    return None;
                }
                let note = format!("submitted {} late", humantime::format_duration(delay));
                (note, delay.as_secs().div_ceil(SECONDS_PER_DAY))
            }
            _ if !submission.is_marked_late => return None,
            _ if self.percent_per_day.is_some() => {
                ("submitted late; Canvas gives no time, so it counts as one day".to_owned(), 1)
            }
            _ => ("submitted late".to_owned(), 1),
        };
        let percent =
            self.percent.unwrap_or(0.0) + self.percent_per_day.unwrap_or(0.0) * day_count as f64;
        if let Some(name) = &submission.previous_attempt {
            note += &format!("; it replaces the earlier attempt {name}");
        }
        let percent = percent.min(self.max_percent.unwrap_or(100.0));
        let points = -rounded(max_score * percent / 100.0);
        let penalty = (points < 0.0).then(|| Adjustment {
            submission: submission.name.clone(),
            points,
            reason: format!("late penalty of {}%", rounded(percent)),
            is_late_penalty: true,
        });
        Some(Lateness { note, penalty })
    }

    /// Returns a warning if the policy has a penalty that it cannot apply to some `submissions`.
    pub fn check_coverage(&self, submissions: &[Submission]) -> Option<String> {
        self.percent.or(self.percent_per_day)?;
        let is_unknown = |submission: &&Submission| {
            !submission.has_late_flag && submission.submitted_at.and(self.due).is_none()
        };
        let unknown_count = submissions.iter().filter(is_unknown).count();
        (unknown_count > 0).then(|| {
            format!(
                "the late policy was not applied to {unknown_count} submissions: it needs Canvas \
                 names, or `due` under [late] and names that contain a time"
            )
        })
    }
}

fn deserialize_due<'de, D: Deserializer<'de>>(input: D) -> Result<Option<DateTime>, D::Error> {
    let text = match toml::Value::deserialize(input)? {
        toml::Value::String(text) => text,
        toml::Value::Datetime(datetime) => datetime.to_string(),
        other => other.to_string(),
    };
    let is_local_time = text.split_once(':').is_some_and(|(_, rest)| {
        rest.chars().all(|character| character.is_ascii_digit() || character == ':')
    });
    text.parse().ok().filter(|_| is_local_time).map(Some).ok_or_else(|| {
        D::Error::custom("expected a date and time with no offset, such as 2027-01-31T23:59:00")
    })
}

fn deserialize_percent<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(input)? {
        percent @ 0.0..=100.0 => Ok(Some(percent)),
        percent => Err(D::Error::custom(format!("expected 0 to 100, found {percent}"))),
    }
}
