//! The command line: a file for each command, holding its `Args` and a `run` function.

mod autograde;
mod bless;
mod doctor;
mod eval;
mod fuzz;
mod generate;
mod grade;
mod gradebook;
mod init;
mod manual;
mod merge;
mod package;
mod promote;
mod reduce;
mod run;
mod show;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, thread};

use anyhow::{Result, anyhow};
use clap::{Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use uscc::driver::{SystemHost, room_for_stacks, stack_bytes};

use crate::control::ControlRun;
use crate::subject::{ExternalCompiler, Product, REFERENCE_NAME, Subject, Suite};
use crate::text::duration;
use crate::{process, workers};

const EXAMPLES: &str = "\
Examples:
  uscheck                                         Run every suite on the reference compiler
  uscheck run --compiler bin/uscc --stage 3       Test your compiler on assignment 3
  uscheck fuzz --compiler bin/uscc --out faults   Look for small programs that it gets wrong
  uscheck grade submissions --stage 3 --out out   Grade a class";

/// Tells whether a University Simple C compiler is right.
#[derive(Parser)]
#[command(name = "uscheck", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run the suites on a compiler (the default command)
    Run(run::Args),
    /// Print a case, or list cases
    Show(show::Args),
    /// Rewrite the expected results of cases, showing what changes
    Bless(bless::Args),
    /// Report the tools found on this machine
    Doctor,
    /// Run a program on the oracle, which stops at any undefined behaviour
    Eval(eval::Args),
    /// Print one random program
    Gen(generate::Args),
    /// Look for small programs that a compiler gets wrong
    Fuzz(fuzz::Args),
    /// Print the smallest program that fails as a given one does
    Reduce(reduce::Args),
    /// Turn a campaign's finding into a case of a corpus
    Promote(promote::Args),
    /// Grade every submission in a folder
    Grade(grade::Args),
    /// Write a commented rubric and a small corpus to start from
    Init(init::Args),
    /// Build the autograder for a grading platform
    Package(package::Args),
    /// Grade one submission in a platform's format, as a packaged autograder does
    Autograde(autograde::Args),
    /// Print a shell's completions, or the man page
    Manual(manual::Args),
    /// Join the shards of a campaign or of a grading
    Merge(merge::Args),
}

/// How a command that did its job ends. One that could not returns an error, which is status 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    /// Status 0.
    AllIsWell,
    /// Status 1: the compiler under test fell short.
    FellShort,
    /// The status of a program that was run.
    OfProgram(u8),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let thread = thread::Builder::new().stack_size(stack_bytes());
    let outcome = match thread.spawn(run_command_line) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(cause) => Err(anyhow!("cannot reserve its stack: {cause}")),
    };
    process::remove_temp_directories();
    match outcome {
        Ok(Status::AllIsWell) => ExitCode::SUCCESS,
        Ok(Status::FellShort) => ExitCode::from(1),
        Ok(Status::OfProgram(status)) => ExitCode::from(status),
        Err(error) => {
            if !is_broken_pipe(&error) {
                _ = writeln!(io::stderr(), "uscheck: error: {error:#}");
                if room_for_stacks() < usize::MAX {
                    _ = writeln!(
                        io::stderr(),
                        "note: `ulimit -v` is set; each job needs 2 GB of it"
                    );
                }
            }
            ExitCode::from(2)
        }
    }
}

fn run_command_line() -> Result<Status> {
    let mut args = env::args_os();
    // The control run starts a copy of this executable under that name.
    if args.next().is_some_and(|name| Path::new(&name).ends_with(REFERENCE_NAME)) {
        let status = uscc::driver::run(&args.collect::<Vec<_>>(), &mut SystemHost::default());
        return Ok(Status::OfProgram(status));
    }
    let cli = Cli::parse();
    match cli.command.unwrap_or(Command::Run(cli.run)) {
        Command::Run(args) => run::run(&args),
        Command::Bless(args) => bless::run(&args),
        Command::Show(args) => show::run(&args),
        Command::Doctor => doctor::run(),
        Command::Eval(args) => eval::run(&args),
        Command::Gen(args) => generate::run(&args),
        Command::Fuzz(args) => fuzz::run(&args),
        Command::Reduce(args) => reduce::run(&args),
        Command::Promote(args) => promote::run(&args),
        Command::Grade(args) => grade::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Package(args) => package::run(&args),
        Command::Autograde(args) => autograde::run(&args),
        Command::Manual(args) => manual::run(&args),
        Command::Merge(args) => merge::run(&args),
    }
}

/// Whether the reader of our output has left, as `head` does.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// The options that name the compiler under test.
#[derive(clap::Args, Clone, Debug)]
struct SubjectArgs {
    /// The compiler to test [default: the built-in reference]
    #[arg(long, value_name = "PATH")]
    compiler: Option<PathBuf>,
    /// A TOML file that gives the compiler's command and its flags for each suite
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
}

impl SubjectArgs {
    fn subject(&self) -> Result<Subject> {
        Ok(match (self.compiler.as_deref(), self.profile.as_deref()) {
            (None, None) => Subject::Reference,
            (compiler, profile) => {
                Subject::External(ExternalCompiler::new(compiler, profile)?.into())
            }
        })
    }
}

/// Starts a control run for those of `suites` in which `subject` depends on the sandbox.
fn start_control_run(subject: &Subject, mut suites: BTreeSet<Suite>) -> Result<Option<ControlRun>> {
    if matches!(subject, Subject::Reference) {
        suites.retain(|suite| suite.product() != Product::Dump);
    }
    (!suites.is_empty()).then(|| ControlRun::start(&suites)).transpose()
}

/// The option that sets how much runs at once.
#[derive(clap::Args, Clone, Copy, Debug)]
struct JobsArg {
    /// How many cases to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl JobsArg {
    /// Sizes rayon's global pool.
    fn start_workers(self) -> Result<()> {
        let started = workers::pool(self.jobs.map(usize::from)).build_global();
        started.map_err(|cause| anyhow!("cannot start its threads: {cause}"))
    }
}

/// A progress bar on stderr, which draws only on a terminal.
fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}");
    ProgressBar::new(length as u64).with_style(style.expect("the template is valid"))
}
