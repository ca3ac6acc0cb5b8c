//! Reruns failed tests without the feature that their stage adds, to find inherited failures.
//!
//! | Stage | Baseline |
//! |---|---|
//! | 4 | the same program with its variables in memory, since SSA construction has no flag |
//! | 5 | the same program without `-O` |
//! | 6 | the same program as bitcode, without and with `-O` |

mod memory_variant;

use anyhow::Result;

use super::answers::Answers;
use super::exam::{Exam, GradedTest, Part};
use crate::corpus::{Case, Stage};
use crate::subject::{Subject, Suite};
use crate::suite::{Fault, Job, Runner, Verdict};

/// How inherited failures are scored, from stage 4 on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Inheritance {
    pub(super) stage: Stage,
    /// The maximum points that they cost together.
    pub(super) cap: f64,
}

impl Inheritance {
    /// Whether `part` runs the suite of an earlier stage, so that all its failures are inherited.
    pub(super) fn is_earlier_part(self, part: &Part) -> bool {
        part.flags.is_none() && part.questions[0].job.suite < self.stage.suite()
    }

    pub(super) fn describe_baseline(self) -> &'static str {
        match self.stage {
            Stage::Registers => "it also fails without -s",
            Stage::Passes => "it also fails without -O",
            _ => "it also fails with its scalar variables in memory",
        }
    }

    /// Whether a failure of kind `fault` can occur without this stage's feature.
    fn can_inherit(self, fault: Fault) -> bool {
        !fault.is_shape() || (self.stage == Stage::Passes && fault == Fault::ScalarInMemory)
    }

    fn list_baseline_suites(self) -> &'static [Suite] {
        if self.stage == Stage::Registers { &[Suite::Emit, Suite::Opt] } else { &[Suite::Emit] }
    }

    fn create_baseline_job(self, test: &GradedTest, suite: Suite) -> Result<Job> {
        let mut case = test.job.case.clone();
        if self.stage == Stage::Ssa
            && let Some(source) = memory_variant::move_variables_to_memory(&case.source.text)
        {
            case = Case::new(&case.name, source, case.goldens.clone(), case.layout)?.into();
        }
        Ok(Job { case, suite, advisory: false })
    }
}

/// Whether `baseline` shows that a failure of kind `fault` also occurs without the stage's feature.
pub(super) fn fails_at_baseline(fault: Fault, baseline: &Verdict) -> bool {
    match baseline {
        Verdict::Failed(failure) => !failure.fault.is_shape() || failure.fault == fault,
        // A shortened timeout must not cost points, and an inherited failure costs fewer.
        verdict => verdict.is_unconfirmed_timeout(),
    }
}

/// Returns the failed tests whose baseline has not been run, each with its kind of failure.
pub(super) fn list_pending_tests<'a>(
    exam: &'a Exam,
    answers: &Answers,
) -> Vec<(&'a GradedTest, Fault)> {
    // A compiler that fails every test scores zero whatever its baseline does.
    let has_failed =
        |test: &GradedTest| matches!(answers.verdicts.get(&test.key), Some(Verdict::Failed(_)));
    let Some(inheritance) = exam.inheritance.filter(|_| !exam.list_tests().all(has_failed)) else {
        return Vec::new();
    };
    let find_failure = |test: &'a GradedTest| match answers.verdicts.get(&test.key)? {
        Verdict::Failed(failure) => Some((test, failure.fault)),
        _ => None,
    };
    let is_pending = |&(test, fault): &(&GradedTest, Fault)| {
        test.job.suite == inheritance.stage.suite()
            && !test.job.advisory
            && inheritance.can_inherit(fault)
            && !answers.baselines.contains_key(&test.key)
    };
    exam.list_tests().filter_map(find_failure).filter(is_pending).collect()
}

/// Runs the baseline of each pending test on `subject`, and stores the verdicts in `answers`.
pub(super) fn run_baselines(exam: &Exam, subject: &Subject, answers: &mut Answers) -> Result<()> {
    let Some(inheritance) = exam.inheritance else { return Ok(()) };
    let mut pending = list_pending_tests(exam, answers);
    let runner = Runner::new(subject, &exam.plan);
    for &suite in inheritance.list_baseline_suites() {
        for _ in 0..answers.get_required_pass_count() {
            let jobs = pending.iter().map(|(test, _)| inheritance.create_baseline_job(test, suite));
            let outcomes = runner.run(&jobs.collect::<Result<Vec<_>>>()?, &|_| ())?;
            for ((test, _), outcome) in pending.iter().zip(outcomes) {
                answers.baselines.insert(test.key.clone(), outcome.verdict);
            }
            pending
                .retain(|(test, fault)| !fails_at_baseline(*fault, &answers.baselines[&test.key]));
        }
    }
    Ok(())
}
