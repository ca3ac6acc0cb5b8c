//! `uscheck gen`: prints one random program.

use std::io::{self, Write};

use anyhow::{Context, Result};

use super::Status;
use crate::feature::{Feature, Features};
use crate::generate::{self, Config};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The same seed and options give the same program
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// A feature to leave out; may be repeated
    #[arg(long, value_name = "FEATURE", value_delimiter = ',')]
    without: Vec<Feature>,
    /// Leave out all that an outside compiler is not judged on
    #[arg(long)]
    fair: bool,
    /// Leave out all that means something else in C
    #[arg(long)]
    like_c: bool,
    /// About how many statements to write [default: drawn from 4 to 2000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=200_000))]
    size: Option<u32>,
    /// Print an equivalent variant, in which code that never runs has been changed
    #[arg(long, value_name = "N")]
    variant: Option<u64>,
    /// Plant exactly one semantic error
    #[arg(long, conflicts_with = "variant")]
    error: bool,
    /// Describe the features
    #[arg(long)]
    list_features: bool,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let out = &mut io::stdout().lock();
    if args.list_features {
        for feature in Features::all() {
            let mark = if Feature::UNFAIR.contains(feature) { " (not fair)" } else { "" };
            writeln!(out, "{feature:22}{}{mark}", feature.description())?;
        }
        return Ok(Status::AllIsWell);
    }
    let generated = generate::usable(args.seed, &args.config());
    let generated = generated.context("no program can be written with those options")?;
    let changed = match args.variant {
        Some(seed) => generate::variant(&generated, seed),
        None if args.error => generate::with_error(&generated, args.seed).map(|planted| planted.0),
        None => None,
    };
    out.write_all(changed.as_ref().unwrap_or(&generated.source))?;
    Ok(Status::AllIsWell)
}

impl Args {
    fn config(&self) -> Config {
        let mut config = Config::default();
        config.features -= self.without.iter().collect::<Features>();
        for (is_on, features) in [(self.fair, Feature::UNFAIR), (self.like_c, Feature::UNLIKE_C)] {
            if is_on {
                config.features -= features;
            }
        }
        if let Some(size) = self.size {
            config.statements = size as usize..=size as usize;
        }
        config
    }
}
