//! Decisions read from a stream of bytes. Once it runs out, each gives its simplest answer.

use arbitrary::Unstructured;

pub(super) struct Choices<'a>(Unstructured<'a>);

impl<'a> Choices<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    /// A number from `low` to `high`, both included.
    pub(super) fn between(&mut self, low: i32, high: i32) -> i32 {
        self.0.int_in_range(low..=high).unwrap_or(low)
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        self.0.choose_index(count).unwrap_or(0)
    }

    pub(super) fn chance(&mut self, percent: usize) -> bool {
        (255 - self.below(256)) * 100 < percent * 255
    }

    pub(super) fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// One of some items, if there is any.
    pub(super) fn among<T>(&mut self, mut items: impl Iterator<Item = T> + Clone) -> Option<T> {
        items.nth(self.below(items.clone().count()))
    }

    /// One of some items, each as likely as its weight. At least one has a weight above zero.
    pub(super) fn weighted<T: Copy>(&mut self, items: &[(usize, T)]) -> T {
        let mut rest = self.below(items.iter().map(|item| item.0).sum());
        let is_reached = |item: &&(usize, T)| {
            let is_reached = rest < item.0;
            rest = rest.saturating_sub(item.0);
            is_reached
        };
        items.iter().find(is_reached).expect("the number is below the sum").1
    }
}
