//! The functions of imported units.
//!
//! They lie in a scope outside the global one, so a file's own function may share a name with one.
//! Two units may offer one name as well; only a use of that name is an error.

use smallvec::SmallVec;

use super::Checker;
use super::scope::Symbol;
use crate::syntax::ast::{FunctionId, Home, Import, Name, Variable};
use crate::syntax::{Message, Pos, Prototype};

/// The imported functions that have one name.
#[derive(Clone, Default)]
pub(super) struct Offers {
    functions: SmallVec<FunctionId, 1>,
    is_used: bool,
}

impl Checker {
    /// Makes the functions of a unit visible.
    pub fn import(&mut self, name: Vec<u8>, pos: Pos, functions: &[Prototype]) {
        let import = self.program.imports.push(Import { name, pos });
        let unnamed = self.program.names.intern("");
        for prototype in functions {
            let [name, symbol] =
                [&prototype.name, &prototype.symbol].map(|text| self.program.names.intern(text));
            self.function = self.add_function(name, pos, prototype.result);
            for &ty in &prototype.params {
                let param = Variable { name: unnamed, pos, ty, length: None };
                let param = self.program.variables.push(param);
                self.complete_param(param, ty);
            }
            self.program.functions[self.function].home = Home::Unit { import, symbol };
            self.offers[name].functions.push(self.function);
        }
    }

    /// Ends the declaration of a function of C.
    pub fn end_prototype(&mut self) {
        self.program.functions[self.function].home = Home::C;
    }

    /// The imported function that a use of `name` means.
    pub(super) fn imported(&mut self, name: Name, pos: Pos) -> Option<Symbol> {
        let &first = self.offers.get(name)?.functions.first()?;
        self.offers[name].is_used = true;
        if let Some(&second) = self.offers[name].functions.get(1) {
            let units = [first, second].map(|function| self.unit_of(function));
            self.semantic_error(pos, Message::Ambiguous { name: self.spelling(name), units });
        }
        Some(Symbol::Function(first))
    }

    /// Checks that the file's new function does not change the meaning of a name already used.
    pub(super) fn hide_imported(&mut self, name: Name, pos: Pos) {
        if let Some(offers) = self.offers.get(name).filter(|offers| offers.is_used) {
            let unit = self.unit_of(offers.functions[0]);
            self.semantic_error(pos, Message::HidesImported { name: self.spelling(name), unit });
        }
    }

    fn unit_of(&self, function: FunctionId) -> String {
        let Home::Unit { import, .. } = self.program[function].home else {
            unreachable!("only units make offers")
        };
        String::from_utf8_lossy(&self.program.imports[import].name).into_owned()
    }
}
