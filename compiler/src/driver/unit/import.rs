//! The imports of the file that is being compiled, and the record that its own object will carry.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::record::{Dependency, Offer, Record, Use, checksum};
use super::{Graph, inline};
use crate::driver::source::Source;
use crate::driver::{Host, paths};
use crate::ir::{FunctionId, Module};
use crate::syntax::ast::{ExprKind, Home, Program};
use crate::syntax::{Exports, Importer, Pos, Prototype};

pub struct Imports<'a> {
    source: &'a Source<'a>,
    /// Where the file's own object belongs.
    object: &'a Path,
    graph: &'a mut Graph,
    pub host: &'a mut dyn Host,
    /// For each import of the source, its path for the record and its unit, unless it is a repeat.
    found: Vec<Option<(PathBuf, usize)>>,
    seen: FxHashSet<usize>,
}

impl Importer for Imports<'_> {
    fn import(&mut self, name: &[u8], pos: Pos) -> Result<Vec<Prototype>, String> {
        let path = paths::imported(self.source.place(pos.into()).path, name);
        let unit =
            self.graph.import(&path, self.object, self.host).map_err(|fault| fault.to_string())?;
        if !self.seen.insert(unit) {
            self.found.push(None);
            return Ok(Vec::new());
        }
        // A relative path stays true when the objects are moved together.
        let is_absolute = name.starts_with(b"/");
        let recorded =
            if is_absolute { path } else { paths::between(self.object, &path, self.host) };
        self.found.push(Some((recorded, unit)));
        Ok(self.graph.offers(unit).iter().map(|offer| offer.prototype.clone()).collect())
    }
}

impl<'a> Imports<'a> {
    pub fn new(
        source: &'a Source<'a>,
        object: &'a Path,
        graph: &'a mut Graph,
        host: &'a mut dyn Host,
    ) -> Self {
        Imports { source, object, graph, host, found: Vec::new(), seen: FxHashSet::default() }
    }

    /// Describes a program that has just been lowered. If `inlines`, first gives its module the
    /// bodies of the small functions that it imports.
    pub fn record(
        self,
        program: &Program,
        exports: Exports<'_>,
        module: &mut Module,
        inlines: bool,
    ) -> Record {
        if exports == Exports::Nothing && self.found.is_empty() {
            return Record::default();
        }
        let ids: FxHashMap<String, FunctionId> = module
            .functions
            .iter()
            .map(|(id, it)| (module.names[it.name].to_owned(), id))
            .collect();
        let offer = |id| {
            let symbol = exports.symbol(program, id).filter(|symbol| symbol != "main")?;
            let body = inline::extract(module, ids[&symbol]);
            Some(Offer { prototype: Prototype::new(program, id, symbol), body })
        };
        let offers = (exports != Exports::Nothing)
            .then(|| program.definitions().filter_map(|(id, ..)| offer(id)).collect());
        let called = called_imports(program);
        let mut imports = Vec::new();
        for (position, found) in self.found.into_iter().enumerate() {
            let Some((path, unit)) = found else { continue };
            let is_called =
                |it: &&Offer| called.contains(&(position, it.prototype.symbol.as_str()));
            let uses = self.graph.offers(unit).iter().filter(is_called).map(|offer| {
                let inlined = offer.body.as_deref().filter(|_| inlines).and_then(|body| {
                    inline::insert(module, *ids.get(&offer.prototype.symbol)?, body)?;
                    Some(checksum(body))
                });
                Use { prototype: offer.prototype.clone(), inlined }
            });
            imports.push(Dependency { path: path.into(), uses: uses.collect() });
        }
        Record { offers, imports }
    }
}

/// For each imported function that is called, the position of its import and its symbol.
fn called_imports(program: &Program) -> FxHashSet<(usize, &str)> {
    let callees = program.exprs.values().filter_map(|expr| match expr.kind {
        ExprKind::Call { callee, .. } => Some(program[callee].home),
        _ => None,
    });
    let imported = callees.filter_map(|home| match home {
        Home::Unit { import, symbol } => Some((import.as_u32() as usize, &program[symbol])),
        Home::Here | Home::C => None,
    });
    imported.collect()
}
