//! Register allocation by graph colouring (Chaitin, "Register Allocation and Spilling via Graph
//! Coloring", 1982; Briggs, Cooper and Torczon, "Improvements to Graph Coloring Register
//! Allocation", 1994).
//!
//! Two virtual registers *interfere* if one is written while the other is live. Those that a move
//! joins and that do not interfere are *coalesced* into one. The graph of interferences is then
//! coloured with physical registers; what finds no colour is *spilled* to the stack, and the
//! colouring begins again. The allocator knows a target only as a [`Machine`].

mod check;
mod coalesce;
mod color;
mod costs;
mod crowd;
mod graph;
mod liveness;
mod spill;
mod trace;

pub use check::check;
pub use trace::Trace;

use super::code::{Code, Operand};
use super::machine::Machine;
use super::registers::RegisterSet;
use costs::Costs;
use graph::Graph;

/// Replaces every virtual register with one of the machine's first `colors` registers, or a slot.
pub fn allocate(code: &mut Code, machine: &dyn Machine, colors: usize, trace: &mut Trace) {
    let palette = RegisterSet::of(&machine.registers().allocatable[..colors]);
    let crowded = crowd::excess(code);
    crowded.iter().for_each(|&register| trace.spill(register));
    // Spilling a register that spilling made would free nothing.
    let first_temporary = code.virtual_count;
    spill::spill(code, machine, &crowded);
    coalesce::coalesce(code, machine, first_temporary, trace);
    loop {
        let graph = Graph::new(code, machine);
        let costs = Costs::new(code, machine, first_temporary);
        let coloring = color::color(&graph, &costs, machine.registers(), palette, trace);
        if coloring.spilled.is_empty() {
            spill::save_around_calls(code, &graph.crossings, &coloring.saved);
            return code.rename(|register| {
                Operand::Physical(coloring.colors[register].expect("nothing was spilled"))
            });
        }
        spill::spill(code, machine, &coloring.spilled);
    }
}
