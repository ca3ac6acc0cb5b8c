//! Gives each distinct text a small id, so that the rest of the compiler compares integers.

use std::borrow::Borrow;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Index;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Distinct values of `T`, numbered in order of first appearance.
#[derive(Debug)]
pub struct Interner<Id, T: ?Sized> {
    values: IndexSet<Box<T>, FxBuildHasher>,
    id: PhantomData<Id>,
}

impl<Id, T: ?Sized> Default for Interner<Id, T> {
    fn default() -> Self {
        Self { values: IndexSet::default(), id: PhantomData }
    }
}

impl<Id: EntityRef, T: ?Sized + Hash + Eq> Interner<Id, T>
where
    for<'a> Box<T>: From<&'a T> + Borrow<T>,
{
    /// The id of `value`, which is added if it is new.
    pub fn intern(&mut self, value: &T) -> Id {
        let known = self.values.get_index_of(value);
        Id::new(known.unwrap_or_else(|| self.values.insert_full(value.into()).0))
    }

    /// Every value with its id, in order of first appearance.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Id, &T)> {
        self.values.iter().enumerate().map(|(index, value)| (Id::new(index), &**value))
    }
}

impl<Id: EntityRef, T: ?Sized> Index<Id> for Interner<Id, T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.values[id.index()]
    }
}
