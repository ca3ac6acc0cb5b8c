//! Inlining: a call is replaced by a copy of the function's body.
//!
//! Callees are taken before their callers, so a body is final when it is copied. A function is
//! inlined if it is small, or private and called once. A small recursive function is inlined into
//! itself, one level deep. Arrays move to the caller's frame, so large ones hold a function back.
//!
//! A private function is removed as soon as its only call is inlined. Otherwise every function of a
//! long call chain would keep a copy of those below it.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Remarks;
use super::edit::LoopNest;
use super::globaldce::retain_functions;
use crate::ir::analysis::CallGraph;
use crate::ir::{
    Block, Function, FunctionId, Module, Name, Op, Replacements, Terminator, Type, Value, Word,
};

/// Sizes, in instructions. A tiny function is no larger than a call of it.
const TINY: usize = 4;
const SMALL: usize = 30;
const SMALL_IN_LOOP: usize = 120;
const LARGEST_CALLER: usize = 1500;
/// The most bytes of arrays that inlining may add to a frame.
const FRAME_GROWTH: u64 = 4096;

pub fn run(module: &mut Module, remarks: &mut Remarks) -> bool {
    let graph = CallGraph::new(module);
    let mut measures = SecondaryMap::<FunctionId, Measure>::new();
    let mut removed = EntitySet::new();
    let mut changed = false;
    for &id in graph.bottom_up() {
        measures[id] = Measure::of(&module.functions[id]);
        let chosen = choose(module, &graph, &measures, id, remarks);
        if chosen.is_empty() {
            continue;
        }
        let get_callee = |&call: &Value| match module.functions[id][call].op {
            Op::Call { callee, .. } => Some(callee),
            _ => None,
        };
        let callees: Vec<_> = chosen.iter().filter_map(get_callee).collect();
        module.functions[id] = expand(module, id, &chosen);
        measures[id] = Measure::of(&module.functions[id]);
        changed = true;
        // Inlining a function into itself copies its other calls, so their callees are still used.
        if callees.contains(&id) {
            continue;
        }
        for callee in callees {
            let function = &mut module.functions[callee];
            if graph.call_count(callee) == 1 && function.is_private() {
                remarks.note(function.origin, "removed a function that is no longer called");
                *function = Function::new(function.name, function.result);
                removed.insert(callee);
            }
        }
    }
    if !removed.is_empty() {
        retain_functions(module, |id| !removed.contains(id));
    }
    changed
}

#[derive(Clone, Copy, Default)]
struct Measure {
    size: usize,
    frame: u64,
    /// False for a function that is not optimizable, or that makes stack slots as it goes.
    can_copy: bool,
}

impl Measure {
    fn of(function: &Function) -> Measure {
        let mut measure =
            Measure { size: function.layout.len(), frame: 0, can_copy: function.is_optimizable() };
        for &block in &function.layout {
            for &value in &function[block].instructions {
                match function[value].op {
                    Op::Alloca(storage) if block == function.entry() => {
                        measure.frame += storage.bytes()
                    }
                    Op::Alloca(_) => measure.can_copy = false,
                    Op::Phi(_) => {}
                    _ => measure.size += 1,
                }
            }
        }
        measure
    }
}

/// The calls to inline into `caller`, sorted.
fn choose(
    module: &Module,
    graph: &CallGraph,
    measures: &SecondaryMap<FunctionId, Measure>,
    caller: FunctionId,
    remarks: &mut Remarks,
) -> Vec<Value> {
    let function = &module.functions[caller];
    let nest = std::cell::LazyCell::new(|| LoopNest::new(function));
    let mut size = measures[caller].size;
    let mut frame_room = if graph.heads_cycle(caller) { 0 } else { FRAME_GROWTH };
    let mut chosen = Vec::new();
    for &block in &function.layout {
        for &call in &function[block].instructions {
            let Op::Call { callee, .. } = function[call].op else { continue };
            let measure = measures[callee];
            if !measure.can_copy {
                continue;
            }
            let is_only_call =
                graph.call_count(callee) == 1 && module.functions[callee].is_private();
            let limit = match module.word {
                _ if is_only_call && callee != caller => LARGEST_CALLER,
                Word::Byte => TINY,
                _ if callee != caller && nest.loops.depth(block) > 0 => SMALL_IN_LOOP,
                _ => SMALL,
            };
            let obstacle = if graph.heads_cycle(callee) && callee != caller {
                "it is recursive"
            } else if function[block].terminator == Terminator::Unreachable {
                "the program ends there"
            } else if measure.size > limit {
                "it is too large"
            } else if measure.size > TINY && size + measure.size > LARGEST_CALLER {
                "the caller is too large"
            } else if measure.frame > frame_room {
                "its arrays would enlarge the caller's frame"
            } else {
                (size, frame_room) = (size + measure.size, frame_room - measure.frame);
                chosen.push(call);
                ""
            };
            let name = &module.names[module.functions[callee].name];
            match obstacle {
                "" => remarks.note(function[call].origin, format_args!("inlined '{name}'")),
                why => {
                    remarks.note(function[call].origin, format_args!("'{name}' not inlined: {why}"))
                }
            }
        }
    }
    chosen.sort_unstable();
    chosen
}

/// The function `id` with the `chosen` calls replaced by bodies.
fn expand(module: &Module, id: FunctionId, chosen: &[Value]) -> Function {
    let mut function = module.functions[id].clone();
    let mut results = Replacements::default();
    let mut moved_to = SecondaryMap::new();
    let mut slots = Vec::new();
    for block in std::mem::take(&mut function.layout) {
        function.layout.push(block);
        let end = (std::mem::take(&mut function[block].terminator), function[block].origin);
        let mut current = block;
        for value in std::mem::take(&mut function[block].instructions) {
            match function[value].op {
                Op::Call { callee, .. } if chosen.binary_search(&value).is_ok() => {
                    let result;
                    (current, result) = splice(
                        &mut function,
                        current,
                        value,
                        &module.functions[callee],
                        &mut slots,
                    );
                    results.insert(value, result);
                }
                _ => function[current].instructions.push(value),
            }
        }
        (function[current].terminator, function[current].origin) = end;
        moved_to[block] = Some(current);
    }
    let entry = function.entry();
    function[entry].instructions.splice(0..0, slots);
    function.rename_sources(&moved_to);
    results.apply(&mut function);
    function.remove_trivial_phis();
    function
}

/// Ends `from` with a jump to a copy of `callee`. Gives the block where the caller goes on, and the
/// result. The copy's stack slots are added to `slots`.
fn splice(
    function: &mut Function,
    from: Block,
    call: Value,
    callee: &Function,
    slots: &mut Vec<Value>,
) -> (Block, Value) {
    let values = copy_values(function, call, callee);
    let value = |old: Value| values[old].expect("every value in use has been copied");
    let mut blocks = SecondaryMap::with_default(from);
    callee.layout.iter().for_each(|&block| blocks[block] = function.add_block(callee[block].name));
    let after = function.add_block(Name::RETURNED);
    let mut returns = Vec::new();
    for &block in &callee.layout {
        let mut data = callee[block].clone();
        data.instructions.retain_mut(|instruction| {
            *instruction = value(*instruction);
            let op = &mut function[*instruction].op;
            op.for_each_operand_mut(|operand| *operand = value(*operand));
            match op {
                Op::Phi(incoming) => {
                    incoming.iter_mut().for_each(|(from, _)| *from = blocks[*from])
                }
                Op::Alloca(_) => slots.push(*instruction),
                _ => {}
            }
            !matches!(op, Op::Alloca(_))
        });
        data.terminator.operands_mut().iter_mut().for_each(|operand| *operand = value(*operand));
        data.terminator.for_each_successor_mut(|target| *target = blocks[*target]);
        if let Terminator::Return(result) = data.terminator {
            returns.extend(result.map(|result| (blocks[block], result)));
            data.terminator = Terminator::Jump(after);
        }
        function[blocks[block]] = data;
    }
    let (ty, name, origin) = (function[call].ty, function[call].name, function[call].origin);
    (function[from].terminator, function[from].origin) =
        (Terminator::Jump(blocks[callee.entry()]), origin);
    if ty == Type::Void || returns.is_empty() {
        return (after, function.undef(ty));
    }
    let result = function.add_value(Op::Phi(returns), ty, name, origin);
    function[after].instructions.push(result);
    (after, result)
}

/// What each value of `callee` becomes in `function`. Copied instructions keep their old operands.
fn copy_values(
    function: &mut Function,
    call: Value,
    callee: &Function,
) -> SecondaryMap<Value, Option<Value>> {
    let mut values = SecondaryMap::with_capacity(callee.values.len());
    let mut params = callee.params.iter();
    function[call].op.for_each_operand(|arg| {
        params.next().into_iter().for_each(|param| values[param.value] = Some(arg));
    });
    callee
        .instructions()
        .for_each(|old| values[old] = Some(function.values.push(callee[old].clone())));
    callee.for_each_use(|old| {
        if callee[old].op.is_constant() {
            values[old] = Some(function.constant_like(&callee[old]));
        }
    });
    values
}
