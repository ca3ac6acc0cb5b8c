//! Rewrites code to keep values on the stack.
//!
//! A spilled register lives in a slot, and is loaded before each use and stored after each
//! definition, unless the instruction can take the slot itself. One that only ever holds a constant
//! needs no slot: it is *rematerialised* (Briggs, Cooper and Torczon, 1992).

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::graph::Crossing;
use crate::backend::native::code::{Code, Instruction, Operand, Virtual};
use crate::backend::native::machine::Machine;

/// The constant that each register holds, if it is written once and with a constant.
pub fn constants(code: &Code) -> SecondaryMap<Virtual, Option<Operand>> {
    let mut constants = SecondaryMap::new();
    let mut is_written = EntitySet::with_capacity(code.virtual_count);
    for instruction in code.instructions() {
        let Some(register) = instruction.written() else { continue };
        let source = instruction.as_copy().map(|(_, from)| from).filter(|it| it.is_constant());
        if !is_written.insert(register) {
            constants[register] = None;
        } else if source.is_some() {
            constants[register] = source;
        }
    }
    constants
}

/// Takes these registers out of the code.
pub fn spill(code: &mut Code, machine: &dyn Machine, registers: &[Virtual]) {
    if registers.is_empty() {
        return;
    }
    let constants = constants(code);
    let mut homes = SecondaryMap::with_capacity(code.virtual_count);
    for &register in registers {
        homes[register] = Some(constants[register].unwrap_or_else(|| code.new_slot()));
    }
    let home_of = |operand: Operand| homes[operand.as_virtual()?];
    for label in code.blocks.keys() {
        let old = std::mem::take(&mut code.blocks[label].instructions);
        let mut new = Vec::with_capacity(old.len() + old.len() / 2);
        for mut instruction in old {
            let Instruction { opcode, origin, result, .. } = instruction;
            let result_home = result.and_then(home_of);
            if result_home.is_some_and(Operand::is_constant) {
                continue;
            }
            let mut loaded = SmallVec::<(Operand, Operand), 3>::new();
            let copy_of = |loaded: &[(Operand, Operand)], home| {
                loaded.iter().find(|&&(it, _)| it == home).map(|&(_, copy)| copy)
            };
            for (position, operand) in instruction.operands.iter_mut().enumerate() {
                let Some(home) = home_of(*operand) else { continue };
                *operand = if let Some(copy) = copy_of(&loaded, home) {
                    copy
                } else if opcode.only_moves() || machine.accepts(opcode, position, home) {
                    home
                } else {
                    let copy = Operand::Virtual(code.new_virtual());
                    new.push(Instruction::copy(copy, home, origin));
                    loaded.push((home, copy));
                    copy
                };
            }
            let mut store = None;
            if let Some(home) = result_home {
                instruction.result = Some(if opcode.only_moves() {
                    home
                } else {
                    let copy = Operand::Virtual(code.new_virtual());
                    store = Some(Instruction::copy(home, copy, origin));
                    copy
                });
            }
            new.push(instruction);
            new.extend(store);
        }
        code.blocks[label].instructions = new;
    }
}

/// Stores each `saved` register before each call that it is live across, and loads it afterwards.
pub fn save_around_calls(code: &mut Code, crossings: &[Crossing], saved: &EntitySet<Virtual>) {
    let crossings: Vec<_> =
        crossings.iter().rev().filter(|it| saved.contains(it.register)).collect();
    if crossings.is_empty() {
        return;
    }
    let mut homes = constants(code);
    for in_block in crossings.chunk_by(|first, second| first.label == second.label) {
        let label = in_block[0].label;
        let old = std::mem::take(&mut code.blocks[label].instructions);
        let mut new = Vec::with_capacity(old.len() + 2 * in_block.len());
        let mut calls =
            in_block.chunk_by(|first, second| first.position == second.position).peekable();
        for (position, instruction) in (0..).zip(old) {
            let origin = instruction.origin;
            let mut loads = Vec::new();
            for crossing in calls.next_if(|it| it[0].position == position).unwrap_or_default() {
                let register = Operand::Virtual(crossing.register);
                let home = *homes[crossing.register].get_or_insert_with(|| code.new_slot());
                if !home.is_constant() {
                    new.push(Instruction::copy(home, register, origin));
                }
                loads.push(Instruction::copy(register, home, origin));
            }
            new.push(instruction);
            new.append(&mut loads);
        }
        code.blocks[label].instructions = new;
    }
}
