//! A table of what each pass does over the whole corpus, so that one which stops firing shows even
//! if a later one makes up for it.

use std::collections::BTreeMap;

use uscc::ir::{Module, Op, Word};
use uscc::lower::{Scalars, lower};
use uscc::opt::{self, MAX_LEVEL, PASSES, Pass, Remarks};
use uscc::syntax::ast::Program;
use uscheck::corpus::{Case, Corpus};

use crate::table;

/// These make most of a short case constant, which leaves the other passes little to do.
const ACROSS_CALLS: [&str; 2] = ["inline", "ipconstprop"];

/// By pass, and by what is counted.
type Counts = BTreeMap<(&'static str, String), i64>;

pub fn differences(corpus: &Corpus) -> Vec<String> {
    let mut totals = Counts::new();
    for (key, count) in table::measure(corpus, counts).into_iter().flatten() {
        *totals.entry(key).or_default() += count;
    }
    totals.retain(|_, count| *count != 0);
    let rows = totals.iter().map(|((pass, what), count)| format!("{pass}\t{what}\t{count}\n"));
    table::differences("passes.tsv", &format!("pass\twhat\tin all\n{}", rows.collect::<String>()))
}

fn counts(case: &Case, program: &Program) -> Counts {
    let all = opt::pipeline(MAX_LEVEL);
    let within_calls = all.iter().filter(|pass| !ACROSS_CALLS.contains(&pass.name));
    // Later rounds and other orders give each pass what the others make.
    let runs: [(_, _, Vec<_>); 5] = [
        (Scalars::Ssa, Word::default(), opt::pipeline(1)),
        (Scalars::Ssa, Word::default(), within_calls.chain(&all).copied().collect()),
        (Scalars::Ssa, Word::default(), all.iter().rev().copied().collect()),
        (Scalars::Slots, Word::default(), PASSES.iter().chain(all.clone()).collect()),
        (Scalars::Slots, Word::Byte, all),
    ];
    let mut counts = Counts::new();
    for (scalars, word, passes) in runs {
        let mut module = lower(program, scalars);
        module.word = word;
        passes.into_iter().for_each(|pass| count_pass(pass, &mut module, &mut counts));
        table::run(case, &module);
    }
    counts
}

fn count_pass(pass: &'static Pass, module: &mut Module, counts: &mut Counts) {
    let mut add = |what, count| *counts.entry((pass.name, what)).or_default() += count;
    let (before, mut remarks) = (census(module), Remarks::enabled());
    add("changes a program".into(), pass.run(module, &mut remarks).into());
    before.into_iter().for_each(|(kind, count)| add(format!("adds {kind}"), -count));
    census(module).into_iter().for_each(|(kind, count)| add(format!("adds {kind}"), count));
    for remark in remarks.take() {
        // Names and numbers would give each case rows of its own.
        let is_general = |word: &&str| !word.contains(|c: char| c == '\'' || c.is_ascii_digit());
        let words: Vec<_> = remark.message.split(' ').filter(is_general).collect();
        add(format!("says \"{}\"", words.join(" ")), 1);
    }
}

/// How many instructions there are of each kind.
fn census(module: &Module) -> BTreeMap<&'static str, i64> {
    let mut census = BTreeMap::new();
    for function in module.functions.values() {
        *census.entry("block").or_default() += function.layout.len() as i64;
        for value in function.instructions() {
            *census.entry(kind(&function[value].op)).or_default() += 1;
        }
    }
    census
}

fn kind(op: &Op) -> &'static str {
    match op {
        Op::Binary { op, .. } => op.keyword(),
        Op::Cast { op, .. } => op.keyword(),
        Op::Compare { .. } => "icmp",
        Op::Select { .. } => "select",
        Op::Phi(_) => "phi",
        Op::Call { .. } => "call",
        Op::Load { .. } => "load",
        Op::Store { .. } => "store",
        _ => "address",
    }
}
