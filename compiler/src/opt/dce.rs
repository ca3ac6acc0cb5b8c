//! Dead code elimination, by marking and sweeping.
//!
//! Stores, calls and terminators are needed, and so is whatever they use. All else goes, even a
//! cycle of phis that feed only each other. A call stays even if its function changes nothing,
//! because it may never return.

use super::Remarks;
use crate::ir::{Function, Type};

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let needed = function.needed_by(|value| function[value].op.has_effect());
    for value in function.instructions().filter(|&value| !needed.contains(value)) {
        if function[value].ty != Type::I1 {
            remarks.note(function[value].origin, "removed a value that nothing uses");
        }
    }
    function.remove_instructions(|value| !needed.contains(value))
}
