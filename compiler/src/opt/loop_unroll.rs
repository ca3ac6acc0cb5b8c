//! Loop unrolling, for innermost loops.
//!
//! A loop that counts between constants, and is short enough, is laid out once for each pass; `sccp`
//! then finds every test constant. Any other small loop has its body doubled. Every copy keeps its
//! tests, so the result is right whatever the count.

use super::Remarks;
use super::edit::{Duplicator, LoopNest};
use crate::ir::analysis::Loop;
use crate::ir::{Block, Function, Op, Terminator, Value, Word};

const MOST_PASSES: usize = 16;
/// The most instructions that a loop may become when it is laid out in full, and when doubled.
const FULL_BUDGET: usize = 200;
const DOUBLED_BUDGET: usize = 24;

pub fn run(function: &mut Function, word: Word, remarks: &mut Remarks) -> bool {
    if word == Word::Byte {
        return false;
    }
    let nest = LoopNest::new(function);
    let mut duplicator = Duplicator::default();
    for (id, blocks) in nest.leaves() {
        let [latch] = nest.latches(id)[..] else { continue };
        let Some(cost) = Duplicator::cost(function, &blocks) else { continue };
        let origin = function[blocks[0]].origin;
        let passes = [latch, blocks[0]]
            .into_iter()
            .find_map(|test| count_passes(function, &nest, id, latch, test))
            .filter(|passes| passes * cost <= FULL_BUDGET);
        if let Some(passes) = passes {
            let latch_position = blocks.iter().take_while(|&&block| block != latch).count();
            let mut sources = nest.entrances(id);
            for _ in 1..passes {
                sources = vec![duplicator.copy(function, &blocks, &sources)[latch_position]];
            }
            remarks.note(origin, "unrolled in full");
        } else if 2 * cost <= DOUBLED_BUDGET {
            duplicator.copy(function, &blocks, &[latch]);
            remarks.note(origin, "unrolled twice");
        } else {
            remarks.note(origin, "not unrolled: the loop is too large");
        }
    }
    duplicator.finish(function)
}

/// How often the header runs before the branch of `test` leaves the loop, found by stepping the
/// header's phis from their first values.
fn count_passes(
    function: &Function,
    nest: &LoopNest,
    id: Loop,
    latch: Block,
    test: Block,
) -> Option<usize> {
    let Terminator::Branch { condition, if_true, if_false } = function[test].terminator else {
        return None;
    };
    let [entrance] = nest.entrances(id)[..] else { return None };
    let phis = function.phis(nest.loops.header(id));
    let step = |state: &[(Value, i64)], from| -> Vec<(Value, i64)> {
        let next = |phi| evaluate(function, state, function.incoming(phi, from)?, 3);
        phis.iter().filter_map(|&phi| Some((phi, next(phi)?))).collect()
    };
    let mut state = step(&[], entrance);
    for passes in 1..=MOST_PASSES {
        let target =
            if evaluate(function, &state, condition, 3)? != 0 { if_true } else { if_false };
        if !nest.loops.contains(id, target) {
            return Some(passes);
        }
        state = step(&state, latch);
    }
    None
}

fn evaluate(function: &Function, state: &[(Value, i64)], value: Value, depth: u8) -> Option<i64> {
    match function[value].op {
        Op::Phi(_) => state.iter().find(|(phi, _)| *phi == value).map(|&(_, number)| number),
        _ => function
            .evaluate(value, |operand| evaluate(function, state, operand, depth.checked_sub(1)?)),
    }
}
