//! Works out a case's goldens, and refuses any that would rest on the reference's word alone.

use anyhow::{Result, anyhow, bail, ensure};

use crate::corpus::{Case, Golden, Goldens};
use crate::execute::{Execution, c, interpreter};
use crate::oracle::{self, Reason, Unusable};
use crate::process::{ExitReason, Limits};
use crate::subject::{Compilation, Mode, Product, Subject, Suite};
use crate::{diff, suite, text};

/// About a minute on the oracle.
const PATIENT: oracle::Limits =
    oracle::Limits { steps: 20_000_000_000, output_bytes: 16 << 20, ..oracle::Limits::NONE };

/// The goldens that a case should have. An error says why it cannot have any.
///
/// The calling thread needs [`STACK_BYTES`](uscc::syntax::STACK_BYTES) of stack.
pub fn goldens(case: &Case) -> Result<Goldens> {
    let file = &case.source.file_name;
    let is_plain = !file.starts_with('-') && !file.contains(char::is_control);
    ensure!(is_plain, "rename it: a leading dash or a control character would confuse a compiler");
    case.validate_twin()?;
    let is_new = case.goldens.is_empty();
    let unless_told =
        |suite| if is_new { suite != Suite::Parse } else { case.goldens.cover(suite) };
    let wants = |suite| case.header.asks_for(suite).unwrap_or_else(|| unless_told(suite));
    let mut goldens = Goldens::default();
    let mut errors = None;
    for suite in [Suite::Parse, Suite::Semantic].into_iter().filter(|&suite| wants(suite)) {
        errors = Some(add_front_end(case, suite, &mut goldens)?);
    }
    if let Some(errors) = &errors {
        check_named_errors(case, errors)?;
    }
    let runs = Suite::ALL.into_iter().any(|suite| suite.product() != Product::Dump && wants(suite));
    if runs && errors.is_none_or(|errors| errors.is_empty()) {
        add_run(case, &mut goldens)?;
    }
    Ok(goldens)
}

/// Adds a dump or the diagnostics, and gives the latter's messages.
fn add_front_end(case: &Case, suite: Suite, goldens: &mut Goldens) -> Result<Vec<Vec<u8>>> {
    let (dump, errors) = Golden::of_front_end(suite).expect("it is a front-end suite");
    let mode = &Subject::Reference.modes(suite)[0];
    let (golden, printed) = match Subject::Reference.compile(&case.source, mode, Limits::TOOL)? {
        Compilation::Accepted(printed, _) => (dump, printed),
        Compilation::Rejected(printed) => (errors, printed),
        other => return Err(reference_failed(other)),
    };
    goldens.insert(golden, printed.merged());
    let found = suite::diagnostics(&printed.stderr, &case.source.file_name);
    Ok(found.iter().map(|diagnostic| diagnostic.message.to_vec()).collect())
}

/// An error case names its errors, so that blessing a broken reference cannot lose one.
fn check_named_errors(case: &Case, found: &[Vec<u8>]) -> Result<()> {
    let named = &case.header.errors;
    if named.is_empty() && case.layout == crate::corpus::Layout::Course {
        return Ok(());
    }
    let lines = |messages: &[Vec<u8>]| -> Vec<u8> {
        let line = |message: &Vec<u8>| format!("// error: {}\n", text::escape(message));
        messages.iter().map(line).collect::<String>().into()
    };
    let (named, found) = (lines(named), lines(found));
    let difference = diff::unified(&named, &found);
    ensure!(named == found, "its header does not name the errors that it has:\n{difference}");
    Ok(())
}

fn add_run(case: &Case, goldens: &mut Goldens) -> Result<()> {
    let source = &case.source.text;
    let examined = match oracle::examine(source, PATIENT) {
        Err(Unusable::Stopped(stop))
            if matches!(stop.reason, Reason::NoMain) && case.header.stage.is_none() =>
        {
            return Ok(());
        }
        examined => examined.map_err(|why| anyhow!(why.describe(source)))?,
    };
    let expected = &examined.run;
    let agrees = |judge: &str, execution| match execution {
        Execution::Ran(run) => {
            let difference = diff::unified(&expected.output, &run.stdout);
            ensure!(run.stdout == expected.output, "{judge} and the oracle differ:\n{difference}");
            let (exit_reason, status) = (run.exit_reason, expected.status);
            ensure!(
                exit_reason == ExitReason::Exited(status),
                "under {judge} it {exit_reason}, not {status}"
            );
            Ok(())
        }
        Execution::Refused(why) => bail!("{judge} refuses it: {}", text::excerpt(&why)),
        Execution::Undecided(why) => bail!("{judge} cannot confirm it: {why}"),
    };
    agrees("the reference", run_on_reference(case)?)?;
    if examined.agrees_with_c() {
        agrees("the C compiler", c::run_usc(source, Limits::TOOL)?)?;
    }
    goldens.insert(Golden::Output, expected.output.clone());
    if expected.status != 0 {
        goldens.insert(Golden::Status, format!("{}\n", expected.status).into());
    }
    Ok(())
}

fn run_on_reference(case: &Case) -> Result<Execution> {
    let mode = Mode::new("-G -o -", Product::Dump);
    match Subject::Reference.compile(&case.source, &mode, Limits::TOOL)? {
        Compilation::Accepted(printed, _) => {
            let module = interpreter::load(&printed.stdout).map_err(anyhow::Error::msg)?;
            Ok(interpreter::run(&module, Limits::TOOL))
        }
        other => Err(reference_failed(other)),
    }
}

/// The error for a source on which the reference did not do what it must.
pub(crate) fn reference_failed(compilation: Compilation) -> anyhow::Error {
    let how = match compilation {
        Compilation::Accepted(printed, _) | Compilation::Rejected(printed) => {
            text::excerpt(&printed.stderr)
        }
        Compilation::Crashed(_, how) => how,
        Compilation::OverLimit(limit) => format!("it {limit}"),
    };
    anyhow!("the reference failed on it: {how}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::Layout;

    fn bless(source: &str) -> Result<Goldens> {
        goldens(&Case::new("case", source.into(), Goldens::default(), Layout::Mirrored)?)
    }

    #[test]
    fn a_program_with_no_header_gets_a_dump_an_output_and_a_status() {
        let goldens = bless(r#"int main() { printf("%d", 6 * 7); return 3; }"#).unwrap();
        assert!(goldens.cover(Suite::Semantic) && !goldens.cover(Suite::Parse));
        assert_eq!(goldens.get(Golden::Output), Some(b"42".as_slice()));
        assert_eq!(goldens.get(Golden::Status), Some(b"3\n".as_slice()));
    }

    #[test]
    fn undefined_behaviour_is_refused() {
        let refusal = bless("int main() { int x; return x; }").unwrap_err().to_string();
        assert!(refusal.starts_with("1:28: undefined behaviour"), "{refusal}");
    }

    #[test]
    fn errors_must_be_those_that_the_header_names() {
        let error = "// error: Use of undeclared identifier 'x'\n";
        assert!(bless(&format!("{error}int main() {{ return x; }}")).is_ok());
        assert!(bless("int main() { return x; }").is_err());
        assert!(bless(&format!("{error}int main() {{ return 0; }}")).is_err());
    }
}
