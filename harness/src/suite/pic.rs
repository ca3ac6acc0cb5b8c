//! The pic suite: what a program does on each PIC, and what it costs there.

use std::fmt;

use serde::Serialize;

use super::bench::{Answer, Bench, check_run, wrong_rejection};
use super::verdict::{Failure, Fault, Halt, Judged, Verdict};
use crate::corpus::{Case, Golden};
use crate::execute::pic::{self, Device, End, Report, Run, gpsim};
use crate::process::{ExitReason, Limit, ProcessOutput};
use crate::subject::{Mode, Product, Suite};
use crate::{oracle, tools};

/// What one build of a case took of its device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// The device and the optimisation, such as `pic16f887 -OO`.
    pub build: String,
    /// Words of flash.
    pub words: u64,
    /// Bytes of RAM, outside the software stack.
    pub ram: u64,
    /// Instruction cycles from the reset to the end.
    pub cycles: u64,
}

/// Why a case cannot be judged on a device.
#[derive(Clone, Copy)]
enum Excess {
    Large,
    Deep,
    Long,
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Excess::Large => "too large",
            Excess::Deep => "too deeply recursive",
            Excess::Long => "too long",
        })
    }
}

/// Tries every build, and adds to `costs` those that run. A case passes only if all of them do.
pub(super) fn judge(bench: &Bench, case: &Case, costs: &mut Vec<Cost>) -> Judged {
    let mut skipped = None;
    for mode in bench.subject.modes(Suite::Pic) {
        match judge_mode(bench, case, &mode, true) {
            Ok(cost) => costs.push(cost),
            Err(Halt::Verdict(skip @ Verdict::Skipped(_))) => skipped = skipped.or(Some(skip)),
            Err(halt) => return Err(halt),
        }
    }
    skipped.map_or(Ok(()), |skip| Err(skip.into()))
}

/// Judges one build, with gpsim too if it `confirms`.
pub(super) fn judge_mode(bench: &Bench, case: &Case, mode: &Mode, confirms: bool) -> Judged<Cost> {
    bench.blame(case, mode, judge_build(bench, case, mode, confirms))
}

fn judge_build(bench: &Bench, case: &Case, mode: &Mode, confirms: bool) -> Judged<Cost> {
    let is_named = |device: &Device| mode.flags.iter().any(|flag| flag.ends_with(device.name()));
    let device = Device::ALL.into_iter().find(is_named).unwrap_or(Device::ALL[0]);
    let skip =
        |excess: Excess| Err(Verdict::Skipped(format!("it is {excess} for the {device}")).into());
    let (printed, hex) = match bench.compile(case, mode)? {
        Answer::Accepted(printed, file) => (printed, file.unwrap_or_default()),
        Answer::Rejected(printed) if pic::says_too_large(&printed.stderr) => {
            return skip(Excess::Large);
        }
        Answer::Rejected(printed) => return Err(wrong_rejection(&printed).into()),
    };
    let invalid = |why: &str| Failure::new(Fault::InvalidOutput, why);
    let image = pic::read_hex(&hex).map_err(|why| invalid(&why))?;
    let report = Report::read(&printed.stdout, device, &image).map_err(|why| invalid(&why))?;
    let run = pic::simulate(device, &image, report.landmarks, pic::MOST_CYCLES);

    let is_right_so_far = case
        .expected(Golden::Output)
        .unwrap_or_default()
        .starts_with(&case.comparable(&run.output));
    let exit_reason = match &run.end {
        End::OutOfStack(_) if is_right_so_far => return skip(Excess::Deep),
        End::OutOfCycles if is_right_so_far && !must_end(case) => return skip(Excess::Long),
        End::OutOfCycles => ExitReason::OverLimit(Limit::Time(Default::default())),
        End::Exited(status) | End::OutOfStack(status) => ExitReason::Exited(*status),
        End::Faulted(how) => ExitReason::Crashed(how.clone()),
    };
    check_run(
        case,
        &ProcessOutput { exit_reason, stdout: run.output.clone(), stderr: Vec::new() },
    )?;
    if confirms {
        confirm(bench, case, mode, &image, &run)?;
    }

    let level = mode.flags.iter().find(|flag| flag.starts_with("-O"));
    let build =
        level.map_or(device.name().to_owned(), |level| format!("{} {level}", device.name()));
    Ok(Cost { build, words: report.words, ram: report.ram, cycles: run.cycles })
}

/// Whether a case does so little that no right program for it could run out of cycles.
fn must_end(case: &Case) -> bool {
    let examine = || oracle::examine(&case.source.text, oracle::Limits::QUICK).ok();
    let examined = crate::workers::with_stack(examine);
    examined.is_some_and(|it| pic::is_sure_to_end(it.run.steps, it.run.output.len()))
}

/// Asks gpasm and gpsim for a second opinion, where they are installed.
fn confirm(bench: &Bench, case: &Case, mode: &Mode, image: &pic::Image, run: &Run) -> Judged {
    let Some(tools) = gpsim::Tools::find() else {
        return Ok(tools::allow_missing_tool(gpsim::NO_TOOLS)?);
    };
    let as_text = |flag: &String| if flag == "--link" { "-s".to_owned() } else { flag.clone() };
    let mode =
        Mode { flags: mode.flags.iter().map(as_text).collect(), product: Product::PicAssembly };
    match tools.disagreement(&bench.build(case, mode)?.file, image, run)? {
        Some(how) => Err(Failure::new(Fault::InvalidOutput, "gpasm or gpsim disagrees")
            .quoting(how.as_bytes())
            .into()),
        None => Ok(()),
    }
}
