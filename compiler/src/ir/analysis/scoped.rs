//! A table for walks down the dominator tree, whose entries last only below the block that set them.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Dominators;
use crate::ir::Block;

/// A map that forgets what a block wrote once the walk has left all that the block dominates.
#[derive(Debug)]
pub struct ScopedMap<K: EntityRef, V: Copy> {
    entries: SecondaryMap<K, V>,
    /// The dominators of the current block, each with the length of `overwritten` as it began.
    open: Vec<(Block, usize)>,
    overwritten: Vec<(K, V)>,
}

impl<K: EntityRef, V: Copy> ScopedMap<K, V> {
    /// A map in which every key has the value `default`.
    pub fn new(default: V) -> Self {
        let entries = SecondaryMap::with_default(default);
        ScopedMap { entries, open: Vec::new(), overwritten: Vec::new() }
    }

    /// Moves on to the next block of [`Dominators::preorder`].
    pub fn enter(&mut self, dominators: &Dominators, block: Block) {
        while let Some((_, length)) =
            self.open.pop_if(|&mut (above, _)| !dominators.dominates(above, block))
        {
            for (key, value) in self.overwritten.drain(length..).rev() {
                self.entries[key] = value;
            }
        }
        self.open.push((block, self.overwritten.len()));
    }

    /// The value that the current block or the nearest of its dominators gave `key`.
    pub fn get(&self, key: K) -> V {
        self.entries[key]
    }

    /// Gives `key` a value in the current block and below.
    pub fn set(&mut self, key: K, value: V) {
        self.overwritten.push((key, std::mem::replace(&mut self.entries[key], value)));
    }
}
