//! Finds accesses whose outcome would change if operands were evaluated in another order.
//!
//! C does not order the operands of an operator or a call, so they are treated as parallel tasks,
//! and a dependence is a race between them: two accesses to one place, at least one a write. As in
//! Feng and Leiserson's SP-bags, one remembered read and one remembered write per place suffice.
//!
//! A clock ticks at each operand. An earlier access is unordered with the present one if its time
//! falls among the finished operands of a group that is still open.

use std::ops::Range;

/// When a variable, an element or the output was accessed. Zero is before every group.
#[derive(Clone, Copy, Default)]
pub struct History {
    read: u32,
    written: u32,
}

/// The groups of unordered operands now being evaluated.
#[derive(Default)]
pub struct Order {
    now: u32,
    /// For each open group, outermost first, the times of its finished operands.
    finished: Vec<Range<u32>>,
}

impl Order {
    /// Begins a group, and its first operand.
    pub fn open(&mut self) {
        self.tick();
        self.finished.push(self.now..self.now);
    }

    /// Begins the next operand of the innermost group.
    pub fn next_operand(&mut self) {
        self.tick();
        self.finished.last_mut().expect("a group is open").end = self.now;
    }

    /// Ends the innermost group.
    pub fn close(&mut self) {
        self.finished.pop();
    }

    /// Notes a read, and tells whether it may race with an earlier write.
    #[inline]
    pub fn read(&self, history: &mut History) -> bool {
        if self.finished.is_empty() {
            return false;
        }
        // A read that is unordered with this one can still race with all that this one can.
        if !self.is_unordered(history.read) {
            history.read = self.now;
        }
        self.is_unordered(history.written)
    }

    /// Notes a write, and tells whether it may race with an earlier access.
    #[inline]
    pub fn write(&self, history: &mut History) -> bool {
        if self.finished.is_empty() {
            return false;
        }
        let races = self.is_unordered(history.read) || self.is_unordered(history.written);
        history.written = self.now;
        races
    }

    /// Whether a finished operand of an open group wrote to this place.
    pub fn has_unordered_write(&self, history: History) -> bool {
        self.is_unordered(history.written)
    }

    fn tick(&mut self) {
        self.now = self.now.saturating_add(1);
    }

    fn is_unordered(&self, time: u32) -> bool {
        let begun = self.finished.partition_point(|times| times.start <= time);
        // Once the clock has run out, nothing can be shown to be ordered.
        self.finished[..begun].last().is_some_and(|times| time < times.end) || time == u32::MAX
    }
}
