//! Places the instructions that select a bank or a page, only where the right one may not be set.
//!
//! A forward dataflow over the whole program finds which bits of the selector are known at each
//! label. Calls and returns are edges like any other, so a callee inherits what all its callers
//! agree on. A skip and what it guards are one *unit*, and share one selection.

use cranelift_entity::SecondaryMap;

use super::{Returns, units};
use crate::backend::pic::Device;
use crate::backend::pic::code::{File, Instruction, Label, Mnemonic, Operand};
use crate::backend::pic::device::{Special, bits};

/// The page is in this bit of PCLATH, and those above it.
const FIRST_PAGE_BIT: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selector {
    Bank,
    Page,
}

/// What is known of a selector: the bits of `value` that are in `mask`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Known {
    mask: u8,
    value: u8,
}

impl Known {
    const NOTHING: Known = Known { mask: 0, value: 0 };

    fn exactly(value: u8) -> Known {
        Known { mask: u8::MAX, value }
    }

    /// The bits that may differ from those of `value`.
    fn doubts(self, value: u8) -> u8 {
        !self.mask | (self.value ^ value)
    }
}

pub struct Selection<'a, Need> {
    pub device: Device,
    pub selector: Selector,
    /// What an instruction needs selected.
    pub need: Need,
    pub returns: &'a Returns,
}

/// What is known at each label, or `None` until some path gets there.
struct States {
    at: SecondaryMap<Label, Option<Known>>,
    changed: bool,
}

impl States {
    fn reach(&mut self, label: Label, state: Option<Known>) {
        let Some(new) = state else { return };
        let mask = self.at[label].map_or(new.mask, |old| new.mask & !old.doubts(new.value));
        let met = Some(Known { mask, value: new.value & mask });
        self.changed |= std::mem::replace(&mut self.at[label], met) != met;
    }
}

impl<Need: Fn(&Instruction) -> Option<u8>> Selection<'_, Need> {
    /// Gives the code with its selections. At some labels the selector is set in other ways.
    pub fn insert(
        &self,
        code: &[Instruction],
        set_at: impl Iterator<Item = (Label, u8)>,
    ) -> Vec<Instruction> {
        let mut states = States { at: SecondaryMap::new(), changed: true };
        set_at.for_each(|(label, value)| states.reach(label, Some(Known::exactly(value))));
        let software =
            if self.selector == Selector::Bank { &self.returns.by_software[..] } else { &[] };
        let mut selected = Vec::with_capacity(code.len());
        while std::mem::take(&mut states.changed) {
            for &(exit, onward) in self.returns.by_hardware.iter().rev().chain(software) {
                states.reach(onward, states.at[exit]);
            }
            selected.clear();
            self.walk(code, &mut states, &mut selected);
        }
        selected
    }

    fn walk(&self, code: &[Instruction], states: &mut States, selected: &mut Vec<Instruction>) {
        // A reset selects bank 0 and page 0.
        let (mut state, mut exit) = (Some(Known::exactly(0)), None);
        for unit in units(code) {
            let last = unit[unit.len() - 1];
            if let Some(label) = last.label() {
                states.reach(label, state);
                state = states.at[label];
                if let Some(own) = self.returns.exits[label] {
                    // Falling into a routine is a call in last place, whose edge is already known.
                    exit = Some(own);
                }
            } else if let Some(value) = unit.iter().find_map(&self.need) {
                let doubts = state.map_or(0, |known| known.doubts(value));
                selected.extend(
                    self.select(value, doubts).map(|it| Instruction { origin: last.origin, ..it }),
                );
                state = state.and(Some(Known::exactly(value)));
            }
            selected.extend(unit);
            if self.selector == Selector::Page && last.writes_pclath() {
                state = state.and(Some(Known::NOTHING));
            }
            let is_jump = matches!(last.mnemonic, Mnemonic::Goto | Mnemonic::Call);
            if is_jump || last.returns() {
                let onward = if is_jump { last.mentioned_label() } else { exit };
                onward.into_iter().for_each(|label| states.reach(label, state));
                state = state.filter(|_| unit.len() > 1);
            }
        }
    }

    /// The enhanced core selects with one instruction, and the classic core with one for each bit.
    fn select(&self, value: u8, doubts: u8) -> impl Iterator<Item = Instruction> {
        let (whole, literal, register, first_bit) = match self.selector {
            Selector::Bank => (Mnemonic::Movlb, value, Special::Status, bits::RP0),
            Selector::Page => {
                (Mnemonic::Movlp, value << FIRST_PAGE_BIT, Special::Pclath, FIRST_PAGE_BIT)
            }
        };
        let whole = Instruction::new(whole, Operand::Number(literal), Operand::None);
        let by_bit = [0, 1].map(|bit| {
            let mnemonic = if value >> bit & 1 == 1 { Mnemonic::Bsf } else { Mnemonic::Bcf };
            let operands =
                (Operand::File(File::Special(register)), Operand::Number(first_bit + bit));
            (doubts >> bit & 1 == 1).then_some(Instruction::new(mnemonic, operands.0, operands.1))
        });
        self.device.either([(doubts != 0).then_some(whole), None], by_bit).into_iter().flatten()
    }
}
