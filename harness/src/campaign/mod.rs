//! Differential campaigns: random programs against one compiler, for as long as is wanted.
//!
//! Work goes in rounds. A round writes programs, screens them quickly in batches, and then takes up
//! each suspect alone: it is confirmed, matched with the known findings, and otherwise reduced and
//! saved. The record is saved after each round, and a round depends only on the record before it, so
//! a campaign that is killed goes on as if it had not been.

mod finding;
mod judge;
mod leg;
mod merge;
mod page;
mod pic;
mod record;
mod screen;
mod shrink;
mod specimen;
mod supply;
mod triage;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub use finding::Finding;
pub use judge::Judge;
pub use leg::{Leg, Trial};
pub use merge::merge;
pub use record::{RECORD_FILE, Record, Settings};
pub use screen::check_in_process;
pub use shrink::shrink;
pub use specimen::Specimen;

use crate::files;
use crate::subject::Subject;

/// How many of the reference's programs are linked and run together.
const BATCH: usize = 128;
/// How often the page is rewritten while nothing is found.
const PAGE_INTERVAL: Duration = Duration::from_secs(30);

/// When a campaign is over. Earlier runs in the same folder count towards it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// Time on the clock.
    pub time: Option<Duration>,
    /// Programs, over all shards.
    pub programs: Option<u64>,
}

/// A campaign in progress.
pub struct Campaign<'a> {
    folder: PathBuf,
    judge: &'a Judge<'a>,
    record: Record,
    /// Whether a file that the compiler can read has changed since the campaign last ran.
    has_newer_files: bool,
    _claim: File,
}

impl<'a> Campaign<'a> {
    /// Starts one in a new or empty folder, or takes up the one that is there.
    pub fn open(folder: &Path, judge: &'a Judge<'a>, settings: Settings) -> Result<Self> {
        let _claim = files::claim_folder(folder, RECORD_FILE)?;
        let is_new = !folder.join(RECORD_FILE).exists();
        let last_saved = folder.join(RECORD_FILE).metadata().and_then(|file| file.modified());
        let has_newer_files = match (judge.subject, last_saved) {
            (Subject::External(compiler), Ok(time)) => {
                compiler.has_changed_since(time, RECORD_FILE)
            }
            _ => false,
        };
        let record = if is_new { Record::new(settings.clone()) } else { Record::load(folder)? };
        let difference = record.settings.difference(&settings);
        ensure!(
            difference.is_none(),
            "{} holds a campaign with another {}: repeat its options, or name a new folder",
            folder.display(),
            difference.unwrap_or_default()
        );
        let mut campaign =
            Self { folder: folder.to_owned(), judge, record, has_newer_files, _claim };
        campaign.record.skipped = judge.skipped.clone();
        campaign.notice_a_changed_compiler()?;
        campaign.record.save(folder)?;
        Ok(campaign)
    }

    /// A rebuilt compiler gets a fresh budget, and the findings that it no longer shows are closed.
    fn notice_a_changed_compiler(&mut self) -> Result<()> {
        let (record, fingerprint) = (&mut self.record, self.judge.subject.fingerprint()?);
        // Behind a launcher a compiler can change unseen, so its findings are tried again anyway.
        let mut has_changed = record.fingerprint != fingerprint;
        for finding in record
            .findings
            .iter_mut()
            .filter(|finding| !finding.is_flaky || record.fingerprint != fingerprint)
        {
            let is_fixed = !finding.still_fails(&self.folder, self.judge)?;
            has_changed |= std::mem::replace(&mut finding.is_fixed, is_fixed) != is_fixed;
        }
        if has_changed {
            record.budget_start = (record.programs, record.seconds);
            record.fingerprint = fingerprint;
        }
        Ok(())
    }

    /// Runs until the budget is spent, and shows the record to `observe` after each round.
    pub fn run(mut self, budget: Budget, observe: &dyn Fn(&Record)) -> Result<Record> {
        // Such a file may be the source behind a launcher, or only a log. It therefore renews a
        // budget that is spent, and does not restart one that was interrupted.
        if self.has_newer_files && self.is_budget_spent(budget) {
            self.record.budget_start = (self.record.programs, self.record.seconds);
        }
        let (programs_before, seconds_before) = self.record.budget_start;
        let shard = self.record.settings.shard;
        let last = budget.programs.map_or(u64::MAX, |all| programs_before + shard.share_of(all));
        let spent = Duration::from_secs_f64(self.record.seconds - seconds_before);
        let deadline = budget.time.map(|time| Instant::now() + time.saturating_sub(spent));
        let mut page_written = Instant::now();
        while self.record.programs < last && deadline.is_none_or(|end| Instant::now() < end) {
            let (started, findings) = (Instant::now(), self.record.findings.len());
            let count = self.round_size().min(last - self.record.programs);
            self.round(count, deadline)?;
            self.record.add_time(started.elapsed());
            self.record.save(&self.folder)?;
            if self.record.findings.len() > findings || page_written.elapsed() > PAGE_INTERVAL {
                page::write(&self.record, &self.folder)?;
                page_written = Instant::now();
            }
            observe(&self.record);
            if self.record.is_hopeless() {
                break;
            }
        }
        page::write(&self.record, &self.folder)?;
        Ok(self.record)
    }

    fn is_budget_spent(&self, budget: Budget) -> bool {
        let Record { programs, seconds, budget_start, settings, .. } = &self.record;
        let is_count_spent = |count| programs - budget_start.0 >= settings.shard.share_of(count);
        // The saved time leaves out the pauses between rounds.
        let is_time_spent = |time: Duration| seconds - budget_start.1 >= 0.9 * time.as_secs_f64();
        budget.programs.is_some_and(is_count_spent) || budget.time.is_some_and(is_time_spent)
    }

    fn round_size(&self) -> u64 {
        match self.judge.subject {
            Subject::Reference => (2 * BATCH * rayon::current_num_threads()) as u64,
            // What is found steers the next round, so this must not depend on the machine.
            Subject::External(_) => (self.record.programs / 4).clamp(48, 192),
        }
    }

    fn round(&mut self, count: u64, deadline: Option<Instant>) -> Result<()> {
        let (record, judge) = (&self.record, self.judge);
        let numbers: Vec<_> = (record.programs..record.programs + count).collect();
        let supply = supply::Supply::new(record, judge);
        let size = if matches!(judge.subject, Subject::Reference) { BATCH } else { numbers.len() };
        let screen = |numbers: &[u64]| {
            let specimens = numbers.par_iter().filter_map(|&number| supply.specimen(number));
            screen::screen(judge, specimens.collect())
        };
        let screenings: Vec<_> = numbers.par_chunks(size).map(screen).collect::<Result<_>>()?;
        let usable: usize = screenings.iter().map(|done| done.specimens.len()).sum();
        ensure!(usable > 0 || count < 16, "no program can be written without those features");
        // Until the round is whole, only its findings may reach the disk.
        let mut after = self.record.clone();
        screenings.iter().for_each(|screening| after.count(screening));
        after.revise_causes();
        for screening in &screenings {
            triage::Triage { campaign: self, after: &mut after, deadline }.take_up(screening)?;
        }
        after.programs += count;
        after.unusable += count - usable as u64;
        self.record = after;
        Ok(())
    }
}
