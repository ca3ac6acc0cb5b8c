//! Which virtual registers are live at the end of each block.
//!
//! From each use, the paths are followed backwards until they meet a definition (Brandner and
//! others, "Computing Liveness Sets for SSA-Form Programs", 2011). The time is in proportion to the
//! size of the answer, with no sets to iterate to a fixed point.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::backend::native::code::{Code, Label, Virtual};
use crate::ir::analysis::Groups;

/// The registers that are live when each block ends, of those that are `wanted`.
pub fn live_out(code: &Code, wanted: impl Fn(Virtual) -> bool) -> Groups<Label, Virtual> {
    let (mut exposed, mut defined) =
        (Vec::with_capacity(code.virtual_count), Vec::with_capacity(code.virtual_count));
    let mut written_in = vec![None; code.virtual_count];
    for (label, block) in code.blocks.iter() {
        for instruction in &block.instructions {
            let is_exposed = |it: &Virtual| written_in[it.index()] != Some(label) && wanted(*it);
            exposed.extend(instruction.read().filter(is_exposed).map(|it| (it, label)));
            if let Some(register) = instruction.written().filter(|&it| wanted(it)) {
                written_in[register.index()] = Some(label);
                defined.push((register, label));
            }
        }
    }
    let [exposed, defined] = [exposed, defined].map(|it| Groups::new(code.virtual_count, &it));
    let predecessors = code.predecessors();

    // Each mark names the register that it is for, so none needs clearing.
    let mut marks = SecondaryMap::<Label, Marks>::with_capacity(code.blocks.len());
    let (mut live_out, mut pending) = (Vec::new(), Vec::new());
    for register in code.virtuals().filter(|&it| !exposed[it].is_empty()) {
        let own = Some(register);
        defined[register].iter().for_each(|&label| marks[label].defined = own);
        pending.extend(&exposed[register]);
        while let Some(label) = pending.pop() {
            if std::mem::replace(&mut marks[label].live_in, own) == own {
                continue;
            }
            for &before in &predecessors[label] {
                if std::mem::replace(&mut marks[before].live_out, own) != own {
                    live_out.push((before, register));
                    pending.extend((marks[before].defined != own).then_some(before));
                }
            }
        }
    }
    Groups::new(code.blocks.len(), &live_out)
}

#[derive(Clone, Default)]
struct Marks {
    defined: Option<Virtual>,
    live_in: Option<Virtual>,
    live_out: Option<Virtual>,
}

/// A set of registers that is quick to change and to list (Briggs and Torczon, "An Efficient
/// Representation for Sparse Sets", 1993).
pub struct LiveSet {
    members: Vec<Virtual>,
    positions: Vec<u32>,
}

impl LiveSet {
    pub fn new(virtual_count: usize) -> LiveSet {
        LiveSet { members: Vec::new(), positions: vec![0; virtual_count] }
    }

    pub fn members(&self) -> &[Virtual] {
        &self.members
    }

    pub fn reset(&mut self, members: &[Virtual]) {
        self.members.clear();
        members.iter().for_each(|&member| self.insert(member));
    }

    pub fn insert(&mut self, register: Virtual) {
        if self.position(register).is_none() {
            self.positions[register.index()] = self.members.len() as u32;
            self.members.push(register);
        }
    }

    pub fn remove(&mut self, register: Virtual) {
        let Some(position) = self.position(register) else { return };
        self.members.swap_remove(position);
        if let Some(moved) = self.members.get(position) {
            self.positions[moved.index()] = position as u32;
        }
    }

    fn position(&self, register: Virtual) -> Option<usize> {
        let position = self.positions[register.index()] as usize;
        (self.members.get(position) == Some(&register)).then_some(position)
    }
}
