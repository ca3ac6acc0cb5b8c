//! Which of W, the flags and the scalars may yet be read.
//!
//! The usual backward dataflow, with a set kept only at each label: a client walks the code
//! backwards and [steps](Liveness::step) one running set. What follows a skip may not run, so it
//! kills nothing, and if it is a jump its target's set is added to the running one.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{File, Instruction, Label, Linkage, Location, RoutineId, Routines, is_guarded};

/// A set of locations. Memory that is no scalar is always in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Live(FixedBitSet);

const FIRST_SCALAR: usize = 3;

impl Live {
    /// Registers and virtual bytes take turns, so that neither count need be known.
    #[inline]
    fn index(location: Location) -> Option<usize> {
        match location {
            Location::W => Some(0),
            Location::Carry => Some(1),
            Location::Zero => Some(2),
            Location::File(File::Register(n)) => Some(FIRST_SCALAR + 2 * n as usize),
            Location::File(File::Virtual(n)) => Some(FIRST_SCALAR + 2 * n as usize + 1),
            Location::File(_) => None,
        }
    }

    #[inline]
    pub fn contains(&self, location: Location) -> bool {
        Live::index(location).is_none_or(|index| self.0.contains(index))
    }

    #[inline]
    fn insert(&mut self, location: Location) {
        if let Some(index) = Live::index(location) {
            self.0.grow_and_insert(index);
        }
    }

    #[inline]
    fn remove(&mut self, location: Location) {
        if let Some(index) = Live::index(location).filter(|&index| index < self.0.len()) {
            self.0.remove(index);
        }
    }

    /// The registers and virtual bytes in the set.
    pub fn scalars(&self) -> impl Iterator<Item = File> {
        self.0.ones().filter_map(|index| index.checked_sub(FIRST_SCALAR)).map(|index| {
            let number = (index / 2) as u32;
            if index % 2 == 0 { File::Register(number) } else { File::Virtual(number) }
        })
    }
}

/// What is live at each label of one routine.
pub struct Liveness<'a> {
    routines: &'a Routines,
    routine: RoutineId,
    at_labels: FxHashMap<Label, Live>,
}

impl<'a> Liveness<'a> {
    /// Analyses `code` as the body of `routine`.
    pub fn new(routines: &'a Routines, routine: RoutineId, code: &[Instruction]) -> Self {
        let mut liveness = Liveness { routines, routine, at_labels: FxHashMap::default() };
        // Only a set that a backward jump has already used calls for another round by growing.
        let mut is_settled = false;
        let mut used = FixedBitSet::new();
        while !std::mem::replace(&mut is_settled, true) {
            let mut live = Live::default();
            used.clear();
            for (position, instruction) in code.iter().enumerate().rev() {
                liveness.step(&mut live, instruction, is_guarded(code, position));
                if let Some(target) = instruction.target() {
                    used.grow_and_insert(target.as_u32() as usize);
                } else if let Some(label) = instruction.label() {
                    let known = liveness.at_labels.entry(label).or_default();
                    if !live.0.is_subset(&known.0) {
                        known.0.union_with(&live.0);
                        is_settled &= !used.contains(label.as_u32() as usize);
                    }
                }
            }
        }
        liveness
    }

    /// Whether a location is live where a label stands.
    pub fn is_live_at(&self, label: Label, location: Location) -> bool {
        self.at_labels.get(&label).is_none_or(|live| live.contains(location))
    }

    /// The registers and virtual bytes that are live where a label stands.
    pub fn scalars_at(&self, label: Label) -> impl Iterator<Item = File> {
        self.at_labels.get(&label).into_iter().flat_map(Live::scalars)
    }

    /// Turns what is live after an instruction into what is live before it.
    #[inline]
    pub fn step(&self, live: &mut Live, instruction: &Instruction, is_guarded: bool) {
        let callee = instruction.callee().map(|id| &self.routines[id]);
        let ends = instruction.diverts() || callee.is_some_and(|it| it.linkage == Linkage::Final);
        if ends && !is_guarded {
            live.0.clear();
        }
        if let Some(there) = instruction.target().and_then(|label| self.at_labels.get(&label)) {
            live.0.union_with(&there.0);
        } else if instruction.returns() {
            let results = &self.routines[self.routine].signature.results;
            results.iter().for_each(|&result| live.insert(result));
        }
        if !is_guarded {
            instruction.for_each_write(|location| live.remove(location));
        }
        if let Some(callee) = callee {
            if !is_guarded {
                callee.signature.results.iter().for_each(|&result| live.remove(result));
            }
            callee.signature.inputs().for_each(|input| live.insert(input));
        }
        instruction.for_each_read(|location| live.insert(location));
    }
}
