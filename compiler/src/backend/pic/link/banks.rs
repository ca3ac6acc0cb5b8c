//! Selects the bank of each register that an instruction names.

use super::selection::{Selection, Selector};
use super::{Linked, Returns, units};
use crate::backend::pic::code::{File, Instruction};
use crate::backend::pic::device::bank_of;
use crate::backend::pic::program::Program;

pub(super) fn select(
    program: &mut Program,
    linked: &Linked,
    code: &[Instruction],
    returns: &Returns,
) -> Vec<Instruction> {
    let need = |instruction: &Instruction| match instruction.file()? {
        File::Special(special) if !special.is_banked() => None,
        file => bank_of(linked.address(file)),
    };
    let mut separated = Vec::with_capacity(code.len());
    for unit in units(code) {
        let mut banks = unit.iter().filter_map(need);
        let first = banks.next();
        if banks.all(|bank| Some(bank) == first) {
            separated.extend(unit);
        } else {
            separate(program, unit, &mut separated);
        }
    }
    let selection = Selection { device: linked.device, selector: Selector::Bank, need, returns };
    selection.insert(&separated, std::iter::empty())
}

/// Turns skips into jumps, so that a bank can be selected between them and what they guard.
fn separate(program: &mut Program, unit: &[Instruction], code: &mut Vec<Instruction>) {
    let labels: Vec<_> = (0..=unit.len()).map(|_| program.label()).collect();
    for (position, &instruction) in unit.iter().enumerate() {
        code.extend([Instruction::place(labels[position]), instruction]);
        if instruction.mnemonic.is_skip() {
            code.extend([1, 2].map(|ahead| Instruction::goto(labels[position + ahead])));
        }
    }
    code.push(Instruction::place(labels[unit.len()]));
}
