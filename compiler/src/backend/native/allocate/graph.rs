//! The interference graph, built by one backward walk over each block.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::liveness::{LiveSet, live_out};
use crate::backend::native::code::{Code, Label, Opcode, Operand, Virtual};
use crate::backend::native::machine::Machine;
use crate::backend::native::registers::RegisterSet;

/// Which virtual registers cannot share a physical one, and which physical ones each cannot have.
pub struct Graph {
    spans: Vec<Range<u32>>,
    neighbors: Vec<Virtual>,
    /// What instructions other than calls overwrite while each register is live.
    pub clobbered: SecondaryMap<Virtual, RegisterSet>,
    /// How often a call is made while each register is live.
    pub call_frequency: SecondaryMap<Virtual, f32>,
    /// Every call that a register is live across, with each block's last call first.
    pub crossings: Vec<Crossing>,
}

/// A register that is live across the call at a position in a block.
pub struct Crossing {
    pub register: Virtual,
    pub label: Label,
    pub position: u32,
}

impl Graph {
    pub fn new(code: &Code, machine: &dyn Machine) -> Graph {
        Graph::among(code, machine, |_| true)
    }

    /// The part of the graph that joins the registers that are `wanted`.
    pub fn among(code: &Code, machine: &dyn Machine, wanted: impl Fn(Virtual) -> bool) -> Graph {
        let live_out = live_out(code, &wanted);
        let mut clobbered = SecondaryMap::<_, RegisterSet>::with_capacity(code.virtual_count);
        let mut call_frequency = SecondaryMap::with_capacity(code.virtual_count);
        let (mut edges, mut crossings) = (Vec::with_capacity(8 * code.virtual_count), Vec::new());
        let mut live = LiveSet::new(code.virtual_count);
        for (label, block) in code.blocks.iter() {
            live.reset(&live_out[label]);
            for (position, instruction) in block.instructions.iter().enumerate().rev() {
                if let Some(written) = instruction.written().filter(|&it| wanted(it)) {
                    live.remove(written);
                    // A copy may share its source's register, since they hold the same value.
                    let source = instruction.as_copy().map(|(_, from)| from);
                    let others = live.members().iter();
                    let others = others.filter(|&&other| source != Some(Operand::Virtual(other)));
                    edges.extend(others.map(|&other| (written, other)));
                }
                if let Opcode::Call(_) = instruction.opcode {
                    for &register in live.members() {
                        call_frequency[register] += block.frequency;
                        crossings.push(Crossing { register, label, position: position as u32 });
                    }
                }
                let clobbers = machine.clobbers(instruction.opcode);
                if !clobbers.is_empty() {
                    live.members().iter().for_each(|&register| clobbered[register] |= clobbers);
                }
                instruction.read().filter(|&it| wanted(it)).for_each(|it| live.insert(it));
            }
        }
        let (spans, neighbors) = adjacency(code.virtual_count, &edges);
        Graph { spans, neighbors, clobbered, call_frequency, crossings }
    }

    pub fn neighbors(&self, register: Virtual) -> &[Virtual] {
        let span = &self.spans[register.index()];
        &self.neighbors[span.start as usize..span.end as usize]
    }
}

/// Lists each node's neighbours once, in a span of one array.
fn adjacency(node_count: usize, edges: &[(Virtual, Virtual)]) -> (Vec<Range<u32>>, Vec<Virtual>) {
    let mut spans = vec![0..0_u32; node_count];
    for &(first, second) in edges {
        spans[first.index()].end += 1;
        spans[second.index()].end += 1;
    }
    let mut total = 0;
    for span in &mut spans {
        let start = total;
        total += span.end;
        *span = start..start;
    }
    let mut neighbors = vec![Virtual::new(0); total as usize];
    for &(first, second) in edges {
        for (node, neighbor) in [(first, second), (second, first)] {
            let end = &mut spans[node.index()].end;
            neighbors[*end as usize] = neighbor;
            *end += 1;
        }
    }
    let mut last_listed_by = vec![u32::MAX; node_count];
    for (node, span) in (0..).zip(&mut spans) {
        let mut end = span.start;
        for position in span.clone() {
            let neighbor = neighbors[position as usize];
            neighbors[end as usize] = neighbor;
            end +=
                u32::from(std::mem::replace(&mut last_listed_by[neighbor.index()], node) != node);
        }
        span.end = end;
    }
    (spans, neighbors)
}
