//! Instruction selection: from each function's IR to pCode on virtual bytes.
//!
//! Callees go first and are finished at once, so a caller knows their registers and their depth.

mod control;
mod values;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Error;
use super::code::{File, Label, Linkage, RoutineId};
use super::emit::{Byte, Emitter, Helper, RecursiveCall, contents};
use super::plan::{Plan, Shape, Widths, arrays_of};
use super::program::Program;
use crate::ir::{Block, Function, FunctionId, Origin, Value};

/// gpasm's symbol files cut longer names short.
const LONGEST_NAME: usize = 40;

type RoutineIds = SecondaryMap<FunctionId, Option<RoutineId>>;

/// Compiles every function, and gives the routine that runs at reset.
pub fn select(plan: &Plan, program: &mut Program) -> Result<RoutineId, Error> {
    let mut ids = RoutineIds::new();
    for group in &plan.whole.groups {
        let mut out = Emitter::new(program);
        if plan.whole.module.functions[group[0]].is_declaration() {
            let is_exit = group[0] == plan.whole.library.function("halt_program");
            ids[group[0]] = Some(out.helper(if is_exit { Helper::Exit } else { Helper::Put }));
            continue;
        }
        let is_recursive = plan.whole.is_recursive(group);
        let routines: Vec<_> =
            group.iter().map(|&id| declare(plan, id, is_recursive, &mut out)).collect();
        group.iter().zip(&routines).for_each(|(&id, &routine)| ids[id] = Some(routine));
        let calls: Vec<_> =
            group.iter().map(|&id| Selector::new(plan, &ids, id, &mut out).run()).collect();
        out.program.check_size(&routines)?;
        if is_recursive {
            routines
                .iter()
                .zip(calls)
                .for_each(|(&routine, calls)| out.save_around(routine, &calls));
            out.program.check_size(&routines)?;
        }
        let virtual_count = out.virtual_count;
        program.finish(&routines, virtual_count)?;
    }
    Ok(Emitter::new(program).reset(routine_of(&ids, plan.whole.main), plan.memory.has_stack))
}

fn routine_of(ids: &RoutineIds, function: FunctionId) -> RoutineId {
    ids[function].expect("a function is declared before its callers are compiled")
}

/// A recursive function is called before it is compiled, so its signature is settled here.
fn declare(plan: &Plan, id: FunctionId, is_recursive: bool, out: &mut Emitter) -> RoutineId {
    let function = &plan.whole.module.functions[id];
    let routine = out.program.add_routine(symbol(plan, id));
    out.program.routines[routine].is_recursive = is_recursive;
    if is_recursive {
        let width = |value| Shape::of(plan.range(id, value)).bytes;
        let widths: Vec<_> = function.params.iter().map(|param| width(param.value)).collect();
        out.declare_params(routine, &widths);
        out.declare_link(routine, Shape::of(plan.result_range(id)).bytes);
    }
    routine
}

/// A label that can clash with no other, and with nothing of gpasm's.
fn symbol(plan: &Plan, id: FunctionId) -> String {
    let module = &plan.whole.module;
    let name = &module.names[module.functions[id].name];
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    let plain: String = name.chars().filter(is_plain).take(LONGEST_NAME).collect();
    if plan.whole.library.contains(id) {
        format!("_{name}")
    } else if plain == name {
        format!("usc_{name}")
    } else {
        format!("usc{}_{plain}", id.as_u32())
    }
}

/// Selects the instructions of one function.
struct Selector<'a, 'program, 'rules> {
    out: &'a mut Emitter<'program, 'rules>,
    plan: &'a Plan,
    ids: &'a RoutineIds,
    id: FunctionId,
    function: &'a Function,
    widths: Widths<'a>,
    /// The bytes that are kept of each value. Values may share bytes, as only a phi's ever change.
    values: SecondaryMap<Value, Vec<Byte>>,
    /// The comparisons that are made where their one use is, so that a branch needs no truth value.
    deferred: EntitySet<Value>,
    labels: SecondaryMap<Block, Option<Label>>,
    /// Where each `return` leaves its value, before it jumps to `exit`.
    result: Vec<File>,
    exit: Label,
    recursive_calls: Vec<RecursiveCall>,
}

impl<'a, 'program, 'rules> Selector<'a, 'program, 'rules> {
    fn new(
        plan: &'a Plan,
        ids: &'a RoutineIds,
        id: FunctionId,
        out: &'a mut Emitter<'program, 'rules>,
    ) -> Self {
        let function = &plan.whole.module.functions[id];
        let result_bytes =
            if id == plan.whole.main { 1 } else { Shape::of(plan.result_range(id)).bytes };
        let widths = Widths::new(plan, id, result_bytes, |callee, position| {
            out.program.routines[routine_of(ids, callee)].signature.params[position].len()
        });
        Selector {
            result: out.fresh_bytes(result_bytes),
            exit: out.label(),
            out,
            plan,
            ids,
            id,
            function,
            widths,
            values: SecondaryMap::new(),
            deferred: control::deferred_comparisons(function),
            labels: SecondaryMap::new(),
            recursive_calls: Vec::new(),
        }
    }

    /// Gives the calls that may come back to this function.
    fn run(mut self) -> Vec<RecursiveCall> {
        let routine = routine_of(self.ids, self.id);
        let is_recursive = self.out.program.routines[routine].is_recursive;
        let params = self.function.params.iter().map(|param| param.value);
        self.note_origin(self.function.origin);
        if !is_recursive {
            let widths: Vec<_> = params.clone().map(|param| self.widths.kept(param)).collect();
            self.out.declare_params(routine, &widths);
        }
        let (copies, link) = self.out.enter(routine);
        params.zip(copies).for_each(|(param, copy)| self.values[param] = contents(&copy));

        let (arrays, sizes): (Vec<_>, Vec<_>) = arrays_of(self.function).unzip();
        let mut mark = None;
        if !is_recursive {
            self.out.program.routines[routine].array_bytes = sizes.iter().sum();
        } else if !arrays.is_empty() {
            self.out.program.routines[routine].stack_bytes = sizes.iter().sum();
            let (pointers, before) = self.out.reserve(&sizes);
            arrays
                .into_iter()
                .zip(pointers)
                .for_each(|(array, pointer)| self.values[array] = pointer);
            mark = Some(before);
        }

        self.blocks();
        self.out.place(self.exit);
        mark.into_iter().for_each(|mark| self.out.release(&mark));
        if self.id == self.plan.whole.main {
            self.out.program.routines[routine].linkage = Linkage::Final;
            self.out.call_helper(Helper::Exit, &[contents(&self.result)]);
        } else {
            self.out.leave(routine, &contents(&self.result), link);
        }
        self.out.hand_over(routine);
        self.recursive_calls
    }

    fn note_origin(&mut self, origin: Origin) {
        self.out.origin = (!self.plan.whole.library.contains(self.id)).then_some(origin);
    }
}
