//! Distinct names for the values and blocks of a function, as its text and its bitcode show them.

use core::fmt::NumBuffer;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;

use super::{Block, Function, Name, Names, Type, Value};

/// A name with a suffix that makes it unique, or a bare number for something with no name.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    name: Name,
    number: u32,
}

impl Default for Label {
    fn default() -> Self {
        Label { name: Name::NONE, number: 0 }
    }
}

impl Label {
    /// Whether this is only a position in the function, which LLVM works out for itself.
    pub fn is_numbered(self) -> bool {
        self.name == Name::NONE
    }

    /// Appends the label, with no `%` and no quotes.
    pub fn push_to(self, names: &Names, text: &mut String) {
        let stem = &names[self.name];
        text.push_str(stem);
        if self.number != 0 || self.is_numbered() {
            // Without the dot, `a1` with suffix 2 would meet `a` with suffix 12.
            if ends_in_digit(stem) {
                text.push('.');
            }
            text.push_str(self.number.format_into(&mut NumBuffer::new()));
        }
    }
}

fn ends_in_digit(text: &str) -> bool {
    text.as_bytes().last().is_some_and(u8::is_ascii_digit)
}

/// The label of each parameter, block and instruction with a result.
#[derive(Debug)]
pub struct Labels {
    /// The labels of values.
    pub values: SecondaryMap<Value, Label>,
    /// The labels of blocks.
    pub blocks: SecondaryMap<Block, Label>,
}

impl Labels {
    /// Labels a function. The first holder of a name keeps it unchanged.
    pub fn new(function: &Function, names: &Names) -> Labels {
        let mut labels = Labels {
            values: SecondaryMap::with_capacity(function.values.len()),
            blocks: SecondaryMap::with_capacity(function.blocks.len()),
        };
        let mut issuer = Issuer::new(function, names);
        for param in &function.params {
            labels.values[param.value] = issuer.issue(function[param.value].name);
        }
        for &block in &function.layout {
            labels.blocks[block] = issuer.issue(function[block].name);
            for &value in &function[block].instructions {
                if function[value].ty != Type::Void {
                    labels.values[value] = issuer.issue(function[value].name);
                }
            }
        }
        labels
    }
}

struct Issuer {
    taken: EntitySet<Name>,
    /// The suffixes that some name of the function already ends in.
    reserved: FxHashSet<u32>,
    next_number: u32,
    last_suffix: u32,
}

impl Issuer {
    fn new(function: &Function, names: &Names) -> Self {
        let all = (function.values.values().map(|value| value.name))
            .chain(function.blocks.values().map(|block| block.name));
        let reserved = (all.filter(|&name| name != Name::NONE).map(|name| &names[name]))
            .filter(|text| ends_in_digit(text))
            .filter_map(|text| text.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
            .collect();
        Issuer { taken: EntitySet::new(), reserved, next_number: 0, last_suffix: 0 }
    }

    fn issue(&mut self, name: Name) -> Label {
        if name == Name::NONE {
            self.next_number += 1;
            return Label { name, number: self.next_number - 1 };
        }
        if self.taken.insert(name) {
            return Label { name, number: 0 };
        }
        self.last_suffix += 1;
        while self.reserved.contains(&self.last_suffix) {
            self.last_suffix += 1;
        }
        Label { name, number: self.last_suffix }
    }
}
