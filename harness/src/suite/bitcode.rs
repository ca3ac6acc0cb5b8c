//! The emit and opt suites: what bitcode does when it runs, and then its shape.
//!
//! Starting an LLVM tool costs far more than compiling or running a case. So a whole batch of files
//! is imported at once and run on our interpreter, and `lli` starts only for what that does not
//! pass. The reference is also checked on `lli` when it does pass.

use anyhow::Result;
use uscc::ir::{self, Module};

use super::bench::{Artifact, Bench, check_run, finished, skip};
use super::plan::Job;
use super::shape;
use super::verdict::{Failure, Fault, Judged, Verdict};
use crate::corpus::Case;
use crate::execute::interpreter::{self, Brief};
use crate::execute::native::{self, Linking};
use crate::execute::{Execution, llvm};
use crate::process::Limits;
use crate::subject::{Compilation, Mode, Product, Source, Subject};
use crate::tools::{self, Llvm};

/// A bitcode file, with its IR if we could read it.
pub(super) struct Program {
    artifact: Artifact,
    module: Option<Module>,
}

/// Compiles and imports a batch. Each job gives a program for each of its modes.
pub(super) fn prepare(bench: &Bench, jobs: &[Job]) -> Result<Vec<Judged<Vec<Program>>>> {
    let built: Vec<_> = jobs.iter().map(|job| build(bench, job)).collect();
    let artifacts = built.iter().flatten().flatten();
    let modules = match Llvm::newest() {
        Some(llvm) => {
            let files: Vec<_> = artifacts.map(|artifact| artifact.file.as_slice()).collect();
            llvm::import(llvm, &files)?
        }
        None => {
            tools::allow_missing_tool(tools::NO_LLVM)?;
            // Only the reference's text can be trusted to match its bitcode.
            let read = |artifact: &Artifact| ir::parse(&artifact.printed.stdout).ok();
            artifacts.map(|artifact| bench.is_reference().then(|| read(artifact))?).collect()
        }
    };
    let mut modules = modules.into_iter();
    let mut program = |artifact| Program { artifact, module: modules.next().flatten() };
    Ok(built.into_iter().map(|built| Ok(built?.into_iter().map(&mut program).collect())).collect())
}

/// Judges one job on `lli` alone, which for a single file is quicker than importing it.
pub(super) fn judge_behaviour(bench: &Bench, job: &Job) -> Judged {
    for artifact in build(bench, job)? {
        let program = Program { artifact, module: None };
        bench.blame(
            &job.case,
            &program.artifact.mode,
            run(bench, &job.case, &program, None, true),
        )?;
    }
    Ok(())
}

fn build(bench: &Bench, job: &Job) -> Judged<Vec<Artifact>> {
    let artifacts = bench.build_all(&job.case, job.suite)?;
    if let Some(bad) = artifacts.iter().find(|artifact| !llvm::is_bitcode(&artifact.file)) {
        let failure = Failure::new(Fault::InvalidOutput, "the compiler's .bc file is not bitcode");
        return bench.blame(&job.case, &bad.mode, Err(failure.quoting(&bad.file).into()));
    }
    Ok(artifacts)
}

/// Judges a job's programs, and gives the instructions that the first executed, if they were counted.
pub(super) fn judge(bench: &Bench, job: &Job, programs: &[Program]) -> Judged<Option<u64>> {
    let case = &job.case;
    // The first mode is the one that the course asks for, and so the one whose shape is checked.
    let (first, others) = programs.split_first().expect("a suite has a mode");
    let brief = interpret(bench, first);
    let ran = run(bench, case, first, brief.as_ref(), bench.is_reference());
    bench.blame(case, &first.artifact.mode, ran)?;
    for program in others {
        let ran = run(bench, case, program, interpret(bench, program).as_ref(), false);
        bench.blame(case, &program.artifact.mode, ran)?;
    }
    let checks = shape::checks_for(bench.plan, job);
    let shaped = match &first.module {
        _ if checks.is_empty() => Ok(()),
        Some(module) => shape::check(&checks, case, module, brief.as_ref()),
        None => Err(Verdict::Held("its IR could not be read to check its shape".into()).into()),
    };
    bench.blame(case, &first.artifact.mode, shaped)?;
    Ok(brief.and_then(|brief| brief.steps))
}

/// The instructions that the first of a job's programs executes.
pub(super) fn count_steps(bench: &Bench, programs: &[Program]) -> Option<u64> {
    interpret(bench, programs.first()?)?.steps
}

fn interpret(bench: &Bench, program: &Program) -> Option<Brief> {
    let module = program.module.as_ref().filter(|module| ir::verify(module).is_ok())?;
    interpreter::run_briefly(module, bench.generous_limits())
}

fn run(
    bench: &Bench,
    case: &Case,
    program: &Program,
    brief: Option<&Brief>,
    always_on_lli: bool,
) -> Judged {
    let interpreted = brief.map(|brief| check_run(case, &brief.finished));
    let Some(llvm) = Llvm::newest() else {
        return interpreted.unwrap_or_else(|| run_without_llvm(bench, case, program));
    };
    match interpreted {
        Some(Ok(())) if !always_on_lli => Ok(()),
        // The reference must satisfy both, but only lli may condemn an outside compiler.
        Some(Err(halt)) if bench.is_reference() => Err(halt),
        _ => {
            let on_lli = |limits| llvm::run(llvm, &program.artifact.file, limits);
            check_run(case, &bench.execute(case, on_lli)?)
        }
    }
}

/// Runs the reference's IR natively if it can, since a program that gets here is a long one.
fn run_without_llvm(bench: &Bench, case: &Case, program: &Program) -> Judged {
    let Some(module) = &program.module else { return skip(tools::NO_LLVM) };
    let limits = bench.generous_limits();
    let source = Source { file_name: "long.ll".to_owned(), text: ir::print(module).into() };
    let mode = Mode::new("-s", Product::Assembly);
    let execution: Execution = match Subject::Reference.compile(&source, &mode, Limits::TOOL)? {
        Compilation::Accepted(_, Some(assembly))
            if native::unsupported_host().is_none() && tools::c_compiler().is_some() =>
        {
            native::run(&assembly, Linking::Plain, limits)?
        }
        _ => interpreter::run(module, limits),
    };
    check_run(case, &finished(execution)?)
}
