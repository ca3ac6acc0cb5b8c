//! `uscheck show`: prints a case, for those who have no checkout.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::Status;
use crate::corpus::Corpus;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// A case's name. If it matches several, their names are listed
    filter: Option<String>,
    /// A folder of cases to use in place of the built-in ones
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let corpus = Corpus::open_or_built_in(args.corpus.as_deref())?;
    let out = &mut io::stdout().lock();
    match corpus.matching(args.filter.as_slice())?.as_slice() {
        [only] => out.write_all(&only.source.text)?,
        several => {
            for case in several {
                writeln!(out, "{:48}{}", case.name, case.header.description)?;
            }
        }
    }
    Ok(Status::AllIsWell)
}
