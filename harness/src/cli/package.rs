//! `uscheck package`: builds a platform's autograder.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::Status;
use super::grade::ExamArgs;
use crate::files;
use crate::grade::export::{Platform, build_package, check_package_output};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Where it will run
    platform: Platform,
    /// The zip to write. An existing file must be a package that uscheck wrote
    #[arg(long, short, value_name = "FILE", default_value = "autograder.zip")]
    out: PathBuf,
    /// The uscheck to put in it, built for the platform's machines [default: this one]
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    #[command(flatten)]
    exam: ExamArgs,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    check_package_output(&args.out)?;
    let binary = args.binary.clone().map_or_else(env::current_exe, Ok)?;
    crate::workers::pool(None).build_global()?;
    let exam = args.exam.exam()?;
    let package = build_package(args.platform, &exam, &binary, args.exam.trust)?;
    exam.run_control()?;
    files::write_atomically(&args.out, &package.zip)?;
    let stdout = &mut io::stdout().lock();
    for path in &package.omitted_paths {
        writeln!(stdout, "omitted {}", path.display())?;
    }
    writeln!(stdout, "wrote {}", args.out.display())?;
    Ok(Status::AllIsWell)
}
