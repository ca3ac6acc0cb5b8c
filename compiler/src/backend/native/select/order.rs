//! Chooses the order of a function's blocks, and guesses how often each runs.
//!
//! A block is placed once all of its forward edges have been. Of those that are ready, the deepest
//! in loops goes first, and then the newest. So a loop's blocks stay together, and most branches
//! fall through. The guesses follow Wu and Larus ("Static Branch Frequency and Program Profile
//! Analysis", 1994), with their loop heuristic alone.

use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;

use crate::ir::analysis::{Cfg, Loops};
use crate::ir::{Block, Function};

/// How many times a loop is taken to go round.
const TRIPS: f32 = 8.0;
/// Loops below this depth are no hotter than it, which keeps the numbers finite.
const MAX_DEPTH: u32 = 10;
/// No block is taken to be so cold that spilling in it is free.
const MIN_FREQUENCY: f32 = 1.0 / 64.0;

/// The reachable blocks in order, each with its frequency.
pub fn order(function: &Function, cfg: &Cfg, loops: &Loops) -> Vec<(Block, f32)> {
    let is_forward = |from: Block, to: Block| cfg.rank(from) < cfg.rank(to);
    let mut unplaced = SecondaryMap::<Block, u32>::with_capacity(function.blocks.len());
    for &from in cfg.reverse_postorder() {
        for to in function[from].terminator.successors() {
            unplaced[to] += u32::from(is_forward(from, to));
        }
    }
    let mut inflow = SecondaryMap::<Block, f32>::with_capacity(function.blocks.len());
    inflow[function.entry()] = 1.0;
    let mut order = Vec::with_capacity(function.layout.len());
    let mut ready = BinaryHeap::from([(0, 0, function.entry())]);
    let mut age = 0;
    while let Some((_, _, from)) = ready.pop() {
        let trips = if loops.headed_by(from).is_some() { TRIPS } else { 1.0 };
        let most = TRIPS.powi(loops.depth(from).min(MAX_DEPTH) as i32);
        let frequency = (inflow[from] * trips).clamp(MIN_FREQUENCY, most);
        order.push((from, frequency));
        for to in function[from].terminator.successors().into_iter().rev() {
            if !is_forward(from, to) {
                continue;
            }
            inflow[to] += frequency * probability(function, loops, from, to);
            unplaced[to] -= 1;
            if unplaced[to] == 0 {
                // To begin a loop is no more urgent than anything else outside it.
                let depth = loops.depth(to) - u32::from(loops.headed_by(to).is_some());
                age += 1;
                ready.push((depth, age, to));
            }
        }
    }
    order
}

/// The chance that control takes an edge, once it is in the block `from`.
pub fn probability(function: &Function, loops: &Loops, from: Block, to: Block) -> f32 {
    let [first, second] = function[from].terminator.successors()[..] else { return 1.0 };
    let leaves = |block| loops.innermost(from).is_some_and(|own| !loops.contains(own, block));
    match (leaves(first) == leaves(second), leaves(to)) {
        (true, _) => 0.5,
        (false, true) => 1.0 / TRIPS,
        (false, false) => 1.0 - 1.0 / TRIPS,
    }
}
