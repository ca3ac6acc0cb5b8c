//! Numbers the places where an edit could apply, so that one walk can count them or change some.

use std::ops::Range;

pub struct Sites {
    seen: usize,
    chosen: Range<usize>,
}

impl Sites {
    /// Chooses none.
    pub fn census() -> Self {
        Self::within(0..0)
    }

    pub fn only(site: usize) -> Self {
        Self::within(site..site + 1)
    }

    pub fn within(chosen: Range<usize>) -> Self {
        Self { seen: 0, chosen }
    }

    /// Counts one more place, and tells whether to edit it.
    pub fn is_chosen(&mut self) -> bool {
        self.seen += 1;
        self.chosen.contains(&(self.seen - 1))
    }

    pub fn seen(&self) -> usize {
        self.seen
    }
}
