//! Lists of a node's children. All lists of one item type share a vector, so none is allocated.

use std::marker::PhantomData;

/// A list stored in a [`Program`](super::ast::Program); `program[list]` is its slice.
#[derive(Clone, Copy, Debug)]
pub struct List<T> {
    start: u32,
    end: u32,
    item: PhantomData<T>,
}

/// Stores lists. One list may be begun and finished while another is still being built.
#[derive(Debug)]
pub(super) struct Lists<T> {
    finished: Vec<T>,
    /// The items of the unfinished lists, outermost first.
    unfinished: Vec<T>,
}

/// A list that is being built.
pub(super) struct Unfinished(usize);

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { finished: Vec::new(), unfinished: Vec::new() }
    }
}

impl<T> Lists<T> {
    pub fn begin(&self) -> Unfinished {
        Unfinished(self.unfinished.len())
    }

    /// Adds an item to the innermost unfinished list.
    pub fn push(&mut self, item: T) {
        self.unfinished.push(item);
    }

    /// The list also takes the items of any inner one that a syntax error left unfinished, which
    /// does no harm: a tree with errors is thrown away.
    pub fn finish(&mut self, list: Unfinished) -> List<T> {
        let start = self.finished.len() as u32;
        self.finished.extend(self.unfinished.drain(list.0..));
        List { start, end: self.finished.len() as u32, item: PhantomData }
    }

    pub fn get(&self, list: List<T>) -> &[T] {
        &self.finished[list.start as usize..list.end as usize]
    }
}
