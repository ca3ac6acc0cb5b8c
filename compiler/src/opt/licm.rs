//! Loop-invariant code motion.
//!
//! Blocks are taken in reverse postorder, so an instruction's operands have moved before it is
//! looked at. It goes to the preheader of the outermost loop that defines none of them.
//!
//! Only code that is safe to run early moves, since the loop's body may never run: no load, no call
//! and no division that could trap.

use cranelift_entity::SecondaryMap;

use super::Remarks;
use super::edit::LoopNest;
use crate::ir::analysis::Loop;
use crate::ir::{Block, Function, Op, Value};

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let nest = LoopNest::new(function);
    let hoisted = hoist(function, &nest, |function, value, _| {
        let obstacle = match function[value].op {
            Op::Load { .. } => "not hoisted: memory may change, or the address be invalid",
            _ if function.may_trap(value) => "not hoisted: may divide by zero",
            ref op => return op.is_pure(),
        };
        remarks.note(function[value].origin, obstacle);
        false
    });
    report(function, &hoisted, remarks)
}

/// Notes what was hoisted, and tells whether anything was.
pub fn report(function: &Function, hoisted: &[Value], remarks: &mut Remarks) -> bool {
    for &value in hoisted {
        remarks.note(function[value].origin, "hoisted out of its loop");
    }
    !hoisted.is_empty()
}

/// Moves each instruction out of as many loops as it is invariant in and `may_leave` allows. Gives
/// those that moved.
pub fn hoist(
    function: &mut Function,
    nest: &LoopNest,
    mut may_leave: impl FnMut(&Function, Value, Loop) -> bool,
) -> Vec<Value> {
    let loops = &nest.loops;
    if loops.iter().len() == 0 {
        return Vec::new();
    }
    // The innermost loop that each instruction is in.
    let mut defined_in = SecondaryMap::<Value, Option<Loop>>::with_capacity(function.values.len());
    let mut moves = Vec::new();
    for &block in nest.cfg.reverse_postorder().iter().filter(|&&block| loops.depth(block) > 0) {
        let mut instructions = std::mem::take(&mut function[block].instructions);
        instructions.retain(|&value| {
            let (mut home, mut left) = (loops.innermost(block), None);
            while let Some(id) = home {
                let mut is_invariant = !matches!(function[value].op, Op::Phi(_));
                function[value].op.for_each_operand(|operand| {
                    is_invariant &= !defined_in[operand]
                        .is_some_and(|inner| loops.contains(id, loops.header(inner)));
                });
                if !is_invariant || !may_leave(function, value, id) {
                    break;
                }
                (home, left) = (loops.parent(id), Some(id));
            }
            defined_in[value] = home;
            moves.extend(left.map(|id| (value, id)));
            left.is_none()
        });
        function[block].instructions = instructions;
    }
    let mut preheaders = SecondaryMap::<Loop, Option<Block>>::new();
    for &(value, id) in &moves {
        let preheader = *preheaders[id].get_or_insert_with(|| nest.preheader(function, id));
        function[preheader].instructions.push(value);
    }
    moves.into_iter().map(|(value, _)| value).collect()
}
