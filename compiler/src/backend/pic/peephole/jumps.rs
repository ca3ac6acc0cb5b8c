//! Tidies control flow: threads jumps, and drops needless jumps, unused labels and dead code.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::backend::pic::code::{Instruction, Label, Mnemonic, Operand, is_guarded};

/// A longer chain of jumps takes another round; one that is a loop has no end to find.
const LONGEST_CHAIN: usize = 8;

/// Tells whether any instruction was changed.
pub fn tidy(code: &mut Vec<Instruction>) -> bool {
    let threaded = thread(code);
    let length = code.len();
    remove_unused(code);
    threaded || code.len() < length
}

/// Sends each jump to the first label of the place where it will really end up.
fn thread(code: &mut [Instruction]) -> bool {
    let mut places: FxHashMap<Label, (Label, Option<Instruction>)> = FxHashMap::default();
    let mut position = 0;
    for run in code.chunk_by(|a, b| a.label().is_some() && b.label().is_some()) {
        position += run.len();
        if let Some(first) = run[0].label() {
            let place = (first, code.get(position).copied());
            places.extend(run.iter().filter_map(Instruction::label).map(|label| (label, place)));
        }
    }
    let onward = |label: &Label| places.get(label)?.1?.target().filter(|next| next != label);
    let mut changed = false;
    for jump in code {
        let last = std::iter::successors(jump.target(), onward).take(LONGEST_CHAIN).last();
        let Some(&(label, there)) = last.and_then(|label| places.get(&label)) else { continue };
        let before = *jump;
        match there {
            Some(exit) if matches!(exit.mnemonic, Mnemonic::Return | Mnemonic::Retlw) => {
                *jump = Instruction { origin: jump.origin, ..exit };
            }
            _ => jump.operands[0] = Operand::Label(label),
        }
        changed |= *jump != before;
    }
    changed
}

fn remove_unused(code: &mut Vec<Instruction>) {
    let uses = code.iter().filter(|instruction| instruction.label().is_none());
    let used: FxHashSet<Label> = uses.filter_map(Instruction::mentioned_label).collect();
    let mut kept: Vec<Instruction> = Vec::with_capacity(code.len());
    let mut is_reached = true;
    for &instruction in &*code {
        if let Some(label) = instruction.label() {
            if used.contains(&label) {
                remove_jump_to(label, &mut kept);
                kept.push(instruction);
                is_reached = true;
            }
        } else if is_reached {
            is_reached = !instruction.diverts() || is_guarded(&kept, kept.len());
            kept.push(instruction);
        }
    }
    *code = kept;
}

/// Removes a last instruction that jumps to `label`, which is about to be placed.
pub fn remove_jump_to(label: Label, code: &mut Vec<Instruction>) {
    if code.last().is_some_and(|last| last.target() == Some(label)) {
        remove_last(code);
    }
}

/// Removes a last instruction that does nothing, and a bit test that guards it. Any other skip
/// needs something to skip, so then nothing is removed.
pub fn remove_last(code: &mut Vec<Instruction>) -> bool {
    let mut start = code.len() - 1;
    if start > 0 && matches!(code[start - 1].mnemonic, Mnemonic::Btfsc | Mnemonic::Btfss) {
        start -= 1;
    }
    let is_free = !is_guarded(code, start);
    if is_free {
        code.truncate(start);
    }
    is_free
}
