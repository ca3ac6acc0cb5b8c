//! What the front end knows of separately compiled units: the signatures that they offer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Pos;
use super::ast::{FunctionId, Program, Type};

/// Finds the unit that an `extern { "name" }` names.
pub trait Importer {
    /// The functions of the unit called `name` by the string at `pos`.
    ///
    /// # Errors
    ///
    /// If the unit cannot be used, a message that says why.
    fn import(&mut self, name: &[u8], pos: Pos) -> Result<Vec<Prototype>, String>;
}

/// The importer of a program that must be whole in itself.
pub(super) struct NoUnits;

impl Importer for NoUnits {
    fn import(&mut self, _: &[u8], _: Pos) -> Result<Vec<Prototype>, String> {
        Err("Units cannot be imported here".into())
    }
}

/// All that a caller needs to know of a function. Shown as `int f(char, int[])`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prototype {
    /// Its name in the source.
    pub name: String,
    /// Its name for the linker.
    pub symbol: String,
    /// The type that it returns.
    pub result: Type,
    /// The types of its parameters.
    pub params: Vec<Type>,
}

impl Prototype {
    /// That of a function of `program`, whose symbol is `symbol`.
    pub fn new(program: &Program, id: FunctionId, symbol: String) -> Self {
        let function = &program[id];
        Prototype {
            name: program[function.name].to_owned(),
            symbol,
            result: function.return_type,
            params: function.params.iter().map(|param| program[param].ty).collect(),
        }
    }

    /// Whether a function of USC can have these types.
    pub fn is_possible(&self) -> bool {
        matches!(self.result, Type::Int | Type::Char | Type::Void)
            && !self.params.iter().any(|param| matches!(param, Type::Void | Type::Function))
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let params: Vec<_> = self.params.iter().map(Type::to_string).collect();
        write!(f, "{} {}({})", self.result, self.name, params.join(", "))
    }
}
