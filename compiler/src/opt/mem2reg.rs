//! Promotion of stack slots to SSA values.
//!
//! A slot can be promoted if it is only ever loaded and stored, each time at a fixed place and a
//! whole element at a time. Each such place becomes a variable. `mem2reg` takes the scalars that
//! `-M` leaves in memory; `sroa` also splits up arrays whose subscripts are all constant.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Remarks;
use super::edit::{Role, Variables};
use crate::ir::analysis::{Location, Object, set_of};
use crate::ir::{Function, Op, Storage, Type, Value};

/// The elements of a longer array would crowd the registers.
const LONGEST_ARRAY: u32 = 32;

pub fn scalars(function: &mut Function, remarks: &mut Remarks) -> bool {
    promote(function, remarks, |storage| storage.length.is_none())
}

pub fn small_arrays(function: &mut Function, remarks: &mut Remarks) -> bool {
    promote(function, remarks, |storage| storage.length.unwrap_or(1) <= LONGEST_ARRAY)
}

fn promote(function: &mut Function, remarks: &mut Remarks, is_wanted: fn(Storage) -> bool) -> bool {
    let is_candidate =
        |&value: &Value| matches!(function[value].op, Op::Alloca(storage) if is_wanted(storage));
    let mut slots =
        set_of(function[function.entry()].instructions.iter().copied().filter(is_candidate));
    if slots.is_empty() {
        return false;
    }
    for slot in escaping(function).iter() {
        if slots.remove(slot) {
            remarks.note(function[slot].origin, "kept in memory: its address is needed");
        }
    }
    let mut variables = Variables::default();
    let mut places = FxHashMap::default();
    let mut addresses = SecondaryMap::<Value, bool>::new();
    for value in function.instructions() {
        addresses[value] = slot_of(function, value).is_some_and(|slot| slots.contains(slot));
        if let Some(place) = Location::of(function, value).filter(|at| slots.contains(at.base)) {
            let declare = || variables.declare(place.ty, function[place.base].name);
            let variable = *places.entry(place).or_insert_with(declare);
            let is_load = matches!(function[value].op, Op::Load { .. });
            variables.roles[value] =
                if is_load { Role::Read(variable) } else { Role::Write(variable) };
        }
    }
    let max_operands = function.compute_phi_budget();
    let is_promoted = !slots.is_empty() && variables.promote(function, max_operands);
    let remark = if is_promoted {
        "moved out of memory"
    } else {
        "kept in memory: it would need too many phis"
    };
    slots.iter().for_each(|slot| remarks.note(function[slot].origin, remark));
    is_promoted && function.remove_instructions(|value| addresses[value])
}

fn slot_of(function: &Function, value: Value) -> Option<Value> {
    match (function[value].ty == Type::Ptr).then(|| Object::of(function, value))? {
        Object::Slot(slot) => Some(slot),
        _ => None,
    }
}

/// The slots that are used other than by loading or storing one fixed element.
fn escaping(function: &Function) -> EntitySet<Value> {
    let mut escaping = EntitySet::new();
    let mut escape = |value| escaping.extend(slot_of(function, value));
    for instruction in function.instructions() {
        let is_plain = Location::of(function, instruction).is_some_and(|place| {
            place.is_within_slot(function)
                && matches!(function[place.base].op, Op::Alloca(storage) if storage.element == place.ty)
                && place.offset % i64::from(place.ty.bytes()) == 0
        });
        match function[instruction].op {
            Op::ElementPtr { .. } | Op::Retype { .. } => {}
            Op::Load { .. } if is_plain => {}
            Op::Store { value, .. } if is_plain => escape(value),
            ref op => op.for_each_operand(&mut escape),
        }
    }
    let ends = function.layout.iter().flat_map(|&block| function[block].terminator.operands());
    ends.copied().for_each(escape);
    escaping
}
