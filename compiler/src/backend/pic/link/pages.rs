//! Cuts the code into pages, and selects the page of each jump and call.
//!
//! Selections take room, and which are needed depends on the cuts. So each page is given a budget of
//! words, which is lowered until the page holds its code and its selections together.

use cranelift_entity::SecondaryMap;

use super::selection::{Selection, Selector};
use super::{Returns, units};
use crate::backend::pic::code::{Instruction, Label, Mnemonic, word_count};
use crate::backend::pic::device::PAGE_WORDS;
use crate::backend::pic::program::Program;

/// A budget falls by this much more than the excess, so that few rounds are needed.
const MARGIN: usize = 2;

pub(super) fn select(
    program: &mut Program,
    code: &[Instruction],
    returns: &Returns,
) -> Vec<Vec<Instruction>> {
    let mut budgets = Vec::new();
    loop {
        let (code, page_of) = cut(program, code, &mut budgets);
        let need = |jump: &Instruction| match jump.mnemonic {
            Mnemonic::Goto | Mnemonic::Call => jump.mentioned_label().map(|label| page_of[label]),
            _ => None,
        };
        // A return through software writes the whole address to PCLATH and PCL.
        let resumed = returns.by_software.iter().map(|&(_, label)| (label, page_of[label]));
        let selection =
            Selection { device: program.device, selector: Selector::Page, need, returns };
        let mut pages: Vec<Vec<Instruction>> = vec![Vec::new()];
        for instruction in selection.insert(&code, resumed) {
            let page = instruction.label().map_or(pages.len() - 1, |label| page_of[label].into());
            pages.resize(page + 1, Vec::new());
            pages[page].push(instruction);
        }
        // A change to one page moves the cuts of all that follow, so only the first is corrected.
        let sizes = pages.iter().map(|page| word_count(page));
        match sizes.enumerate().find(|&(_, words)| words > PAGE_WORDS) {
            Some((page, words)) => {
                budgets[page] -= (words - PAGE_WORDS + MARGIN).min(budgets[page] / 2)
            }
            None => return pages,
        }
    }
}

/// Gives the code with a jump across each cut that needs one, and the page of each label.
fn cut(
    program: &mut Program,
    code: &[Instruction],
    budgets: &mut Vec<usize>,
) -> (Vec<Instruction>, SecondaryMap<Label, u8>) {
    let (mut joined, mut page_of) = (Vec::with_capacity(code.len()), SecondaryMap::new());
    let (mut page, mut words, mut falls_through) = (0, 0, true);
    // A jump across the cut would spoil PCLATH for a write to PCL that is under way.
    let mut holds_pclath = false;
    for unit in units(code) {
        if budgets.len() <= page + 1 {
            budgets.resize(page + 2, PAGE_WORDS);
        }
        // A label stays with what precedes it, since a `call` resumes at one.
        if unit[0].label().is_none() && !holds_pclath && words + unit.len() > budgets[page] {
            let start = program.label();
            joined.extend(falls_through.then_some(Instruction::goto(start)));
            joined.push(Instruction::place(start));
            (page, words) = (page + 1, 0);
            page_of[start] = page as u8;
        }
        unit[0].label().into_iter().for_each(|label| page_of[label] = page as u8);
        words += word_count(unit);
        falls_through = !unit[0].diverts();
        holds_pclath = falls_through && (holds_pclath || unit[0].writes_pclath());
        joined.extend(unit);
    }
    (joined, page_of)
}

/// Gives each label its address, and tells where the code ends.
pub(super) fn place(pages: &[Vec<Instruction>], values: &mut SecondaryMap<Label, u16>) -> usize {
    let mut address = 0;
    for (number, page) in pages.iter().enumerate() {
        address = number * PAGE_WORDS;
        for instruction in page {
            match instruction.label() {
                Some(label) => values[label] = address as u16,
                None => address += 1,
            }
        }
    }
    address
}
