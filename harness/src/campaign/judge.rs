//! The slow and sure verdict on one program, reached through the compiler's command line.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::specimen::{Expected, Specimen};
use super::{Leg, Trial};
use crate::execute::{Execution, c, interpreter, llvm};
use crate::oracle;
use crate::process::{Limits, TempDirectory};
use crate::subject::{Mode, Product, Subject, Suite};
use crate::suite::{Failure, Fault, Job, Plan, Runner, Verdict};
use crate::tools::{self, Llvm};

const SIMPLEST: &[u8] = b"int main() {\n    return 0;\n}\n";

/// A compiler, and the legs on which it can be judged here.
pub struct Judge<'a> {
    pub(super) subject: &'a Subject,
    pub(super) plan: &'a Plan,
    pub(super) runner: Runner<'a>,
    /// The most basic first.
    pub(super) legs: Vec<Leg>,
    /// The legs that cannot run, and why.
    pub(super) skipped: BTreeMap<Leg, String>,
}

impl<'a> Judge<'a> {
    /// The plan names the suites of an outside compiler. If it names none, they are those that the
    /// compiler has: a student may not have reached `-O` or `-s` yet.
    pub fn new(subject: &'a Subject, plan: &'a Plan) -> Result<Self> {
        // With nowhere to run, the tools would seem to be missing.
        TempDirectory::new()?.check_free_space()?;
        let (runner, skipped) = (Runner::new(subject, plan), BTreeMap::new());
        let mut judge = Self { subject, plan, runner, legs: Vec::new(), skipped };
        let wanted: Vec<_> = match subject {
            Subject::Reference => {
                let legs = Leg::OF_REFERENCE.iter().map(|&(leg, _)| leg);
                legs.filter(|leg| leg.is_for_pic() || plan.suites != [Suite::Pic]).collect()
            }
            Subject::External(_) => plan.suites_for(subject).into_iter().map(Leg::Suite).collect(),
        };
        let is_guess = plan.suites.is_empty() && plan.stage.is_none();
        for leg in wanted {
            if let Some(lack) = leg.lack() {
                tools::allow_missing_tool(lack)?;
                let is_vital =
                    matches!(leg, Leg::Suite(suite) if suite == Suite::Emit || !is_guess);
                ensure!(!is_vital, "the compiler's output cannot be run: {lack}");
                judge.skipped.insert(leg, lack.to_owned());
            } else if let Some(reason) = is_guess.then(|| judge.absence(leg)).transpose()?.flatten()
            {
                judge.skipped.insert(leg, reason);
            } else {
                judge.legs.push(leg);
            }
        }
        // A fault that shows in a dump too is best shown by what the program does.
        judge.legs.sort_by_key(|&leg| matches!(leg, Leg::Suite(Suite::Parse | Suite::Semantic)));
        Ok(judge)
    }

    /// A judge of the same compiler under another plan.
    pub(super) fn under<'b>(&'b self, plan: &'b Plan) -> Judge<'b> {
        let (subject, runner) = (self.subject, Runner::new(self.subject, plan));
        Judge { subject, plan, runner, legs: self.legs.clone(), skipped: BTreeMap::new() }
    }

    /// Why the compiler seems not to have what a leg needs. Making bitcode is never optional.
    fn absence(&self, leg: Leg) -> Result<Option<String>> {
        if !matches!(leg, Leg::Suite(suite) if suite != Suite::Emit) {
            return Ok(None);
        }
        let simplest = Specimen::of(SIMPLEST, oracle::Limits::QUICK).map_err(anyhow::Error::msg)?;
        let failure = self.judge(&Trial::new(leg, 0), &simplest)?;
        let lacks = |failure: &Failure| {
            leg == Leg::Suite(Suite::Semantic)
                || matches!(failure.fault, Fault::WrongRejection | Fault::MissingOutput)
        };
        let reason = |Failure { summary, detail, .. }| {
            let said = detail.lines().next().map(|line| format!(" ({line})")).unwrap_or_default();
            format!("on an empty main, {summary}{said}; `--suite {leg}` makes that a finding")
        };
        Ok(failure.filter(lacks).map(reason))
    }

    /// The legs on which it judges, the most basic first.
    pub fn legs(&self) -> &[Leg] {
        &self.legs
    }

    /// The first leg on which a specimen fails, and how.
    pub fn first_failure(&self, specimen: &Specimen) -> Result<Option<(Trial, Failure)>> {
        for &leg in self.legs.iter().filter(|leg| leg.suits(specimen)) {
            let mut trials: Vec<_> = (0..8).map(|seed| Trial::new(leg, seed)).collect();
            trials.truncate(if matches!(leg, Leg::Suite(_)) { 1 } else { trials.len() });
            for trial in trials {
                if let Some(failure) = self.judge(&trial, specimen)? {
                    return Ok(Some((trial, failure)));
                }
            }
        }
        Ok(None)
    }

    /// How a specimen fails in one trial, if it does.
    pub fn judge(&self, trial: &Trial, specimen: &Specimen) -> Result<Option<Failure>> {
        let verdict = match trial.leg {
            Leg::Suite(suite) => self.runner.judge_behaviour(&specimen.job(suite)?)?,
            Leg::Errors => return Ok(wrong_reason(specimen)),
            _ => self.run_reference(trial, specimen)?,
        };
        Ok(if let Verdict::Failed(failure) = verdict { Some(*failure) } else { None })
    }

    fn run_reference(&self, trial: &Trial, specimen: &Specimen) -> Result<Verdict> {
        let job = specimen.job(Suite::Emit)?;
        if trial.leg.is_for_pic() {
            return self.run_on_pics(trial, &job);
        }
        let run = |flags: &str, product, execute: &dyn Fn(&[u8], Limits) -> Result<Execution>| {
            let mode = Mode::new(&format!("{} {flags}", trial.flags()), product);
            self.runner.judge_mode(&job, mode, execute)
        };
        match (trial.leg, trial.leg.machine(), Llvm::newest()) {
            (_, Some((target, machine)), _) => {
                let flags = format!("--target {target} -s");
                run(&flags, Product::Assembly, &|file, limits| machine.run(file, limits))
            }
            (Leg::Lli, _, Some(lli)) => {
                run("-b", Product::Bitcode, &|file, limits| llvm::run(lli, file, limits))
            }
            (Leg::EmitC, ..) => run("--emit-c", Product::C, &c::run_strictly),
            (Leg::Gcc, ..) => {
                run("-G", Product::IrText, &|_, limits| c::run_usc(&specimen.source, limits))
            }
            _ => run("-G", Product::IrText, &|file, limits| {
                Ok(match interpreter::load(file) {
                    Ok(module) => interpreter::run(&module, limits),
                    Err(complaint) => Execution::Refused(complaint.into()),
                })
            }),
        }
    }

    fn run_on_pics(&self, trial: &Trial, job: &Job) -> Result<Verdict> {
        for device in trial.leg.devices() {
            let flags = format!("{} --target {} --link --stats", trial.flags(), device.name());
            let mode = Mode::new(&flags, Product::Hex);
            let verdict = self.runner.judge_pic_mode(job, &mode, trial.leg == Leg::Gpsim)?;
            if verdict != Verdict::Passed {
                return Ok(verdict);
            }
        }
        Ok(Verdict::Passed)
    }

    /// The first part of the reference that a failure can be laid to.
    pub(super) fn trace(&self, trial: &Trial, specimen: &Specimen) -> Result<Option<String>> {
        let passes = trial.pipeline();
        let fails_after = |count| self.judge(&trial.interpreted_after(count), specimen);
        Ok(Some(match trial.leg {
            Leg::Suite(_) => return Ok(None),
            Leg::Errors => "the front end".to_owned(),
            Leg::Gcc => "the oracle, or the C compiler".to_owned(),
            leg if fails_after(passes.len())?.is_none() => format!("the back end of the leg {leg}"),
            _ => {
                let mut count = 0;
                while fails_after(count)?.is_none() && count < passes.len() {
                    count += 1;
                }
                passes[..count]
                    .last()
                    .map_or("lowering".into(), |pass| format!("the pass {}", pass.name))
            }
        }))
    }
}

/// Whether the reference's front end misses a planted error.
pub(super) fn wrong_reason(specimen: &Specimen) -> Option<Failure> {
    let Expected::Rejection(words) = &specimen.expected else { return None };
    let errors = specimen.errors();
    let fault = match errors.first() {
        Some(first) if first.contains(words) => return None,
        Some(_) => Fault::WrongDiagnostics,
        None => Fault::WrongAcceptance,
    };
    let failure = Failure::new(fault, format!("the first error should say '{words}'"));
    Some(Failure {
        command: "uscc -a reduced.usc".into(),
        ..failure.quoting(errors.join("\n").as_bytes())
    })
}
