//! The quick first look at a batch of programs. It names suspects, and condemns nobody.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use uscc::backend::native;
use uscc::ir::{self, Module};

use super::judge::wrong_reason;
use super::{Judge, Leg, Specimen, Trial, pic};
use crate::execute::batch::{self, Member};
use crate::execute::pic::gpsim;
use crate::oracle::Examined;
use crate::subject::Subject;
use crate::suite::Failure;

/// A batch that takes longer than this has made the reference hang.
const PATIENCE: Duration = Duration::from_secs(300);
/// One program in this many has an outside compiler's assembly checked, since linking is slow.
const ASSEMBLY_SHARE: u64 = 4;

/// What screening found.
#[derive(Default)]
pub(super) struct Screening {
    pub(super) specimens: Arc<[Specimen]>,
    /// How many programs each leg ran.
    pub(super) runs: BTreeMap<Leg, u64>,
    /// For the place of each suspect, the first suspicion.
    pub(super) suspects: BTreeMap<usize, Suspicion>,
}

/// A trial that a program seemed to fail.
pub(super) struct Suspicion {
    pub(super) trial: Trial,
    /// How, unless only a quick look in this process was taken.
    pub(super) failure: Option<Failure>,
}

pub(super) fn screen(judge: &Judge, specimens: Vec<Specimen>) -> Result<Screening> {
    let mut screening = Screening { specimens: specimens.into(), ..Screening::default() };
    match judge.subject {
        Subject::Reference => screening.with_reference(judge)?,
        Subject::External(_) => screening.with_suites(judge)?,
    }
    Ok(screening)
}

/// Runs a specimen through the reference's legs that need no outside tool, and gives one that fails.
pub fn check_in_process(specimen: &Specimen, seed: u64) -> Option<Trial> {
    let legs = Leg::OF_REFERENCE.iter().map(|&(leg, _)| leg);
    let is_in_process =
        |leg| leg <= Leg::RandomPasses || matches!(leg, Leg::Pic16f1788 | Leg::Pic16f887);
    let legs = legs.filter(|leg| is_in_process(*leg) && leg.suits(specimen));
    let mut modules = Modules::default();
    legs.map(|leg| Trial::new(leg, seed))
        .find(|trial| !matches!(modules.look(trial, specimen, ""), Look::Right | Look::Unfit))
}

impl Screening {
    fn with_suites(&mut self, judge: &Judge) -> Result<()> {
        use crate::subject::Suite::{Asm, Semantic};
        for &leg in &judge.legs {
            let Leg::Suite(suite) = leg else { continue };
            let takes = |(place, specimen): &(usize, &Specimen)| {
                let is_turn = match suite {
                    _ if judge.legs.len() == 1 => true,
                    Asm => is_turn(specimen, ASSEMBLY_SHARE),
                    Semantic => specimen.examined().is_none() || !judge.plan.suites.is_empty(),
                    _ => true,
                };
                is_turn && leg.suits(specimen) && !self.suspects.contains_key(place)
            };
            let taken: Vec<_> = self.specimens.iter().enumerate().filter(takes).collect();
            let jobs = taken.iter().map(|(_, specimen)| specimen.job(suite));
            let outcomes = judge.runner.run(&jobs.collect::<Result<Vec<_>>>()?, &|_| ())?;
            *self.runs.entry(leg).or_default() += outcomes.len() as u64;
            for ((place, _), outcome) in taken.into_iter().zip(outcomes) {
                let Some(failure) = outcome.failure() else { continue };
                let (trial, failure) = (Trial::new(leg, 0), Some(failure.clone()));
                self.suspects.insert(place, Suspicion { trial, failure });
            }
        }
        Ok(())
    }

    fn with_reference(&mut self, judge: &Judge) -> Result<()> {
        let specimens = self.specimens.clone();
        let trials: Vec<_> = specimens.iter().map(|specimen| trials(judge, specimen)).collect();
        let mut looks = look_at_all(&specimens, trials.clone())?.into_iter();
        let mut batches: BTreeMap<Leg, Vec<(usize, Trial, Member)>> = BTreeMap::new();
        for (place, (specimen, trials)) in specimens.iter().zip(trials).enumerate() {
            for trial in trials {
                let look = looks.next().unwrap_or(Look::Undecided);
                *self.runs.entry(trial.leg).or_default() += u64::from(!matches!(look, Look::Unfit));
                match (look, specimen.examined()) {
                    (Look::Right | Look::Unfit, _) => {}
                    (Look::Assembled(assembly), Some(Examined { run, .. })) => {
                        let member = Member { assembly, output: &run.output, status: run.status };
                        // Legs that run on one machine share one link.
                        let key =
                            if trial.leg == Leg::FewRegisters { Leg::Native } else { trial.leg };
                        batches.entry(key).or_default().push((place, trial, member));
                    }
                    (Look::Undecided, _) => self.look_closely(judge, place, trial)?,
                    _ => self.suspect(place, trial, None),
                }
            }
        }
        for (leg, batch) in batches {
            let (sources, members): (Vec<_>, Vec<_>) =
                batch.into_iter().map(|(place, trial, member)| ((place, trial), member)).unzip();
            let (_, machine) = leg.machine().expect("the leg made assembly");
            for (place, trial) in machine.suspects(&members)?.into_iter().map(|at| &sources[at]) {
                self.look_closely(judge, *place, trial.clone())?;
            }
        }
        Ok(())
    }

    fn look_closely(&mut self, judge: &Judge, place: usize, trial: Trial) -> Result<()> {
        if let Some(failure) = judge.judge(&trial, &self.specimens[place])? {
            self.suspect(place, trial, Some(failure));
        }
        Ok(())
    }

    fn suspect(&mut self, place: usize, trial: Trial, failure: Option<Failure>) {
        self.suspects.entry(place).or_insert(Suspicion { trial, failure });
    }
}

fn is_turn(specimen: &Specimen, share: u64) -> bool {
    fastrand::Rng::with_seed(!specimen.number).u64(..share) == 0
}

fn trials(judge: &Judge, specimen: &Specimen) -> Vec<Trial> {
    let is_for_pics_alone = judge.legs.iter().all(|leg| leg.is_for_pic());
    let legs = Leg::OF_REFERENCE.iter().filter(|&&(leg, share)| {
        let share = if is_for_pics_alone { share.div_ceil(Leg::PIC_SHARE) } else { share };
        judge.legs.contains(&leg) && leg.suits(specimen) && is_turn(specimen, share)
    });
    legs.map(|&(leg, _)| Trial::new(leg, specimen.number)).collect()
}

/// What can be told of a trial without leaving this process.
pub(super) enum Look {
    Right,
    /// The program is too much for the device, so it does not count as run.
    Unfit,
    Wrong,
    Assembled(String),
    Undecided,
}

/// Looks at every trial, on a thread that can be abandoned. Gives nothing if it had to be.
fn look_at_all(specimens: &Arc<[Specimen]>, trials: Vec<Vec<Trial>>) -> Result<Vec<Look>> {
    let (specimens, (sender, receiver)) = (specimens.clone(), mpsc::channel());
    thread::Builder::new().stack_size(uscc::syntax::STACK_BYTES).spawn(move || {
        let (mut looks, mut members) = (Vec::new(), BTreeMap::new());
        for (specimen, trials) in specimens.iter().zip(trials) {
            let mut modules = Modules::default();
            for trial in trials {
                let place: &mut usize = members.entry(trial.leg == Leg::Aarch64).or_default();
                let look =
                    AssertUnwindSafe(|| modules.look(&trial, specimen, &batch::prefix(*place)));
                let look = catch_unwind(look).unwrap_or(Look::Wrong);
                *place += usize::from(matches!(look, Look::Assembled(_)));
                looks.push(look);
            }
        }
        _ = sender.send(looks);
    })?;
    Ok(receiver.recv_timeout(PATIENCE).unwrap_or_default())
}

/// The IR made so far for one specimen, which the back ends' legs use again.
#[derive(Default)]
struct Modules(Vec<(Trial, Option<Module>)>);

impl Modules {
    fn look(&mut self, trial: &Trial, specimen: &Specimen, prefix: &str) -> Look {
        let verdict = |is_right| if is_right { Look::Right } else { Look::Wrong };
        let Some(Examined { program, run, .. }) = specimen.examined() else {
            return verdict(wrong_reason(specimen).is_none());
        };
        let place =
            self.0.iter().position(|(built, _)| built.builds_as(trial)).unwrap_or_else(|| {
                self.0.push((trial.clone(), trial.build(program)));
                self.0.len() - 1
            });
        let Some(module) = &self.0[place].1 else { return Look::Wrong };
        if let Some((target, _)) = trial.leg.machine() {
            let options =
                native::Options { target, colors: trial.colours, prefix, ..Default::default() };
            let assembled = native::assemble(module, &options);
            return assembled.map_or(Look::Wrong, |assembly| Look::Assembled(assembly.text));
        } else if trial.leg.is_for_pic() {
            let tools = gpsim::Tools::find().filter(|_| trial.leg == Leg::Gpsim);
            let mut looks = trial.leg.devices().iter().map(|&it| pic::look(module, it, run, tools));
            return looks.find(|look| !matches!(look, Look::Right)).unwrap_or(Look::Right);
        } else if trial.leg > Leg::RandomPasses {
            return Look::Undecided;
        }
        let mut output = Vec::with_capacity(run.output.len());
        let limits = ir::Limits { steps: 10_000 + run.steps * 50, ..ir::Limits::default() };
        let finished = ir::interpret(module, limits, &mut output);
        verdict(finished.is_ok_and(|done| done.status == run.status) && output == run.output)
    }
}
