//! Edits that preserve a program's behavior, and could hide missing work from an IR check.

use uscc::ir::analysis::{Cfg, Dominators, Loops};
use uscc::ir::{Block, Function, Module, Op, Terminator, Type, Value};

/// Renames each function `f` to `f.body`, and defines `f` as a stub that calls it.
pub fn move_bodies_behind_stubs(module: &mut Module) {
    for id in module.functions.keys().collect::<Vec<_>>() {
        let mut body = module.functions[id].clone();
        if body.is_declaration() {
            continue;
        }
        let (mut stub, name, origin) =
            (Function::new(body.name, body.result), body.name, body.origin);
        let parameters = body.params.iter();
        let args = parameters
            .map(|param| stub.add_param(body[param.value].ty, param.pointee, name))
            .collect();
        body.name = module.names.intern(&format!("{}.body", &module.names[name]));
        let callee = module.functions.push(body);
        let call = stub.add_value(Op::Call { callee, args }, stub.result, name, origin);
        let entry = stub.add_block(name);
        stub[entry].instructions.push(call);
        stub[entry].terminator = Terminator::Return((stub.result != Type::Void).then_some(call));
        module.functions[id] = stub;
    }
}

/// Makes each instruction in a loop read its invariant integer operands through a trivial phi.
pub fn hide_operands_behind_phis(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let parent_blocks = function.homes();
    for value in function.instructions().collect::<Vec<_>>() {
        let Some(enclosing) = loops.innermost(parent_blocks[value].unwrap()) else { continue };
        let mut op = function[value].op.clone();
        if !op.is_pure() {
            continue;
        }
        op.for_each_operand_mut(|operand| {
            let is_invariant =
                parent_blocks[*operand].is_none_or(|block| !loops.contains(enclosing, block));
            if is_invariant && function[*operand].ty != Type::Ptr {
                let is_back_edge = |block| loops.contains(enclosing, block);
                *operand =
                    insert_trivial_phi(function, loops.header(enclosing), *operand, is_back_edge);
            }
        });
        function[value].op = op;
    }
}

/// Leaves a phi for an unchanged, returned parameter in a loop that has a join in it, as SSA
/// construction does if it does not revisit the users of a phi that it removes.
pub fn leave_cascaded_phi(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let returned_parameter =
        function.layout.iter().find_map(|&block| match function[block].terminator {
            Terminator::Return(Some(value)) if matches!(function[value].op, Op::Param(_)) => {
                Some(value)
            }
            _ => None,
        });
    let Some(parameter) = returned_parameter else { return };
    for block in function.layout.clone() {
        if let Some(enclosing) = loops.innermost(block)
            && block != loops.header(enclosing)
            && cfg.predecessors(block).len() > 1
        {
            let is_back_edge = |block| loops.contains(enclosing, block);
            insert_trivial_phi(function, loops.header(enclosing), parameter, is_back_edge);
        }
    }
}

fn insert_trivial_phi(
    function: &mut Function,
    header: Block,
    input: Value,
    is_back_edge: impl Fn(Block) -> bool,
) -> Value {
    let data = function[input].clone();
    let phi = function.add_value(Op::Phi(Vec::new()), data.ty, data.name, data.origin);
    let select_input = |&block: &Block| (block, if is_back_edge(block) { phi } else { input });
    function[phi].op =
        Op::Phi(Cfg::new(function).predecessors(header).iter().map(select_input).collect());
    function[header].instructions.insert(0, phi);
    phi
}
