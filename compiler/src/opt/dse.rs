//! Dead store elimination.
//!
//! A store is dead if its stack slot is never read at all. Within a block, read backwards, it is
//! also dead if the same place is stored again, or its slot ends with the function, before anything
//! could read it.

use cranelift_entity::EntitySet;

use super::{Context, Remarks};
use crate::ir::analysis::{Access, Location, Region, Regions, set_of};
use crate::ir::{Block, Function, Op, Terminator, Value};

/// How many later stores each store is compared with.
const WINDOW: usize = 32;

pub fn run(function: &mut Function, context: &Context, remarks: &mut Remarks) -> bool {
    let regions = Regions::new(function, &context.effects);
    let mut read = set_of([Region::SHARED]);
    for instruction in function.instructions() {
        regions.for_each_access(function, instruction, |region, access| {
            read.extend((access == Access::Read).then_some(region));
        });
    }
    let mut dead = EntitySet::new();
    for instruction in function.instructions() {
        let target = match function[instruction].op {
            Op::Store { address, .. } => address,
            Op::Call { callee, ref args } if context.effects.only_fills(callee) => args[0],
            _ => continue,
        };
        if !read.contains(regions.of(function, target)) {
            dead.insert(instruction);
        }
    }
    function.layout.iter().for_each(|&block| find_in_block(function, &regions, block, &mut dead));
    dead.iter().for_each(|store| remarks.note(function[store].origin, "removed: it is never read"));
    function.remove_instructions(|value| dead.contains(value))
}

fn find_in_block(
    function: &Function,
    regions: &Regions,
    block: Block,
    dead: &mut EntitySet<Value>,
) {
    let returns = matches!(function[block].terminator, Terminator::Return(_));
    let mut read_later = rustc_hash::FxHashSet::from_iter([Region::SHARED]);
    let mut overwritten: Vec<(Location, Region)> = Vec::new();
    for &instruction in function[block].instructions.iter().rev() {
        let place = Location::of(function, instruction);
        regions.for_each_access(function, instruction, |region, access| match (access, place) {
            (Access::Read, _) => {
                if returns {
                    read_later.insert(region);
                }
                overwritten.retain(|&(later, its_region)| {
                    its_region != region || place.is_some_and(|at| !at.may_overlap(later, function))
                });
            }
            (Access::Write, Some(place)) => {
                if returns && !read_later.contains(&region)
                    || overwritten.contains(&(place, region))
                {
                    dead.insert(instruction);
                } else if overwritten.len() < WINDOW {
                    overwritten.push((place, region));
                }
            }
            (Access::Write, None) => {}
        });
    }
}
