//! `uscheck fuzz`: a differential campaign.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::{JobsArg, Status, SubjectArgs};
use crate::campaign::{Budget, Campaign, Judge, Record, Settings};
use crate::corpus::Stage;
use crate::feature::{Feature, Features};
use crate::shard::Shard;
use crate::subject::{Subject, Suite};
use crate::suite::Plan;

const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// A finding longer than this is not printed.
const SHOWN_LINES: usize = 30;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The campaign's folder. The same command again takes it up where it stopped
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Stop after this long, such as 8h [default: 1m, unless --count is given]
    #[arg(long, value_name = "TIME", value_parser = super::duration)]
    time: Option<Duration>,
    /// Stop after this many programs, over all shards
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Another seed gives other programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    target: TargetArgs,
    /// A feature to leave out; `uscheck gen --list-features` lists them
    #[arg(long, value_name = "FEATURE", value_delimiter = ',')]
    without: Vec<Feature>,
    /// A feature to use, though an outside compiler is not judged on it by default
    #[arg(long, value_name = "FEATURE", value_delimiter = ',')]
    with: Vec<Feature>,
    /// Do only part K of N, counted from 1; `uscheck merge` joins the parts
    #[arg(long, value_name = "K/N", default_value_t = Shard::WHOLE)]
    shard: Shard,
    #[command(flatten)]
    jobs: JobsArg,
}

/// The compiler, and what is asked of it.
#[derive(clap::Args, Debug)]
pub(super) struct TargetArgs {
    #[command(flatten)]
    pub(super) subject: SubjectArgs,
    /// A suite whose way of compiling to try; for the reference, only pic narrows it [default: all that the compiler has]
    #[arg(long = "suite", value_name = "S", value_delimiter = ',', ignore_case = true)]
    suites: Vec<Suite>,
    /// Try only the suite of this assignment
    #[arg(long, value_name = "N")]
    stage: Option<Stage>,
    /// CPU time for one compilation or one run
    #[arg(long, value_name = "TIME", default_value = "3s", value_parser = super::duration)]
    time_limit: Duration,
}

impl TargetArgs {
    pub(super) fn plan(&self) -> Plan {
        let (suites, stage, time_limit) = (self.suites.clone(), self.stage, Some(self.time_limit));
        Plan { suites, stage, time_limit, behaviour_only: true, ..Plan::default() }
    }
}

pub(super) fn run(args: &Args) -> Result<Status> {
    args.jobs.start_workers()?;
    let (subject, plan) = (args.target.subject.subject()?, args.target.plan());
    super::start_control_run(&subject, plan.suites_for(&subject))?;
    let judge = Judge::new(&subject, &plan)?;
    let campaign = Campaign::open(&args.out, &judge, args.settings(&subject, &plan))?;
    let time = args.time.or(args.count.is_none().then_some(DEFAULT_TIME));

    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")?;
    let status = ProgressBar::new_spinner().with_style(style);
    status.enable_steady_tick(Duration::from_millis(200));
    let announced = Cell::new(0);
    let record = campaign.run(Budget { time, programs: args.count }, &|record| {
        for finding in &record.findings[announced.replace(record.findings.len())..] {
            status.println(format!("{}: {}", finding.id, finding.title()));
        }
        status.set_message(totals(record));
    });
    status.finish_and_clear();
    summarise(&record?, &args.out)
}

impl Args {
    fn settings(&self, subject: &Subject, plan: &Plan) -> Settings {
        let mut without: Features = self.without.iter().collect();
        if matches!(subject, Subject::External(_)) {
            without |= Feature::UNFAIR - self.with.iter().collect::<Features>();
        }
        Settings {
            seed: self.seed,
            shard: self.shard,
            compiler: subject.command(),
            suites: plan.suites_for(subject).into_iter().collect(),
            without: without.iter().collect(),
        }
    }
}

fn totals(record: &Record) -> String {
    let (programs, findings) = (record.programs, record.open_findings().count());
    let rate = programs as f64 / record.seconds.max(0.001);
    format!(
        "{programs} programs, {findings} findings, in {:.0} s ({rate:.0} a second)",
        record.seconds
    )
}

/// Prints the findings and the totals of the campaign in a folder.
pub(super) fn summarise(record: &Record, folder: &Path) -> Result<Status> {
    let out = &mut io::stdout().lock();
    for finding in &record.findings {
        writeln!(out, "{}: {}", finding.folder(folder).display(), finding.title())?;
        if !finding.is_fixed && finding.source.lines().count() <= SHOWN_LINES {
            finding.source.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
            let said = finding.failure.detail.lines().chain(finding.failure.diff.lines());
            said.take(SHOWN_LINES).try_for_each(|line| writeln!(out, "  | {line}"))?;
        }
        writeln!(out)?;
    }
    for (leg, runs) in &record.legs {
        writeln!(out, "{:<15}{runs} programs", leg.to_string())?;
    }
    for (leg, why) in &record.skipped {
        writeln!(out, "{:<15}skipped: {why}", leg.to_string())?;
    }
    if record.is_hopeless() {
        writeln!(out, "stopped early: the compiler fails on even the simplest program")?;
    }
    let (bytes, unusable) = (record.source_bytes, record.unusable);
    writeln!(out, "{bytes} bytes of source; {unusable} programs were not usable")?;
    writeln!(out, "report: {}\n{}", folder.join("report.html").display(), totals(record))?;
    Ok(if record.open_findings().count() == 0 { Status::AllIsWell } else { Status::FellShort })
}
