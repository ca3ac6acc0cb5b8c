//! The calling convention.
//!
//! A caller writes arguments straight into the callee's registers, and reads results from them. A
//! first argument of one byte travels in W, and so does a result of one byte. Under software linkage
//! the return address is one more argument, and the callee returns by writing it to the PC.

use super::*;
use crate::backend::pic::code::{Linkage, Location, RoutineId, Signature};

/// The labels before a call's arguments are written, and after it has returned.
#[derive(Clone, Copy)]
pub struct RecursiveCall {
    pub callee: RoutineId,
    pub before: Label,
    pub after: Label,
}

fn locations(files: &[File]) -> Vec<Location> {
    files.iter().copied().map(Location::File).collect()
}

impl Emitter<'_, '_> {
    /// Calls a routine, and gives copies of its results. An argument may have bytes to spare.
    pub fn call(&mut self, callee: RoutineId, args: &[Vec<Byte>]) -> (Vec<Byte>, RecursiveCall) {
        let Signature { params, link, results } = self.program.routines[callee].signature.clone();
        let (before, after) = (self.here(), self.label());
        let mut in_w = None;
        for (&location, &byte) in
            params.iter().zip(args).flat_map(|(param, arg)| param.iter().zip(arg))
        {
            match location {
                Location::File(file) => self.set(file, byte),
                _ => in_w = Some(byte),
            }
        }
        if let [Location::File(low), Location::File(high)] = link[..] {
            for (file, half) in [(low, Operand::Low(after, 0)), (high, Operand::High(after, 0))] {
                self.unary(Movlw, half);
                self.store(file);
            }
        }
        in_w.into_iter().for_each(|byte| self.load(byte));
        self.unary(Call, Operand::Routine(callee));
        self.place(after);
        (contents(&self.take(&results)), RecursiveCall { callee, before, after })
    }

    /// Copies what some locations hold, of which only the first may be W.
    fn take(&mut self, locations: &[Location]) -> Vec<File> {
        let take_one = |location: &Location| match *location {
            Location::File(file) => self.copy_byte(Byte::File(file)),
            _ => self.keep(),
        };
        locations.iter().map(take_one).collect()
    }

    /// Gives a routine parameters of these widths.
    pub fn declare_params(&mut self, id: RoutineId, widths: &[usize]) {
        let mut params: Vec<_> =
            widths.iter().map(|&width| locations(&self.fresh_bytes(width))).collect();
        if let Some([only]) = params.first_mut().map(Vec::as_mut_slice) {
            *only = Location::W;
        }
        self.program.routines[id].signature.params = params;
    }

    /// Makes a routine return through software, with a result of this width.
    pub fn declare_link(&mut self, id: RoutineId, result_width: usize) {
        let (link, results) = (self.fresh_bytes(2), self.fresh_bytes(result_width));
        let routine = &mut self.program.routines[id];
        routine.linkage = Linkage::Software;
        routine.signature.link = locations(&link);
        routine.signature.results = locations(&results);
    }

    /// Begins a routine's code. Gives copies of its parameters, and of its link if it has one yet.
    pub fn enter(&mut self, id: RoutineId) -> (Vec<Vec<File>>, Vec<File>) {
        let Signature { params, link, .. } = self.program.routines[id].signature.clone();
        (params.iter().map(|param| self.take(param)).collect(), self.take(&link))
    }

    /// Ends a routine's code. If a call of it would overflow the hardware stack, it is given a link.
    pub fn leave(&mut self, id: RoutineId, result: &[Byte], mut link: Vec<File>) {
        let levels = self.program.levels_for(self.code.iter().filter_map(Instruction::callee));
        if link.is_empty() && levels >= self.program.device.stack_levels() {
            self.declare_link(id, result.len());
            link = files_of(&self.program.routines[id].signature.link);
        }
        if !link.is_empty() {
            let results = files_of(&self.program.routines[id].signature.results);
            self.assign(&results, result);
            return self.jump_to(&contents(&link));
        }
        self.program.routines[id].signature.results = match *result {
            [only] => {
                self.load(only);
                vec![Location::W]
            }
            _ => locations(&self.copy(result)),
        };
        self.unary(Return, Operand::None);
    }

    /// Jumps to an address that is worked out.
    pub(super) fn jump_to(&mut self, address: &[Byte]) {
        for (special, byte) in [(Special::Pclath, address[1]), (Special::Pcl, address[0])] {
            self.set(File::Special(special), byte);
        }
    }

    /// Makes the code so far a routine's.
    pub fn hand_over(&mut self, id: RoutineId) {
        self.program.routines[id].code = std::mem::take(&mut self.code);
    }
}

fn files_of(locations: &[Location]) -> Vec<File> {
    let file =
        |location: &Location| if let Location::File(file) = *location { Some(file) } else { None };
    locations.iter().filter_map(file).collect()
}
