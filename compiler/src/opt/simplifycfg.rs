//! Tidies the control-flow graph.
//!
//! Branches that can go only one way become jumps, edges skip over empty blocks, unreachable blocks
//! go, and a block that has one way in is joined to the block that jumps to it.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Remarks, constbranch, deadblocks};
use crate::ir::analysis::Cfg;
use crate::ir::{Block, Function, Terminator};

/// One round can leave work for the next, as when an `if` becomes empty.
const ROUNDS: usize = 4;

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let mut changed = function.remove_trivial_phis();
    for _ in 0..ROUNDS {
        let cut = constbranch::run(function, remarks) | deadblocks::run(function, remarks);
        let skipped = skip_empty_blocks(function);
        changed |= cut | skipped | join_blocks(function);
        if !cut && !skipped {
            break;
        }
    }
    if changed {
        let cfg = Cfg::new(function);
        function.layout.sort_by_key(|&block| cfg.rank(block));
    }
    changed
}

fn skip_empty_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    // Later blocks come first, so that a chain of empty blocks is skipped in one step.
    for &block in cfg.reverse_postorder().iter().rev() {
        if let Terminator::Branch { if_true, if_false, .. } = function[block].terminator
            && if_true == if_false
        {
            function[block].terminator = Terminator::Jump(if_true);
            changed = true;
        }
        if let Terminator::Jump(target) = function[block].terminator
            && target != block
            && function[block].instructions.is_empty()
        {
            for &from in cfg.predecessors(block) {
                changed |= skip(function, from, block, target);
            }
        }
    }
    if changed {
        function.drop_unreachable(&Cfg::new(function));
        function.prune_phis();
    }
    changed
}

/// Sends `from` straight to `target`, unless its phis need `empty` to tell two edges apart.
fn skip(function: &mut Function, from: Block, empty: Block, target: Block) -> bool {
    let successors = function[from].terminator.successors();
    let differs = |&phi| function.incoming(phi, from) != function.incoming(phi, empty);
    if successors.contains(&target) && function.phis(target).iter().any(differs) {
        return false;
    }
    for _ in successors.iter().filter(|&&to| to == empty) {
        function.copy_entries(target, empty, from);
    }
    function.redirect(from, empty, target);
    true
}

fn join_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut absorbed = EntitySet::new();
    let mut moved_to = SecondaryMap::new();
    for &block in cfg.reverse_postorder() {
        while let Terminator::Jump(next) = function[block].terminator
            && cfg.predecessors(next).len() == 1
            && function.phis(next).is_empty()
        {
            let instructions = std::mem::take(&mut function[next].instructions);
            function[block].instructions.extend(instructions);
            function[block].terminator = std::mem::take(&mut function[next].terminator);
            function[block].origin = function[next].origin;
            absorbed.insert(next);
            moved_to[next] = Some(block);
        }
    }
    if absorbed.is_empty() {
        return false;
    }
    function.layout.retain(|&block| !absorbed.contains(block));
    function.rename_sources(&moved_to);
    true
}
