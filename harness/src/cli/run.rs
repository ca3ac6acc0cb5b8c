//! `uscheck run`: runs the suites on one compiler.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::{JobsArg, Status, SubjectArgs, progress_bar};
use crate::corpus::{Corpus, Stage};
use crate::files::{self, write_atomically};
use crate::process;
use crate::report::{self, Report, Tally};
use crate::subject::{READABLE_SETTING, Subject, Suite};
use crate::suite::{Outcome, Plan, Runner, Verdict};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Only the cases whose names contain one of these
    filters: Vec<String>,
    /// A suite to run; may be repeated [default: all that suit the compiler]
    #[arg(long = "suite", value_name = "S", value_delimiter = ',', ignore_case = true)]
    suites: Vec<Suite>,
    /// Judge one assignment, 1 to 6, with its suite and its checks on shape
    #[arg(long, value_name = "N")]
    stage: Option<Stage>,
    #[command(flatten)]
    subject: SubjectArgs,
    /// A folder of cases to use in place of the built-in ones
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Count the cases with this tag, though by default they would not count
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    with: Vec<String>,
    /// Leave out the cases with this tag or feature
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    without: Vec<String>,
    /// Demand every diagnostic byte for byte, even those that the course never shows
    #[arg(long)]
    exact_diagnostics: bool,
    /// CPU time for one compilation or one short program, such as 500ms [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = super::duration)]
    time_limit: Option<Duration>,
    /// Show every failure in full, not only the smallest of each group
    #[arg(long, short)]
    verbose: bool,
    /// Also write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    jobs: JobsArg,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    args.jobs.start_workers()?;
    let corpus = Corpus::open_or_built_in(args.corpus.as_deref())?;
    if let Some(folders) = &corpus.folders {
        process::deny_path(&folders.goldens);
    }
    let subject = args.subject.subject()?;
    args.check_report_paths()?;
    let plan = args.plan();
    let selection = plan.select(&corpus, &subject)?;
    let suites = selection.jobs.iter().map(|job| job.suite).collect();
    let control = super::start_control_run(&subject, suites)?;

    let runner = Runner::new(&subject, &plan);
    let (progress, failures) = (progress_bar(selection.jobs.len()), AtomicUsize::new(0));
    let outcomes = runner.run(&selection.jobs, &|outcome| {
        progress.inc(1);
        if outcome.failure().is_some() && !outcome.job.advisory {
            let failures = failures.fetch_add(1, Ordering::Relaxed) + 1;
            progress.set_message(format!("{failures} failed"));
        }
    });
    progress.finish_and_clear();
    let outcomes = outcomes?;

    let report = Report {
        savings: runner.savings(&outcomes)?,
        outcomes: &outcomes,
        left_out: &selection.left_out,
        rerun: args.rerun(),
    };
    if let Some(path) = &args.json {
        write_atomically(path, &report::json::render(&report)?)?;
    }
    if let Some(path) = &args.junit {
        write_atomically(path, report::junit::render([("", &outcomes[..])])?.as_bytes())?;
    }
    let suites = outcomes.chunk_by(|first, second| first.job.suite == second.job.suite);
    let rows = suites.map(|done| [done[0].job.suite.to_string(), Tally::of(done).to_string()]);
    report::actions::append_table(&report.tally().to_string(), ["Suite", "Result"], rows)?;
    report::terminal::write(&report, args.verbose, &mut anstream::stdout().lock())?;
    check_results_are_conclusive(&outcomes, &subject)?;
    // Our own tests verify the built-in goldens, but nothing has verified a user's.
    if let (Some(control), Some(_), Subject::External(_)) = (control, &args.corpus, &subject) {
        let failed = outcomes.iter().filter(|outcome| outcome.failure().is_some());
        let failed: Vec<_> = failed.map(|outcome| outcome.job.clone()).collect();
        control.check_tests(&failed, &Plan { time_limit: None, ..plan.clone() })?;
    }
    Ok(if report.tally().failed == 0 { Status::AllIsWell } else { Status::FellShort })
}

/// Returns an error if every test was skipped, or if the sandbox caused a failure.
fn check_results_are_conclusive(outcomes: &[Outcome], subject: &Subject) -> Result<()> {
    if outcomes.iter().all(|outcome| matches!(outcome.verdict, Verdict::Skipped(_)))
        && let Some(Outcome { verdict: Verdict::Skipped(reason), .. }) = outcomes.first()
    {
        bail!("every test was skipped: {reason}");
    }
    for outcome in outcomes.iter().filter(|outcome| !outcome.job.advisory) {
        if let Some(denial) = outcome.failure().and_then(|it| subject.find_denial(&it.actual)) {
            bail!(
                "{} may have failed because {}",
                outcome.job.case.name,
                denial.describe(READABLE_SETTING)
            );
        }
    }
    Ok(())
}

impl Args {
    fn plan(&self) -> Plan {
        Plan {
            filters: self.filters.clone(),
            suites: self.suites.clone(),
            stage: self.stage,
            with: self.with.clone(),
            without: self.without.clone(),
            exact_diagnostics: self.exact_diagnostics,
            time_limit: self.time_limit,
            ..Plan::default()
        }
    }

    fn check_report_paths(&self) -> Result<()> {
        if let (Some(json), Some(junit)) = (&self.json, &self.junit) {
            let is_same_file = files::resolve_path(json)? == files::resolve_path(junit)?;
            ensure!(
                !is_same_file || files::is_device_path(json),
                "--json and --junit name the same file"
            );
        }
        self.json.iter().chain(&self.junit).try_for_each(|path| files::check_output(path, &[]))
    }

    /// The words of this command that bear on a verdict.
    fn rerun(&self) -> Vec<String> {
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let options = [
            ("--compiler", path(&self.subject.compiler)),
            ("--profile", path(&self.subject.profile)),
            ("--corpus", path(&self.corpus)),
            ("--stage", self.stage.map(|stage| stage.to_string())),
            ("--with", (!self.with.is_empty()).then(|| self.with.join(","))),
            ("--time-limit", self.time_limit.map(|limit| format!("{}ms", limit.as_millis()))),
        ];
        let mut words = vec!["uscheck".to_owned(), "run".to_owned()];
        for (option, value) in options {
            words.extend(value.into_iter().flat_map(|value| [option.to_owned(), value]));
        }
        words.extend(self.exact_diagnostics.then(|| "--exact-diagnostics".to_owned()));
        words
    }
}
