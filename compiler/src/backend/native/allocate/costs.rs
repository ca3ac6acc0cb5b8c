//! What it would cost to spill each register, and which colours would save it a move.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::spill::constants;
use crate::backend::native::code::{Code, Opcode, Operand, Virtual};
use crate::backend::native::machine::Machine;
use crate::ir::analysis::Groups;

/// The cost of making a constant again, as a share of the cost of a load.
const REMAKING: f32 = 0.25;

pub struct Costs {
    /// The loads and stores that spilling would add, each weighted by its block's frequency. It is
    /// zero for a register that the code does not mention.
    pub weights: SecondaryMap<Virtual, f32>,
    /// The registers, of either kind, that each is moved to or from, with the hottest first.
    pub partners: Groups<Virtual, Operand>,
    pub virtual_count: usize,
}

impl Costs {
    /// Registers from `first_temporary` on must not be spilled.
    pub fn new(code: &Code, machine: &dyn Machine, first_temporary: usize) -> Costs {
        let registers = machine.registers();
        let mut weights = SecondaryMap::<Virtual, f32>::with_capacity(code.virtual_count);
        let mut partners = Vec::with_capacity(4 * code.virtual_count);
        let mut pair = |first: Operand, second: Operand| {
            for (own, other) in [(first, second), (second, first)] {
                if let (Operand::Virtual(own), Operand::Virtual(_) | Operand::Physical(_)) =
                    (own, other)
                {
                    partners.push((own, other));
                }
            }
        };
        let mut blocks: Vec<_> = code.blocks.values().collect();
        blocks.sort_by(|first, second| second.frequency.total_cmp(&first.frequency));
        for block in blocks {
            for instruction in &block.instructions {
                for register in instruction.read().chain(instruction.written()) {
                    weights[register] += block.frequency;
                }
                let (result, operands) = (instruction.result.iter(), instruction.operands.iter());
                let returned = Operand::Physical(registers.result);
                match instruction.opcode {
                    Opcode::Parameter(arrival) => {
                        result.for_each(|&it| pair(it, Operand::Physical(arrival)));
                    }
                    Opcode::Call(_) => {
                        result.for_each(|&it| pair(it, returned));
                        (operands.zip(registers.arguments))
                            .for_each(|(&it, &place)| pair(it, Operand::Physical(place)));
                    }
                    Opcode::Return => operands.for_each(|&it| pair(it, returned)),
                    opcode => {
                        let Some(result) = instruction.result else { continue };
                        let tied =
                            if opcode == Opcode::Move { 1 } else { machine.tied_operands(opcode) };
                        operands.take(tied).for_each(|&it| pair(result, it));
                    }
                }
            }
        }
        let constants = constants(code);
        for (register, weight) in weights.iter_mut().filter(|(_, weight)| **weight > 0.0) {
            if register.index() >= first_temporary {
                *weight = f32::INFINITY;
            } else if constants[register].is_some() {
                *weight *= REMAKING;
            }
        }
        let partners = Groups::new(code.virtual_count, &partners);
        Costs { weights, partners, virtual_count: code.virtual_count }
    }
}
