//! Tail call elimination: a function that ends by calling itself jumps back to its start instead.
//!
//! The parameters become phis. A call whose result is only added to or multiplied by something
//! counts too: that operand is gathered in an *accumulator*, which every other `return` then applies.
//! A call that is passed one of the caller's own arrays stays, since both frames are needed.

use cranelift_entity::SecondaryMap;

use super::Remarks;
use crate::ir::analysis::{Cfg, Effects, Object, Regions};
use crate::ir::{
    BinaryOp, Block, CastOp, Function, FunctionId, Module, Name, Op, Replacements, Terminator,
    Value,
};

/// How many blocks may lie between a call and the `return`.
const LONGEST_PATH: usize = 64;

pub fn run(module: &mut Module, remarks: &mut Remarks) -> bool {
    let effects = Effects::new(module);
    let mut changed = false;
    for (id, function) in module.functions.iter_mut().filter(|(_, it)| it.is_optimizable()) {
        let mut calls = find(function, id, &effects, remarks);
        let operator = calls.iter().find_map(|call| call.pending).map(|(op, _)| op);
        calls.retain(|call| call.pending.is_none_or(|(op, _)| Some(op) == operator));
        for call in &calls {
            remarks.note(function[call.call].origin, "the recursive call became a jump");
        }
        if !calls.is_empty() {
            eliminate(function, &calls, operator);
            changed = true;
        }
    }
    changed
}

struct TailCall {
    block: Block,
    call: Value,
    /// What is still to be done with the result.
    pending: Option<(BinaryOp, Value)>,
}

fn find(
    function: &Function,
    id: FunctionId,
    effects: &Effects,
    remarks: &mut Remarks,
) -> Vec<TailCall> {
    let mut calls = Vec::new();
    let is_recursive =
        |value: Value| matches!(function[value].op, Op::Call { callee, .. } if callee == id);
    if !function.instructions().any(is_recursive) {
        return calls;
    }
    let regions = Regions::new(function, effects);
    let has_exposed_slot = function.instructions().any(|value| regions.is_exposed(value));
    for &block in &function.layout {
        let instructions = &function[block].instructions;
        let Some(position) = instructions.iter().rposition(|&value| is_recursive(value)) else {
            continue;
        };
        let call = instructions[position];
        let mut needs_frame = has_exposed_slot;
        function[call].op.for_each_operand(|arg| {
            needs_frame |= matches!(Object::of(function, arg), Object::Slot(_));
        });
        let obstacle = match follow(function, block, call, &instructions[position + 1..]) {
            None => "the caller has more to do afterwards",
            Some(_) if needs_frame => "the callee may use one of the caller's arrays",
            Some(tail_call) => {
                calls.push(tail_call);
                continue;
            }
        };
        remarks.note(function[call].origin, format_args!("not a tail call: {obstacle}"));
    }
    calls
}

/// Follows the result of `call` through the instructions `after` it, to a `return`.
fn follow(function: &Function, block: Block, call: Value, after: &[Value]) -> Option<TailCall> {
    let (mut result, mut pending) = (call, None);
    let mut derived = vec![call];
    for &value in after {
        let mut is_derived = false;
        function[value].op.for_each_operand(|operand| is_derived |= derived.contains(&operand));
        match function[value].op {
            _ if !is_derived && function[value].op.is_pure() && !function.may_trap(value) => {
                continue;
            }
            Op::Binary { op: op @ (BinaryOp::Add | BinaryOp::Mul), lhs, rhs }
                if pending.is_none() && (lhs == call) != (rhs == call) =>
            {
                let other = if lhs == call { rhs } else { lhs };
                (result, pending) = (value, (!derived.contains(&other)).then_some((op, other)));
                pending?;
            }
            // A `char` result is widened, and narrowed again to be returned.
            Op::Cast { op: CastOp::SExt, operand } if operand == result => {}
            Op::Cast { op: CastOp::Trunc, operand }
                if function[operand].op == (Op::Cast { op: CastOp::SExt, operand: result })
                    && function[value].ty == function[result].ty =>
            {
                result = value;
            }
            _ => return None,
        }
        derived.push(value);
    }
    is_returned(function, block, result).then_some(TailCall { block, call, pending })
}

/// Whether nothing follows `block` but jumps, phis and a `return` of `result` or of nothing.
fn is_returned(function: &Function, mut block: Block, result: Value) -> bool {
    let mut carriers = vec![result];
    for _ in 0..LONGEST_PATH {
        match function[block].terminator {
            Terminator::Return(value) => {
                return value.is_none_or(|value| carriers.contains(&value));
            }
            Terminator::Jump(next) if function.phis(next) == function[next].instructions => {
                let carries = |&&phi: &&Value| {
                    function.incoming(phi, block).is_some_and(|value| carriers.contains(&value))
                };
                let more: Vec<Value> =
                    function.phis(next).iter().filter(carries).copied().collect();
                carriers.retain(|carrier| !function.phis(next).contains(carrier));
                carriers.extend(more);
                block = next;
            }
            _ => break,
        }
    }
    false
}

fn eliminate(function: &mut Function, calls: &[TailCall], operator: Option<BinaryOp>) {
    let (start, ty, origin) = (function.entry(), function.result, function.origin);
    let entry = open_new_entry(function);
    let mut renamed = Replacements::default();
    let params: Vec<Value> = function.params.iter().map(|param| param.value).collect();
    let mut phis: Vec<Value> =
        params.iter().map(|&param| function.values.push(function[param].clone())).collect();
    params.iter().zip(&phis).for_each(|(&param, &phi)| renamed.insert(param, phi));
    let mut first_values = params;
    let accumulator = operator.map(|op| {
        first_values.push(function.int(ty, (op == BinaryOp::Mul).into()));
        (op, function.add_value(Op::Undef, ty, Name::ACCUMULATOR, origin))
    });
    phis.extend(accumulator.map(|(_, phi)| phi));
    let accumulate = |function: &mut Function, block: Block, (op, lhs), rhs| {
        let origin = function[block].origin;
        let value = function.add_value(Op::Binary { op, lhs, rhs }, ty, Name::ACCUMULATOR, origin);
        function[block].instructions.push(value);
        value
    };
    let mut entries = SecondaryMap::<Value, Vec<(Block, Value)>>::new();
    for &TailCall { block, call, pending } in calls {
        let mut next_values = Vec::new();
        function[call].op.for_each_operand(|arg| next_values.push(arg));
        if let Some(accumulator) = accumulator {
            next_values.push(match pending {
                Some((_, operand)) => accumulate(function, block, accumulator, operand),
                None => accumulator.1,
            });
        }
        phis.iter()
            .zip(next_values)
            .for_each(|(&phi, value)| entries[phi].push((block, renamed.resolve(value))));
        function[block].terminator = Terminator::Jump(start);
        // What used the result is now dead, or can no longer be reached.
        let gone = function.undef(ty);
        renamed.insert(call, gone);
    }
    for block in function.layout.clone() {
        if let (Terminator::Return(Some(result)), Some(accumulator)) =
            (&function[block].terminator, accumulator)
        {
            let total = accumulate(function, block, accumulator, *result);
            function[block].terminator = Terminator::Return(Some(total));
        }
    }
    renamed.apply(function);
    for (&phi, first) in phis.iter().zip(first_values) {
        entries[phi].insert(0, (entry, first));
        function[phi].op = Op::Phi(std::mem::take(&mut entries[phi]));
    }
    function[start].instructions.splice(0..0, phis);
    function.drop_unreachable(&Cfg::new(function));
    function.prune_phis();
}

/// Puts a new entry, with all the stack slots, in front of the old one, and gives it.
fn open_new_entry(function: &mut Function) -> Block {
    let start = function.entry();
    let entry = function.add_block(Name::ENTRY);
    function.layout.rotate_right(1);
    let instructions = std::mem::take(&mut function[start].instructions);
    (function[entry].instructions, function[start].instructions) =
        instructions.into_iter().partition(|&value| matches!(function[value].op, Op::Alloca(_)));
    (function[entry].terminator, function[start].name) = (Terminator::Jump(start), Name::RECURSE);
    entry
}
