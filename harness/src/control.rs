//! The control run, which sends the reference compiler through the sandbox, the tools and the
//! goldens that another compiler is about to meet.
//!
//! The reference is correct, so a failure here is this machine's or the corpus's. It is reported as
//! an error, and is never charged to the compiler under test. The reference runs as a copy of the
//! current executable, which must be `uscheck`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use crate::corpus::{Case, Golden, Goldens, Layout};
use crate::process::{self, Limits, TempDirectory};
use crate::subject::{Compilation, ExternalCompiler, Product, Subject, Suite};
use crate::suite::{Job, Plan, Runner, Verdict};
use crate::{text, tools};

const CONTROL_PROGRAM: &str = "int main()\n{\n\tprintf(\"%d\\n\", 42);\n\treturn 0;\n}\n";
const CONTROL_OUTPUT: &str = "42\n";

/// How many failing tests an error lists.
const MAX_LISTED_TESTS: usize = 10;

/// The reference, installed as an external compiler.
pub struct ControlRun {
    reference: Subject,
    _directory: TempDirectory,
}

impl ControlRun {
    /// Installs the reference, and checks that a trivial program passes in each of `suites`. A
    /// suite whose tools are not installed is not an error.
    pub fn start(suites: &BTreeSet<Suite>) -> Result<Self> {
        let start = || {
            let directory = TempDirectory::new()?;
            directory.check_free_space()?;
            let reference =
                Subject::External(ExternalCompiler::install_reference(&directory)?.into());
            let control = Self { reference, _directory: directory };
            // The opt suite needs the same tools as the emit suite.
            let is_covered = |suite| suite == Suite::Opt && suites.contains(&Suite::Emit);
            let suites = suites.par_iter().filter(|&&suite| !is_covered(suite));
            suites.try_for_each(|&suite| control.check_suite(suite))?;
            anyhow::Ok(control)
        };
        start().with_context(describe_failure)
    }

    /// Checks that the reference passes each of `tests` that is not advisory.
    pub fn check_tests(&self, tests: &[Job], plan: &Plan) -> Result<()> {
        let tests: Vec<_> = tests.iter().filter(|test| !test.advisory).cloned().collect();
        let runner = Runner::new(&self.reference, plan);
        let mut results = runner.run(&tests, &|_| ()).with_context(describe_failure)?;
        results.retain(|result| result.verdict != Verdict::Passed);
        let Some(first) = results.first() else { return Ok(()) };
        let names =
            results.iter().map(|result| format!("{} {}", result.job.suite, result.job.case.name));
        let names = names.take(MAX_LISTED_TESTS).collect::<Vec<_>>().join(", ");
        match &first.verdict {
            Verdict::Failed(failure) => bail!(
                "the control run failed: the reference compiler itself fails {} of these tests \
                 ({names}). Run `uscheck bless` if a test was edited, and check the time and memory \
                 limits. In {}, {failure}",
                results.len(),
                first.job.case.name
            ),
            Verdict::Skipped(reason) | Verdict::Held(reason) => bail!(
                "the control run failed: {} tests cannot be judged on this machine ({names}): {reason}",
                results.len()
            ),
            Verdict::Passed => unreachable!("passes were removed"),
        }
    }

    fn check_suite(&self, suite: Suite) -> Result<()> {
        let mut goldens = Goldens::default();
        goldens.insert(Golden::Output, CONTROL_OUTPUT.into());
        let case = Case::new("control", CONTROL_PROGRAM.into(), goldens, Layout::Mirrored)?;
        if suite.product() == Product::Dump {
            let mode = &self.reference.modes(suite)[0];
            return match self.reference.compile(&case.source, mode, Limits::TOOL)? {
                Compilation::Accepted(output, _) if !output.stdout.is_empty() => Ok(()),
                Compilation::Accepted(output, _) | Compilation::Rejected(output) => {
                    bail!("the reference printed no tree\n{}", text::excerpt(&output.stderr))
                }
                Compilation::Crashed(output, cause) => {
                    bail!("the reference crashed: {cause}\n{}", text::excerpt(&output.stderr))
                }
                Compilation::OverLimit(limit) => bail!("the reference {limit}"),
            };
        }
        let (test, plan) = (Job { case: case.into(), suite, advisory: false }, Plan::default());
        let runner = Runner::new(&self.reference, &plan);
        let run_in_batch =
            || Ok(runner.run(std::slice::from_ref(&test), &|_| ())?.remove(0).verdict);
        // Bitcode that passes on our interpreter never reaches `lli`, so that is checked apart.
        let run_on_lli = || match suite.product() {
            Product::Bitcode => tools::check_llvm().and_then(|()| runner.judge_behaviour(&test)),
            _ => Ok(Verdict::Passed),
        };
        let (lli_verdict, batch_verdict) = rayon::join(run_on_lli, run_in_batch);
        for verdict in [lli_verdict, batch_verdict] {
            if let Verdict::Failed(failure) = verdict? {
                bail!("with the reference in the {suite} suite, {failure}");
            }
        }
        Ok(())
    }
}

fn describe_failure() -> String {
    let layers = process::get_active_layers();
    format!("the control run failed, so this machine cannot test a compiler (sandbox: {layers})")
}
