//! The record of the allocator's steps that `--print-regalloc` shows, in the course's wording.

use std::fmt::{Arguments, Write};

use crate::backend::native::code::Virtual;

/// The lines so far, or nothing if nobody asked for them.
pub struct Trace(Option<String>);

impl Trace {
    pub fn new(is_wanted: bool, function: &str) -> Trace {
        Trace(is_wanted.then(|| format!("********** Function: {function}\n")))
    }

    pub fn finish(self) -> String {
        self.0.unwrap_or_default()
    }

    pub(super) fn coalesce(&mut self, lost: Virtual, kept: Virtual) {
        self.line(format_args!("Coalescing {lost} into {kept}"));
    }

    pub(super) fn round(&mut self, colors: u32) {
        self.line(format_args!("NUM_COLORS={colors}"));
    }

    pub(super) fn found(&mut self, node: Virtual, degree: u32) {
        self.line(format_args!("Found neighbors={degree} for {node}"));
    }

    pub(super) fn candidate(&mut self, node: Virtual, degree: u32, weight: f32) {
        self.line(format_args!("Spill candidate (neighbors={degree}, weight={weight:.3}): {node}"));
    }

    pub(super) fn removal(&mut self, number: usize, node: Virtual) {
        self.line(format_args!("Removal {number}: {node}"));
    }

    pub(super) fn assignment(&mut self, node: Virtual, register: &str) {
        self.line(format_args!("Assigning to physical register: {node} -> {register}"));
    }

    pub(super) fn spill(&mut self, node: Virtual) {
        self.line(format_args!("Spilling {node}"));
    }

    #[inline]
    fn line(&mut self, line: Arguments) {
        if let Some(text) = &mut self.0 {
            _ = writeln!(text, "{line}");
        }
    }
}
