//! The assembler's names for functions, strings and blocks.
//!
//! A function keeps its own name, for debuggers and profilers to show. Unless it is exported, its
//! symbol is local, so it may share a name with anything in the C library that the module does not
//! itself call.

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::text::{Piece, Quoted};
use crate::backend::native::{Options, System};
use crate::ir::{Builtin, FunctionId, GlobalId, Module};

/// Names that the back end or the assembler needs. A local function steps aside from these.
const RESERVED: [&str; 5] = ["memcpy", "memset", "mcount", "_mcount", "_GLOBAL_OFFSET_TABLE_"];

pub struct Symbols {
    functions: PrimaryMap<FunctionId, String>,
    /// The source's name for each function that a profiler would otherwise show by its symbol.
    aliases: FxHashMap<FunctionId, String>,
    /// How a label begins that is to be left out of the object file.
    private: String,
}

impl Symbols {
    pub fn new(module: &Module, options: &Options) -> Symbols {
        let (mark, private) = match options.target.system {
            System::Linux => ("", ".L"),
            System::MacOs => ("_", "L"),
        };
        let symbol = |id: FunctionId| {
            let function = &module.functions[id];
            let name = match module.builtin(id) {
                Some(Builtin::Memcpy) => "memcpy",
                Some(Builtin::Memset) => "memset",
                _ => &module.names[function.name],
            };
            let prefix = if function.is_declaration() { "" } else { options.prefix };
            let steps_aside = function.is_private() && RESERVED.contains(&name);
            let symbol = [mark, prefix, name, if steps_aside { ".1" } else { "" }].concat();
            quoted_if_odd(symbol)
        };
        let functions: PrimaryMap<_, _> = module.functions.keys().map(symbol).collect();
        let mut aliases = FxHashMap::default();
        if options.profile {
            let mut taken: FxHashSet<_> = functions.values().cloned().collect();
            for (id, function) in module.functions.iter().filter(|(_, it)| !it.is_declaration()) {
                let name = &module.names[function.name_in_source()];
                let alias = quoted_if_odd([mark, options.prefix, name].concat());
                if !RESERVED.contains(&name) && taken.insert(alias.clone()) {
                    aliases.insert(id, alias);
                }
            }
        }
        Symbols { functions, aliases, private: [private, options.prefix].concat() }
    }

    pub fn alias(&self, id: FunctionId) -> Option<&str> {
        self.aliases.get(&id).map(String::as_str)
    }

    pub fn function(&self, id: FunctionId) -> &str {
        &self.functions[id]
    }

    /// The address of a byte of a global.
    pub fn global(&self, id: GlobalId, offset: u32) -> impl Piece + Copy {
        (self.private("str"), id.as_u32(), (offset != 0).then_some(("+", offset)))
    }

    pub fn block(&self, function: FunctionId, number: u32) -> impl Piece + Copy {
        (self.private("B"), function.as_u32(), "_", number)
    }

    pub fn start(&self, function: FunctionId) -> impl Piece + Copy {
        (self.private("start"), function.as_u32())
    }

    pub fn end(&self, function: FunctionId) -> impl Piece + Copy {
        (self.private("end"), function.as_u32())
    }

    pub fn private<'a>(&'a self, name: &'a str) -> impl Piece + Copy {
        (self.private.as_str(), name)
    }
}

/// Quotes a symbol that has unusual characters.
fn quoted_if_odd(symbol: String) -> String {
    let is_plain = !symbol.starts_with(|first: char| first.is_ascii_digit())
        && symbol.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    if is_plain {
        return symbol;
    }
    let mut quoted = String::new();
    Quoted(symbol.as_bytes()).write(&mut quoted);
    quoted
}
