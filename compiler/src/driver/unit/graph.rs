//! The objects of one program: a depth-first walk along imports, which reads each file once and
//! checks that what its importers were compiled against is still there.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::fault::{Fault, Flaw};
use super::object::Object;
use super::record::{Offer, Use, checksum};
use crate::backend::native::Target;
use crate::driver::{Host, MAX_INPUT_BYTES, paths};
use crate::syntax::{self, Mode};

pub struct Graph {
    target: Target,
    /// Each object by its real path, after all that it imports.
    nodes: IndexMap<PathBuf, Node>,
    /// The real paths of the chain of importers that is being followed.
    open: IndexSet<PathBuf>,
}

pub struct Node {
    /// Where it is read from.
    pub path: PathBuf,
    pub object: Object,
    /// The position in the graph of each unit that its record imports.
    pub imports: Vec<usize>,
}

impl Graph {
    pub fn new(target: Target) -> Graph {
        Graph { target, nodes: IndexMap::new(), open: IndexSet::new() }
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.values()
    }

    /// The path from which each object was read.
    pub fn list_paths(&self) -> impl Iterator<Item = &Path> {
        self.nodes().map(|node| node.path.as_path())
    }

    /// The functions of a unit that has been imported.
    pub fn offers(&self, unit: usize) -> &[Offer] {
        self.nodes[unit].object.offers().unwrap_or_default()
    }

    /// Adds a unit that the source of the object `importer` names, and gives its position.
    pub fn import(
        &mut self,
        path: &Path,
        importer: &Path,
        host: &mut dyn Host,
    ) -> Result<usize, Fault> {
        self.open.insert(paths::real(importer, host));
        let unit = self.unit(path, host);
        self.open.clear();
        unit
    }

    /// Adds any object, which is read from `path` and belongs at `home`, and gives its position.
    pub fn add(&mut self, path: &Path, home: &Path, host: &mut dyn Host) -> Result<usize, Fault> {
        let real = paths::real(home, host);
        if let Some(known) = self.nodes.get_index_of(&real) {
            return Ok(known);
        }
        self.enter(&real, host)?;
        let object = match Object::read(path, self.target, host) {
            Ok(object) => object,
            Err(flaw) => {
                if matches!(flaw, Flaw::Missing) {
                    self.look_for_cycle(&real, &mut IndexSet::new(), host)?;
                }
                return Err(Fault::Object { path: path.into(), flaw });
            }
        };
        let mut imports = Vec::new();
        for dependency in object.open_record().iter().flat_map(|record| &record.imports) {
            let imported = real.with_file_name("").join(&dependency.path);
            let unit = self.unit(&imported, host).map_err(|fault| match fault {
                Fault::Object { path, flaw } => {
                    Fault::Imported { path, importer: home.into(), flaw }
                }
                other => other,
            })?;
            if let Some(change) = self.change(unit, &dependency.uses) {
                return Err(Fault::Stale { importer: home.into(), change });
            }
            imports.push(unit);
        }
        self.open.pop();
        Ok(self.nodes.insert_full(real, Node { path: path.into(), object, imports }).0)
    }

    fn unit(&mut self, path: &Path, host: &mut dyn Host) -> Result<usize, Fault> {
        let path = paths::shown(path, host);
        let unit = self.add(&path, &path, host)?;
        self.nodes[unit].object.offers().map_err(|flaw| Fault::Object { path, flaw })?;
        Ok(unit)
    }

    fn enter(&mut self, real: &Path, host: &dyn Host) -> Result<(), Fault> {
        let (first, is_new) = self.open.insert_full(real.into());
        if is_new {
            return Ok(());
        }
        let cycle = self.open[first..].iter().chain([&self.open[first]]);
        Err(Fault::Cycle(cycle.map(|path| paths::shown(path, host).with_extension("")).collect()))
    }

    /// Follows the imports of a missing object's source: in a cycle, no unit can be compiled first.
    fn look_for_cycle(
        &mut self,
        real: &Path,
        seen: &mut IndexSet<PathBuf>,
        host: &mut dyn Host,
    ) -> Result<(), Fault> {
        let source = real.with_extension("usc");
        if !seen.insert(real.into()) || !host.is_file(&source) {
            return Ok(());
        }
        let text = syntax::decode_source(host.read(&source, MAX_INPUT_BYTES).unwrap_or_default());
        let imports = syntax::parse(&text, Mode::ParseOnly).map(|program| program.imports);
        for import in imports.unwrap_or_default().values() {
            let imported = paths::real(&paths::imported(&source, &import.name), host);
            self.enter(&imported, host)?;
            self.look_for_cycle(&imported, seen, host)?;
            self.open.pop();
        }
        Ok(())
    }

    /// How a unit differs from what an importer took from it, if it does.
    fn change(&self, unit: usize, uses: &[Use]) -> Option<String> {
        let offers: FxHashMap<_, _> =
            self.offers(unit).iter().map(|offer| (&offer.prototype.name, offer)).collect();
        let path = self.nodes[unit].path.display();
        uses.iter().find_map(|Use { prototype: old, inlined }| {
            let Some(Offer { prototype: new, body }) = offers.get(&old.name) else {
                return Some(format!("it calls {old}, which {path} no longer has"));
            };
            if (old.result, &old.params) != (new.result, &new.params) {
                Some(format!("it calls {old}, which in {path} is now {new}"))
            } else if old.symbol != new.symbol {
                Some(format!(
                    "it calls {}, whose symbol in {path} is now {}",
                    old.symbol, new.symbol
                ))
            } else if inlined.is_some() && *inlined != body.as_deref().map(checksum) {
                Some(format!("it inlined {old}, whose body in {path} has changed"))
            } else {
                None
            }
        })
    }
}
