//! `uscheck reduce`: prints the smallest program that fails as a given one does.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};

use super::fuzz::TargetArgs;
use super::{JobsArg, Status};
use crate::campaign::{self, Judge, Specimen};
use crate::feature::Feature;
use crate::oracle::Limits;

/// A few seconds on the oracle, which has to run each candidate.
const LIMITS: Limits = Limits { steps: 500_000_000, output_bytes: 16 << 20, ..Limits::NONE };

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// A program that the compiler gets wrong. It is not changed
    file: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    jobs: JobsArg,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    args.jobs.start_workers()?;
    let path = args.file.display();
    let source = uscc::syntax::decode_source(crate::files::read(&args.file)?);
    let specimen = Specimen::of(&source, LIMITS).map_err(|why| anyhow!("{path}:{why}"))?;
    let (subject, plan) = (args.target.subject.subject()?, args.target.plan());
    super::start_control_run(&subject, plan.suites_for(&subject))?;
    let judge = Judge::new(&subject, &plan)?;
    let (trial, failure) = (judge.first_failure(&specimen)?).with_context(|| {
        format!("the compiler gets {path} right, so there is nothing to reduce")
    })?;
    let reduced = campaign::shrink(&judge, (&trial, &failure), &specimen, !Feature::UNFAIR, None)?;
    let (smallest, failure) = reduced.unwrap_or((specimen, failure));
    io::stdout().write_all(&smallest.source)?;
    _ = writeln!(io::stderr(), "{failure}");
    Ok(Status::AllIsWell)
}
