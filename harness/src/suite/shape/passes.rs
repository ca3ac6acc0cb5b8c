//! Stage 5: the work of the course's four passes has been done, and done safely.

use uscc::ir::analysis::{Cfg, Dominators, Loops};
use uscc::ir::{BinaryOp, Block, Function, Op, Terminator, Value};

use super::{Evidence, Flaw, Site};
use crate::process::ExitReason;
use crate::suite::verdict::Fault;

/// The course folds these four operations, and neither casts nor divisions.
pub(super) fn unfolded(_: &Evidence, function: &Function) -> Option<Flaw> {
    let is_foldable = |&value: &Value| match function[value].op {
        Op::Binary { op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, lhs, rhs }
        | Op::Compare { lhs, rhs, .. } => {
            function.as_int(lhs).is_some() && function.as_int(rhs).is_some()
        }
        _ => false,
    };
    let expected = "an operation on two constants is left, and should have been folded";
    Some(Flaw::at(function.instructions().find(is_foldable)?, Fault::Unfolded, expected))
}

pub(super) fn constant_branch(_: &Evidence, function: &Function) -> Option<Flaw> {
    let is_constant = |&&block: &&Block| match function[block].terminator {
        Terminator::Branch { condition, .. } => function.as_int(condition).is_some(),
        _ => false,
    };
    Some(Flaw {
        fault: Fault::ConstantBranch,
        site: Site::Terminator(*function.layout.iter().find(is_constant)?),
        expected: "a branch on a constant is left, and should have become a jump",
    })
}

/// A branch on two literals, in a function that has lost neither such a branch nor any other. No
/// dead block can have uncovered those literals, so they were there to be folded.
pub(super) fn untouched_branch(evidence: &Evidence, function: &Function) -> Option<Flaw> {
    let conditions = |function: &Function| -> (usize, Vec<Value>) {
        let terminators = function.layout.iter().map(|&block| &function[block].terminator);
        let all = terminators.filter_map(|terminator| match terminator {
            Terminator::Branch { condition, .. } => Some(*condition),
            _ => None,
        });
        let is_constant = |&condition: &Value| {
            let Op::Compare { lhs, rhs, .. } = function[condition].op else { return false };
            function.as_int(lhs).is_some() && function.as_int(rhs).is_some()
        };
        (all.clone().count(), all.filter(is_constant).collect())
    };
    let (branch_count, constants) = conditions(function);
    let is_untouched = evidence.find_models(function).into_iter().map(conditions).any(|model| {
        branch_count >= model.0 && !model.1.is_empty() && constants.len() >= model.1.len()
    });
    let expected =
        "a branch on a comparison of two constants is left, and should have become a jump";
    is_untouched.then(|| Flaw::at(constants[0], Fault::ConstantBranch, expected))
}

pub(super) fn unreachable_block(_: &Evidence, function: &Function) -> Option<Flaw> {
    let cfg = Cfg::new(function);
    let block = *function.layout.iter().find(|&&block| !cfg.is_reachable(block))?;
    let first = function[block].instructions.first().copied();
    Some(Flaw {
        fault: Fault::UnreachableBlock,
        site: first.map_or(Site::Terminator(block), Site::Instruction),
        expected: "a block that cannot be reached is left, and should have been removed",
    })
}

/// No division is demanded: which of them are safe to run early is a matter of analysis.
pub(super) fn invariant_in_loop(_: &Evidence, function: &Function) -> Option<Flaw> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let homes = function.homes();
    let is_invariant = |&value: &Value| {
        let op = &function[value].op;
        let divides = matches!(op, Op::Binary { op, .. } if op.divides());
        let Some(around) = homes[value].and_then(|block| loops.innermost(block)) else {
            return false;
        };
        let mut varies = false;
        op.for_each_operand(|operand| {
            varies |= homes[operand].is_some_and(|block| loops.contains(around, block));
        });
        op.is_pure() && !divides && !varies
    };
    let expected = "an instruction is the same on every pass through its loop, \
        and should have been hoisted out of it";
    Some(Flaw::at(function.instructions().find(is_invariant)?, Fault::InvariantInLoop, expected))
}

/// LLVM's code generator often moves a hoisted division back, so the program may run on `lli` and
/// still be wrong. The sign is a risky instruction on every path, where the source has none.
pub(super) fn hoisted_trap(evidence: &Evidence, function: &Function) -> Option<Flaw> {
    let exit_reason = evidence.brief.map(|brief| &brief.finished.exit_reason);
    let has_trapped = matches!(exit_reason, Some(ExitReason::Crashed(_)));
    if exit_reason.is_some() && !has_trapped {
        return None;
    }
    let models = evidence.find_models(function);
    let is_load = |function: &Function, value: Value| matches!(function[value].op, Op::Load { .. });
    let surplus = |is_risky: &dyn Fn(&Function, Value) -> bool| {
        let risks = |function| {
            let outside = outside_loops(function, has_trapped).into_iter();
            outside.filter(|&value| is_risky(function, value)).collect::<Vec<_>>()
        };
        let allowed_count = models.iter().map(|model| risks(model).len()).max()?;
        risks(function).get(allowed_count..)?.last().copied()
    };
    // A load can be safe to run early, so only a trap that was seen counts against one.
    let culprit =
        surplus(&Function::may_trap).or_else(|| has_trapped.then(|| surplus(&is_load))?);
    let expected = "an instruction that can trap runs where the program would not have run it, \
        and should have stayed in its loop";
    Some(Flaw::at(culprit?, Fault::HoistedTrap, expected))
}

/// The instructions in no loop: all of them, or only those that are on every path to a return.
fn outside_loops(function: &Function, even_if_guarded: bool) -> Vec<Value> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let blocks = || cfg.reverse_postorder().iter().copied();
    let returns = |&block: &Block| matches!(function[block].terminator, Terminator::Return(_));
    let exits: Vec<_> = blocks().filter(returns).collect();
    let is_certain = |block| exits.iter().all(|&exit| dominators.dominates(block, exit));
    let chosen = blocks().filter(|&b| loops.depth(b) == 0 && (even_if_guarded || is_certain(b)));
    chosen.flat_map(|block| &function[block].instructions).copied().collect()
}
