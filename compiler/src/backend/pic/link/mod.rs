//! Joins the routines into one run of code, selects banks and pages, and settles every address.

mod banks;
mod pages;
mod selection;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::code::{
    File, Instruction, Label, Linkage, Mnemonic, Operand, RoutineId, is_guarded, word_count,
};
use super::emit::Helper;
use super::peephole::remove_jump_to;
use super::plan::Memory;
use super::program::Program;
use super::{Device, Error};

/// A program whose every address is known.
pub struct Linked {
    pub device: Device,
    /// The routines that are part of it, in order.
    pub order: Vec<RoutineId>,
    /// The code of each page, in which a call names a label.
    pub pages: Vec<Vec<Instruction>>,
    pub values: SecondaryMap<Label, u16>,
    /// The address of each register.
    pub registers: Vec<u16>,
    pub stack_bytes: usize,
}

impl Linked {
    pub fn address(&self, file: File) -> u16 {
        match file {
            File::Register(number) => self.registers[number as usize],
            File::Ram(address) => address,
            File::Special(special) => special.locate(self.device).1,
            File::Virtual(_) => unreachable!("every byte has been given a register"),
        }
    }
}

/// Flow that no instruction shows: from a routine's returns to the places where its calls end.
#[derive(Default)]
struct Returns {
    /// For the label at each routine's entry, one that stands for all its returns.
    exits: SecondaryMap<Label, Option<Label>>,
    /// From an exit, to where a `call` resumes or to the exit of a routine that ended with a jump.
    by_hardware: Vec<(Label, Label)>,
    /// From an exit, to a return address.
    by_software: Vec<(Label, Label)>,
}

pub fn link(program: &mut Program, reset: RoutineId, memory: &Memory) -> Result<Linked, Error> {
    let device = program.device;
    let order = order(program, reset);
    let (code, returns) = flatten(program, &order);

    let register_count = program.routines[reset].clobbers.maximum().map_or(0, |last| last + 1);
    let registers: Vec<u16> = memory.register_addresses().take(register_count).collect();
    if registers.len() < register_count {
        return Err(Error::Ram { needs: memory.static_bytes(register_count), device });
    }
    let mut linked = Linked {
        device,
        order,
        pages: Vec::new(),
        values: SecondaryMap::new(),
        registers,
        stack_bytes: 0,
    };
    if let runs @ [lower, ..] = &memory.stack(register_count)[..]
        && memory.has_stack
    {
        let (bounds, upper) = (program.stack, &runs[runs.len() - 1]);
        (linked.values[bounds.floor], linked.values[bounds.lower_top]) = (lower.start, lower.end);
        (linked.values[bounds.upper_floor], linked.values[bounds.top]) = (upper.start, upper.end);
        linked.stack_bytes = runs.iter().map(ExactSizeIterator::len).sum();
    }

    let code = banks::select(program, &linked, &code, &returns);
    let too_large = |words| Error::Flash { needs: words + memory.string_words(), device };
    let room = device.flash_words() - memory.string_words();
    if word_count(&code) > room {
        return Err(too_large(word_count(&code)));
    }
    linked.pages = pages::select(program, &code, &returns);
    let end = pages::place(&linked.pages, &mut linked.values);
    if end > room { Err(too_large(end)) } else { Ok(linked) }
}

/// The routines that can run. What a routine calls last follows it, so that it may fall through.
fn order(program: &Program, reset: RoutineId) -> Vec<RoutineId> {
    let (mut seen, mut order) = (EntitySet::new(), Vec::new());
    let mut pending = vec![program.helpers[&Helper::Exit], reset];
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            order.push(id);
            pending.extend(program.routines[id].callees());
        }
    }
    order
}

/// Strings the routines together. A call in last place becomes a jump, or nothing at all.
fn flatten(program: &mut Program, order: &[RoutineId]) -> (Vec<Instruction>, Returns) {
    let (mut code, mut returns) = (Vec::new(), Returns::default());
    let mut exits = SecondaryMap::with_default(program.stack.floor);
    for &id in order {
        exits[id] = program.label();
        returns.exits[program.routines[id].entry] = Some(exits[id]);
    }
    for &id in order {
        let (entry, body) = (program.routines[id].entry, program.routines[id].code.clone());
        remove_jump_to(entry, &mut code);
        code.push(Instruction::place(entry));
        let mut is_reached = true;
        for (position, &(mut instruction)) in body.iter().enumerate() {
            if !std::mem::replace(&mut is_reached, true) && instruction.mnemonic == Mnemonic::Return
            {
                continue;
            }
            let mut resume = None;
            if let Some(callee) = instruction.callee() {
                let next = body[position + 1..].iter().find(|next| next.label().is_none());
                let is_last = next.is_some_and(|next| next.mnemonic == Mnemonic::Return);
                instruction.operands[0] = Operand::Label(program.routines[callee].entry);
                instruction.mnemonic = Mnemonic::Goto;
                match program.routines[callee].linkage {
                    Linkage::Final => {}
                    Linkage::Software => {
                        let labels = body[position + 1..].iter().map_while(Instruction::label);
                        returns.by_software.extend(labels.map(|label| (exits[callee], label)));
                    }
                    Linkage::Hardware if is_last => {
                        returns.by_hardware.push((exits[callee], exits[id]));
                        is_reached = is_guarded(&body, position);
                    }
                    Linkage::Hardware => {
                        instruction.mnemonic = Mnemonic::Call;
                        resume = Some(program.label());
                        returns.by_hardware.extend(resume.map(|label| (exits[callee], label)));
                    }
                }
            }
            code.push(instruction);
            code.extend(resume.map(Instruction::place));
        }
    }
    (code, returns)
}

/// Splits code where another instruction could be put: everywhere but after a skip.
fn units(code: &[Instruction]) -> impl Iterator<Item = &[Instruction]> {
    code.chunk_by(|first, _| first.mnemonic.is_skip())
}
