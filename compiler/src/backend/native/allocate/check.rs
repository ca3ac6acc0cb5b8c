//! Checks an allocation, with none of the allocator's own reasoning (Rideau and Leroy, "Validating
//! Register Allocation and Spilling", 2010).
//!
//! Moves aside, the code before and after must have the same instructions. Walking backwards, each
//! operand adds an *equation*: this virtual register must equal that place. A move on either side
//! rewrites the equations, and an instruction settles the one between its two results. To write
//! only one side of an equation is a fault, and so is an equation that is left at the entry.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use crate::backend::native::code::{Code, Instruction, Label, Opcode, Operand};
use crate::backend::native::machine::Machine;
use crate::backend::native::registers::RegisterSet;

/// An operand of the code before allocation, and the one after it that must have the same value.
type Equation = [Operand; 2];
const BEFORE: usize = 0;
const AFTER: usize = 1;

/// Says what is wrong, unless `after` does what `before` does in the first `colors` registers.
pub fn check(
    before: &Code,
    after: &Code,
    machine: &dyn Machine,
    colors: usize,
) -> Result<(), String> {
    let palette = RegisterSet::of(&machine.registers().allocatable[..colors]);
    for instruction in after.instructions() {
        for &operand in instruction.operands.iter().chain(&instruction.result) {
            match operand {
                Operand::Physical(register) if palette.contains(register) => {}
                Operand::Physical(_) | Operand::Virtual(_) => {
                    return Err(format!("{operand:?} is not one of the colours"));
                }
                _ => {}
            }
        }
    }
    let predecessors = before.predecessors();
    let mut at_start = SecondaryMap::<Label, Vec<Equation>>::new();
    let mut pending: BTreeSet<Label> = before.blocks.keys().collect();
    while let Some(label) = pending.pop_last() {
        let [old, new] = [before, after].map(|code| &code.blocks[label]);
        if old.successors != new.successors {
            return Err(format!("{label} has other successors"));
        }
        let mut equations =
            Equations(old.successors.iter().flat_map(|&next| &at_start[next]).copied().collect());
        equations.tidy();
        (equations.walk([&old.instructions, &new.instructions], machine))
            .map_err(|fault| format!("in {label}, {fault}"))?;
        equations.tidy();
        if equations.0 != at_start[label] {
            at_start[label] = equations.0;
            pending.extend(&predecessors[label]);
        }
    }
    match at_start[Label::from_u32(0)].first() {
        Some([value, place]) => Err(format!("nothing puts {value:?} in {place:?}")),
        None => Ok(()),
    }
}

struct Equations(Vec<Equation>);

impl Equations {
    /// Carries the equations from the end of a block to its start.
    fn walk(&mut self, sides: [&[Instruction]; 2], machine: &dyn Machine) -> Result<(), String> {
        let mut sides = sides.map(|instructions| instructions.iter().rev());
        loop {
            match [BEFORE, AFTER].map(|side| sides[side].find(|it| !self.undo_move(side, it))) {
                [None, None] => return Ok(()),
                [Some(old), Some(new)] if is_same_shape(old, new) => {
                    self.undo(old, new, machine)?
                }
                [old, new] => return Err(format!("{old:?} has become {new:?}")),
            }
        }
    }

    /// Steps back over an instruction if it is a move, and tells whether it was.
    fn undo_move(&mut self, side: usize, instruction: &Instruction) -> bool {
        let Some((to, from)) = instruction.as_copy() else { return false };
        for equation in self.0.iter_mut().filter(|equation| equation[side] == to) {
            equation[side] = from;
        }
        true
    }

    fn undo(
        &mut self,
        old: &Instruction,
        new: &Instruction,
        machine: &dyn Machine,
    ) -> Result<(), String> {
        let clobbers = match new.opcode {
            Opcode::Call(_) => machine.registers().volatile(),
            opcode => machine.clobbers(opcode),
        };
        let is_result =
            |&[value, place]: &Equation| [old.result == Some(value), new.result == Some(place)];
        self.0.retain(|equation| is_result(equation) != [true, true] && equation[0] != equation[1]);
        for equation @ [value, place] in &self.0 {
            let is_clobbered = matches!(*place, Operand::Physical(it) if clobbers.contains(it));
            if is_clobbered || is_result(equation) != [false, false] {
                return Err(format!("{value:?} is not in {place:?} after {:?}", new.opcode));
            }
        }
        for (&value, &place) in old.operands.iter().zip(&new.operands) {
            if !self.0.contains(&[value, place]) {
                self.0.push([value, place]);
            }
        }
        Ok(())
    }

    /// Sorts the equations, and drops those that are repeated or are between equal constants.
    fn tidy(&mut self) {
        self.0.retain(|[value, place]| value != place);
        self.0.sort();
        self.0.dedup();
    }
}

fn is_same_shape(old: &Instruction, new: &Instruction) -> bool {
    let shape = |it: &Instruction| (it.opcode, it.operands.len(), it.result.is_some());
    shape(old) == shape(new)
}

#[cfg(test)]
mod tests {
    use super::super::{Trace, allocate};
    use super::*;
    use crate::backend::native::registers::Register;
    use crate::backend::native::{Target, select};
    use crate::lower::{Scalars, lower};
    use crate::syntax::{Mode, parse};

    const COLORS: usize = 3;
    const SOURCE: &[u8] = b"int f(int a, int b, int c) {
        while (a < b) { printf(\"%d\", a); a = a + c / b; }
        return a - c;
    }";

    /// Lets `spoil` change each instruction of a good allocation in turn, and expects a complaint
    /// whenever it says that it has.
    fn assert_catches(spoil: impl Fn(&mut Vec<Instruction>, usize) -> bool) {
        let module = lower(&parse(SOURCE, Mode::Checked).unwrap(), Scalars::Ssa);
        let function = module.functions.values().find(|it| !it.is_declaration()).unwrap();
        for target in Target::ALL {
            let before = select::select(&module, function, target).unwrap();
            let mut after = before.clone();
            allocate(&mut after, target.machine(), COLORS, &mut Trace::new(false, ""));
            assert_eq!(check(&before, &after, target.machine(), COLORS), Ok(()));
            let mut tried = 0;
            for (label, block) in after.blocks.iter() {
                for (position, instruction) in block.instructions.iter().enumerate() {
                    let mut spoilt = after.clone();
                    if spoil(&mut spoilt.blocks[label].instructions, position) {
                        tried += 1;
                        let verdict = check(&before, &spoilt, target.machine(), COLORS);
                        assert!(verdict.is_err(), "{instruction:?}");
                    }
                }
            }
            assert!(tried > 0);
        }
    }

    #[test]
    fn a_lost_instruction_is_caught() {
        assert_catches(|block, position| block.remove(position).opcode != Opcode::Move);
    }

    #[test]
    fn a_result_in_the_wrong_place_is_caught() {
        assert_catches(|block, position| {
            block[position].result.replace(Operand::Slot(99)).is_some()
        });
    }

    #[test]
    fn exchanged_operands_are_caught() {
        assert_catches(|block, position| {
            block[position].operands.reverse();
            block[position].operands.len() == 2
        });
    }

    #[test]
    fn a_value_that_a_call_overwrites_is_caught() {
        let copy = |to, from| Instruction::copy(to, from, Default::default());
        assert_catches(|block, position| {
            // Register 0 is volatile on every machine, and the loop still needs the first slot.
            let (volatile, slot) = (Operand::Physical(Register(0)), Operand::Slot(0));
            let is_call = matches!(block[position].opcode, Opcode::Call(_));
            block.insert(position + 1, copy(slot, volatile));
            block.insert(position, copy(volatile, slot));
            is_call
        });
    }
}
