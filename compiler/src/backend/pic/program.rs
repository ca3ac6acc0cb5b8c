//! The program being built: its routines and labels, and the steps that finish a routine.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::allocate::{TooManyLive, allocate};
use super::code::{Label, Linkage, Routine, RoutineId, Routines, word_count};
use super::emit::Helper;
use super::peephole::{Peephole, Rule};
use super::{Device, Error};

/// No amount of improvement makes code fit that starts out this many times the size of the flash.
const HOPELESS: usize = 5;

/// Labels for the bounds of the software stack, which are known last. On the classic core it has
/// two runs, and the pointer hops between them; on the enhanced core only the outer two matter.
#[derive(Clone, Copy)]
pub struct StackBounds {
    pub floor: Label,
    pub lower_top: Label,
    pub upper_floor: Label,
    pub top: Label,
}

pub struct Program<'rules> {
    pub device: Device,
    pub routines: Routines,
    pub helpers: FxHashMap<Helper, RoutineId>,
    pub peephole: Peephole<'rules>,
    pub stack: StackBounds,
    label_count: usize,
    finished_words: usize,
}

impl<'rules> Program<'rules> {
    pub fn new(device: Device, rules: &'rules [Rule]) -> Self {
        let bounds @ [floor, lower_top, upper_floor, top] = std::array::from_fn(Label::new);
        Program {
            device,
            routines: Routines::new(),
            helpers: FxHashMap::default(),
            peephole: Peephole::new(device, rules),
            stack: StackBounds { floor, lower_top, upper_floor, top },
            label_count: bounds.len(),
            finished_words: 0,
        }
    }

    pub fn label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count - 1)
    }

    pub fn add_routine(&mut self, name: String) -> RoutineId {
        let entry = self.label();
        self.routines.push(Routine::new(name, entry))
    }

    /// The levels of the hardware stack that calls of these routines take.
    pub fn levels_for(&self, callees: impl Iterator<Item = RoutineId>) -> u32 {
        let levels =
            |callee: &Routine| callee.levels + u32::from(callee.linkage == Linkage::Hardware);
        callees.map(|id| levels(&self.routines[id])).max().unwrap_or(0)
    }

    /// Refuses code that is far too large, before the steps whose time grows faster than it does.
    pub fn check_size(&self, group: &[RoutineId]) -> Result<(), Error> {
        let needs = self.finished_words + self.words_of(group);
        if needs > HOPELESS * self.device.flash_words() {
            return Err(Error::Flash { needs, device: self.device });
        }
        Ok(())
    }

    fn words_of(&self, group: &[RoutineId]) -> usize {
        group.iter().map(|&id| word_count(&self.routines[id].code)).sum()
    }

    /// Improves a group of routines and gives them registers. Their callees are finished.
    pub fn finish(&mut self, group: &[RoutineId], virtual_count: u32) -> Result<(), Error> {
        let device = self.device;
        let levels = self.levels_for(group.iter().flat_map(|&id| self.routines[id].callees()));
        for &id in group {
            self.routines[id].levels = levels;
            self.peephole.improve(&mut self.routines, id);
        }
        allocate(&mut self.routines, group, virtual_count, device.ram_bytes())
            .map_err(|TooManyLive(needs)| Error::Ram { needs, device })?;
        // Sharing registers has made many copies needless.
        group.iter().for_each(|&id| self.peephole.improve(&mut self.routines, id));
        self.finished_words += self.words_of(group);
        Ok(())
    }
}
