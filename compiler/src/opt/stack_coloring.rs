//! Lets arrays whose lifetimes do not overlap share one stack slot.
//!
//! The code is numbered in reverse postorder, with each outermost loop as a single moment, since an
//! array may carry values from one pass to the next. An array lives from its first access to its
//! last, and slots are handed out in one scan, as in linear-scan register allocation.

use cranelift_entity::SecondaryMap;

use super::edit::LoopNest;
use super::{Context, Remarks};
use crate::ir::analysis::{Loop, Object, Regions};
use crate::ir::{Function, Op, Replacements, Storage, Type, Value};

/// A block's rank, and a position in the block.
type Moment = (u32, usize);

pub fn run(function: &mut Function, context: &Context, remarks: &mut Remarks) -> bool {
    let entry = function.entry();
    let mut arrays: Vec<(Value, Storage)> = (function[entry].instructions.iter())
        .filter_map(|&value| match function[value].op {
            // The size of an array of pointers depends on the target.
            Op::Alloca(storage) if storage.length.is_some() && storage.element != Type::Ptr => {
                Some((value, storage))
            }
            _ => None,
        })
        .collect();
    if arrays.len() < 2 {
        return false;
    }
    let Some(lifetimes) = lifetimes(function, context) else { return false };
    arrays.retain(|&(array, _)| lifetimes[array].is_some());
    arrays.sort_by_key(|&(array, _)| lifetimes[array]);
    let mut slots: Vec<(Value, Storage, Moment)> = Vec::new();
    let mut replacements = Replacements::default();
    for (array, storage) in arrays {
        let Some((first, last)) = lifetimes[array] else { continue };
        let free = slots.iter_mut().rev().take(64).filter(|(_, _, busy_until)| *busy_until < first);
        match free.min_by_key(|(_, size, _)| size.bytes().abs_diff(storage.bytes())) {
            Some((slot, size, busy_until)) => {
                *busy_until = last;
                *size = std::cmp::max_by_key(storage, *size, |storage| storage.bytes());
                function[*slot].op = Op::Alloca(*size);
                remarks.note(function[array].origin, "shares the memory of an earlier array");
                replacements.insert(array, *slot);
            }
            None => slots.push((array, storage, last)),
        }
    }
    if !replacements.apply(function) {
        return false;
    }
    // A slot must come before the address arithmetic of every array that now uses it.
    let (values, instructions) = (&function.values, &mut function.blocks[entry].instructions);
    instructions.sort_by_key(|&value| !matches!(values[value].op, Op::Alloca(_)));
    true
}

/// The first and last access of each slot that can be followed. Gives nothing if the function has a
/// cycle that is not a loop.
fn lifetimes(
    function: &Function,
    context: &Context,
) -> Option<SecondaryMap<Value, Option<(Moment, Moment)>>> {
    let LoopNest { cfg, dominators, loops } = LoopNest::new(function);
    let regions = Regions::new(function, &context.effects);
    let mut outermost = SecondaryMap::<Loop, u32>::new();
    for id in loops.iter().rev() {
        outermost[id] = loops.parent(id).map_or(cfg.rank(loops.header(id)), |up| outermost[up]);
    }
    let mut lifetimes = SecondaryMap::<Value, Option<(Moment, Moment)>>::new();
    for &block in cfg.reverse_postorder() {
        let is_stray =
            |&to: &_| cfg.rank(to) <= cfg.rank(block) && !dominators.dominates(to, block);
        if function[block].terminator.successors().iter().any(is_stray) {
            return None;
        }
        for (position, &instruction) in function[block].instructions.iter().enumerate() {
            let now =
                loops.innermost(block).map_or((cfg.rank(block), position), |id| (outermost[id], 0));
            context.effects.for_each_access(function, instruction, |pointer, _| {
                if let Object::Slot(slot) = Object::of(function, pointer)
                    && !regions.is_exposed(slot)
                {
                    let (first, last) = lifetimes[slot].unwrap_or((now, now));
                    lifetimes[slot] = Some((first.min(now), last.max(now)));
                }
            });
        }
    }
    Some(lifetimes)
}
