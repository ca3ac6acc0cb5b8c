//! Loop peeling: the first pass of an innermost loop is copied out in front of it.
//!
//! That pays when a variable differs only on the first pass, such as a `first` flag. In the loop
//! that remains it is invariant.

use super::Remarks;
use super::edit::{Duplicator, LoopNest};
use crate::ir::{Function, Word};

const LARGEST_LOOP: usize = 80;

pub fn run(function: &mut Function, word: Word, remarks: &mut Remarks) -> bool {
    if word == Word::Byte {
        return false;
    }
    let nest = LoopNest::new(function);
    let homes = function.homes();
    let mut duplicator = Duplicator::default();
    for (id, blocks) in nest.leaves() {
        let [latch] = nest.latches(id)[..] else { continue };
        let is_invariant = |value| !homes[value].is_some_and(|home| nest.loops.contains(id, home));
        let settles = |&phi| function.incoming(phi, latch).is_some_and(is_invariant);
        if !function.phis(blocks[0]).iter().any(settles) {
            continue;
        }
        let origin = function[blocks[0]].origin;
        if Duplicator::cost(function, &blocks).is_some_and(|cost| cost <= LARGEST_LOOP) {
            duplicator.copy(function, &blocks, &nest.entrances(id));
            remarks.note(origin, "peeled off the loop's first pass");
        } else {
            remarks.note(origin, "not peeled: the loop is too large");
        }
    }
    duplicator.finish(function)
}
