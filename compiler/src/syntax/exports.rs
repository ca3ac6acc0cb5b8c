//! Which of a file's functions other objects can call, and under which symbols.

use rustc_hash::FxHashSet;

use super::ast::{FunctionId, Home, Program, Type};

/// What a file offers to other objects, besides `main`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exports<'a> {
    /// Nothing.
    #[default]
    Nothing,
    /// Every function, to files that import the unit of this name.
    Unit(&'a str),
    /// Every function under its own name, to C, and with an underscore after it, to Fortran.
    OwnNames,
}

impl Exports<'_> {
    /// The symbol under which a definition is exported, if it is. A unit's symbols spell out their
    /// types, as in `maths.gcd.iii`, so that no linker can join a call to a changed function.
    pub fn symbol(self, program: &Program, id: FunctionId) -> Option<String> {
        let (function, name) = (&program[id], &program[program[id].name]);
        match self {
            _ if name == "main" => Some(name.into()),
            Exports::Nothing => None,
            Exports::OwnNames => Some(name.into()),
            Exports::Unit(unit) => {
                let params = function.params.iter().map(|param| program[param].ty);
                let types: String =
                    [function.return_type].into_iter().chain(params).map(letter).collect();
                Some(format!("{unit}.{name}.{types}"))
            }
        }
    }

    /// Each symbol that Fortran can call, with the function that it leads to. Fortran compilers
    /// fold names to lower case, so that spelling is offered too where nothing else has it.
    ///
    /// # Errors
    ///
    /// A function whose name is another's with an underscore after it.
    pub fn fortran_symbols(
        self,
        program: &Program,
    ) -> Result<Vec<(FunctionId, String)>, FunctionId> {
        let mut symbols = Vec::new();
        if self != Exports::OwnNames {
            return Ok(symbols);
        }
        let names = program.definitions().map(|(id, function, _)| (id, &program[function.name]));
        symbols.extend(
            names.filter(|&(_, name)| name != "main").map(|(id, name)| (id, format!("{name}_"))),
        );
        let mut taken: FxHashSet<String> =
            symbols.iter().map(|(_, symbol)| symbol.clone()).collect();
        let mut others = Vec::new();
        for (id, function) in program.functions.iter() {
            let symbol = match function.home {
                Home::Unit { symbol, .. } => &program[symbol],
                Home::Here | Home::C => &program[function.name],
            };
            if taken.contains(symbol) {
                return Err(id);
            }
            others.push(symbol.to_owned());
        }
        taken.extend(others);
        let folded = symbols.iter().map(|(id, symbol)| (*id, symbol.to_ascii_lowercase()));
        let folded: Vec<_> = folded.filter(|(_, symbol)| taken.insert(symbol.clone())).collect();
        Ok([symbols, folded].concat())
    }
}

fn letter(ty: Type) -> char {
    match ty {
        Type::Int => 'i',
        Type::Char => 'c',
        Type::IntArray => 'I',
        Type::CharArray => 'C',
        Type::Void | Type::Function => 'v',
    }
}
