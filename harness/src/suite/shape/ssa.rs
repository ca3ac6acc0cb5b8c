//! Stage 4: only arrays live in memory, and no phi is trivial.

use uscc::ir::analysis::Cfg;
use uscc::ir::{Function, Op, Value};

use super::phis::find_trivial_input;
use super::{Evidence, Flaw, definitions};
use crate::suite::verdict::Fault;

pub(super) fn scalar_in_memory(evidence: &Evidence, function: &Function) -> Option<Flaw> {
    let is_access = |op: &Op| matches!(op, Op::Load { .. } | Op::Store { .. });
    // An array of one element may be allocated just as a scalar is, so only a surplus counts.
    let is_slot = |op: &Op| matches!(op, Op::Alloca(storage) if storage.length.unwrap_or(1) == 1);
    let first = |is_it: fn(&Op) -> bool| function.instructions().find(|&v| is_it(&function[v].op));
    let model = || definitions(&evidence.model);
    let culprit = if count(evidence.own_functions(), is_slot) > count(model(), is_slot) {
        first(is_slot)
    } else if count(model(), |op| is_access(op) || matches!(op, Op::Alloca(_))) == 0 {
        // The source has no array, so this is a scalar kept in a global or in a larger object.
        first(is_access)
    } else {
        None
    };
    let expected = "a variable lives in memory, but only arrays should use alloca, load and store";
    Some(Flaw::at(culprit?, Fault::ScalarInMemory, expected))
}

fn count<'a>(functions: impl Iterator<Item = &'a Function>, is_it: impl Fn(&Op) -> bool) -> usize {
    let within = |function: &Function| {
        function.instructions().filter(|&value| is_it(&function[value].op)).count()
    };
    functions.map(within).sum()
}

pub(super) fn trivial_phi(_: &Evidence, function: &Function) -> Option<Flaw> {
    let is_trivial = |&phi: &Value| find_trivial_input(function, phi).is_some();
    let cfg = Cfg::new(function);
    let mut phis = cfg.reverse_postorder().iter().flat_map(|&block| function.phis(block)).copied();
    let expected = "a phi merges only one value, and should have been replaced by that value";
    Some(Flaw::at(phis.find(is_trivial)?, Fault::TrivialPhi, expected))
}
