//! The oracle's variables and arrays, which know their bounds and whether they were written.

use std::iter;

use cranelift_entity::PrimaryMap;
use uscc::syntax::ast::{Program, StringId};

use super::order::History;

/// An array: elements `start..end` of memory, of which `first` has the index 0.
#[derive(Clone, Copy)]
pub struct Array {
    pub start: u32,
    pub first: u32,
    pub end: u32,
}

impl Array {
    /// The array that begins at `index`. As in C, that may be just past the last element.
    pub fn from(self, index: i32) -> Option<Array> {
        let first = self.first.checked_add_signed(index)?;
        (self.start..=self.end).contains(&first).then_some(Array { first, ..self })
    }

    /// The number of elements from index 0 on.
    pub fn length(self) -> u32 {
        self.end - self.first
    }
}

/// What a variable holds, or an argument passes.
#[derive(Clone, Copy, Default)]
pub enum Value {
    #[default]
    Unwritten,
    Scalar(i32),
    Array(Array),
}

/// A variable of one call.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    pub value: Value,
    pub history: History,
}

/// An element of an array.
#[derive(Clone, Copy, Default)]
pub struct Element {
    pub value: Option<i32>,
    pub history: History,
}

/// The string literals, followed by a stack of the arrays now in scope.
pub struct Memory {
    pub elements: Vec<Element>,
    literals: PrimaryMap<StringId, Array>,
    literals_end: u32,
}

impl Memory {
    pub fn new(program: &Program) -> Memory {
        let mut memory = Memory { elements: vec![], literals: PrimaryMap::new(), literals_end: 0 };
        for (_, text) in program.strings.iter() {
            let literal = memory.allocate(text.len() + 1, Some(text));
            memory.literals.push(literal);
            memory.literals_end = literal.end;
        }
        memory
    }

    /// Makes an array that holds `text` and then zeros, or else is unwritten.
    pub fn allocate(&mut self, length: usize, text: Option<&[u8]>) -> Array {
        let start = self.elements.len() as u32;
        let values = text.unwrap_or_default().iter().map(|&byte| Some(i32::from(byte as i8)));
        let values = values.chain(iter::repeat(text.map(|_| 0))).take(length);
        self.elements.extend(values.map(|value| Element { value, history: History::default() }));
        Array { start, first: start, end: self.elements.len() as u32 }
    }

    pub fn literal(&self, string: StringId) -> Array {
        self.literals[string]
    }

    pub fn is_literal(&self, array: Array) -> bool {
        array.start < self.literals_end
    }
}
