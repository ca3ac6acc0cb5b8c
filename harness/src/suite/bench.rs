//! What every suite does with a compiler: call it, time it, and compare what its programs do.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::plan::Plan;
use super::timeout::AdaptiveTimeout;
use super::verdict::{Failure, Fault, Halt, Judged, Verdict};
use crate::corpus::{Case, Golden};
use crate::execute::Execution;
use crate::process::{ExitReason, Limit, Limits, ProcessOutput};
use crate::subject::{Compilation, Mode, Printed, Source, Subject, Suite, TRIVIAL_PROGRAM};
use crate::{text, tools};

/// How many times the limit a program may take if it is not known to be brief.
const LONG_PROGRAM_FACTOR: u32 = 12;
const OUTPUT_BYTES: usize = 16 << 20;
const DEFAULT_MEMORY_BYTES: u64 = 512 << 20;

/// With at most this many tests there is no smoke test, and each one is run.
const MAX_TESTS_WITHOUT_SMOKE_TEST: usize = 20;

/// A compiler under test, and what has been learnt of its speed.
pub(super) struct Bench<'a> {
    pub(super) subject: &'a Subject,
    pub(super) plan: &'a Plan,
    compile_timeout: AdaptiveTimeout,
    program_timeout: AdaptiveTimeout,
    /// The limit that each suite's smoke test exceeded, if any.
    smoke_test_results: Mutex<BTreeMap<Suite, Option<Limit>>>,
    /// Whether the compiler turned out not to implement `-l`.
    pub(super) lacks_symbols_flag: OnceLock<bool>,
}

/// A file that the compiler wrote.
pub(super) struct Artifact {
    pub(super) mode: Mode,
    pub(super) file: Vec<u8>,
    pub(super) printed: Printed,
}

impl<'a> Bench<'a> {
    pub(super) fn new(subject: &'a Subject, plan: &'a Plan) -> Self {
        Self {
            subject,
            plan,
            compile_timeout: AdaptiveTimeout::new(plan),
            program_timeout: AdaptiveTimeout::new(plan),
            smoke_test_results: Mutex::default(),
            lacks_symbols_flag: OnceLock::new(),
        }
    }

    pub(super) fn is_reference(&self) -> bool {
        matches!(self.subject, Subject::Reference)
    }

    /// Returns the limit that the compiler exceeds on a trivial program and on the longest and the
    /// shortest of `sources`, the tests of `suite`. Such a compiler is not run on the suite's other tests.
    pub(super) fn run_smoke_test(
        &self,
        suite: Suite,
        mut sources: Vec<&Source>,
    ) -> Result<Option<Limit>> {
        let mut results = self.smoke_test_results.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_reference()
            || results.contains_key(&suite)
            || sources.len() <= MAX_TESTS_WITHOUT_SMOKE_TEST
        {
            return Ok(results.get(&suite).copied().flatten());
        }
        let mode = &self.subject.modes(suite)[0];
        sources.sort_by_key(|source| source.text.len());
        let mut exceeded_limit = None;
        // Each hang takes the full timeout, so after one suite fails, the trivial program decides.
        let probe_count = if results.values().any(Option::is_some) { 1 } else { 3 };
        let probes = [&create_trivial_source(), sources[sources.len() - 1], sources[0]];
        for source in &probes[..probe_count] {
            exceeded_limit = match self.compile_with_full_timeout(source, mode)? {
                Compilation::OverLimit(limit) => Some(limit),
                _ => None,
            };
            if exceeded_limit.is_none() {
                break;
            }
        }
        results.insert(suite, exceeded_limit);
        Ok(exceeded_limit)
    }

    /// Compiles `source` to learn about the compiler, with the configured timeout.
    pub(super) fn compile_with_full_timeout(
        &self,
        source: &Source,
        mode: &Mode,
    ) -> Result<Compilation> {
        self.subject.compile(source, mode, self.limits(self.compile_timeout.configured))
    }

    /// Compiles `source` with the adaptive timeout.
    pub(super) fn compile_source(&self, source: &Source, mode: &Mode) -> Judged<Compilation> {
        let (started, timeout) = (Instant::now(), self.compile_timeout.get_timeout());
        let compilation = self.subject.compile(source, mode, self.limits(timeout))?;
        let timed_out = matches!(compilation, Compilation::OverLimit(Limit::Time(_)));
        self.compile_timeout.record_run(timeout, started.elapsed(), timed_out)?;
        Ok(compilation)
    }

    fn limits(&self, time: Duration) -> Limits {
        let memory_bytes = self.plan.memory_limit.unwrap_or(DEFAULT_MEMORY_BYTES);
        Limits { time, output_bytes: OUTPUT_BYTES, memory_bytes, ..Limits::TOOL }
    }

    /// Compiles a case. A crash or a hang is a failure, so the compiler has accepted or rejected it.
    pub(super) fn compile(&self, case: &Case, mode: &Mode) -> Judged<Answer> {
        let failure = match self.compile_source(&case.source, mode)? {
            Compilation::Accepted(printed, file) => return Ok(Answer::Accepted(printed, file)),
            Compilation::Rejected(printed) => return Ok(Answer::Rejected(printed)),
            Compilation::Crashed(printed, how) => {
                let how = text::escape(how.as_bytes());
                Failure::new(Fault::CompilerCrash, format!("the compiler crashed: {how}"))
                    .quoting(&printed.stderr)
            }
            Compilation::OverLimit(limit) => over_limit(limit),
        };
        self.blame(case, mode, Err(failure.into()))
    }

    /// Compiles a valid case to a file.
    pub(super) fn build(&self, case: &Case, mode: Mode) -> Judged<Artifact> {
        let failure = match self.compile(case, &mode)? {
            Answer::Accepted(printed, Some(file)) => return Ok(Artifact { mode, file, printed }),
            Answer::Accepted(printed, None) => {
                let name = case.source.output_name(mode.product).unwrap_or_default();
                let summary = format!("the compiler exited with status 0 but wrote no {name}");
                Failure::new(Fault::MissingOutput, summary).quoting(&printed.stderr)
            }
            Answer::Rejected(printed) => wrong_rejection(&printed),
        };
        self.blame(case, &mode, Err(failure.into()))
    }

    /// Compiles a valid case in each of a suite's modes, and leaves out a file seen before.
    pub(super) fn build_all(&self, case: &Case, suite: Suite) -> Judged<Vec<Artifact>> {
        let mut artifacts: Vec<Artifact> = Vec::new();
        for mode in self.subject.modes(suite) {
            let artifact = self.build(case, mode)?;
            if artifacts.iter().all(|earlier| earlier.file != artifact.file) {
                artifacts.push(artifact);
            }
        }
        Ok(artifacts)
    }

    /// Notes in a failure the call of the compiler that led to it.
    pub(super) fn blame<T>(&self, case: &Case, mode: &Mode, mut judged: Judged<T>) -> Judged<T> {
        if let Err(Halt::Verdict(Verdict::Failed(failure))) = &mut judged {
            let command = self.subject.command_line(&case.source, mode);
            failure.command = text::escape(command.as_bytes());
        }
        judged
    }

    /// What a program may use if it is not known to be brief.
    pub(super) fn generous_limits(&self) -> Limits {
        self.limits(self.program_timeout.configured * LONG_PROGRAM_FACTOR)
    }

    /// Runs a case's program as a process, under the limits that suit it.
    pub(super) fn execute(
        &self,
        case: &Case,
        run: impl FnOnce(Limits) -> Result<Execution>,
    ) -> Judged<ProcessOutput> {
        if !case.is_brief() {
            return finished(run(self.generous_limits())?);
        }
        if self.plan.is_hurried {
            // Nearly all of it goes on generating code, and so follows the size of the source.
            let micros = 150_000 + 50 * case.source.text.len() as u64;
            return finished(run(self.limits(Duration::from_micros(micros)))?);
        }
        let (started, timeout) = (Instant::now(), self.program_timeout.get_timeout());
        let finished = finished(run(self.limits(timeout))?)?;
        let timed_out = matches!(finished.exit_reason, ExitReason::OverLimit(Limit::Time(_)));
        self.program_timeout.record_run(timeout, started.elapsed(), timed_out)?;
        Ok(finished)
    }
}

/// What a compiler that ended in good order said.
pub(super) enum Answer {
    Accepted(Printed, Option<Vec<u8>>),
    Rejected(Printed),
}

pub(super) fn create_trivial_source() -> Source {
    Source { file_name: "simple.usc".to_owned(), text: TRIVIAL_PROGRAM.to_vec() }
}

pub(super) fn over_limit(limit: Limit) -> Failure {
    match limit {
        Limit::Time(_) => Failure::new(Fault::CompilerHang, "the compiler did not end in time"),
        _ => Failure::new(Fault::CompilerOverLimit, format!("the compiler {limit}")),
    }
}

pub(super) fn wrong_rejection(printed: &Printed) -> Failure {
    let said = if printed.stderr.is_empty() { &printed.stdout } else { &printed.stderr };
    Failure::new(Fault::WrongRejection, "the compiler rejected a valid program").quoting(said)
}

/// Skips a job for want of a tool, unless every tool is required.
pub(super) fn skip<T>(reason: &str) -> Judged<T> {
    tools::allow_missing_tool(reason)?;
    Err(Verdict::Skipped(reason.to_owned()).into())
}

pub(super) fn finished(execution: Execution) -> Judged<ProcessOutput> {
    match execution {
        Execution::Ran(finished) => Ok(finished),
        Execution::Refused(complaint) => {
            let summary = "the compiler's output is not a valid program";
            Err(Failure::new(Fault::InvalidOutput, summary).quoting(&complaint).into())
        }
        Execution::Undecided(reason) => Err(Verdict::Skipped(reason).into()),
    }
}

/// Compares what a program did with the goldens.
pub(super) fn check_run(case: &Case, run: &ProcessOutput) -> Judged {
    let expected = case.expected(Golden::Output).unwrap_or_default();
    let actual = case.comparable(&run.stdout);
    let failure = match &run.exit_reason {
        ExitReason::Crashed(how) => {
            Failure::new(Fault::ProgramCrash, format!("the program crashed: {how}"))
        }
        ExitReason::OverLimit(limit @ Limit::Output(_)) => {
            Failure::new(Fault::WrongOutput, format!("the program {limit}"))
                .comparing(&expected, &actual)
        }
        ExitReason::OverLimit(Limit::Time(_)) => {
            Failure::new(Fault::ProgramHang, "the program did not end in time")
        }
        ExitReason::OverLimit(limit) => {
            Failure::new(Fault::ProgramCrash, format!("the program {limit}"))
        }
        ExitReason::Exited(_) if actual != expected => {
            Failure::new(Fault::WrongOutput, "the program printed the wrong output")
                .comparing(&expected, &actual)
        }
        ExitReason::Exited(status) if *status != case.status() => {
            let line = |status| format!("exit status {status}\n").into_bytes();
            Failure::new(Fault::WrongStatus, "the program exited with the wrong status")
                .comparing(&line(case.status()), &line(*status))
        }
        ExitReason::Exited(_) => return Ok(()),
    };
    Err(failure.into())
}
