//! Measures `uscc` and `uscheck` beside their peers, and prints tables in Markdown. `ci/bench` runs it.

mod code;
mod compiling;
mod fuzzing;
mod grading;
mod lab;
mod pic;
mod suites;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use lab::Lab;

#[derive(Parser)]
struct Args {
    /// What to measure [default: everything]
    topics: Vec<Topic>,
    /// The seed of the generated inputs [default: a fresh one]
    #[arg(long)]
    seed: Option<u32>,
    /// A folder of programs with SDCC's figures in baseline.tsv
    #[arg(long, value_name = "DIR")]
    pic_baseline: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Topic {
    Compiling,
    Code,
    Pic,
    Suites,
    Grading,
    Fuzzing,
    Reducing,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let seed = args.seed.unwrap_or_else(|| fastrand::u32(..1_000_000));
    println!("Seed {seed}, on {} cores.", std::thread::available_parallelism()?);
    let is_wanted = |topic: &&Topic| args.topics.is_empty() || args.topics.contains(topic);
    for topic in Topic::value_variants().iter().filter(is_wanted) {
        let lab = &Lab::new(seed)?;
        match topic {
            Topic::Compiling => compiling::measure(lab)?,
            Topic::Code => code::measure(lab)?,
            Topic::Pic => pic::measure(lab, args.pic_baseline.as_deref())?,
            Topic::Suites => suites::measure(lab)?,
            Topic::Grading => grading::measure(lab)?,
            Topic::Fuzzing => fuzzing::measure_campaign(lab)?,
            Topic::Reducing => fuzzing::measure_reducer(lab)?,
        }
    }
    Ok(())
}
