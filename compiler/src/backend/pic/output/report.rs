//! What a program costs: `--stats`, `--call-tree`, and the rules that fired.

use std::fmt::{self, Write};

use cranelift_entity::EntitySet;
use indexmap::IndexSet;

use crate::backend::pic::code::{Linkage, RoutineId, word_count};
use crate::backend::pic::emit::Helper;
use crate::backend::pic::{Compiled, Device};

/// The tree is indented no further than this, so that its size stays linear.
const DEEPEST_INDENT: usize = 32;

/// What a program takes of its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statistics {
    /// The device.
    pub device: Device,
    /// Words of flash, strings included.
    pub words: usize,
    /// Bytes of RAM, outside the software stack.
    pub ram: usize,
    /// Levels of the hardware stack, at most.
    pub levels: u32,
    /// The bytes that are left for the software stack, if there is one.
    pub stack: Option<usize>,
    /// The address of `_exit`.
    pub exit: u16,
    /// The address of `_stack_overflow`, if there is one.
    pub overflow: Option<u16>,
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "words: {} of {}", self.words, self.device.flash_words())?;
        writeln!(f, "ram: {} of {}", self.ram, self.device.ram_bytes())?;
        writeln!(f, "hardware stack: {} of {}", self.levels, self.device.stack_levels())?;
        if let Some(bytes) = self.stack {
            writeln!(f, "software stack: {bytes} bytes")?;
        }
        writeln!(f, "_exit: {:#06x}", self.exit)?;
        self.overflow.map_or(Ok(()), |address| writeln!(f, "_stack_overflow: {address:#06x}"))
    }
}

impl Compiled<'_> {
    /// What the program takes of its device.
    pub fn statistics(&self) -> Statistics {
        let (routines, linked) = (&self.program.routines, &self.linked);
        let address = |helper| {
            let id = self.program.helpers.get(&helper).filter(|id| linked.order.contains(id))?;
            Some(linked.values[routines[*id].entry])
        };
        Statistics {
            device: linked.device,
            words: self.words().len(),
            ram: self.plan.memory.static_bytes(linked.registers.len()),
            levels: routines[linked.order[0]].levels,
            stack: self.plan.memory.has_stack.then_some(linked.stack_bytes),
            exit: address(Helper::Exit).unwrap_or_default(),
            overflow: address(Helper::Overflow),
        }
    }

    /// The peephole rules that fired, each with how often.
    pub fn fired_rules(&self) -> impl Iterator<Item = (&str, usize)> {
        self.program.peephole.fired.iter().map(|(&name, &count)| (name, count))
    }

    /// Each routine under the first that calls it, with its frame and its depth.
    pub fn call_tree(&self) -> String {
        let (mut text, mut seen) = (String::new(), EntitySet::new());
        let mut pending = vec![(self.linked.order[0], 0)];
        while let Some((id, depth)) = pending.pop() {
            let (routine, indent) = (&self.program.routines[id], 2 * DEEPEST_INDENT.min(depth));
            if seen.insert(id) {
                _ = writeln!(text, "{:indent$}{}: {}", "", routine.name, self.describe(id));
                let callees: IndexSet<_> = routine.callees().collect();
                pending.extend(callees.into_iter().rev().map(|callee| (callee, depth + 1)));
            } else {
                _ = writeln!(text, "{:indent$}{}: see above", "", routine.name);
            }
        }
        text
    }

    pub(super) fn describe(&self, id: RoutineId) -> String {
        let routine = &self.program.routines[id];
        let (words, frame) =
            (word_count(&routine.code), routine.register_count + routine.array_bytes);
        let linkage = match routine.linkage {
            _ if routine.is_recursive => {
                format!(", recursive, up to {} bytes of software stack a call", routine.stack_bytes)
            }
            Linkage::Software => ", returns without the hardware stack".into(),
            Linkage::Hardware | Linkage::Final => String::new(),
        };
        format!("code {words}, frame {frame}, depth {}{linkage}", routine.levels)
    }
}
