//! From a source to all that the oracle can say of it, in one call.

use uscc::syntax::ast::Program;
use uscc::syntax::{Diagnostic, LineIndex, Mode, parse};

use super::{Limits, Run, Stop};
use crate::feature::{self, Feature, Features};
use crate::text;

/// A valid program that ran to its end and did nothing undefined.
#[derive(Debug)]
pub struct Examined {
    /// Its tree.
    pub program: Program,
    /// What it did.
    pub run: Run,
    /// The features of its text and of its run.
    pub features: Features,
}

impl Examined {
    /// Whether every correct compiler for the course must give [`Examined::run`]'s result.
    pub fn is_fair(&self) -> bool {
        self.features.is_disjoint(Feature::UNFAIR)
    }

    /// Whether `gcc -fwrapv -fsigned-char` must give that result.
    pub fn agrees_with_c(&self) -> bool {
        self.features.is_disjoint(Feature::UNLIKE_C)
    }
}

/// Why a source cannot be used to judge the code that a compiler makes.
#[derive(Debug)]
pub enum Unusable {
    /// It is not a valid program. There is at least one diagnostic.
    Rejected(Vec<Diagnostic>),
    /// Its run did not end well.
    Stopped(Stop),
}

impl Unusable {
    /// The first cause, as `LINE:COLUMN: message`.
    pub fn describe(&self, source: &[u8]) -> String {
        let lines = LineIndex::new(source);
        match self {
            Self::Rejected(diagnostics) => {
                let message = text::escape(&diagnostics[0].message.text());
                format!("{}: error: {message}", diagnostics[0].location(&lines))
            }
            Self::Stopped(stop) => format!("{}: {stop}", lines.locate(stop.pos)),
        }
    }
}

/// Checks a source, runs it and finds its features.
pub fn examine(source: &[u8], limits: Limits) -> Result<Examined, Unusable> {
    let program = parse(source, Mode::Checked).map_err(Unusable::Rejected)?;
    let run = super::run(&program, limits).map_err(Unusable::Stopped)?;
    let features = feature::of_text(source, &program) | run.features;
    Ok(Examined { program, run, features })
}
