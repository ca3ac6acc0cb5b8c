//! A list for each key, all stored in one array.

use std::marker::PhantomData;
use std::ops::Index;

use cranelift_entity::{EntityRef, EntitySet};

/// Collects keys into a set.
pub fn set_of<K: EntityRef>(keys: impl IntoIterator<Item = K>) -> EntitySet<K> {
    let mut set = EntitySet::new();
    set.extend(keys);
    set
}

/// The items that belong to each key, such as the predecessors of each block.
#[derive(Clone, Debug)]
pub struct Groups<K, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K: EntityRef, T: Copy> Groups<K, T> {
    /// Groups `pairs` by keys below `key_count`, keeping their order within a group.
    pub fn new(key_count: usize, pairs: &[(K, T)]) -> Self {
        let mut starts = vec![0_u32; key_count + 1];
        for (key, _) in pairs {
            starts[key.index()] += 1;
        }
        let mut total = 0;
        for end in &mut starts {
            total += *end;
            *end = total;
        }
        // Filling each group from its end leaves every entry of `starts` at its group's start.
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Groups { starts, items, key: PhantomData }
    }
}

impl<K: EntityRef, T> Index<K> for Groups<K, T> {
    type Output = [T];

    /// A key that is newer than the table has no items.
    #[inline]
    fn index(&self, key: K) -> &[T] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
