//! The asm suite: what assembly does when it runs, and its calling convention.

use anyhow::Result;
use uscc::backend::native as backend;
use uscc::lower::{Scalars, lower};
use uscc::{opt, syntax};

use super::allocation::check_allocation;
use super::bench::{Artifact, Bench, check_run, skip};
use super::plan::Job;
use super::verdict::{Failure, Fault, Judged};
use crate::corpus::{Case, Golden, Stage};
use crate::execute::batch::{self, Machine, Member};
use crate::execute::native::{self, Linking};
use crate::subject::{Mode, Product, Suite};
use crate::tools;

/// No optimisation, and `-OO`.
const LEVELS: [usize; 2] = [0, 2];

/// The names of the cases on which the reference's AArch64 code seems wrong under qemu. All are
/// linked and run at once.
pub(super) fn suspects_on_aarch64<'a>(bench: &Bench, jobs: &'a [Job]) -> Result<Vec<&'a String>> {
    let machine = match Machine::emulated_aarch64() {
        _ if !bench.is_reference() || cfg!(target_arch = "aarch64") => return Ok(Vec::new()),
        None => return tools::allow_missing_tool(tools::NO_QEMU).map(|()| Vec::new()),
        Some(machine) => machine,
    };
    let cases: Vec<_> =
        jobs.iter().flat_map(|job| LEVELS.map(|level| (&*job.case, level))).collect();
    let outputs: Vec<_> =
        cases.iter().map(|(case, _)| case.expected(Golden::Output).unwrap_or_default()).collect();
    let member = |(place, &(case, level)): (usize, &(&Case, usize))| Member {
        assembly: for_aarch64(case, level, &batch::prefix(place)).unwrap_or_default(),
        output: &outputs[place],
        status: case.status(),
    };
    let members: Vec<_> = cases.iter().enumerate().map(member).collect();
    Ok(machine.suspects(&members)?.into_iter().map(|place| &cases[place].0.name).collect())
}

fn for_aarch64(case: &Case, level: usize, prefix: &str) -> Option<String> {
    let program = syntax::parse(&case.source.text, syntax::Mode::Checked).ok()?;
    let mut module = lower(&program, Scalars::Ssa);
    opt::run(&mut module, &opt::pipeline(level));
    let options = backend::Options {
        target: backend::Target::named("aarch64")?,
        prefix,
        ..Default::default()
    };
    Some(backend::assemble(&module, &options).ok()?.text)
}

fn run_on_aarch64(bench: &Bench, case: &Case) -> Judged {
    let Some(machine) = Machine::emulated_aarch64() else { return skip(tools::NO_QEMU) };
    for flags in ["--target aarch64 -s", "--target aarch64 -OO -s"] {
        let artifact = bench.build(case, Mode::new(flags, Product::Assembly))?;
        let ran = bench.execute(case, |limits| machine.run(&artifact.file, limits));
        bench.blame(case, &artifact.mode, ran.and_then(|ran| check_run(case, &ran)))?;
    }
    Ok(())
}

pub(super) fn judge(bench: &Bench, case: &Case, is_suspect_on_aarch64: bool) -> Judged {
    if let Some(reason) = native::unsupported_host().filter(|_| bench.is_reference()) {
        return skip(reason);
    }
    let artifacts = bench.build_all(case, Suite::Asm)?;
    for artifact in &artifacts {
        run_assembly(bench, case, artifact)?;
    }
    if is_suspect_on_aarch64 {
        run_on_aarch64(bench, case)?;
    }
    let is_aimed_here = case.header.stage.is_none_or(|stage| stage == Stage::Registers);
    if is_aimed_here && bench.plan.reaches(Stage::Registers) {
        check_allocation(bench, case, artifacts)?;
    }
    Ok(())
}

pub(super) fn run_assembly(bench: &Bench, case: &Case, artifact: &Artifact) -> Judged {
    let linking = if bench.is_reference() { Linking::Plain } else { Linking::Lenient };
    let judge = || {
        let finished =
            bench.execute(case, |limits| native::run(&artifact.file, linking, limits))?;
        check_run(case, &finished)?;
        match native::broken_convention(&finished) {
            Some(how) => Err(Failure::new(Fault::CallingConvention, how).into()),
            None => Ok(()),
        }
    };
    bench.blame(case, &artifact.mode, judge())
}
