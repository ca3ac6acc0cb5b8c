//! Recognizes trivial phis, and removes them so that they cannot hide a constant or an invariant.

use std::collections::HashSet;

use uscc::ir::{Function, Op, Replacements, Value};

/// Returns the one value other than itself that `phi` merges, if SSA construction should remove it.
pub(super) fn find_trivial_input(function: &Function, phi: Value) -> Option<Value> {
    let Op::Phi(incoming) = &function[phi].op else { return None };
    let mut inputs = incoming.iter().map(|&(_, value)| value).filter(|&value| value != phi);
    let input = inputs.next()?;
    // The phi that joins the two sides of `x && 0` is emitted for the operator, not for a variable.
    let is_loop_phi = incoming.iter().any(|&(_, value)| value == phi);
    let is_boolean = function[phi].ty.bits() == 1 || matches!(function.as_int(input), Some(0 | 1));
    let joins_condition = is_boolean && !is_loop_phi;
    (!joins_condition && inputs.all(|value| value == input)).then_some(input)
}

/// Returns a copy of `original` without trivial phis, or those that become trivial as others are removed.
pub(super) fn remove_trivial_phis(original: &Function) -> Function {
    let mut function = original.clone();
    loop {
        let mut replacements = Replacements::default();
        for value in function.instructions().collect::<Vec<_>>() {
            replacements.update(&mut function[value].op);
            let input =
                find_trivial_input(&function, value).or_else(|| find_cycle_input(&function, value));
            if let Some(input) = input.map(|input| replacements.resolve(input))
                && input != value
            {
                replacements.insert(value, input);
            }
        }
        if !replacements.apply(&mut function) {
            return function;
        }
    }
}

/// Returns the only value that enters the phis which `phi` depends on, if there are several of those.
fn find_cycle_input(function: &Function, phi: Value) -> Option<Value> {
    let (mut visited, mut pending, mut input) = (HashSet::from([phi]), vec![phi], None);
    while let Some(value) = pending.pop() {
        match &function[value].op {
            Op::Phi(incoming) => {
                let values = incoming.iter().map(|&(_, value)| value);
                pending.extend(values.filter(|&value| visited.insert(value)));
            }
            _ if input.replace(value).is_some() => return None,
            _ => {}
        }
    }
    input.filter(|_| visited.len() > 2 && function[phi].ty.bits() != 1)
}
