//! The parse and semantic suites: dumps and diagnostics.

use std::borrow::Cow;

use anyhow::Result;

use super::bench::{Answer, Bench, create_trivial_source, over_limit, wrong_rejection};
use super::diagnostics::find_mismatch;
use super::verdict::{Failure, Fault, Judged};
use crate::corpus::{Case, Golden, Stage};
use crate::process::Limits;
use crate::subject::TRIVIAL_PROGRAM;
use crate::subject::{Compilation, Mode, Product, Subject, Suite};
use crate::text;

const SYMBOLS_FLAG: &str = "-l";
const SYMBOLS_HEADING: &[u8] = b"\nSymbols:\n";

enum Expected<'a> {
    Dump(Cow<'a, [u8]>),
    Errors(Cow<'a, [u8]>),
}

pub(super) fn judge(bench: &Bench, case: &Case, suite: Suite) -> Judged {
    for mut mode in bench.subject.modes(suite) {
        let mut has_symbols = bench.subject.prints_symbols();
        if lacks_symbols_flag(bench, &mode)? {
            bench.blame(case, &mode, check_symbols_are_optional(case))?;
            mode.flags.retain(|flag| flag != SYMBOLS_FLAG);
            has_symbols = false;
        }
        let expected = get_expected(case, suite, has_symbols);
        let answer = bench.compile(case, &mode)?;
        let judged = check(bench, case, &expected, &answer);
        if judged.is_err() && !is_ahead(bench, case, suite, &answer)? {
            return bench.blame(case, &mode, judged);
        }
        // A campaign assigns no points, and finds wrong rejections with its valid programs.
        if matches!(answer, Answer::Rejected(_)) && !bench.plan.behaviour_only {
            bench.blame(case, &mode, check_twin(bench, case, &mode))?;
        }
    }
    Ok(())
}

fn get_expected(case: &Case, suite: Suite, has_symbols: bool) -> Expected<'_> {
    let (dump, errors) = Golden::of_front_end(suite).expect("only these suites make dumps");
    let Some(mut dump) = case.expected(dump) else {
        return Expected::Errors(case.expected(errors).unwrap_or_default());
    };
    if suite == Suite::Semantic
        && !has_symbols
        && let Some(end) = memchr::memmem::rfind(&dump, SYMBOLS_HEADING)
    {
        dump.to_mut().truncate(end + 1);
    }
    Expected::Dump(dump)
}

/// Whether `mode` has `-l`, and the compiler accepts a trivial program only without it or ignores it.
fn lacks_symbols_flag(bench: &Bench, mode: &Mode) -> Result<bool> {
    if bench.is_reference() || !mode.flags.iter().any(|flag| flag == SYMBOLS_FLAG) {
        return Ok(false);
    }
    if let Some(&lacks_flag) = bench.lacks_symbols_flag.get() {
        return Ok(lacks_flag);
    }
    let capture_dump = |mode: &Mode| -> Result<_> {
        Ok(match bench.compile_with_full_timeout(&create_trivial_source(), mode)? {
            Compilation::Accepted(printed, _) => Some(printed.merged()),
            _ => None,
        })
    };
    let mut reduced_mode = mode.clone();
    reduced_mode.flags.retain(|flag| flag != SYMBOLS_FLAG);
    let (with_flag, without_flag) = (capture_dump(mode)?, capture_dump(&reduced_mode)?);
    let lacks_flag = without_flag.is_some_and(|dump| {
        let prints_symbols = memchr::memmem::find(&dump, SYMBOLS_HEADING).is_some();
        !dump.is_empty() && !prints_symbols && with_flag.is_none_or(|other| other == dump)
    });
    Ok(*bench.lacks_symbols_flag.get_or_init(|| lacks_flag))
}

/// Fails a test that may be about the symbol table, which a compiler without `-l` cannot show.
fn check_symbols_are_optional(case: &Case) -> Judged {
    let rules = &case.header.rules;
    let is_about_symbols =
        |rule: &String| rule.starts_with("symbols.") || rule.starts_with("scope.");
    let dump = case.expected(Golden::SemanticDump).unwrap_or_default();
    let expects_symbols = memchr::memmem::find(&dump, SYMBOLS_HEADING).is_some();
    if expects_symbols && (rules.is_empty() || rules.iter().any(is_about_symbols)) {
        let summary = "the compiler does not implement -l, so its symbol table cannot be checked; \
            if the course has no -l, set `symbols = false` in a profile";
        return Err(Failure::new(Fault::WrongDump, summary).into());
    }
    Ok(())
}

/// A rejection is evidence only if the compiler accepts the valid twin. Its dump is not compared, so
/// that a bug which other tests find does not fail this one too.
fn check_twin(bench: &Bench, case: &Case, mode: &Mode) -> Judged {
    let twin_text = case.twin.as_deref().unwrap_or(TRIVIAL_PROGRAM);
    let twin = case.replace_code(twin_text);
    let (fault, printed) = match bench.compile_source(&twin, mode)? {
        Compilation::Accepted(..) => return Ok(()),
        Compilation::Rejected(printed) => (Fault::WrongRejection, printed),
        Compilation::Crashed(printed, _) => (Fault::CompilerCrash, printed),
        Compilation::OverLimit(limit) => (over_limit(limit).fault, Default::default()),
    };
    case.validate_twin()?;
    let summary = "the compiler rejected the invalid program, but did not accept its valid twin";
    let detail = [text::without_bom(twin_text), &printed.stderr].concat();
    Err(Failure::new(fault, summary).quoting(&detail).into())
}

/// Whether a compiler judged on stage 1 has given the right answer for stage 2, which it cannot
/// switch off.
fn is_ahead(bench: &Bench, case: &Case, suite: Suite, answer: &Answer) -> Judged<bool> {
    if suite != Suite::Parse || bench.plan.stage != Some(Stage::Parser) || bench.is_reference() {
        return Ok(false);
    }
    let checked = Mode::new("-a", Product::Dump);
    let comparable = |bytes: Vec<u8>| Cow::Owned(case.comparable(&bytes).into_owned());
    let expected = match Subject::Reference.compile(&case.source, &checked, Limits::TOOL)? {
        Compilation::Accepted(printed, _) => Expected::Dump(comparable(printed.stdout)),
        Compilation::Rejected(printed) => Expected::Errors(comparable(printed.stderr)),
        _ => return Ok(false),
    };
    Ok(check(bench, case, &expected, answer).is_ok())
}

fn check(bench: &Bench, case: &Case, expected: &Expected, answer: &Answer) -> Judged {
    let (Answer::Accepted(printed, _) | Answer::Rejected(printed)) = answer;
    let merged = printed.merged();
    let actual = case.comparable(&merged);
    let failure = match (expected, answer) {
        (Expected::Dump(dump), Answer::Accepted(..)) if *dump == actual => return Ok(()),
        (Expected::Dump(dump), Answer::Accepted(..)) => {
            Failure::new(Fault::WrongDump, "the compiler printed the wrong dump")
                .comparing(dump, &actual)
        }
        (Expected::Dump(_), Answer::Rejected(_)) => wrong_rejection(printed),
        (Expected::Errors(errors), Answer::Accepted(..)) => {
            let summary = "the compiler exited with status 0 on an invalid program";
            Failure::new(Fault::WrongAcceptance, summary).comparing(errors, &printed.stderr)
        }
        (Expected::Errors(errors), Answer::Rejected(_)) => {
            match find_mismatch(bench, case, errors, &actual) {
                Some(summary) => {
                    Failure::new(Fault::WrongDiagnostics, summary).comparing(errors, &actual)
                }
                None => return Ok(()),
            }
        }
    };
    Err(failure.into())
}
