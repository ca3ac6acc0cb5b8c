//! Further ways into an exported function, each of which adapts its arguments and calls it.

use super::checks::Bounds;
use super::{Unit, element_of, get_c_extension, value_type};
use crate::ir::{Function, Linkage, Name, Op, Storage, Terminator, Type};
use crate::syntax::ast;

/// How an entry takes scalars.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    ByValue,
    /// By their addresses, as Fortran passes them.
    ByReference,
}

impl Unit<'_> {
    /// Adds an entry called `symbol` to a function that has been translated.
    pub(super) fn add_entry(&mut self, id: ast::FunctionId, symbol: &str, passing: Passing) {
        let source = &self.program[id];
        let result = value_type(source.return_type);
        let mut entry = Function::new(self.module.names.intern(symbol), result);
        (entry.linkage, entry.origin) = (Linkage::Exported, source.pos.into());
        entry.result_extension = get_c_extension(source.return_type);
        let block = entry.add_block(Name::ENTRY);
        let emit = |entry: &mut Function, op, ty| {
            let value = entry.add_value(op, ty, Name::NONE, entry.origin);
            entry[block].instructions.push(value);
            value
        };
        let (mut args, mut bounds) = (Vec::new(), Vec::new());
        for param in source.params.iter().map(|param| self.program[param]) {
            let (ty, name) = (value_type(param.ty), self.name(param.name));
            if ty != Type::Ptr && passing == Passing::ByReference {
                let address = entry.add_param(Type::Ptr, Storage::scalar(ty), name);
                args.push(emit(&mut entry, Op::Load { address }, ty));
            } else {
                args.push(entry.add_param(ty, element_of(param.ty), name));
            }
            if ty == Type::Ptr && self.takes_bounds(source) {
                let Bounds { offset, length } = Bounds::unknown(&mut entry);
                bounds.extend([offset, length]);
            }
        }
        let call = Op::Call { callee: self.function(id), args: [args, bounds].concat().into() };
        let value = emit(&mut entry, call, result);
        entry[block].terminator = Terminator::Return((result != Type::Void).then_some(value));
        self.module.functions.push(entry);
    }
}
