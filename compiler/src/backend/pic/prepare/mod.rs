//! Turns a module into a whole program that needs nothing from outside but a way to print a byte.

mod builtins;
mod library;

pub use library::Library;

use super::Error;
use crate::ir::analysis::CallGraph;
use crate::ir::{BinaryOp, Function, FunctionId, Module, Op, Terminator, Type, Value};

/// A module with its library, and the order in which to compile it.
pub struct Whole {
    pub module: Module,
    pub library: Library,
    pub graph: CallGraph,
    /// Where the program starts. Nothing calls it.
    pub main: FunctionId,
    /// The functions that can run, each after its callees. Those that call each other are a group.
    pub groups: Vec<Vec<FunctionId>>,
}

impl Whole {
    pub fn new(original: &Module) -> Result<Whole, Error> {
        let mut module = original.clone();
        let mut main = module.main().ok_or(Error::NoMain)?;
        let library = Library::add_to(&mut module);
        let calls = CallGraph::new(original);
        let mut strings = builtins::Strings::default();
        for id in calls.components(main).into_iter().flatten() {
            let function = &original.functions[id];
            check_types(function)?;
            if !function.volatile_accesses.is_empty() {
                return Err(Error::Volatile(original.names[function.name].to_owned()));
            } else if !function.is_declaration() {
                builtins::expand(&mut module, id, library, &mut strings)?;
            } else if original.builtin(id).is_none() {
                return Err(Error::Undefined(original.names[function.name].to_owned()));
            }
        }
        if calls.call_count(main) > 0 || !module.functions[main].params.is_empty() {
            main = add_caller(&mut module, main);
        }
        let graph = CallGraph::new(&module);
        let groups = graph.components(main);
        Ok(Whole { module, library, graph, main, groups })
    }

    pub fn is_recursive(&self, group: &[FunctionId]) -> bool {
        group.len() > 1 || self.graph.callees(group[0]).contains(&group[0])
    }
}

/// Arithmetic works a byte at a time, and a truth value is a byte of all ones or all zeros.
fn check_types(function: &Function) -> Result<(), Error> {
    let is_odd =
        |ty: &Type| !matches!(ty, Type::Void | Type::Ptr | Type::Int(1 | 8 | 16 | 32 | 64));
    let odd = function.values.values().map(|value| value.ty).find(is_odd);
    // Of the other operations on truth values, none would keep that form.
    let misuses_truth = |value: Value| match function[value].op {
        Op::Binary { op: BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, .. } => false,
        Op::Binary { .. } | Op::Load { .. } => function[value].ty == Type::I1,
        Op::Store { value, .. } => function[value].ty == Type::I1,
        _ => false,
    };
    let odd = odd.or(function.instructions().any(misuses_truth).then_some(Type::I1));
    odd.map_or(Ok(()), |ty| Err(Error::Type(ty)))
}

/// Adds a function that calls `main`, so that `main` can return like any other.
fn add_caller(module: &mut Module, main: FunctionId) -> FunctionId {
    let callee = &module.functions[main];
    let (result, origin) = (callee.result, callee.origin);
    let mut caller = Function::new(module.names.intern("main.start"), result);
    let args = callee.params.iter().map(|param| caller.undef(callee[param.value].ty)).collect();
    let entry = caller.add_block(caller.name);
    let call = caller.add_value(Op::Call { callee: main, args }, result, caller.name, origin);
    caller[entry].instructions.push(call);
    caller[entry].terminator = Terminator::Return((result != Type::Void).then_some(call));
    caller[entry].origin = origin;
    module.functions.push(caller)
}
