//! What each name means at the current point of the parse.
//!
//! One table, indexed by name, holds the innermost declaration of each, so a look-up costs the same
//! at any depth. A declaration logs what it hides, and leaving a scope undoes its part of the log.

use cranelift_entity::SecondaryMap;

use crate::syntax::ast::{FunctionId, Name, VariableId};

/// What a name can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Variable(VariableId),
    Function(FunctionId),
}

#[derive(Clone, Copy)]
struct Binding {
    symbol: Symbol,
    /// How many scopes enclose the one that declares it.
    depth: u32,
}

/// The open scopes. At first only the global one is.
#[derive(Default)]
pub struct Scopes {
    innermost: SecondaryMap<Name, Option<Binding>>,
    hidden: Vec<(Name, Option<Binding>)>,
    /// The length of `hidden` on entry to each open scope.
    entries: Vec<usize>,
}

impl Scopes {
    pub fn enter(&mut self) {
        self.entries.push(self.hidden.len());
    }

    pub fn leave(&mut self) {
        let entry = self.entries.pop().expect("the global scope is never left");
        for (name, binding) in self.hidden.drain(entry..) {
            self.innermost[name] = binding;
        }
    }

    /// Declares `name` in the innermost scope. If it is there already, its first declaration stays
    /// in force and the result is `false`.
    pub fn declare(&mut self, name: Name, symbol: Symbol) -> bool {
        let depth = self.entries.len() as u32;
        let outer = self.innermost[name];
        let is_new = outer.is_none_or(|binding| binding.depth < depth);
        if is_new {
            self.hidden.push((name, outer));
            self.innermost[name] = Some(Binding { symbol, depth });
        }
        is_new
    }

    pub fn look_up(&self, name: Name) -> Option<Symbol> {
        self.innermost[name].map(|binding| binding.symbol)
    }
}
