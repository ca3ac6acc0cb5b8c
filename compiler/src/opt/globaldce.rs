//! Removes the functions that no call leads to from `main` or from an exported function.

use cranelift_entity::SecondaryMap;

use super::Remarks;
use crate::ir::analysis::CallGraph;
use crate::ir::{FunctionId, Module, Op};

pub fn run(module: &mut Module, remarks: &mut Remarks) -> bool {
    let roots = module.functions.keys().filter(|&id| module.functions[id].is_exported());
    let needed = CallGraph::new(module).reachable(roots);
    if module.functions.keys().all(|id| needed.contains(id)) {
        return false;
    }
    for (id, function) in module.functions.iter() {
        if !needed.contains(id) && !function.is_declaration() {
            remarks.note(function.origin, "removed a function that is no longer called");
        }
    }
    retain_functions(module, |id| needed.contains(id));
    true
}

/// Removes each function for which `is_needed` is false. No remaining function may call one.
pub fn retain_functions(module: &mut Module, is_needed: impl Fn(FunctionId) -> bool) {
    let mut new_ids = SecondaryMap::new();
    for (id, function) in std::mem::take(&mut module.functions) {
        if is_needed(id) {
            new_ids[id] = Some(module.functions.push(function));
        }
    }
    for data in module.functions.values_mut().flat_map(|function| function.values.values_mut()) {
        if let Op::Call { callee, .. } = &mut data.op {
            // A call with no new callee is itself no longer in any block.
            *callee = new_ids[*callee].unwrap_or(*callee);
        }
    }
}
