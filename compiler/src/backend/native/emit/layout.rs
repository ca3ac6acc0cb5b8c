//! The final order of the blocks, which can be settled only when it is known which moves remain.

use cranelift_entity::SecondaryMap;

use crate::backend::native::code::{Code, Label, Opcode};

/// Sends each jump past the blocks that only jump again, and gives the other blocks in order.
pub fn arrange(code: &mut Code) -> Vec<Label> {
    let mut destinations = SecondaryMap::<Label, Option<Label>>::with_capacity(code.blocks.len());
    // Later blocks are settled first. A back edge is followed one step, so a cycle is never lost.
    for (label, block) in code.blocks.iter().skip(1).rev() {
        if let [only] = &block.instructions[..]
            && only.opcode == Opcode::Jump
        {
            let next = block.successors[0];
            let is_idle = |label: Label| code.blocks[label].instructions[0].opcode == Opcode::Jump;
            if next > label {
                destinations[label] = destinations[next].or(Some(next));
            } else if !is_idle(next) {
                destinations[label] = Some(next);
            }
        }
    }
    for successor in code.blocks.values_mut().flat_map(|block| &mut block.successors) {
        *successor = destinations[*successor].unwrap_or(*successor);
    }
    let mut order: Vec<_> = code.blocks.keys().filter(|&it| destinations[it].is_none()).collect();
    let mut ranks = SecondaryMap::with_capacity(code.blocks.len());
    let mut following = None;
    for &label in order.iter().rev() {
        let block = &code.blocks[label];
        ranks[label] = match block.successors[..] {
            // The moves of a back edge go just before the loop's head, and fall into it.
            [next] if block.is_edge && next < label && !code.blocks[next].is_edge => {
                (next.as_u32(), 0)
            }
            // Those of an edge that skips ahead go out of the other edge's way.
            [next] if block.is_edge && Some(next) != following => (u32::MAX, 0),
            _ => (label.as_u32(), 1),
        };
        if !block.is_edge {
            following = Some(label);
        }
    }
    order.sort_by_key(|&label| ranks[label]);
    order
}
