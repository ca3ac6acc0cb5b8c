//! What the recorded tables share: their cases, running those, and the comparison with the file.

use std::path::Path;
use std::{env, fs};

use rayon::prelude::*;
use uscc::ir::{self, Module};
use uscc::syntax::{self, ast::Program};
use uscheck::corpus::{Case, Corpus, Golden};
use uscheck::subject::Suite;

/// Measures each case that the optimiser is tested on.
pub fn measure<T: Send>(corpus: &Corpus, each: impl Fn(&Case, &Program) -> T + Sync) -> Vec<T> {
    let cases = corpus.cases.par_iter().filter(|case| case.is_in(Suite::Opt));
    let parse = |case: &Case| syntax::parse(&case.source.text, syntax::Mode::Checked).unwrap();
    cases.map(|case| each(case, &parse(case))).collect()
}

/// Checks that a module does what a case's goldens say, and gives the instructions that it executed.
pub fn run(case: &Case, module: &Module) -> u64 {
    ir::verify(module).unwrap_or_else(|error| panic!("{}: {error}", case.name));
    let (limits, mut output) =
        (ir::Limits { steps: 100_000_000, ..Default::default() }, Vec::new());
    let finished = ir::interpret(module, limits, &mut output);
    let finished = finished.unwrap_or_else(|trap| panic!("{}: {trap}", case.name));
    let is_right =
        finished.status == case.status() && case.goldens.get(Golden::Output) == Some(&output);
    assert!(is_right, "{} does not do what its goldens say", case.name);
    finished.steps
}

/// The rows that differ from those in a file. With `BLESS=1`, writes the file instead.
pub fn differences(file: &str, table: &str) -> Vec<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus").join(file);
    if env::var_os("BLESS").is_some() {
        fs::write(&path, table).unwrap();
    }
    let recorded = fs::read_to_string(path).unwrap();
    let diff = similar::TextDiff::from_lines(recorded.as_str(), table);
    let advice = "if that is meant, run: BLESS=1 cargo test --test corpus recorded";
    Vec::from_iter(
        (recorded != table).then(|| format!("{}{advice}", diff.unified_diff().context_radius(0))),
    )
}
