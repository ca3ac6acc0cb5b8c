//! Chooses the C name of each function, variable and temporary.
//!
//! A variable keeps its name unless C has a claim on it. A function that is not exported always
//! takes a prefix, since C compilers give a meaning of their own to hundreds of plain names.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::Exports;
use crate::syntax::ast::{FunctionId, Home, Name, Program};

/// The keywords of C and, for the header's sake, of C++, and the macros that compilers predefine.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char16_t char32_t char8_t class co_await co_return co_yield compl concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast enum \
    explicit export extern false float for friend goto i386 inline linux long mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public register \
    reinterpret_cast requires restrict short signed sizeof static static_assert static_cast struct \
    switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual \
    union unix unsigned using virtual volatile wchar_t xor xor_eq";

/// The helpers of the prelude.
const HELPERS: &str = "wrap_add wrap_sub wrap_mul";

pub struct Names {
    functions: SecondaryMap<FunctionId, String>,
    /// The symbol of each function that the linker sees.
    symbols: FxHashMap<FunctionId, String>,
    /// The one function that the linker sees under its C name, whatever that is.
    batch_main: Option<FunctionId>,
    variables: SecondaryMap<Name, String>,
    /// Every name of the source, and every name chosen so far.
    taken: FxHashSet<String>,
}

impl Names {
    pub fn new(program: &Program, exports: Exports<'_>, prefix: &str) -> Names {
        let mut names = Names {
            functions: SecondaryMap::new(),
            symbols: FxHashMap::default(),
            batch_main: None,
            variables: SecondaryMap::new(),
            taken: program.names.iter().map(|(_, text)| text.to_owned()).collect(),
        };
        for (id, function) in program.functions.iter() {
            let name = &program[function.name];
            let symbol = match function.home {
                Home::Unit { symbol, .. } => Some(program[symbol].to_owned()),
                _ if function.body.is_some() => exports.symbol(program, id),
                _ => Some(name.to_owned()),
            };
            let keeps_name = symbol.as_deref() == Some(name)
                && !is_reserved(name)
                && !matches!(function.home, Home::Unit { .. });
            names.functions[id] =
                if keeps_name { name.to_owned() } else { names.unused(format!("{prefix}{name}")) };
            names.symbols.extend(symbol.map(|symbol| (id, symbol)));
        }
        let kept: FxHashSet<_> =
            names.symbols.keys().map(|&id| names.functions[id].clone()).collect();
        for name in program.variables.values().map(|variable| variable.name) {
            if names.variables[name].is_empty() {
                let text = &program[name];
                names.variables[name] = match text {
                    _ if is_for_the_implementation(text) => names.unused(format!("v{text}")),
                    _ if is_reserved(text) || kept.contains(text) => names.unused(text.to_owned()),
                    _ => text.to_owned(),
                };
            }
        }
        names
    }

    /// The names of one of many programs in a file, whose `main` takes the prefix too.
    pub fn in_batch(program: &Program, prefix: &str) -> Names {
        let mut names = Names::new(program, Exports::Nothing, prefix);
        if let Some(main) = program.main() {
            names.functions[main] = format!("{prefix}main");
            names.batch_main = Some(main);
        }
        names
    }

    fn unused(&mut self, mut name: String) -> String {
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    pub fn function(&self, id: FunctionId) -> &str {
        &self.functions[id]
    }

    pub fn variable(&self, name: Name) -> &str {
        &self.variables[name]
    }

    /// Whether the linker sees the function.
    pub fn is_external(&self, id: FunctionId) -> bool {
        self.symbols.contains_key(&id)
    }

    /// A function's symbol, if that is not its C name.
    pub fn label(&self, id: FunctionId) -> Option<&str> {
        let symbol = self.symbols.get(&id).filter(|_| self.batch_main != Some(id))?;
        (symbol != self.function(id)).then_some(symbol)
    }

    /// The name of the temporary with this number.
    pub fn temporary(&self, number: usize) -> String {
        let mut name = format!("t{number}");
        while self.taken.contains(&name) {
            name.push('_');
        }
        name
    }
}

fn is_reserved(name: &str) -> bool {
    is_for_the_implementation(name)
        || RESERVED.split(' ').chain(HELPERS.split(' ')).any(|word| word == name)
}

fn is_for_the_implementation(name: &str) -> bool {
    matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
}
