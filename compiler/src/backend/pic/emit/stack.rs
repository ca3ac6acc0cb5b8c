//! The software stack, which only recursive functions use.
//!
//! Their scalars have fixed registers like any others. Around a call that may come back to it, a
//! function pushes those that are live, its return address among them; its arrays lie on the stack
//! too. The stack grows downwards, and all growth is checked first. The enhanced core keeps the
//! pointer in FSR1. The classic core keeps its low byte in common RAM, and hops from bank 3 to bank 2.

use rustc_hash::FxHashMap;

use super::*;
use crate::backend::pic::code::{Liveness, Location, RoutineId};
use crate::backend::pic::plan::STACK_POINTER;

const FSR1: [File; 2] = [File::Special(Special::Fsr1L), File::Special(Special::Fsr1H)];
const POINTER: File = File::Ram(STACK_POINTER);
/// The high byte of every pointer into the classic core's stack.
const CLASSIC_BANKS: Byte = Byte::Literal(1);

impl Emitter<'_, '_> {
    pub(super) fn start_stack(&mut self) {
        let top = self.program.stack.top;
        let pointer: &[File] = if self.is_enhanced { &FSR1 } else { &[POINTER] };
        for (&file, half) in pointer.iter().zip([Operand::Low(top, 0), Operand::High(top, 0)]) {
            self.unary(Movlw, half);
            self.store(file);
        }
    }

    /// Makes room for arrays of these sizes. Gives a pointer to each, and what `release` needs.
    pub fn reserve(&mut self, sizes: &[usize]) -> (Vec<Vec<Byte>>, Vec<Byte>) {
        if !self.is_enhanced {
            let mark = vec![Byte::File(self.copy_byte(Byte::File(POINTER)))];
            let reserve_one = |&size: &usize| {
                vec![
                    self.call_helper(Helper::Reserve, &[literal(size as i64, 1)])[0],
                    CLASSIC_BANKS,
                ]
            };
            return (sizes.iter().map(reserve_one).collect(), mark);
        }
        let total = sizes.iter().sum::<usize>().min(self.program.device.ram_bytes());
        self.check_room(total);
        let reserve_one = |&size: &usize| {
            let lowered = self.subtract(&contents(&FSR1), &literal(size as i64, 2));
            self.assign(&FSR1, &lowered);
            contents(&self.copy(&lowered))
        };
        (sizes.iter().map(reserve_one).collect(), literal(total as i64, 2))
    }

    pub fn release(&mut self, mark: &[Byte]) {
        if self.is_enhanced {
            let raised = self.add(&contents(&FSR1), mark);
            self.assign(&FSR1, &raised);
        } else {
            self.assign(&[POINTER], mark);
        }
    }

    /// Adds the pushes and pops around a routine's recursive calls.
    pub fn save_around(&mut self, id: RoutineId, calls: &[RecursiveCall]) {
        let code = std::mem::take(&mut self.program.routines[id].code);
        let liveness = Liveness::new(&self.program.routines, id, &code);
        let (mut pushes, mut pops) = (FxHashMap::default(), FxHashMap::default());
        for call in calls {
            let results = &self.program.routines[call.callee].signature.results;
            let is_own = |file: &File| !results.contains(&Location::File(*file));
            let saved: Vec<File> = liveness.scalars_at(call.after).filter(is_own).collect();
            pushes.insert(call.before, saved.clone());
            pops.insert(call.after, saved);
        }
        self.program.routines[id].stack_bytes += pops.values().map(Vec::len).max().unwrap_or(0);
        for instruction in code {
            self.origin = instruction.origin.or(self.origin);
            self.code.push(instruction);
            let Some(label) = instruction.label() else { continue };
            pushes.get(&label).into_iter().for_each(|saved| self.push(saved));
            pops.get(&label).into_iter().for_each(|saved| self.pop(saved));
        }
        self.hand_over(id);
    }

    fn push(&mut self, files: &[File]) {
        if self.is_enhanced {
            self.check_room(files.len());
        }
        for &file in files {
            self.on_w(Movf, file);
            self.move_byte(Movwi, Operand::Push, Helper::Push);
        }
    }

    fn pop(&mut self, files: &[File]) {
        for &file in files.iter().rev() {
            self.move_byte(Moviw, Operand::Pop, Helper::Pop);
            self.store(file);
        }
    }

    /// Moves a byte between W and the stack: by this instruction or, failing that, this helper.
    fn move_byte(&mut self, mnemonic: Mnemonic, operand: Operand, helper: Helper) {
        if self.is_enhanced {
            self.unary(mnemonic, operand);
        } else {
            self.enter_helper(helper);
        }
    }

    fn check_room(&mut self, bytes: usize) {
        let (floor, bytes) = (self.program.stack.floor, bytes as u16);
        self.unary(Movlw, Operand::Low(floor, bytes));
        self.on_w(Subwf, FSR1[0]);
        self.unary(Movlw, Operand::High(floor, bytes));
        self.on_w(Subwfb, FSR1[1]);
        self.overflow_on_borrow();
    }

    fn overflow_on_borrow(&mut self) {
        self.only_if_carry(false);
        self.enter_helper(Helper::Overflow);
    }

    /// Clears the carry if a pointer of the classic core lies below a bound.
    fn compare_with(&mut self, pointer: File, bound: Label) {
        self.unary(Movlw, Operand::Low(bound, 0));
        self.on_w(Subwf, pointer);
    }

    /// Moves the classic core's pointer to `to`, if it is at `from`.
    fn hop(&mut self, from: Label, to: Label) {
        self.compare_with(POINTER, from);
        self.unary(Movlw, Operand::Low(to, 0));
        self.only_if_zero(true);
        self.store(POINTER);
    }

    pub(super) fn push_helper(&mut self, byte: File) {
        let bounds = self.program.stack;
        self.hop(bounds.upper_floor, bounds.lower_top);
        self.in_place(Decf, POINTER);
        self.compare_with(POINTER, bounds.floor);
        self.overflow_on_borrow();
        self.write(&[Byte::File(POINTER), CLASSIC_BANKS], &[Byte::File(byte)]);
    }

    pub(super) fn pop_helper(&mut self) -> Vec<Byte> {
        self.hop(self.program.stack.lower_top, self.program.stack.upper_floor);
        let address = self.copy_byte(Byte::File(POINTER));
        self.in_place(Incf, POINTER);
        self.read(&[Byte::File(address), CLASSIC_BANKS], 0, 1)
    }

    /// An array must lie within one bank, so one that does not fit in the upper starts the lower.
    pub(super) fn reserve_helper(&mut self, size: File) -> Vec<Byte> {
        let (bounds, lower, done) = (self.program.stack, self.label(), self.label());
        self.jump_if_bit(Byte::File(POINTER), SIGN_BIT, false, lower);
        self.on_w(Movf, size);
        self.in_place(Subwf, POINTER);
        self.compare_with(POINTER, bounds.upper_floor);
        self.only_if_carry(true);
        self.goto(done);
        self.unary(Movlw, Operand::Low(bounds.lower_top, 0));
        self.store(POINTER);
        self.place(lower);
        self.on_w(Movf, size);
        self.in_place(Subwf, POINTER);
        self.overflow_on_borrow();
        self.compare_with(POINTER, bounds.floor);
        self.overflow_on_borrow();
        self.place(done);
        vec![Byte::File(POINTER)]
    }
}
