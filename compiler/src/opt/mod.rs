//! The optimiser: a table of passes, and a loop that runs exactly those it is given.
//!
//! Every pass takes verified IR with nothing opaque in it, leaves it so, and says whether it changed
//! anything. None relies on another having run first. Function passes skip a function that has
//! volatile accesses.

mod constbranch;
mod correlated;
mod dce;
mod deadblocks;
mod div_rem_pairs;
mod divconst;
mod dse;
mod edit;
mod globaldce;
mod gvn;
mod hoist_loads;
mod inline;
mod instcombine;
mod ipconstprop;
mod jump_threading;
mod licm;
mod loop_peel;
mod loop_rotate;
mod loop_unroll;
mod mem2reg;
mod remarks;
mod sccp;
mod select;
mod simplifycfg;
mod stack_coloring;
mod tailcallelim;
mod widen_indices;

use cranelift_entity::PrimaryMap;

use crate::ir::analysis::Effects;
use crate::ir::{Function, Global, GlobalId, Module, Word};
use crate::{spelling, workers};
use Scope::{ForWord, InContext, Local, Whole};
pub use remarks::{Remark, Remarks};

/// Every pass.
#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    pass("sccp", Local(sccp::run), "Propagate constants along the paths that can be taken"),
    pass("constbranch", Local(constbranch::run), "Turn a branch on a constant into a jump"),
    pass("deadblocks", Local(deadblocks::run), "Remove the blocks that cannot be reached"),
    pass("licm", Local(licm::run), "Hoist invariant code that cannot trap out of loops"),
    pass("mem2reg", Local(mem2reg::scalars), "Turn scalar stack slots into SSA values"),
    pass("sroa", Local(mem2reg::small_arrays), "Split small arrays with constant subscripts into values"),
    pass("instcombine", Local(instcombine::run), "Simplify arithmetic, comparisons and casts"),
    pass("gvn", InContext(gvn::run), "Reuse known values, and forward stores to loads"),
    pass("dce", Local(dce::run), "Remove the values that nothing uses"),
    pass("dse", InContext(dse::run), "Remove the stores that nothing reads"),
    pass("simplifycfg", Local(simplifycfg::run), "Join blocks, and remove empty and dead ones"),
    pass("jump-threading", Local(jump_threading::run), "Skip a test on the paths that decide it"),
    pass("select", ForWord(select::run), "Turn a branch around cheap code into selects"),
    pass("correlated-propagation", Local(correlated::run), "Simplify by the ranges that values can take"),
    pass("divconst", ForWord(divconst::run), "Divide by a constant with a multiplication"),
    pass("div-rem-pairs", ForWord(div_rem_pairs::run), "Get a quotient and its remainder from one division"),
    pass("loop-rotate", ForWord(loop_rotate::run), "Move a loop's test to its end"),
    pass("hoist-loads", InContext(hoist_loads::run), "Hoist invariant loads and divisions where safe"),
    pass("loop-peel", ForWord(loop_peel::run), "Copy out a first pass that differs from the rest"),
    pass("loop-unroll", ForWord(loop_unroll::run), "Lay out short loops in full; double small ones"),
    pass("stack-coloring", InContext(stack_coloring::run), "Let arrays that never live together share memory"),
    pass("widen-indices", ForWord(widen_indices::run), "Extend subscripts to 64 bits, for free if they are not negative"),
    pass("tailcallelim", Whole(tailcallelim::run), "Turn a recursive call in last place into a loop"),
    pass("ipconstprop", Whole(ipconstprop::run), "Propagate an argument that is the same in every call"),
    pass("inline", Whole(inline::run), "Replace calls of small or once-used functions by their bodies"),
    pass("globaldce", Whole(globaldce::run), "Remove the functions that are never called"),
];

const COURSE: &str = "sccp constbranch deadblocks licm";
const CALLS: &str = "mem2reg instcombine dce jump-threading simplifycfg tailcallelim globaldce \
    ipconstprop inline globaldce";
const VALUES: &str = "sccp simplifycfg instcombine sroa gvn dce jump-threading simplifycfg \
    correlated-propagation instcombine dce";
const LOOPS: &str = "loop-rotate simplifycfg hoist-loads gvn";
const COPY_LOOPS: &str =
    "dce loop-peel simplifycfg loop-unroll sccp simplifycfg instcombine sroa gvn";
const FINISH: &str = "correlated-propagation instcombine divconst div-rem-pairs dse dce simplifycfg select \
    simplifycfg select instcombine gvn licm dce simplifycfg stack-coloring widen-indices dce";

/// The passes of each optimisation level, from none upwards.
const LEVELS: [&[&str]; 4] =
    [&[], &[COURSE], &[CALLS, VALUES, LOOPS, FINISH], &[CALLS, VALUES, LOOPS, COPY_LOOPS, FINISH]];

/// The highest optimisation level.
pub const MAX_LEVEL: usize = LEVELS.len() - 1;

/// The passes of an optimisation level, in order.
pub fn pipeline(level: usize) -> Vec<&'static Pass> {
    let find = |name| Pass::named(name).expect("a level lists only passes of the table");
    LEVELS[level.min(MAX_LEVEL)]
        .iter()
        .flat_map(|names| names.split_whitespace())
        .map(find)
        .collect()
}

/// Gives what running each pass in turn would, but sooner, and with no remarks.
///
/// Until a pass needs news of the other functions, each function goes on alone: it stays in the
/// processor's cache, and threads can share the work.
pub fn run(module: &mut Module, passes: &[&Pass]) {
    let goes_on = |before: &&Pass, next: &&Pass| {
        !matches!(before.scope, Whole(_)) && matches!(next.scope, Local(_) | ForWord(_))
    };
    for stretch in passes.chunk_by(goes_on) {
        if let Whole(run) = stretch[0].scope {
            run(module, &mut Remarks::default());
            continue;
        }
        let (bodies, context) = stretch[0].open(module);
        workers::for_each(bodies, |body| {
            for pass in stretch {
                pass.run_on(body, &context, &mut Remarks::default());
            }
        });
    }
}

/// One transformation of the IR.
#[derive(Debug)]
pub struct Pass {
    /// Its name on the command line: LLVM's, where LLVM has a pass for the same job.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    scope: Scope,
}

/// How much of the module a pass sees.
#[derive(Debug)]
enum Scope {
    Local(fn(&mut Function, &mut Remarks) -> bool),
    ForWord(fn(&mut Function, Word, &mut Remarks) -> bool),
    InContext(fn(&mut Function, &Context, &mut Remarks) -> bool),
    Whole(fn(&mut Module, &mut Remarks) -> bool),
}

/// What a pass over one function may know of the rest.
#[derive(Debug)]
struct Context<'a> {
    word: Word,
    globals: &'a PrimaryMap<GlobalId, Global>,
    effects: Effects,
}

const fn pass(name: &'static str, scope: Scope, summary: &'static str) -> Pass {
    Pass { name, summary, scope }
}

impl Pass {
    /// The pass with this name.
    pub fn named(name: &str) -> Result<&'static Pass, UnknownPass> {
        PASSES.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let nearest = spelling::nearest(&name.to_lowercase(), PASSES, |pass| pass.name);
            let suggestion = nearest.filter(|near| near.1 > 0.7).map(|(pass, _)| pass.name);
            UnknownPass { name: name.to_owned(), suggestion }
        })
    }

    /// Runs the pass over a whole module, and tells whether it changed anything.
    pub fn run(&self, module: &mut Module, remarks: &mut Remarks) -> bool {
        if let Whole(run) = self.scope {
            return run(module, remarks);
        }
        let (bodies, context) = self.open(module);
        let changes = bodies.into_iter().map(|body| self.run_on(body, &context, remarks));
        changes.fold(false, |any, changed| any | changed)
    }

    /// A module's bodies, and as much as this pass needs to know around them.
    fn open<'a>(&self, module: &'a mut Module) -> (Vec<&'a mut Function>, Context<'a>) {
        let effects =
            if let InContext(_) = self.scope { Effects::new(module) } else { Effects::default() };
        let bodies = module.functions.values_mut().filter(|function| function.is_optimizable());
        (bodies.collect(), Context { word: module.word, globals: &module.globals, effects })
    }

    fn run_on(&self, body: &mut Function, context: &Context, remarks: &mut Remarks) -> bool {
        match self.scope {
            Local(run) => run(body, remarks),
            ForWord(run) => run(body, context.word, remarks),
            InContext(run) => run(body, context, remarks),
            Whole(_) => unreachable!("such a pass is given the module"),
        }
    }
}

/// A name that is not in [`PASSES`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Unknown pass '{name}'. {}", match .suggestion {
    Some(nearest) => format!("Did you mean '{nearest}'?"),
    None => "See --list-passes.".into(),
})]
pub struct UnknownPass {
    name: String,
    suggestion: Option<&'static str>,
}
