//! Puts an exam's questions to one submission, and remembers the verdicts.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::RwLock;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::baseline;
use super::build::{BuildFailure, Builder, Built};
use super::exam::{Exam, GradedTest, Part};
use super::origin::Origin;
use crate::campaign::{self, Judge, Leg, Specimen, Trial};
use crate::digest::Digest;
use crate::feature::{Feature, Features};
use crate::process::{DiskFullError, ExecError, Limit, TempDirectory};
use crate::subject::{Subject, TOOLCHAIN_SETTING};
use crate::suite::{Failure, Plan, Runner, Verdict};
use crate::tools::{self, Llvm};
use crate::{files, oracle, process, text};

const VERSION: u32 = 1;
/// Verdicts are saved about this often, so that a run stopped at a deadline loses few of them.
const SAVE_INTERVAL: Duration = Duration::from_secs(5);
const MIN_CHUNK_SIZE: usize = 8;
const MAX_CHUNK_SIZE: usize = 192;
/// How many passes, and how many failures, of a part are run again to see whether they vary.
const SAMPLE: usize = 6;
/// How many runs of a test must pass once a compiler's results are known to vary.
const NONDETERMINISTIC_PASS_COUNT: usize = 3;
/// How many failed generated programs are reduced, and for how long each.
const MOST_REDUCTIONS: usize = 2;
const REDUCTION_TIME: Duration = Duration::from_secs(20);

/// What is known of one submission. It holds no score, so points can change freely.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Answers {
    version: u32,
    /// Of the submission, the way it is built and the tools.
    fingerprint: String,
    /// Why there is no compiler.
    pub(super) build_failure: Option<String>,
    /// The error of the grader, the sandbox or the machine that leaves it without a score.
    #[serde(default)]
    pub(super) not_graded: Option<String>,
    pub(super) note: Option<String>,
    /// Whether the same case was seen both to pass and to fail.
    pub(super) varies: bool,
    /// By the key of their question.
    pub(super) verdicts: BTreeMap<String, Verdict>,
    /// The verdict on each failed test without its stage's feature, by the test's key.
    #[serde(default)]
    pub(super) baselines: BTreeMap<String, Verdict>,
    /// Small programs that fail as generated ones did, by the key of those.
    pub(super) reduced: BTreeMap<String, (String, Failure)>,
    #[serde(default)]
    pub(super) origin: Origin,
}

impl Answers {
    pub(super) fn new() -> Self {
        Self { version: VERSION, ..Self::default() }
    }

    pub(super) fn load(path: &Path) -> Result<Self> {
        files::load_json(path, VERSION)
    }

    /// Returns whether every test of `exam` has a verdict, and every failure its baseline.
    pub(super) fn is_complete(&self, exam: &Exam) -> bool {
        exam.list_tests().all(|test| self.verdicts.contains_key(&test.key))
            && baseline::list_pending_tests(exam, self).is_empty()
    }

    /// Returns how many runs of a test must pass.
    pub(super) fn get_required_pass_count(&self) -> usize {
        if self.varies { NONDETERMINISTIC_PASS_COUNT } else { 1 }
    }

    /// Returns the notes on how the submission was built and how it ran.
    pub(super) fn list_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let (None, Some(log)) = (&self.not_graded, &self.build_failure) {
            notes.push(format!("not built: {}", log.lines().next().unwrap_or_default()));
        }
        if self.varies {
            notes
                .push("results vary from run to run, so a case had to pass three times".to_owned());
        }
        notes.extend(self.note.clone());
        if !self.verdicts.is_empty() && self.verdicts.values().all(is_startup_failure) {
            notes.push("its compiler never started, perhaps for want of an interpreter".to_owned());
        }
        notes
    }

    /// Returns whether a later run may trust these verdicts. A submission that did not work at all
    /// may have lacked a tool that has been installed since.
    pub(super) fn is_reusable(&self) -> bool {
        self.not_graded.is_none() && self.verdicts.values().any(|it| *it == Verdict::Passed)
    }
}

/// A shell returns these statuses when it cannot run a command, which the machine may have caused.
fn is_startup_failure(verdict: &Verdict) -> bool {
    let Verdict::Failed(failure) = verdict else { return false };
    let has_status = ["status 126", "status 127"].iter().any(|it| failure.summary.contains(it));
    has_status && !failure.detail.is_empty()
}

/// Examines submissions.
pub(super) struct Examiner<'a> {
    exam: &'a Exam,
    pub(super) builder: Builder<'a>,
    circumstances: Digest,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(exam: &'a Exam) -> Result<Self> {
        let (builder, mut circumstances) = (Builder::new(&exam.rubric)?, Digest::default());
        builder.describe_to(&mut circumstances)?;
        circumstances.add(Subject::Reference.fingerprint()?);
        let builders = ["make", "c++", "clang++"].into_iter().flat_map(which::which);
        let judges = Llvm::newest()
            .map(|llvm| llvm.lli.clone())
            .into_iter()
            .chain(tools::c_compiler().map(Path::to_owned));
        builders
            .chain(judges)
            .flat_map(|tool| tool.canonicalize())
            .for_each(|tool| circumstances.add_stamps(&tool));
        Ok(Self { exam, builder, circumstances })
    }

    /// Runs the tests that have no reusable verdict in one of `caches`, and calls `save` as
    /// verdicts arrive. An error that concerns only this submission is recorded in the result.
    pub(super) fn examine<'p>(
        &self,
        submission: &Path,
        caches: impl IntoIterator<Item = &'p Path>,
        save: &dyn Fn(&Answers) -> Result<()>,
    ) -> Result<Answers> {
        /// Shared while a submission has files on disk.
        static DISK_LOCK: RwLock<()> = RwLock::new(());
        let caches = Vec::from_iter(caches);
        let attempt = || {
            let mut answers = Answers::new();
            (self.update_answers(submission, &caches, &mut answers, save), answers)
        };
        let shared_guard = DISK_LOCK.read();
        let (mut result, mut answers) = attempt();
        drop(shared_guard);
        // Another submission may have filled the disk.
        if result.as_ref().is_err_and(|error| error.is::<DiskFullError>()) {
            let _exclusive_guard = DISK_LOCK.write();
            TempDirectory::new()?.check_free_space()?;
            (result, answers) = attempt();
        }
        let Err(error) = result else { return Ok(answers) };
        match ExecError::find(&error) {
            Some(cause @ (ExecError::InvalidFormat(_) | ExecError::CarriageReturn)) => {
                answers.build_failure = Some(format!("its compiler cannot be started: {cause}"));
            }
            Some(cause) => answers.not_graded = Some(format!("its compiler cannot start: {cause}")),
            // The outer contexts could name a hidden test.
            None => answers.not_graded = Some(error.root_cause().to_string()),
        }
        save(&answers)?;
        Ok(answers)
    }

    fn update_answers(
        &self,
        submission: &Path,
        caches: &[&Path],
        answers: &mut Answers,
        save: &dyn Fn(&Answers) -> Result<()>,
    ) -> Result<()> {
        let (mut fingerprint, mut upload_digest) = (self.circumstances.clone(), Digest::default());
        upload_digest.add_tree(submission)?;
        fingerprint.add(answers.origin.upload_digest.insert(upload_digest.finish()));
        answers.fingerprint = fingerprint.finish();
        // A cache that cannot be read is ignored.
        let mut cached = caches.iter().copied().flat_map(Answers::load);
        if let Some(saved) =
            cached.find(|saved| saved.fingerprint == answers.fingerprint && saved.is_reusable())
        {
            *answers = saved;
        }
        if answers.is_complete(self.exam) {
            return Ok(());
        }
        match self.builder.build(submission, &mut answers.note, &mut answers.origin)? {
            Ok(built) => self.run_parts(&built, answers, save)?,
            Err(BuildFailure { log, denial }) => {
                (answers.build_failure, answers.not_graded) = (Some(log), denial);
            }
        }
        save(answers)
    }

    fn run_parts(
        &self,
        built: &Built,
        answers: &mut Answers,
        save: &dyn Fn(&Answers) -> Result<()>,
    ) -> Result<()> {
        let plan = &self.exam.plan;
        let default_subject = self.builder.create_subject(built, None);
        let create_subject =
            |part: &Part| Some(self.builder.create_subject(built, Some(part.flags.as_ref()?)));
        let part_subjects: Vec<_> = self.exam.parts.iter().map(create_subject).collect();
        let mut default_runner = RetryingRunner::new(&default_subject, plan);
        // One chunk may have too few tests for a smoke test, although its suite has many.
        let parts = self.exam.parts.iter().filter(|part| part.flags.is_none());
        let questions = parts.flat_map(|part| &part.questions);
        let pending = questions.filter(|question| !answers.verdicts.contains_key(&question.key));
        let exceeded_limits =
            default_runner.runner.run_smoke_tests(pending.map(|question| &question.job))?;
        // A failed smoke test has confirmed its timeout three times already.
        default_runner.hangs =
            exceeded_limits.values().any(|it| matches!(it, Some(Limit::Time(_))));
        let mut chunk_size = MIN_CHUNK_SIZE;
        for (part, subject) in self.exam.parts.iter().zip(&part_subjects) {
            let mut part_runner =
                subject.as_ref().map(|subject| RetryingRunner::new(subject, plan));
            let runner = part_runner.as_mut().unwrap_or(&mut default_runner);
            let is_pending = |question: &&GradedTest| !answers.verdicts.contains_key(&question.key);
            let pending: Vec<_> = part.questions.iter().filter(is_pending).collect();
            let mut verdicts = Vec::new();
            while let remaining @ [_, ..] = &pending[verdicts.len()..] {
                let (chunk, started) =
                    (&remaining[..chunk_size.min(remaining.len())], Instant::now());
                let chunk_verdicts = runner.ask(chunk)?;
                let speedup = SAVE_INTERVAL.div_duration_f64(started.elapsed());
                let next_size = (chunk.len() as f64 * speedup) as usize;
                chunk_size = next_size.clamp(MIN_CHUNK_SIZE, MAX_CHUNK_SIZE);
                record_verdicts(chunk, &chunk_verdicts, runner.subject, answers);
                verdicts.extend(chunk_verdicts);
                save(answers)?;
                // This runs the compiler, which may hang until a platform deadline.
                if answers.origin.evidence.is_none() && answers.is_reusable() {
                    answers.origin.evidence = Some(self.builder.inspect(built, &default_subject));
                }
            }
            runner.recheck_verdicts(&pending, &mut verdicts, &mut answers.varies)?;
            record_verdicts(&pending, &verdicts, runner.subject, answers);
            if part.is_generated {
                let is_reduced =
                    |question: &&GradedTest| answers.reduced.contains_key(&question.key);
                let reduced_count = part.questions.iter().filter(is_reduced).count();
                let max_count = MOST_REDUCTIONS.saturating_sub(reduced_count);
                self.reduce(&default_subject, &pending, &verdicts, max_count, answers)?;
            }
        }
        baseline::run_baselines(self.exam, &default_subject, answers)
    }

    fn reduce(
        &self,
        subject: &Subject,
        asked: &[&GradedTest],
        verdicts: &[Verdict],
        max_count: usize,
        answers: &mut Answers,
    ) -> Result<()> {
        let failed = asked.iter().zip(verdicts).filter_map(|(question, verdict)| match verdict {
            Verdict::Failed(failure)
                if !failure.fault.is_shape() && !failure.fault.is_timeout() =>
            {
                Some((question, failure))
            }
            _ => None,
        });
        let mut failed: Vec<_> = failed.collect();
        failed.sort_by_key(|(question, _)| question.job.case.source.text.len());
        for (GradedTest { job, key, .. }, failure) in failed.into_iter().take(max_count) {
            let plan =
                Plan { suites: vec![job.suite], behaviour_only: true, ..self.exam.plan.clone() };
            let specimen = Specimen::of(&job.case.source.text, oracle::Limits::QUICK)
                .map_err(anyhow::Error::msg)?;
            let (trial, deadline) =
                (Trial::new(Leg::Suite(job.suite), 0), Instant::now() + REDUCTION_TIME);
            let allowed: Features = !Feature::UNFAIR;
            let reduced = campaign::shrink(
                &Judge::new(subject, &plan)?,
                (&trial, failure),
                &specimen,
                allowed,
                Some(deadline),
            )?;
            // A program that did not shrink would give the secret one away.
            if let Some((small, failure)) =
                reduced.filter(|(small, _)| small.source.len() * 2 < specimen.source.len())
            {
                answers.reduced.insert(key.clone(), (text::escape_lines(&small.source), failure));
            }
        }
        Ok(())
    }
}

/// Stores verdicts, and withholds the score if the sandbox or a missing tool caused a failure.
fn record_verdicts(
    questions: &[&GradedTest],
    verdicts: &[Verdict],
    subject: &Subject,
    answers: &mut Answers,
) {
    for (question, verdict) in questions.iter().zip(verdicts) {
        let has_full_reason =
            answers.not_graded.as_ref().is_some_and(|reason| !reason.starts_with(HIDDEN_DENIAL));
        if let Verdict::Failed(failure) = verdict
            && !has_full_reason
            && !question.job.advisory
            && let Some(denial) = subject.find_denial(&failure.actual)
        {
            // Students see the reason, and the compiler's message could quote a hidden test.
            answers.not_graded = Some(match question.is_hidden {
                true => format!("{HIDDEN_DENIAL}: {}", denial.describe_remedy(TOOLCHAIN_SETTING)),
                false => denial.describe(TOOLCHAIN_SETTING),
            });
        }
        answers.verdicts.insert(question.key.clone(), verdict.clone());
    }
}

const HIDDEN_DENIAL: &str = "the sandbox denied an operation on a hidden test (see verdicts/)";

/// One way of calling one compiler.
struct RetryingRunner<'a> {
    subject: &'a Subject,
    plan: &'a Plan,
    runner: Runner<'a>,
    /// Whether it has run out of time when run alone too. The later ones then count as they come.
    hangs: bool,
}

impl<'a> RetryingRunner<'a> {
    fn new(subject: &'a Subject, plan: &'a Plan) -> Self {
        Self { subject, plan, runner: Runner::new(subject, plan), hangs: false }
    }

    /// Runs a sample of `questions` again. If the results vary, a test passes only if it does so
    /// three times.
    fn recheck_verdicts(
        &mut self,
        questions: &[&GradedTest],
        verdicts: &mut [Verdict],
        varies: &mut bool,
    ) -> Result<()> {
        let failed = |verdict: &Verdict| matches!(verdict, Verdict::Failed(_));
        for has_failed in [true, false] {
            let is_sampled =
                |verdict: &Verdict| failed(verdict) == has_failed && !is_timeout(verdict);
            let alike = questions.iter().zip(&*verdicts).filter(|(_, verdict)| is_sampled(verdict));
            let sample: Vec<_> = alike.map(|(question, _)| *question).take(SAMPLE).collect();
            *varies = *varies || self.ask(&sample)?.iter().any(|again| failed(again) != has_failed);
        }
        if !*varies {
            return Ok(());
        }
        for _ in 1..NONDETERMINISTIC_PASS_COUNT {
            for (verdict, again) in
                verdicts.iter_mut().zip(self.ask(questions)?).filter(|pair| failed(&pair.1))
            {
                *verdict = again;
            }
        }
        Ok(())
    }

    fn ask(&mut self, questions: &[&GradedTest]) -> Result<Vec<Verdict>> {
        let jobs: Vec<_> = questions.iter().map(|question| question.job.clone()).collect();
        let mut verdicts: Vec<_> =
            self.runner.run(&jobs, &|_| ())?.into_iter().map(|done| done.verdict).collect();
        for (GradedTest { job, is_hidden, .. }, verdict) in questions.iter().zip(&mut verdicts) {
            if is_timeout(verdict) && !self.hangs {
                // A new runner has the whole time limit again.
                let rerun = process::run_exclusively(|| {
                    Runner::new(self.subject, self.plan).judge_behaviour(job)
                })?;
                self.hangs = is_timeout(&rerun);
                *verdict = match rerun {
                    // That was its behaviour alone, and its shape is still to be checked.
                    Verdict::Passed => {
                        Runner::new(self.subject, self.plan)
                            .run(std::slice::from_ref(job), &|_| ())?
                            .remove(0)
                            .verdict
                    }
                    other => other,
                };
            }
            if let Verdict::Skipped(why) = verdict {
                let name = if *is_hidden { "a hidden test" } else { &job.case.name };
                bail!("{name} cannot be judged on this machine: {why}");
            }
        }
        Ok(verdicts)
    }
}

fn is_timeout(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Failed(failure) if failure.fault.is_timeout())
}
