//! `uscheck manual`: prints completions or the man page.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, Status};

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Print this shell's completions, and not the man page
    #[arg(long, value_name = "SHELL")]
    completions: Option<Shell>,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let (mut command, mut text) = (Cli::command(), Vec::new());
    match args.completions {
        Some(shell) => clap_complete::generate(shell, &mut command, "uscheck", &mut text),
        None => {
            Man::new(command.clone()).render(&mut text)?;
            for subcommand in command.get_subcommands() {
                let mut options = Vec::new();
                Man::new(subcommand.clone()).render_options_section(&mut options)?;
                let heading = format!(".SH \"USCHECK {}\"", subcommand.get_name().to_uppercase());
                text.extend(String::from_utf8(options)?.replace(".SH OPTIONS", &heading).bytes());
            }
        }
    }
    io::stdout().write_all(&text)?;
    Ok(Status::AllIsWell)
}
