//! A table of what each way of compiling leaves of each case, so that an optimisation which stops
//! firing shows, and so does a run-time check which is lost.

use uscc::ir::{self, Module};
use uscc::lower::{Scalars, Settings, lower, lower_with};
use uscc::opt::{self, MAX_LEVEL};
use uscc::syntax::ast::Program;
use uscc::syntax::{Exports, Pos};
use uscheck::corpus::{Case, Corpus};

use crate::table;

const HEADING: &str = "case, then instructions written/executed at\tno level\t-O\t-OO\t-OOO\t--checks, for C\t-OO, as a unit\n";

pub fn differences(corpus: &Corpus) -> Vec<String> {
    table::differences("costs.tsv", &(HEADING.to_owned() + &table::measure(corpus, row).concat()))
}

fn row(case: &Case, program: &Program) -> String {
    let optimised = |level| {
        let mut module = lower(program, Scalars::Ssa);
        opt::run(&mut module, &opt::pipeline(level));
        module
    };
    let checks = Some(&(|_| b"here".to_vec()) as &dyn Fn(Pos) -> Vec<u8>);
    let checked =
        lower_with(program, Settings { checks, exports: Exports::OwnNames, ..Settings::default() });
    let mut unit =
        lower_with(program, Settings { exports: Exports::Unit("unit"), ..Settings::default() });
    opt::run(&mut unit, &opt::pipeline(2));
    let cost = |module: Module| {
        let size =
            |function: &ir::Function| function.instructions().count() + function.layout.len();
        let written: usize = module.functions.values().map(size).sum();
        format!("\t{written}/{}", table::run(case, &module))
    };
    let costs: String = (0..=MAX_LEVEL).map(optimised).chain([checked, unit]).map(cost).collect();
    format!("{}{costs}\n", case.name)
}
