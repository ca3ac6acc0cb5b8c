//! Replacing values by others, and the removal of trivial phis that rests on it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};

use super::{Function, Op, Value};

/// Instructions to be removed, each with the value that its users should read instead.
#[derive(Debug, Default)]
pub struct Replacements {
    forward: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    /// Notes that `old` is to be replaced by `new`, which must not itself lead back to `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        self.forward[old] = new.into();
        self.any = true;
    }

    /// Whether `value` is to be replaced.
    pub fn contains(&self, value: Value) -> bool {
        self.forward[value].is_some()
    }

    /// The value that stands for `value` after every replacement so far.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.forward[value].expand() {
            // Halving the path keeps long chains of replacements from being walked twice.
            let Some(beyond) = self.forward[next].expand() else { return next };
            self.forward[value] = beyond.into();
            value = beyond;
        }
        value
    }

    /// Brings the operands of one instruction up to date.
    #[inline]
    pub fn update(&mut self, op: &mut Op) {
        op.for_each_operand_mut(|operand| *operand = self.resolve(*operand));
    }

    /// Rewrites every use and removes the replaced instructions. Tells whether there were any.
    pub fn apply(mut self, function: &mut Function) -> bool {
        if !self.any {
            return false;
        }
        for &block in &function.layout {
            let data = &mut function.blocks[block];
            data.instructions.retain(|&value| !self.contains(value));
            for &value in &data.instructions {
                self.update(&mut function.values[value].op);
            }
            for operand in data.terminator.operands_mut() {
                *operand = self.resolve(*operand);
            }
        }
        true
    }
}

impl Function {
    /// Removes each phi that merges only itself and one other value, and then those that this
    /// makes trivial. Tells whether there were any.
    pub fn remove_trivial_phis(&mut self) -> bool {
        let mut pending: Vec<Value> =
            self.layout.iter().rev().flat_map(|&block| self.phis(block)).copied().collect();
        let mut replacements = Replacements::default();
        // A phi that merges two different values stays so until one of those two is replaced.
        let mut watchers = SecondaryMap::<Value, PackedOption<Watch>>::new();
        let mut watches = PrimaryMap::<Watch, (Value, PackedOption<Watch>)>::new();
        let mut examined = EntitySet::new();
        while let Some(phi) = pending.pop() {
            examined.insert(phi);
            let Op::Phi(incoming) = &self[phi].op else { continue };
            if replacements.contains(phi) {
                continue;
            }
            let mut others = (incoming.iter())
                .map(|&(_, value)| replacements.resolve(value))
                .filter(|&value| value != phi);
            let first = others.next();
            if let (Some(first), Some(second)) = (first, others.find(|&value| Some(value) != first))
            {
                for witness in [first, second] {
                    if matches!(self[witness].op, Op::Phi(_)) {
                        watchers[witness] = watches.push((phi, watchers[witness])).into();
                    }
                }
                continue;
            }
            let only = first.unwrap_or_else(|| self.undef(self[phi].ty));
            replacements.insert(phi, only);
            let mut next = watchers[phi];
            while let Some(watch) = next.expand() {
                let watcher;
                (watcher, next) = watches[watch];
                if examined.remove(watcher) {
                    pending.push(watcher);
                }
            }
        }
        replacements.apply(self)
    }
}

/// A link in the list of phis to look at again when some value is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Watch(u32);
entity_impl!(Watch);
