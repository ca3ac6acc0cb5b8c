//! Runs jobs in parallel, in rayon's current pool.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::bench::{Bench, check_run, over_limit};
use super::plan::{Job, Plan};
use super::verdict::{Failure, Halt, Judged, Verdict};
use super::{assembly, bitcode, front_end, pic};
use crate::execute::Execution;
use crate::process::{Limit, Limits};
use crate::subject::{Mode, Product, Subject, Suite};

/// The most jobs whose bitcode is imported together.
const BATCH: usize = 48;
/// The most jobs whose AArch64 code is linked together.
const LINKED_TOGETHER: usize = 16;

/// A job and its verdict.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What was asked.
    pub job: Job,
    /// What came of it.
    pub verdict: Verdict,
    /// The IR instructions that the program executed, if it passed and they were counted.
    pub steps: Option<u64>,
    /// What each of its builds for a PIC cost, of those that ran rightly.
    pub costs: Vec<pic::Cost>,
    /// How long it took.
    pub time: Duration,
}

impl Outcome {
    /// One with nothing measured.
    pub fn new(job: Job, verdict: Verdict) -> Self {
        Self { job, verdict, steps: None, time: Duration::ZERO, costs: Vec::new() }
    }

    /// How the compiler fell short, whether or not that is only advisory.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.verdict {
            Verdict::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}

/// What `-O` saves, over the cases that pass with it and can be counted both ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Savings {
    /// How many cases those are.
    pub cases: usize,
    /// The IR instructions that they execute without `-O`.
    pub plain: u64,
    /// Those that they execute with it.
    pub optimised: u64,
}

/// Judges one compiler.
pub struct Runner<'a> {
    bench: Bench<'a>,
}

impl<'a> Runner<'a> {
    /// The plan gives the stage and the limits.
    pub fn new(subject: &'a Subject, plan: &'a Plan) -> Self {
        Self { bench: Bench::new(subject, plan) }
    }

    /// Runs the smoke test of each suite in `jobs`, once, and returns the limit that it exceeded. A
    /// caller that passes its tests to [`run`](Self::run) in small groups calls this with all of them.
    pub fn run_smoke_tests<'j>(
        &self,
        jobs: impl IntoIterator<Item = &'j Job>,
    ) -> Result<HashMap<Suite, Option<Limit>>> {
        let mut sources: BTreeMap<Suite, Vec<_>> = BTreeMap::new();
        for job in jobs {
            sources.entry(job.suite).or_default().push(&job.case.source);
        }
        let run_suite = |(suite, sources)| Ok((suite, self.bench.run_smoke_test(suite, sources)?));
        sources.into_iter().map(run_suite).collect()
    }

    /// Gives an outcome for each job, in order, and shows each to `observe` as it comes. An error is
    /// the machine's fault, never the compiler's.
    pub fn run(&self, jobs: &[Job], observe: &(dyn Fn(&Outcome) + Sync)) -> Result<Vec<Outcome>> {
        let exceeded_limits = self.run_smoke_tests(jobs)?;
        let run = |batch: &[Job]| {
            let outcomes = if let Some(limit) = exceeded_limits[&batch[0].suite] {
                let untried = |job| outcome(job, Duration::ZERO, || self.untried(job, limit));
                batch.iter().map(untried).collect()
            } else {
                self.run_batch(batch)
            }?;
            outcomes.iter().for_each(observe);
            Ok(outcomes)
        };
        let outcomes: Result<Vec<_>> =
            batches(jobs).into_par_iter().with_max_len(1).map(run).collect();
        Ok(outcomes?.into_iter().flatten().collect())
    }

    /// Judges what one job's program does, by the shortest way.
    pub fn judge_behaviour(&self, job: &Job) -> Result<Verdict> {
        let judge = || bitcode::judge_behaviour(&self.bench, job).map(|()| None);
        Ok(match job.suite.product() {
            Product::Bitcode => outcome(job, Duration::ZERO, judge)?.verdict,
            _ => self.run_batch(std::slice::from_ref(job))?.remove(0).verdict,
        })
    }

    /// Compiles a job's case in a mode of the caller's, and has `execute` run the file.
    pub fn judge_mode(
        &self,
        job: &Job,
        mode: Mode,
        execute: impl FnOnce(&[u8], Limits) -> Result<Execution>,
    ) -> Result<Verdict> {
        let (bench, case) = (&self.bench, &job.case);
        let judge = || {
            let artifact = bench.build(case, mode)?;
            let ran = bench.execute(case, |limits| execute(&artifact.file, limits));
            bench.blame(case, &artifact.mode, ran.and_then(|ran| check_run(case, &ran)))?;
            Ok(None)
        };
        Ok(outcome(job, Duration::ZERO, judge)?.verdict)
    }

    /// Judges a job's case on a PIC in a mode of the caller's, with gpsim too if it `confirms`.
    pub fn judge_pic_mode(&self, job: &Job, mode: &Mode, confirms: bool) -> Result<Verdict> {
        let judge = || pic::judge_mode(&self.bench, &job.case, mode, confirms).map(|_| None);
        Ok(outcome(job, Duration::ZERO, judge)?.verdict)
    }

    fn run_batch(&self, jobs: &[Job]) -> Result<Vec<Outcome>> {
        let bench = &self.bench;
        let each = |judge: &dyn Fn(&Job) -> Judged| {
            let judge = |job| outcome(job, Duration::ZERO, || judge(job).map(|()| None));
            jobs.iter().map(judge).collect()
        };
        match jobs[0].suite {
            Suite::Parse | Suite::Semantic => {
                each(&|job| front_end::judge(bench, &job.case, job.suite))
            }
            Suite::Emit | Suite::Opt => self.run_bitcode(jobs),
            Suite::Asm => {
                let suspects = assembly::suspects_on_aarch64(bench, jobs)?;
                each(&|job| assembly::judge(bench, &job.case, suspects.contains(&&job.case.name)))
            }
            Suite::Pic => jobs.iter().map(|job| self.run_pic(job)).collect(),
        }
    }

    fn run_pic(&self, job: &Job) -> Result<Outcome> {
        let mut costs = Vec::new();
        let judge = || pic::judge(&self.bench, &job.case, &mut costs).map(|()| None);
        outcome(job, Duration::ZERO, judge).map(|outcome| Outcome { costs, ..outcome })
    }

    fn run_bitcode(&self, jobs: &[Job]) -> Result<Vec<Outcome>> {
        let started = Instant::now();
        let prepared = bitcode::prepare(&self.bench, jobs)?;
        let share = started.elapsed() / jobs.len() as u32;
        let judge = |(job, programs): (_, Judged<Vec<_>>)| {
            outcome(job, share, || bitcode::judge(&self.bench, job, &programs?))
        };
        jobs.par_iter().zip(prepared).map(judge).collect()
    }

    fn untried(&self, job: &Job, limit: Limit) -> Judged<Option<u64>> {
        let mut failure = over_limit(limit);
        failure.summary += " on even the simplest programs";
        self.bench.blame(&job.case, &self.bench.subject.modes(job.suite)[0], Err(failure.into()))
    }

    /// Compares the opt suite's counts with the emit suite's, which it measures if they are missing.
    pub fn savings(&self, outcomes: &[Outcome]) -> Result<Savings> {
        let of = |suite| outcomes.iter().filter(move |outcome| outcome.job.suite == suite);
        let optimised = || of(Suite::Opt).filter_map(|done| Some((&done.job, done.steps?)));
        let mut plain: HashMap<_, _> =
            of(Suite::Emit).map(|done| (&done.job.case.name, done.steps)).collect();
        let missing = optimised().filter(|(job, _)| !plain.contains_key(&job.case.name));
        let missing: Vec<_> =
            missing.map(|(job, _)| Job { suite: Suite::Emit, ..job.clone() }).collect();
        plain.extend(missing.iter().map(|job| &job.case.name).zip(self.count_steps(&missing)?));

        let mut savings = Savings::default();
        for (job, steps) in optimised() {
            if let Some(plain) = plain[&job.case.name] {
                savings.cases += 1;
                savings.plain += plain;
                savings.optimised += steps;
            }
        }
        Ok(savings)
    }

    fn count_steps(&self, jobs: &[Job]) -> Result<Vec<Option<u64>>> {
        let count = |programs: Judged<Vec<_>>| bitcode::count_steps(&self.bench, &programs.ok()?);
        let count_batch = |batch| -> Result<Vec<_>> {
            Ok(bitcode::prepare(&self.bench, batch)?.into_iter().map(count).collect())
        };
        let counts: Result<Vec<_>> = batches(jobs).into_par_iter().map(count_batch).collect();
        Ok(counts?.concat())
    }
}

/// Splits jobs into runs of one suite. Only bitcode and assembly gain from more than one at a time.
fn batches(jobs: &[Job]) -> Vec<&[Job]> {
    let suites = jobs.chunk_by(|first, second| first.suite == second.suite);
    let size = |jobs: &[Job]| match jobs[0].suite.product() {
        Product::Bitcode => jobs.len().div_ceil(rayon::current_num_threads()).min(BATCH),
        Product::Assembly if jobs[0].suite == Suite::Asm => LINKED_TOGETHER,
        _ => 1,
    };
    suites.flat_map(|jobs| jobs.chunks(size(jobs))).collect()
}

fn outcome(
    job: &Job,
    spent: Duration,
    judge: impl FnOnce() -> Judged<Option<u64>>,
) -> Result<Outcome> {
    let started = Instant::now();
    let (verdict, steps) = match judge() {
        Ok(steps) => (Verdict::Passed, steps),
        Err(Halt::Verdict(verdict)) => (verdict, None),
        Err(Halt::Error(error)) => {
            return Err(error.context(format!("cannot judge {} in {}", job.case.name, job.suite)));
        }
    };
    Ok(Outcome {
        job: job.clone(),
        verdict,
        steps,
        costs: Vec::new(),
        time: spent + started.elapsed(),
    })
}
