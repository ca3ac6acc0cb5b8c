//! Shrinks a program while it still shows a fault.
//!
//! Each kind of edit is tried on the syntax tree, first at many places at once and then at fewer, as
//! in Zeller and Hildebrandt's delta debugging. An edit need not keep the program valid or its
//! meaning: the caller vets each candidate, which is cheap, before it is tested, which is not.
//! Candidates are tested in parallel, but the first in order wins, so the result is always the same.

mod expressions;
mod functions;
mod names;
mod statements;
mod text;
mod variables;

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;
use uscc::syntax::{self, Mode};

use crate::oracle::{self, Limits, Values};
use crate::tree::{self, Sites, Tree};

/// What the reducer needs to know of the fault.
pub trait Goal: Sync {
    /// A source, with whatever vetting learnt of it.
    type Vetted: Sync;

    /// Whether it is fair to test a source at all.
    fn vet(&self, source: &[u8]) -> Option<Self::Vetted>;

    /// Whether a vetted source shows the fault.
    fn fails(&self, vetted: &Self::Vetted) -> Result<bool>;

    /// Whether to stop, and keep what has been reached.
    fn is_out_of_time(&self) -> bool {
        false
    }
}

/// For each expression in the order of [`Tree::each_expr`], the values that it had.
type Seen = [Option<Values>];

/// Changes the chosen ones among the places where it applies.
type Edit = fn(&mut Tree, &mut Sites, &Seen);

/// The edits that remove most come first. `true` marks those worth trying at many places at once.
const EDITS: [(Edit, bool); 17] = [
    (functions::remove, true),
    (statements::remove, true),
    (variables::remove, true),
    (statements::unwrap, false),
    (functions::remove_parameter, false),
    (functions::inline, false),
    (functions::become_main, false),
    (expressions::to_last_value, true),
    (expressions::to_operand, false),
    (expressions::shorten_printf, false),
    (statements::flatten, true),
    (statements::drop_braces, true),
    (variables::initialise_at_once, false),
    (variables::substitute, false),
    (variables::merge, false),
    (variables::simplify_types, true),
    (expressions::to_simple_constant, false),
];

/// The smallest failing program that can be reached from a failing one. A source with syntax errors
/// has no tree, and is cut as text.
///
/// The calling thread needs [`STACK_BYTES`](syntax::STACK_BYTES) of stack.
pub fn reduce(source: &[u8], goal: &impl Goal) -> Result<Vec<u8>> {
    let Some(best) = Draft::new(source.to_vec()) else { return text::reduce(source, goal) };
    let mut reducer = Reducer { goal, best, passing: HashSet::new() };
    reducer.rename()?;
    loop {
        let before = reducer.best.size;
        for (edit, is_bulk) in EDITS {
            reducer.sweep(edit, is_bulk)?;
        }
        if reducer.best.size == before {
            reducer.rename()?;
            return Ok(reducer.best.source);
        }
    }
}

/// Tests labelled candidates, as many at once as there are threads, until one shows the fault.
fn first_failing<L: Sync, G: Goal>(
    goal: &G,
    mut candidates: impl Iterator<Item = (L, G::Vetted)>,
    mut note_passing: impl FnMut(L),
) -> Result<Option<L>> {
    while !goal.is_out_of_time() {
        let batch: Vec<_> = candidates.by_ref().take(rayon::current_num_threads()).collect();
        if batch.is_empty() {
            break;
        }
        let verdicts: Vec<_> = batch.par_iter().map(|(_, vetted)| goal.fails(vetted)).collect();
        for ((label, _), fails) in batch.into_iter().zip(verdicts) {
            if fails? {
                return Ok(Some(label));
            }
            note_passing(label);
        }
    }
    Ok(None)
}

/// Functions, then lines and parameters, then uses of names, then bytes. Each accepted edit lowers it.
type Size = [usize; 4];

struct Draft {
    source: Vec<u8>,
    tree: Tree,
    seen: Vec<Option<Values>>,
    size: Size,
}

impl Draft {
    fn new(source: Vec<u8>) -> Option<Self> {
        let checked = syntax::parse(&source, Mode::Checked);
        let run =
            checked.as_ref().ok().and_then(|valid| oracle::observe(valid, Limits::QUICK).ok());
        let program = checked.or_else(|_| syntax::parse(&source, Mode::ParseOnly)).ok()?;
        let (mut tree, origins) = tree::read(&source, &program);
        let seen = origins.exprs.iter().map(|&expr| run.as_ref()?.values[expr]).collect();
        let printed = tree.print();
        Some(Self { size: size(&mut tree, &printed), source, tree, seen })
    }
}

fn size(tree: &mut Tree, printed: &[u8]) -> Size {
    let mut names = 0;
    tree.each_expr(&mut |expr| names += usize::from(expr.name_mut().is_some()));
    let params: usize = tree.functions.iter().map(|function| function.params.len()).sum();
    [
        tree.functions.len(),
        memchr::memchr_iter(b'\n', printed).count() + 2 * params,
        names,
        printed.len(),
    ]
}

struct Reducer<'a, G> {
    goal: &'a G,
    best: Draft,
    /// The candidates that do not show the fault.
    passing: HashSet<Vec<u8>>,
}

impl<G: Goal> Reducer<'_, G> {
    /// Gives short names: all different if the fault allows it, since then edits clash less.
    fn rename(&mut self) -> Result<()> {
        for keeps_hiding in [false, true] {
            let mut tree = self.best.tree.clone();
            names::shorten(&mut tree, keeps_hiding);
            let source = tree.print();
            if let Some(vetted) = self.goal.vet(&source)
                && (source == self.best.source || self.goal.fails(&vetted)?)
            {
                self.adopt(source);
                break;
            }
        }
        Ok(())
    }

    fn adopt(&mut self, source: Vec<u8>) {
        self.best = Draft::new(source).expect("a printed tree can be parsed");
    }

    fn count(&mut self, edit: Edit) -> usize {
        let mut census = Sites::census();
        edit(&mut self.best.tree, &mut census, &self.best.seen);
        census.seen()
    }

    fn sweep(&mut self, edit: Edit, is_bulk: bool) -> Result<()> {
        let mut width = if is_bulk { self.count(edit).max(1) } else { 1 };
        loop {
            let mut start = 0;
            while let Some(taken) = self.take_first(edit, start, width)? {
                start = taken;
            }
            if width == 1 {
                return Ok(());
            }
            width = width.min(self.count(edit)).div_ceil(3).max(1);
        }
    }

    /// Adopts the first edit of `width` places, from `start` on, that still fails. Gives its place.
    fn take_first(&mut self, edit: Edit, start: usize, width: usize) -> Result<Option<usize>> {
        let candidates = (start..self.count(edit)).step_by(width).filter_map(|start| {
            let (source, vetted) = self.candidate(edit, Sites::within(start..start + width))?;
            Some(((start, source), vetted))
        });
        let mut passing = Vec::new();
        let failing = first_failing(self.goal, candidates, |(_, source)| passing.push(source))?;
        self.passing.extend(passing);
        let Some((start, source)) = failing else { return Ok(None) };
        self.adopt(source);
        Ok(Some(start))
    }

    fn candidate(&self, edit: Edit, mut sites: Sites) -> Option<(Vec<u8>, G::Vetted)> {
        let mut tree = self.best.tree.clone();
        edit(&mut tree, &mut sites, &self.best.seen);
        let source = tree.print();
        let is_new = size(&mut tree, &source) < self.best.size && !self.passing.contains(&source);
        let vetted = self.goal.vet(is_new.then_some(&source)?)?;
        Some((source, vetted))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::feature::Feature;
    use crate::generate::{self, Config};

    /// A fault that any defined program with a feature shows.
    struct Has(Feature);

    impl Goal for Has {
        type Vetted = bool;

        fn vet(&self, source: &[u8]) -> Option<bool> {
            let limits = Limits { steps: 50_000, ..Limits::QUICK };
            Some(oracle::examine(source, limits).ok()?.features.contains(self.0))
        }

        fn fails(&self, has_it: &bool) -> Result<bool> {
            Ok(*has_it)
        }
    }

    #[test]
    fn any_program_shrinks_to_a_few_lines_that_keep_the_fault() {
        let config = Config { statements: 20..=40, ..Config::default() };
        for feature in
            [Feature::NestedLoops, Feature::Shadowing, Feature::ComputedAddress, Feature::Recursion]
        {
            let goal = Has(feature);
            let sources = (0..).map(|seed| generate::from_seed(seed, &config));
            for source in sources.filter(|source| goal.vet(source) == Some(true)).take(5) {
                let reduced = reduce(&source, &goal).unwrap();
                let shown = String::from_utf8_lossy(&reduced);
                assert!(goal.vet(&reduced) == Some(true) && shown.lines().count() <= 10, "{shown}");
            }
        }
    }
}
