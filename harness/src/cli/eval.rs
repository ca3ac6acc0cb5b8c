//! `uscheck eval`: runs one program on the oracle.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use uscc::syntax::{self, LineIndex, Mode};

use super::Status;
use crate::feature::{self, Feature, Features};
use crate::oracle::{self, Limits, Reason, Run};

/// The status of a program that is invalid or undefined.
const NO_MEANING: Status = Status::OfProgram(2);

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The program. Its output and exit status become uscheck's
    file: PathBuf,
    /// Stop after this many steps [default: no limit]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Also say, on stderr, which features it has and who can fairly be judged on it
    #[arg(long)]
    explain: bool,
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let source = syntax::decode_source(crate::files::read(&args.file)?);
    evaluate(args, &source)
}

fn evaluate(args: &Args, source: &[u8]) -> Result<Status> {
    let program = match syntax::parse(source, Mode::Checked) {
        Ok(program) => program,
        Err(diagnostics) => {
            let path = args.file.as_os_str().as_encoded_bytes();
            let stderr = &mut uscc::driver::TerminalFilter::new(io::stderr());
            syntax::render_diagnostics(&diagnostics, path, source, stderr)?;
            stderr.flush()?;
            return Ok(NO_MEANING);
        }
    };
    let limits = Limits { steps: args.steps.unwrap_or(u64::MAX), ..Limits::NONE };
    let mut out = BufWriter::new(io::stdout().lock());
    let outcome = oracle::stream(&program, limits, &mut out);
    out.flush()?;
    let lines = LineIndex::new(source);
    let place = |pos| format!("{}:{}", args.file.display(), lines.locate(pos));
    match outcome {
        Ok(run) => {
            if let Some(pos) = run.order_dependence {
                let note = "this depends on an order of evaluation that C leaves open";
                _ = writeln!(io::stderr(), "{}: note: {note}", place(pos));
            }
            if args.explain {
                if let Some(pos) = run.overflow {
                    _ = writeln!(
                        io::stderr(),
                        "{}: note: this wraps around, so gcc needs -fwrapv",
                        place(pos)
                    );
                }
                explain(&run, feature::of_text(source, &program) | run.features);
            }
            Ok(Status::OfProgram(run.status))
        }
        Err(oracle::Stop { reason: Reason::Output(error), .. }) => Err(error.into()),
        Err(stop) => {
            _ = writeln!(io::stderr(), "{}: error: {stop}", place(stop.pos));
            Ok(NO_MEANING)
        }
    }
}

fn explain(run: &Run, features: Features) {
    let unless = |excluded: Features| match features & excluded {
        found if found.is_empty() => "yes".to_owned(),
        found => format!("no ({})", feature::names(found)),
    };
    _ = writeln!(io::stderr(), "steps: {}", run.steps);
    _ = writeln!(io::stderr(), "deepest call: {}", run.depth);
    _ = writeln!(io::stderr(), "features: {}", feature::names(features));
    _ = writeln!(io::stderr(), "means the same in C: {}", unless(Feature::UNLIKE_C));
    _ = writeln!(io::stderr(), "fair to outside compilers: {}", unless(Feature::UNFAIR));
}
