//! Constant branch folding: a branch whose condition is a constant becomes a jump.
//!
//! The side not taken loses its edge and its phi entries, but stays for `deadblocks` to remove.

use super::Remarks;
use crate::ir::{Function, Terminator};

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let mut changed = false;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        if let Terminator::Branch { condition, if_true, if_false } = function[block].terminator
            && let Some(truth) = function.as_int(condition).map(|number| number != 0)
        {
            function[block].terminator = Terminator::Jump(if truth { if_true } else { if_false });
            remarks.note(function[block].origin, format_args!("the condition is always {truth}"));
            changed = true;
        }
    }
    if changed {
        function.prune_phis();
    }
    changed
}
