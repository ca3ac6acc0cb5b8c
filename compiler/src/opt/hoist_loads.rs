//! Hoists the invariant loads and divisions that `licm` must leave in their loops.
//!
//! A load is invariant if its address is and the version of memory that it sees is older than the
//! loop. It may move if it cannot fault, or if it is certain to run whenever the loop is entered,
//! as the top of a rotated loop is. The same certainty lets a division move.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::edit::LoopNest;
use super::{Context, Remarks, licm};
use crate::ir::analysis::{Location, Loop, Regions, Version, Versions};
use crate::ir::{Function, Op, Value};

pub fn run(function: &mut Function, context: &Context, remarks: &mut Remarks) -> bool {
    let nest = LoopNest::new(function);
    if nest.loops.iter().len() == 0 {
        return false;
    }
    let regions = Regions::new(function, &context.effects);
    let versions = Versions::new(function, &nest.dominators, &regions);
    let homes = function.homes();
    let certain = certain_to_run(function, &nest);
    let hoisted = licm::hoist(function, &nest, |function, value, id| {
        let is_certain = certain[value] == Some(id);
        let obstacle = match function[value].op {
            Op::Load { .. } => {
                let written_in = match versions.seen_by(function, value) {
                    Version::Entry => None,
                    Version::Merge(block) => Some(block),
                    Version::Write(write) => homes[write],
                };
                let place = Location::of(function, value);
                if written_in.is_some_and(|block| nest.loops.contains(id, block)) {
                    "not hoisted: the loop may change it"
                } else if is_certain || place.is_some_and(|place| place.is_within_slot(function)) {
                    return true;
                } else {
                    "not hoisted: the loop may not read it, and the subscript be out of bounds"
                }
            }
            _ if function.may_trap(value) && !is_certain => "not hoisted: may divide by zero",
            ref op => return op.is_pure(),
        };
        remarks.note(function[value].origin, obstacle);
        false
    });
    licm::report(function, &hoisted, remarks)
}

/// For each instruction, the loop that cannot be entered without running it: those on the straight
/// path from a header, up to the first call, which might not return.
fn certain_to_run(function: &Function, nest: &LoopNest) -> SecondaryMap<Value, Option<Loop>> {
    let mut certain = SecondaryMap::new();
    let mut seen = EntitySet::new();
    for id in nest.loops.iter() {
        let path = std::iter::successors(Some(nest.loops.header(id)), |&block| {
            let [next] = function[block].terminator.successors()[..] else { return None };
            (nest.loops.innermost(next) == Some(id)).then_some(next)
        });
        (path.take_while(|&block| seen.insert(block)))
            .flat_map(|block| &function[block].instructions)
            .take_while(|&&value| !matches!(function[value].op, Op::Call { .. }))
            .for_each(|&value| certain[value] = Some(id));
    }
    certain
}
