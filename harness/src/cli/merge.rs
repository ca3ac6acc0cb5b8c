//! `uscheck merge`: joins shards.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Status;
use super::gradebook::GradebookArgs;
use crate::{campaign, files, grade};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The folders that the shards wrote
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// The folder for the whole
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    gradebook: GradebookArgs,
    #[command(flatten)]
    regrade: grade::RegradeOptions,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let out = files::resolve_path(&args.out)?;
    let is_input =
        args.shards.iter().flat_map(|shard| shard.canonicalize()).any(|path| path == out);
    ensure!(!is_input, "--out names one of the shards; name a new folder");
    if args.shards[0].join(grade::SHEET_FILE).exists() {
        let title = grade::Sheet::load(&args.shards[0])?.title;
        let gradebook = args.gradebook.read_gradebook(&args.out, &title)?;
        let results = grade::merge_shards(&args.shards, &args.out, args.regrade)?;
        args.gradebook.write_gradebook(gradebook, &results, &[], &args.out)?;
        super::grade::commit_results(results, &args.out)?;
        return Ok(Status::AllIsWell);
    }
    ensure!(args.gradebook.gradebook.is_none(), "--gradebook needs the shards of `uscheck grade`");
    super::fuzz::summarise(&campaign::merge(&args.shards, &args.out)?, &args.out)
}
