//! `uscheck bless`: rewrites goldens, showing the differences.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::{JobsArg, Status, progress_bar};
use crate::corpus::{self, Case, Corpus, Folders, Golden, Goldens, Layout};
use crate::files::write_golden;
use crate::{bless, diff};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Only the cases whose names contain one of these
    filters: Vec<String>,
    /// The folder of cases [default: in the checkout, its corpus]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    jobs: JobsArg,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    args.jobs.start_workers()?;
    if args.corpus.is_none() {
        Folders::of_checkout_to_change()?;
    }
    let corpus = Corpus::open_or_built_in(args.corpus.as_deref())?;
    let folders = corpus.folders.as_ref();
    let folder = &folders.context("there is no checkout to bless: name a --corpus")?.goldens;
    let cases = corpus.matching(&args.filters)?;
    let progress = progress_bar(cases.len());
    let blessed = cases.par_iter().map(|case| bless::goldens(case)).inspect(|_| progress.inc(1));
    let blessed: Vec<_> = blessed.collect();
    progress.finish_and_clear();

    let out = &mut io::stdout().lock();
    let (mut changed, mut refused) = (0, 0);
    for (case, goldens) in cases.iter().zip(blessed) {
        match goldens {
            Ok(goldens) => changed += usize::from(save(case, &goldens, folder, out)?),
            Err(why) => {
                refused += 1;
                writeln!(out, "refused  {}: {why:#}", case.name)?;
            }
        }
    }
    for orphan in &corpus.orphans {
        writeln!(out, "orphan   {} belongs to no case", folder.join(orphan).display())?;
    }
    if changed > 0 && corpus.layout != Layout::Course {
        let format = format!("{}\n", corpus::FORMAT);
        write_golden(&folder.join(corpus::FORMAT_FILE), format.as_bytes())?;
    }
    let unchanged = cases.len() - changed - refused;
    writeln!(out, "{changed} changed, {unchanged} unchanged, {refused} refused")?;
    Ok(if refused == 0 { Status::AllIsWell } else { Status::FellShort })
}

/// Brings a case's files up to date, and says whether any had to change.
pub(super) fn save(
    case: &Case,
    goldens: &Goldens,
    folder: &Path,
    out: &mut dyn Write,
) -> Result<bool> {
    let mut changed = false;
    for golden in Golden::ALL {
        let name = golden.path(&case.name);
        let path = folder.join(&name);
        match (case.expected(golden), goldens.get(golden)) {
            (None, None) => continue,
            (Some(old), Some(new)) if old == case.comparable(new) => continue,
            (Some(old), Some(new)) => {
                write_golden(&path, new)?;
                writeln!(out, "changed  {name}\n{}", diff::unified(&old, new))?;
            }
            (None, Some(new)) => {
                write_golden(&path, new)?;
                writeln!(out, "added    {name}")?;
            }
            (Some(_), None) => {
                fs::remove_file(&path).with_context(|| format!("cannot remove {name}"))?;
                writeln!(out, "removed  {name}")?;
            }
        }
        changed = true;
    }
    Ok(changed)
}
