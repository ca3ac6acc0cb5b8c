//! Jump threading: where the edge by which a block is entered decides its branch, that edge gets a
//! copy of the block that jumps straight on.
//!
//! This is what turns `a && b` in a condition into two plain branches. A loop's header is left
//! alone, since a path around it would give the loop a second way in.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Remarks;
use super::edit::Duplicator;
use crate::ir::analysis::Cfg;
use crate::ir::{Block, Function, Op, Terminator, Value};

/// The most instructions that are copied to save a branch.
const LARGEST_BLOCK: usize = 5;
/// A function with fewer blocks has no phi budget, which saves a backup copy of it.
const MIN_BLOCKS_FOR_BUDGET: usize = 256;

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let cfg = Cfg::new(function);
    let backup = (function.layout.len() >= MIN_BLOCKS_FOR_BUDGET).then(|| function.clone());
    let mut threaded_origins = Vec::new();
    let mut duplicator = Duplicator::default();
    for &block in cfg.reverse_postorder().iter().rev() {
        let Terminator::Branch { condition, if_true, if_false } = function[block].terminator else {
            continue;
        };
        let sources = cfg.predecessors(block);
        if sources.len() < 2
            || sources.iter().any(|&from| cfg.rank(from) >= cfg.rank(block))
            || Duplicator::cost(function, &[block]).is_none_or(|cost| cost > LARGEST_BLOCK)
        {
            continue;
        }
        let phi_inputs = index_phi_inputs(function, block);
        let decide = |&from| (from, outcome(function, from, block, condition, &phi_inputs));
        let outcomes: SmallVec<_, 2> = sources.iter().map(decide).collect();
        for (truth, target) in [(true, if_true), (false, if_false)] {
            let decided = outcomes.iter().filter(|(_, outcome)| *outcome == Some(truth));
            let decided: SmallVec<Block, 2> = decided.map(|&(from, _)| from).collect();
            if !decided.is_empty() {
                let copy = duplicator.copy(function, &[block], &decided)[0];
                function[copy].terminator = Terminator::Jump(target);
                threaded_origins.push(function[block].origin);
            }
        }
    }
    let max_operands = backup.as_ref().map_or(usize::MAX, Function::compute_phi_budget);
    let changed = duplicator.finish_within(function, max_operands);
    if let Some(backup) = backup.filter(|_| !changed) {
        *function = backup;
    }
    let remark = if changed {
        "some paths skip this test: its result is known"
    } else {
        "not threaded: it would need too many phis"
    };
    threaded_origins.into_iter().for_each(|origin| remarks.note(origin, remark));
    changed
}

/// The input of each phi of a block along the edge from each predecessor.
type PhiInputs = FxHashMap<(Value, Block), Value>;

/// Searching a phi once for each predecessor would be quadratic for a long chain of `||`.
fn index_phi_inputs(function: &Function, block: Block) -> PhiInputs {
    let mut inputs = PhiInputs::default();
    for &phi in function.phis(block) {
        if let Op::Phi(incoming) = &function[phi].op {
            inputs.extend(incoming.iter().map(|&(from, value)| ((phi, from), value)));
        }
    }
    inputs
}

/// The truth of the condition of `block` when it is entered from `from`, if that decides it.
fn outcome(
    function: &Function,
    from: Block,
    block: Block,
    condition: Value,
    phi_inputs: &PhiInputs,
) -> Option<bool> {
    let on_edge = |value: Value| match function[from].terminator {
        Terminator::Branch { condition, if_true, if_false }
            if condition == value && if_true != if_false =>
        {
            // A true `i1` is -1.
            Some(-i64::from(if_true == block))
        }
        _ => function.as_int(value),
    };
    let phis = function.phis(block);
    let mut known: SmallVec<(Value, Option<i64>), LARGEST_BLOCK> = SmallVec::new();
    let lookup = |known: &[(Value, Option<i64>)], value| match known.iter().find(|at| at.0 == value)
    {
        Some(&(_, number)) => number,
        None => on_edge(*phi_inputs.get(&(value, from)).unwrap_or(&value)),
    };
    for &value in &function[block].instructions[phis.len()..] {
        known.push((value, function.evaluate(value, |operand| lookup(&known, operand))));
    }
    lookup(&known, condition).map(|number| number != 0)
}
