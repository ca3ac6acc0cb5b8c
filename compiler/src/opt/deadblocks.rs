//! Dead block removal: a search from the entry finds the blocks to keep.
//!
//! Phis lose the entries of removed blocks, and go too if that leaves them trivial.

use super::Remarks;
use crate::ir::Function;
use crate::ir::analysis::Cfg;

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let cfg = Cfg::new(function);
    if cfg.reverse_postorder().len() == function.layout.len() {
        return false;
    }
    for &block in function.layout.iter().filter(|&&block| !cfg.is_reachable(block)) {
        let first = function[block].instructions.first();
        let origin = first.map_or(function[block].origin, |&value| function[value].origin);
        remarks.note(origin, "removed code that cannot be reached");
    }
    function.drop_unreachable(&cfg);
    function.prune_phis();
    true
}
