//! `uscheck promote`: turns a finding into a case, with its goldens.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Status;
use crate::campaign::{Leg, Record};
use crate::corpus::{Case, Folders, Golden, Goldens, Layout};
use crate::subject::Suite;
use crate::{bless, files};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The finding's folder
    finding: PathBuf,
    /// The new case's name, such as ssa/copy-in-loop [default: found/ and the finding's]
    name: Option<String>,
    /// The folder of cases to add it to [default: in the checkout, its corpus]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let not_one = || format!("{} is not the folder of a finding", args.finding.display());
    let folder = args.finding.canonicalize().with_context(not_one)?;
    let record = Record::load(folder.ancestors().nth(2).with_context(not_one)?)?;
    let finding = record.findings.iter().find(|finding| folder.ends_with(&finding.id));
    let finding = finding.with_context(not_one)?;
    let (stage, rule) = match finding.trial.leg {
        Leg::Suite(Suite::Parse) => (1, "dump.tree"),
        _ if finding.error.is_some() => (2, "diagnostic.format"),
        Leg::Suite(Suite::Semantic) => (2, "dump.tree"),
        _ => (3, "run.variable"),
    };
    let mut header = format!("// Found by fuzzing: {}.\n// stage: {stage}\n", finding.title());
    let is_unfair = finding.features.iter().any(|&f| crate::feature::Feature::UNFAIR.contains(f));
    header += if is_unfair { "// tags: extension\n" } else { "" };
    header += &format!("// rules: {rule}\n");
    header.extend(finding.error.iter().map(|error| format!("// error: {error}\n")));
    let source =
        [format!("{header}\n").into_bytes(), fs::read(folder.join("reduced.usc"))?].concat();

    let name = args.name.clone().unwrap_or_else(|| format!("found/{}", finding.id));
    let is_shown = |part: &str| !part.is_empty() && !part.starts_with('.');
    ensure!(
        name.split('/').all(is_shown),
        "the name {name:?} would be hidden, or outside the corpus"
    );
    let folders = match &args.corpus {
        Some(corpus) => {
            fs::create_dir_all(corpus)?;
            Folders::find(corpus)?.0
        }
        None => Folders::of_checkout_to_change()?,
    };
    let path = folders.cases.join(format!("{name}.usc"));
    let golden_paths = Golden::ALL.map(|golden| folders.goldens.join(golden.path(&name)));
    for output in [&path].into_iter().chain(&golden_paths) {
        files::check_absent(output).with_context(|| format!("cannot add the case {name}"))?;
    }
    let case = Case::new(&name, source, Goldens::default(), Layout::Mirrored)?;
    let goldens = bless::goldens(&case)?;
    files::write_atomically(&path, &case.source.text)?;
    writeln!(io::stdout(), "added    {}", path.display())?;
    super::bless::save(&case, &goldens, &folders.goldens, &mut io::stdout())?;
    Ok(Status::AllIsWell)
}
