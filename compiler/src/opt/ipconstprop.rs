//! Constant arguments: a parameter that every call gives the same constant becomes that constant.
//!
//! Callers are taken before their callees, so a constant passes down a whole chain of calls. A
//! recursive call that hands a parameter on unchanged does not count against it.

use cranelift_entity::SecondaryMap;

use super::Remarks;
use crate::ir::analysis::CallGraph;
use crate::ir::{FunctionId, Module, Op, Replacements, Value, ValueData};

pub fn run(module: &mut Module, remarks: &mut Remarks) -> bool {
    let mut calls = SecondaryMap::<FunctionId, Vec<(FunctionId, Value)>>::new();
    for (caller, function) in module.functions.iter() {
        for value in function.instructions() {
            if let Op::Call { callee, .. } = function[value].op {
                calls[callee].push((caller, value));
            }
        }
    }
    let mut changed = false;
    for &id in CallGraph::new(module).bottom_up().iter().rev() {
        if !module.functions[id].is_private() {
            continue;
        }
        let uses = std::cell::OnceCell::new();
        let mut replacements = Replacements::default();
        for position in 0..module.functions[id].params.len() {
            let Some(constant) = only_argument(module, id, position, &calls[id]) else { continue };
            let function = &mut module.functions[id];
            let param = function.params[position].value;
            if uses.get_or_init(|| function.use_counts())[param] > 0 {
                let name = &module.names[function[param].name];
                remarks.note(function.origin, format_args!("every call passes the same '{name}'"));
                replacements.insert(param, function.constant_like(&constant));
            }
        }
        changed |= replacements.apply(&mut module.functions[id]);
    }
    changed
}

fn only_argument(
    module: &Module,
    callee: FunctionId,
    position: usize,
    calls: &[(FunctionId, Value)],
) -> Option<ValueData> {
    let mut args = calls.iter().filter_map(|&(caller, call)| {
        let function = &module.functions[caller];
        let Op::Call { args, .. } = &function[call].op else { return None };
        let arg = &function[args[position]];
        (caller != callee || arg.op != Op::Param(position as u32)).then_some(arg)
    });
    let first = args.next().filter(|first| first.op.is_constant())?;
    args.all(|other| other.op == first.op).then(|| first.clone())
}
