//! Copies a function, with all that it calls and the strings that it uses, into another module.

use rustc_hash::FxHashMap;

use super::{Builtin, Extension, Function, FunctionId, Global, Linkage, Module, Name, Op, Origin};

impl Module {
    /// Makes the declaration `place` a private copy of the function `root` of `donor`, which must
    /// have its signature. What that calls, directly or not, must be defined in `donor` or built in.
    ///
    /// The copies have no local names and take the origin of `place`, so they depend on nothing
    /// else in the donor's source.
    pub fn transplant(&mut self, place: FunctionId, donor: &Module, root: FunctionId) {
        let (name, origin) = (self.functions[place].name, self.functions[place].origin);
        let mut places = FxHashMap::from_iter([(root, place)]);
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let mut copy = anonymous(&donor.functions[id], origin);
            copy.name = self.functions[places[&id]].name;
            for call in donor.functions[id].instructions() {
                let Op::Call { callee, .. } = &mut copy[call].op else { continue };
                let (old, count) = (*callee, places.len());
                *callee = *places.entry(old).or_insert_with(|| match donor.builtin(old) {
                    Some(builtin) => self.find_or_declare(builtin),
                    None => {
                        pending.push(old);
                        let name = self.names.intern(&format!("{}.{count}", &self.names[name]));
                        self.functions.push(Function::new(name, donor.functions[old].result))
                    }
                });
            }
            copy.renumber_globals(|old| {
                let name = self.names.intern(&format!(".copy.{}", self.globals.len()));
                self.globals.push(Global { name, bytes: donor.globals[old].bytes.clone() })
            });
            self.functions[places[&id]] = copy;
        }
    }

    fn find_or_declare(&mut self, builtin: Builtin) -> FunctionId {
        let known = self.functions.keys().find(|&id| self.builtin(id) == Some(builtin));
        known.unwrap_or_else(|| self.declare(builtin))
    }
}

fn anonymous(function: &Function, origin: Origin) -> Function {
    let mut copy = function.clone();
    (copy.source_name, copy.linkage, copy.origin) = (Name::NONE, Linkage::Private, origin);
    copy.result_extension = Extension::None;
    copy.values.values_mut().for_each(|data| (data.name, data.origin) = (Name::NONE, origin));
    copy.blocks.values_mut().for_each(|data| (data.name, data.origin) = (Name::NONE, origin));
    copy
}
