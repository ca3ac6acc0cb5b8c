//! From a checked syntax tree to IR.
//!
//! The code is as plain as the source: nothing is folded, and every condition is an `int` compared
//! with zero. Blocks and values are named as the course's compiler names them, so that students
//! can lay their IR beside this.

mod builder;
mod checks;
mod entry;
mod expression;
mod ssa;
mod statement;
mod symbols;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{self, Builtin, Extension, Global, Linkage, Module, Name, Origin, Storage, Type};
use crate::syntax::ast::{self, Home, Program};
use crate::syntax::{Exports, Pos};
use builder::Builder;
pub use checks::clash_with_checks;
use entry::Passing;

/// Where scalar variables live. Arrays are always in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scalars {
    /// In SSA values, joined by phis. A function that would exceed
    /// [its budget](ir::Function::compute_phi_budget) of phis uses slots instead.
    #[default]
    Ssa,
    /// In a stack slot each, read by loads and written by stores.
    Slots,
}

/// The choices that shape the IR.
#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    /// Where scalar variables live.
    pub scalars: Scalars,
    /// What other objects can call.
    pub exports: Exports<'a>,
    /// If subscripts and divisions are to be checked, how a failure names a position.
    pub checks: Option<&'a dyn Fn(Pos) -> Vec<u8>>,
}

/// Translates a whole program that was parsed with checks on.
pub fn lower(program: &Program, scalars: Scalars) -> Module {
    lower_with(program, Settings { scalars, ..Settings::default() })
}

/// Translates a program or a unit that was parsed with checks on.
pub fn lower_with(program: &Program, settings: Settings<'_>) -> Module {
    let mut unit = Unit::new(program, settings);
    for (id, _, body) in program.definitions() {
        unit.define(id, body);
    }
    for (id, symbol) in settings.exports.fortran_symbols(program).unwrap_or_default() {
        unit.add_entry(id, &symbol, Passing::ByReference);
    }
    unit.module
}

/// The module being made, and what each name of the program has become in it.
struct Unit<'a> {
    program: &'a Program,
    settings: Settings<'a>,
    module: Module,
    failure_routine: Option<ir::FunctionId>,
    functions: SecondaryMap<ast::FunctionId, Option<ir::FunctionId>>,
    builtins: [Option<ir::FunctionId>; Builtin::ALL.len()],
    names: SecondaryMap<ast::Name, Option<Name>>,
}

impl<'a> Unit<'a> {
    fn new(program: &'a Program, settings: Settings<'a>) -> Self {
        let mut unit = Unit {
            program,
            settings,
            module: Module::default(),
            failure_routine: None,
            functions: SecondaryMap::new(),
            builtins: Default::default(),
            names: SecondaryMap::new(),
        };
        for (id, text) in program.strings.iter() {
            let name = if id.index() == 0 { ".str".into() } else { format!(".str.{}", id.index()) };
            let name = unit.module.names.intern(&name);
            unit.module.globals.push(Global { name, bytes: [text, b"\0"].concat() });
        }
        let prints = |expr: &ast::Expr| {
            matches!(expr.kind, ast::ExprKind::Call { callee: ast::FunctionId::PRINTF, .. })
        };
        if program.exprs.values().any(prints) {
            unit.functions[ast::FunctionId::PRINTF] = Some(unit.builtin(Builtin::Printf));
        }
        unit
    }

    fn define(&mut self, id: ast::FunctionId, body: ast::Block) {
        let source = &self.program[id];
        let (name, export) =
            (&self.program[source.name], self.settings.exports.symbol(self.program, id));
        // A function that takes bounds is reached from outside through an entry that supplies them.
        let entry = export.as_ref().filter(|_| self.takes_bounds(source));
        let (symbol, linkage) = match &export {
            Some(symbol) if entry.is_some() => {
                (format!("{symbol}.checked").into(), Linkage::Private)
            }
            Some(symbol) if name != "main" => (symbol.into(), Linkage::Exported),
            _ => (symbols::function_symbol(name, self.settings.checks.is_some()), Linkage::Program),
        };
        let mut function =
            ir::Function::new(self.module.names.intern(&symbol), value_type(source.return_type));
        (function.source_name, function.linkage, function.origin) =
            (self.name(source.name), linkage, source.pos.into());
        if linkage == Linkage::Exported {
            function.result_extension = get_c_extension(source.return_type);
        }
        // The declaration holds the function's place, ahead of any builtin that its body brings in.
        let place = self.module.functions.push(function.clone());
        self.functions[id] = Some(place);
        let lowered = [self.settings.scalars, Scalars::Slots].into_iter().find_map(|scalars| {
            let mut builder = Builder::new(self, source, function.clone(), scalars);
            builder.block(body);
            builder.finish()
        });
        self.module.functions[place] = lowered.expect("variables in stack slots need no phis");
        if let Some(symbol) = entry {
            self.add_entry(id, symbol, Passing::ByValue);
        }
    }

    /// What a function has become. One from outside is declared on its first use.
    fn function(&mut self, id: ast::FunctionId) -> ir::FunctionId {
        if let Some(known) = self.functions[id] {
            return known;
        }
        let source = &self.program[id];
        let symbol = match source.home {
            Home::Unit { symbol, .. } => symbol,
            Home::Here | Home::C => source.name,
        };
        let mut function = ir::Function::new(self.name(symbol), value_type(source.return_type));
        function.origin = source.pos.into();
        for ty in source.params.iter().map(|param| self.program[param].ty) {
            function.add_param(value_type(ty), element_of(ty), Name::NONE);
        }
        // clang's code relies on its caller to extend a `char`. The result is left unmarked,
        // because gcc's code need not extend it.
        if matches!(source.home, Home::C) {
            for (param, id) in function.params.iter_mut().zip(source.params.iter()) {
                param.extension = get_c_extension(self.program[id].ty);
            }
        }
        *self.functions[id].insert(self.module.functions.push(function))
    }

    /// The declaration of a builtin, added on its first use.
    fn builtin(&mut self, builtin: Builtin) -> ir::FunctionId {
        *self.builtins[builtin as usize].get_or_insert_with(|| self.module.declare(builtin))
    }

    fn name(&mut self, name: ast::Name) -> Name {
        *self.names[name].get_or_insert_with(|| self.module.names.intern(&self.program[name]))
    }
}

fn value_type(ty: ast::Type) -> Type {
    match ty {
        ast::Type::Int => Type::I32,
        ast::Type::Char => Type::I8,
        ast::Type::IntArray | ast::Type::CharArray => Type::Ptr,
        ast::Type::Void | ast::Type::Function => Type::Void,
    }
}

/// The extension that C code may expect of a value of type `ty` that it receives.
fn get_c_extension(ty: ast::Type) -> Extension {
    if ty == ast::Type::Char { Extension::Sign } else { Extension::None }
}

/// One element of an array of this type.
fn element_of(array: ast::Type) -> Storage {
    Storage::scalar(value_type(array.element()))
}

impl From<Pos> for Origin {
    fn from(pos: Pos) -> Origin {
        Origin(pos.0)
    }
}
