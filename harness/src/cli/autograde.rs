//! `uscheck autograde`: what a packaged autograder runs.

use std::path::PathBuf;

use anyhow::Result;

use super::grade::ExamArgs;
use super::{JobsArg, Status};
use crate::grade::export::{Platform, autograde_submission};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Whose format to write
    platform: Platform,
    /// One submission: a folder or an archive
    submission: PathBuf,
    /// The JSON file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    exam: ExamArgs,
    #[command(flatten)]
    jobs: JobsArg,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    args.jobs.start_workers()?;
    let exam = args.exam.exam()?;
    autograde_submission(args.platform, &exam, &args.submission, &args.out, args.exam.trust)?;
    Ok(Status::AllIsWell)
}
