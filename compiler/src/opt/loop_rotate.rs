//! Loop rotation: `while (c) body` becomes `if (c) do body while (c)`.
//!
//! The edges that enter the loop get a copy of its header. Each pass then takes one branch, not a
//! branch and a jump, and code at the top of the body is certain to run once the loop is entered.

use super::Remarks;
use super::edit::{Duplicator, LoopNest};
use crate::ir::{Function, Word};

pub fn run(function: &mut Function, word: Word, remarks: &mut Remarks) -> bool {
    let largest_test = if word == Word::Byte { 2 } else { 16 };
    let nest = LoopNest::new(function);
    let mut duplicator = Duplicator::default();
    for id in nest.loops.iter() {
        let header = nest.loops.header(id);
        let exits = |block| nest.exits(function, id, block);
        if !exits(header) || nest.latches(id).into_iter().all(exits) {
            continue;
        }
        let origin = function[header].origin;
        if Duplicator::cost(function, &[header]).is_some_and(|cost| cost <= largest_test) {
            duplicator.copy(function, &[header], &nest.entrances(id));
            remarks.note(origin, "the loop now tests at its end");
        } else {
            remarks.note(origin, "not rotated: the test is too large to copy");
        }
    }
    duplicator.finish(function)
}
