//! Keeps the interference graph linear in the size of the code.
//!
//! With thousands of values live at once, the graph would have millions of edges, and all but a few
//! of those values would be spilled in the end. So a linear scan (Poletto and Sarkar, 1999) first
//! picks the ones to give up, taking each to be live from its first mention to its last.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;

use crate::backend::native::code::{Code, Virtual};

/// How many values may be live at once when the graph is built: well above any machine's registers.
const MAX_LIVE: usize = 64;

#[derive(Clone, Copy, Default)]
struct Interval {
    first: u32,
    last: u32,
    weight: f32,
}

/// The registers to spill so that no more than [`MAX_LIVE`] intervals overlap.
pub fn excess(code: &Code) -> Vec<Virtual> {
    let mut intervals = vec![Interval::default(); code.virtual_count];
    let mut by_start = Vec::new();
    let mut position = 0;
    for block in code.blocks.values() {
        for instruction in &block.instructions {
            position += 1;
            for register in instruction.read().chain(instruction.written()) {
                let interval = &mut intervals[register.index()];
                if interval.first == 0 {
                    interval.first = position;
                    by_start.push(register);
                }
                interval.last = position;
                interval.weight += block.frequency;
            }
        }
    }
    if !is_crowded(&intervals, position) {
        return Vec::new();
    }
    let worth = |register: Virtual| {
        let Interval { first, last, weight } = intervals[register.index()];
        ((weight / (last - first + 1) as f32).to_bits(), register)
    };
    let end = |register: Virtual| (intervals[register.index()].last, register);
    let (mut by_end, mut by_worth) = (BTreeSet::new(), BTreeSet::new());
    let mut excess = Vec::new();
    for register in by_start {
        while let Some(&(last, ended)) = by_end.first()
            && last <= intervals[register.index()].first
        {
            by_end.pop_first();
            by_worth.remove(&worth(ended));
        }
        by_end.insert(end(register));
        by_worth.insert(worth(register));
        if by_worth.len() > MAX_LIVE
            && let Some((_, cheapest)) = by_worth.pop_first()
        {
            by_end.remove(&end(cheapest));
            excess.push(cheapest);
        }
    }
    excess
}

fn is_crowded(intervals: &[Interval], length: u32) -> bool {
    let mut changes = vec![0_isize; length as usize + 1];
    for interval in intervals {
        changes[interval.first as usize] += 1;
        changes[interval.last as usize] -= 1;
    }
    let mut live = 0;
    changes.into_iter().any(|change| {
        live += change;
        live > MAX_LIVE as isize
    })
}
