//! Stage 6: collects the allocator's trace for several color counts, and turns it into a verdict.

use anyhow::Result;

use super::assembly::run_assembly;
use super::bench::{Answer, Artifact, Bench};
use super::trace::{self, TraceResult, check_trace};
use super::verdict::{Failure, Fault, Judged, Verdict};
use crate::corpus::Case;
use crate::process::Limits;
use crate::subject::{Compilation, Source, Subject, TRIVIAL_PROGRAM};

/// The values of `--num-colors` at which the trace is checked.
const COLOR_COUNTS: [u32; 3] = [3, 4, 6];

/// With fewer registers, an optimizing allocator could have the trace of a trivial program.
const MIN_NONTRIVIAL_REGISTER_COUNT: usize = 4;

/// Checks the code and the trace for each color count. `tested` is the assembly that has already run.
pub(super) fn check_allocation(bench: &Bench, case: &Case, mut tested: Vec<Artifact>) -> Judged {
    // Not every course teaches stage 6, so without a stage the option and the trace are optional.
    let is_required = bench.plan.stage.is_some() || bench.is_reference();
    let mut review_reason = None;
    for color_count in COLOR_COUNTS {
        let mode = bench.subject.tracing_mode(color_count);
        let fail = |failure: Failure| bench.blame(case, &mode, Err(failure.into()));
        let artifact = match bench.compile(case, &mode)? {
            Answer::Accepted(printed, Some(file)) => Artifact { mode: mode.clone(), file, printed },
            _ if !is_required => continue,
            Answer::Accepted(printed, None) | Answer::Rejected(printed) => {
                let summary =
                    format!("the compiler wrote no assembly with --num-colors {color_count}");
                return fail(Failure::new(Fault::MissingTrace, summary).quoting(&printed.stderr));
            }
        };
        if tested.iter().all(|earlier| earlier.file != artifact.file) {
            run_assembly(bench, case, &artifact)?;
        }
        let output = collect_trace(bench, case, &artifact)?;
        match output.as_ref().map(|output| check_trace(output, color_count)) {
            Some(TraceResult::Invalid(violation)) => {
                let failure = Failure::new(Fault::WrongTrace, violation.message);
                return fail(failure.quoting(violation.line.as_bytes()));
            }
            Some(TraceResult::Valid)
                if color_count == COLOR_COUNTS[0] && is_trace_constant(bench, case, &artifact)? =>
            {
                let summary = "the compiler prints the same allocation trace for an empty main";
                return fail(Failure::new(Fault::MissingTrace, summary));
            }
            Some(TraceResult::Valid) => {}
            _ if !is_required || count_reference_registers(case)? == 0 => {}
            Some(TraceResult::Missing) => {
                let summary = "the compiler printed no removal from an interference graph, \
                    so nothing shows that it allocates registers by graph coloring";
                return fail(
                    Failure::new(Fault::MissingTrace, summary).quoting(&artifact.printed.merged()),
                );
            }
            Some(TraceResult::Unreadable) => {
                review_reason = Some("the wording of its allocation trace is not recognized");
            }
            None if crate::tools::find_stdbuf().is_none() => {
                review_reason = Some(
                    "its allocation trace is split between stdout and stderr, and reading it needs \
                     stdbuf from coreutils, which is not installed",
                );
            }
            None => {
                review_reason =
                    Some("its allocation trace is split between stderr and a buffered stdout");
            }
        }
        tested.push(artifact);
    }
    review_reason.map_or(Ok(()), |reason| Err(Verdict::Held(reason.to_owned()).into()))
}

/// Returns the output of `artifact`'s compilation in the order in which it was printed, if that can be
/// recovered. The course's code prints each label on stdout, unflushed, and its register on stderr.
fn collect_trace(bench: &Bench, case: &Case, artifact: &Artifact) -> Result<Option<Vec<u8>>> {
    let printed = &artifact.printed;
    if printed.stdout.is_empty() || printed.stderr.is_empty() {
        return Ok(Some(printed.merged()));
    }
    let limits = bench.generous_limits();
    let unbuffered =
        bench.subject.capture_unbuffered_output(&case.source, &artifact.mode, limits)?;
    if !trace::has_unlabeled_registers(&printed.stderr) {
        return Ok(unbuffered.or_else(|| Some(printed.merged())));
    }
    // `stdbuf` has no effect on a static executable, on `llvm::outs()` or on an unsynchronized `cout`.
    let is_ordered = |output: &Vec<u8>| !trace::has_unlabeled_registers(output);
    Ok(unbuffered
        .filter(is_ordered)
        .or_else(|| trace::interleave_streams(&printed.stdout, &printed.stderr)))
}

/// Returns whether the compiler prints the same for `case`, which needs several registers, as for a
/// trivial program.
fn is_trace_constant(bench: &Bench, case: &Case, artifact: &Artifact) -> Result<bool> {
    if bench.is_reference() || count_reference_registers(case)? < MIN_NONTRIVIAL_REGISTER_COUNT {
        return Ok(false);
    }
    let source = Source { text: TRIVIAL_PROGRAM.to_vec(), ..case.source.clone() };
    let compilation = bench.compile_with_full_timeout(&source, &artifact.mode)?;
    let Compilation::Accepted(printed, _) = compilation else { return Ok(false) };
    Ok(printed.merged() == artifact.printed.merged())
}

/// Returns how many virtual registers the reference colors in `case`.
fn count_reference_registers(case: &Case) -> Result<usize> {
    let mode = Subject::Reference.tracing_mode(COLOR_COUNTS[0]);
    let compilation = Subject::Reference.compile(&case.source, &mode, Limits::TOOL)?;
    let Compilation::Accepted(printed, _) = compilation else { return Ok(usize::MAX) };
    Ok(trace::count_removals(&printed.stdout))
}
