//! `uscheck init`: writes a commented rubric and a small corpus.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Status;
use crate::corpus::{self, Case, Goldens, Layout, Stage};
use crate::grade::PLACEHOLDER_SEED;
use crate::{bless, files};

const RUBRIC: &str = include_str!("../grade/starter/rubric.toml");
const CASES: [(&str, &str); 2] = [
    ("digits", include_str!("../grade/starter/corpus/digits.usc")),
    ("misspelt", include_str!("../grade/starter/corpus/misspelt.usc")),
];

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Where to write rubric.toml and cases/
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The assignment that the rubric is for
    #[arg(long, value_name = "N", default_value = "3")]
    stage: Stage,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let (rubric, cases) = (args.folder.join("rubric.toml"), args.folder.join("cases"));
    for path in [&rubric, &cases] {
        files::check_absent(path)?;
    }
    let seed = generate_seed().context("cannot read /dev/urandom")?;
    let goldens = cases.join("golden");
    for (name, source) in CASES {
        let case = Case::new(name, source.into(), Goldens::default(), Layout::Mirrored)?;
        super::bless::save(&case, &bless::goldens(&case)?, &goldens, &mut io::sink())?;
        files::write_atomically(&cases.join(&case.source.file_name), &case.source.text)?;
    }
    files::write_atomically(&goldens.join(corpus::FORMAT_FILE), corpus::FORMAT.as_bytes())?;
    let text = RUBRIC.replace("@STAGE@", &args.stage.to_string()).replace(PLACEHOLDER_SEED, &seed);
    files::write_atomically(&rubric, text.as_bytes())?;
    writeln!(io::stdout(), "wrote {} and {}", rubric.display(), cases.display())?;
    Ok(Status::AllIsWell)
}

/// Returns 128 random bits in hexadecimal.
fn generate_seed() -> io::Result<String> {
    let mut bytes = [0; 16];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
