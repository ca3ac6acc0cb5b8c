//! Colours the interference graph.
//!
//! *Simplify* removes a node with fewer neighbours than there are colours, since it will find one
//! whatever they take. If there is none, it removes the node that is cheapest to spill, in the hope
//! that its neighbours will share colours. *Select* then puts the nodes back in the opposite order.
//! A physical register that is overwritten while a node is live counts as one of its neighbours.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::Trace;
use super::costs::Costs;
use super::graph::Graph;
use crate::backend::native::code::{Operand, Virtual};
use crate::backend::native::registers::{Register, RegisterFile, RegisterSet};

pub struct Coloring {
    pub colors: SecondaryMap<Virtual, Option<Register>>,
    /// The nodes that found no colour.
    pub spilled: Vec<Virtual>,
    /// The nodes whose colour does not survive the calls that they are live across.
    pub saved: EntitySet<Virtual>,
}

pub fn color(
    graph: &Graph,
    costs: &Costs,
    registers: &RegisterFile,
    palette: RegisterSet,
    trace: &mut Trace,
) -> Coloring {
    trace.round(palette.len());
    let colorer = Colorer { graph, costs, registers, palette, volatile: registers.volatile() };
    let removed = colorer.simplify(trace);
    colorer.select(&removed, trace)
}

struct Colorer<'a> {
    graph: &'a Graph,
    costs: &'a Costs,
    registers: &'a RegisterFile,
    palette: RegisterSet,
    volatile: RegisterSet,
}

impl Colorer<'_> {
    /// The colours that are overwritten while a node is live.
    fn forbidden(&self, node: Virtual) -> RegisterSet {
        let crosses_call = self.graph.call_frequency[node] > 0.0;
        let by_calls = if crosses_call { self.volatile } else { RegisterSet::EMPTY };
        (self.graph.clobbered[node] | by_calls) & self.palette
    }

    /// Gives the nodes in the order of their removal.
    fn simplify(&self, trace: &mut Trace) -> Vec<Virtual> {
        let (colors, weights) = (self.palette.len(), &self.costs.weights);
        let all = (0..self.costs.virtual_count).map(Virtual::new);
        let mut degrees: Vec<u32> = (all.clone())
            .map(|node| self.graph.neighbors(node).len() as u32 + self.forbidden(node).len())
            .collect();
        let (mut easy, hard): (Vec<_>, Vec<_>) = all
            .filter(|&node| weights[node] > 0.0)
            .partition(|node| degrees[node.index()] < colors);
        // The bits of positive numbers have the same order as the numbers.
        let price = |node: Virtual, degree: u32| Reverse((weights[node] / degree as f32).to_bits());
        let mut hard: BinaryHeap<_> =
            hard.into_iter().map(|node| (price(node, degrees[node.index()]), node)).collect();
        let count = easy.len() + hard.len();
        let mut removed = Vec::with_capacity(count);
        let mut is_removed = vec![false; degrees.len()];
        while removed.len() < count {
            let node = if let Some(node) = easy.pop() {
                trace.found(node, degrees[node.index()]);
                node
            } else {
                let (listed, node) = hard.pop().expect("a node that is not easy is hard");
                let degree = degrees[node.index()];
                if is_removed[node.index()] {
                    continue;
                }
                // A price only rises, so it is put right when it comes to the top.
                if listed != price(node, degree) {
                    hard.push((price(node, degree), node));
                    continue;
                }
                trace.candidate(node, degree, weights[node]);
                node
            };
            trace.removal(removed.len(), node);
            removed.push(node);
            is_removed[node.index()] = true;
            for &neighbor in self.graph.neighbors(node) {
                degrees[neighbor.index()] -= 1;
                if degrees[neighbor.index()] == colors - 1 && !is_removed[neighbor.index()] {
                    easy.push(neighbor);
                }
            }
        }
        removed
    }

    fn select(&self, removed: &[Virtual], trace: &mut Trace) -> Coloring {
        let count = self.costs.virtual_count;
        let mut coloring = Coloring {
            colors: SecondaryMap::with_capacity(count),
            spilled: Vec::new(),
            saved: EntitySet::new(),
        };
        let mut claims = vec![Claim::default(); count];
        for &node in removed {
            for &partner in &self.costs.partners[node] {
                if let Operand::Physical(register) = partner {
                    claims[node.index()].wished |= register.into();
                }
            }
        }
        for &node in removed.iter().rev() {
            let mut others = Claim::default();
            for neighbor in self.graph.neighbors(node) {
                others.taken |= claims[neighbor.index()].taken;
                others.wished |= claims[neighbor.index()].wished;
            }
            let unused = self.palette - others.taken - self.graph.clobbered[node];
            let mut free = unused - self.forbidden(node);
            // A store and a load around each call may cost less than one at each mention.
            if free.is_empty() && 2.0 * self.graph.call_frequency[node] < self.costs.weights[node] {
                free = unused;
                coloring.saved.insert(node);
            }
            let Some(color) = self.choose(node, free, others.wished, &coloring) else {
                trace.spill(node);
                claims[node.index()] = Claim::default();
                coloring.spilled.push(node);
                continue;
            };
            trace.assignment(node, self.registers.names[usize::from(color.0)]);
            coloring.colors[node] = Some(color);
            claims[node.index()] = Claim { taken: color.into(), wished: RegisterSet::EMPTY };
            for partner in self.costs.partners[node].iter().filter_map(|it| it.as_virtual()) {
                claims[partner.index()].wished |= color.into();
            }
        }
        coloring
    }

    /// The best of the free colours: one that saves a move, or else one that need not be saved on
    /// entry and that no neighbour hopes for.
    fn choose(
        &self,
        node: Virtual,
        free: RegisterSet,
        wished: RegisterSet,
        coloring: &Coloring,
    ) -> Option<Register> {
        let color_of = |partner: &Operand| match *partner {
            Operand::Virtual(other) => coloring.colors[other],
            Operand::Physical(register) => Some(register),
            _ => None,
        };
        let mut shared = self.costs.partners[node].iter().filter_map(color_of);
        let cheap = free & self.volatile;
        (shared.find(|&color| free.contains(color))).or_else(|| {
            [cheap - wished, cheap, free - wished, free].into_iter().find_map(RegisterSet::first)
        })
    }
}

/// The colour that a node has, or else those that it would like.
#[derive(Clone, Copy, Default)]
struct Claim {
    taken: RegisterSet,
    wished: RegisterSet,
}
