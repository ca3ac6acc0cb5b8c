//! The layout of a stack frame. From the stack pointer upwards, it holds outgoing arguments, spill
//! slots, locals, and then the machine's *linkage*: saved registers and the return address.

use crate::backend::native::code::{Area, Code, Opcode, Operand, SLOT_BYTES};
use crate::backend::native::machine::Machine;
use crate::backend::native::registers::RegisterSet;

const ALIGNMENT: u32 = 16;

#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// The preserved registers that the function changes.
    pub saved: RegisterSet,
    /// Whether it makes calls.
    pub calls: bool,
    /// The bytes below the linkage.
    pub size: u32,
    slots: u32,
    locals: u32,
    incoming: u32,
}

impl Frame {
    /// `saved` and `calls` are what the function needs for reasons outside its code.
    pub fn new(
        code: &Code,
        machine: &dyn Machine,
        mut saved: RegisterSet,
        mut calls: bool,
    ) -> Frame {
        for instruction in code.instructions() {
            calls |= matches!(instruction.opcode, Opcode::Call(_));
            if let Some(Operand::Physical(register)) = instruction.result {
                saved |= register.into();
            }
        }
        saved = saved & machine.registers().preserved;
        let slots = code.outgoing_bytes.next_multiple_of(SLOT_BYTES);
        let locals = (slots + code.slot_count * SLOT_BYTES).next_multiple_of(ALIGNMENT);
        let linkage = machine.linkage_bytes(saved, calls);
        let mut incoming = locals + code.local_bytes + linkage;
        if calls || incoming > linkage {
            incoming = incoming.next_multiple_of(ALIGNMENT);
        }
        Frame { saved, calls, size: incoming - linkage, slots, locals, incoming }
    }

    /// How far above the stack pointer a slot or an address in the frame is.
    pub fn offset(&self, operand: Operand) -> i64 {
        i64::from(match operand {
            Operand::Slot(slot) => self.slots + slot * SLOT_BYTES,
            Operand::Frame(Area::Outgoing, offset) => offset,
            Operand::Frame(Area::Locals, offset) => self.locals + offset,
            Operand::Frame(Area::Incoming, offset) => self.incoming + offset,
            _ => unreachable!("{operand:?} is not in the frame"),
        })
    }
}
