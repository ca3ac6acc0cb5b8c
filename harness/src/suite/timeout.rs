//! The timeout of each run, which bounds the time spent on a compiler that hangs on many tests.
//!
//! Only the configured timeout can show that a run does not terminate. A run that exceeds a
//! shortened timeout is therefore unconfirmed, and is not a failure wherever points depend on it.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::plan::Plan;
use super::verdict::{Judged, Verdict};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// How many runs must exceed the default timeout before it is shortened.
const CONFIRMED_TIMEOUT_COUNT: u32 = 20;
/// No timeout is shortened below this, nor below [`MARGIN`] times the slowest completed run.
const MIN_TIMEOUT: Duration = Duration::from_millis(200);
const MARGIN: u32 = 10;

/// The reason in [`Verdict::Held`] for a run that exceeded a shortened timeout.
pub(super) const UNCONFIRMED_TIMEOUT: &str = "it exceeded a timeout that was shortened after many \
    other tests had timed out; set --time-limit, or `time` under [limits], to give every test the \
    full timeout";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    /// The user set the timeout, and every run gets it.
    Fixed,
    /// The default timeout is halved by each timeout after [`CONFIRMED_TIMEOUT_COUNT`] of them.
    ShortenAfterBudget,
    /// Each timeout halves it. This is for fuzzing and reduction, which assign no points.
    ShortenImmediately,
}

/// The timeout for one kind of run: compilations, or compiled programs.
pub(super) struct AdaptiveTimeout {
    pub(super) configured: Duration,
    policy: Policy,
    timeout_count: AtomicU32,
    slowest_micros: AtomicU64,
}

impl AdaptiveTimeout {
    pub(super) fn new(plan: &Plan) -> Self {
        let policy = match plan.time_limit {
            _ if plan.behaviour_only => Policy::ShortenImmediately,
            Some(_) => Policy::Fixed,
            None => Policy::ShortenAfterBudget,
        };
        Self {
            configured: plan.time_limit.unwrap_or(DEFAULT_TIMEOUT),
            policy,
            timeout_count: AtomicU32::new(0),
            slowest_micros: AtomicU64::new(0),
        }
    }

    /// Returns the timeout for the next run.
    pub(super) fn get_timeout(&self) -> Duration {
        let timeout_count = self.timeout_count.load(Relaxed);
        let halving_count = match self.policy {
            Policy::Fixed => 0,
            Policy::ShortenAfterBudget => timeout_count.saturating_sub(CONFIRMED_TIMEOUT_COUNT - 1),
            Policy::ShortenImmediately => timeout_count,
        };
        let slowest = Duration::from_micros(self.slowest_micros.load(Relaxed));
        let halved = self.configured / (1 << halving_count.min(16));
        halved.max(MIN_TIMEOUT).max(slowest * MARGIN).min(self.configured)
    }

    /// Records a run that was given `timeout`. Holds its test for review if the timeout is unconfirmed.
    pub(super) fn record_run(
        &self,
        timeout: Duration,
        elapsed: Duration,
        timed_out: bool,
    ) -> Judged {
        if !timed_out {
            self.slowest_micros.fetch_max(elapsed.as_micros() as u64, Relaxed);
            return Ok(());
        }
        self.timeout_count.fetch_add(1, Relaxed);
        if timeout < self.configured && self.policy == Policy::ShortenAfterBudget {
            return Err(Verdict::Held(UNCONFIRMED_TIMEOUT.to_owned()).into());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::verdict::Halt;

    /// Returns the timeout in milliseconds of each of `count` hangs, and whether it was confirmed.
    fn simulate_hangs(adaptive: &AdaptiveTimeout, count: usize) -> Vec<(u128, bool)> {
        let simulate_hang = |_| {
            let timeout = adaptive.get_timeout();
            let result = adaptive.record_run(timeout, timeout, true);
            let is_held =
                matches!(result, Err(Halt::Verdict(verdict)) if verdict.is_unconfirmed_timeout());
            (timeout.as_millis(), !is_held)
        };
        (0..count).map(simulate_hang).collect()
    }

    #[test]
    fn explicit_timeout_is_never_shortened() {
        let plan = Plan { time_limit: Some(DEFAULT_TIMEOUT), ..Plan::default() };
        assert_eq!(simulate_hangs(&AdaptiveTimeout::new(&plan), 100), [(5000, true); 100]);
    }

    #[test]
    fn shortened_default_timeout_is_unconfirmed() {
        let adaptive = AdaptiveTimeout::new(&Plan::default());
        assert_eq!(simulate_hangs(&adaptive, 20), [(5000, true); 20]);
        let expected = [2500, 1250, 625, 312, 200, 200].map(|millis| (millis, false));
        assert_eq!(simulate_hangs(&adaptive, 6), expected);
        adaptive.record_run(MIN_TIMEOUT, Duration::from_millis(150), false).unwrap();
        assert_eq!(adaptive.get_timeout(), Duration::from_millis(1500));
    }

    #[test]
    fn fuzzing_shortens_the_timeout_immediately() {
        let adaptive = AdaptiveTimeout::new(&Plan { behaviour_only: true, ..Plan::default() });
        assert_eq!(simulate_hangs(&adaptive, 3), [(5000, true), (2500, true), (1250, true)]);
    }
}
