//! `uscheck grade`: grades a class.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::gradebook::GradebookArgs;
use super::{JobsArg, Status, progress_bar};
use crate::corpus::Stage;
use crate::grade::{
    ClassRun, DownloadLayout, Exam, PendingResults, RegradeOptions, Rubric, Sheet, SubmissionSet,
};
use crate::process;
use crate::report::actions;
use crate::shard::Shard;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// A directory, or an archive of one, with a directory or an archive for each student; or
    /// one submission
    submissions: PathBuf,
    /// The results directory. Grading into it again reruns only what has changed
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    /// What SUBMISSIONS contains [default: detected]
    #[arg(long)]
    layout: Option<DownloadLayout>,
    #[command(flatten)]
    regrade: RegradeOptions,
    #[command(flatten)]
    exam: ExamArgs,
    #[command(flatten)]
    gradebook: GradebookArgs,
    /// Grade only part K of N, counted from 1; `uscheck merge` joins the parts
    #[arg(long, value_name = "K/N", default_value_t = Shard::WHOLE)]
    shard: Shard,
    #[command(flatten)]
    jobs: JobsArg,
}

/// What is asked of submissions.
#[derive(clap::Args, Debug)]
pub(super) struct ExamArgs {
    /// The assignment, 1 to 6 [default: the rubric's, or a finished compiler]
    #[arg(long, value_name = "N")]
    stage: Option<Stage>,
    /// A TOML rubric; `uscheck init` writes one
    #[arg(long, value_name = "FILE")]
    rubric: Option<PathBuf>,
    /// Run submissions even where the sandbox cannot confine them
    #[arg(long)]
    pub(super) trust: bool,
}

impl ExamArgs {
    pub(super) fn exam(&self) -> Result<Exam> {
        Exam::new(Rubric::load(self.rubric.as_deref(), self.stage)?)
    }
}

pub(super) fn run(args: &Args) -> Result<Status> {
    args.jobs.start_workers()?;
    let exam = args.exam.exam()?;
    let mut class = SubmissionSet::read(&args.submissions, &exam.rubric, args.layout)?;
    class.exclude_results(&args.submissions, &args.out)?;
    process::deny_path(&args.submissions);
    let gradebook = args.gradebook.read_gradebook(&args.out, &exam.rubric.title())?;

    let class_run = ClassRun {
        exam: &exam,
        class: &class,
        output_directory: &args.out,
        shard: args.shard,
        options: args.regrade,
    };
    let progress = progress_bar(class_run.list_submissions().len());
    let results = class_run.grade_class(args.exam.trust, &|| progress.inc(1));
    progress.finish_and_clear();
    let results = results?;
    args.gradebook.write_gradebook(gradebook, &results, &class.submissions, &args.out)?;
    if let Some(warning) = exam.rubric.late.check_coverage(&class.submissions) {
        writeln!(io::stdout(), "note: {warning}")?;
    }
    let sheet = commit_results(results, &args.out)?;
    let has_score = sheet.entries.iter().any(|entry| entry.has_results());
    ensure!(has_score || sheet.entries.is_empty(), "no submission could be graded");
    ensure!(
        class.unreadable.is_empty(),
        "{} submissions could not be read",
        class.unreadable.len()
    );
    Ok(Status::AllIsWell)
}

/// Commits `results`, and prints the scores and what has changed.
pub(super) fn commit_results(results: PendingResults, output_directory: &Path) -> Result<Sheet> {
    let (sheet, changes) = results.commit()?;
    print_summary(&sheet, &changes, output_directory)?;
    Ok(sheet)
}

fn print_summary(sheet: &Sheet, changes: &[String], output_directory: &Path) -> Result<()> {
    let out = &mut io::stdout().lock();
    for entry in &sheet.entries {
        let notes: String =
            entry.list_all_notes().iter().map(|note| format!(" ({note})")).collect();
        let score = entry.score.map_or("-".to_owned(), |score| format!("{score:.2}"));
        writeln!(out, "{score:>7}  {}{notes}", entry.submission)?;
    }
    changes.iter().try_for_each(|change| writeln!(out, "{change}"))?;
    sheet.passed_over.iter().try_for_each(|why| writeln!(out, "not graded: {why}"))?;
    sheet.starter.iter().try_for_each(|score| writeln!(out, "the starter code scores {score}"))?;
    let (count, most) =
        (sheet.entries.iter().flat_map(|entry| entry.score).count(), sheet.max_score);
    writeln!(
        out,
        "{count} graded out of {most} points: see {}",
        output_directory.join("class.html").display()
    )?;
    let rows = sheet.entries.iter().map(|entry| {
        [
            entry.submission.clone(),
            format!("{} / {}", entry.format_score(), sheet.get_max_score(entry)),
        ]
    });
    actions::append_table(&sheet.title, ["Submission", "Score"], rows)
}
