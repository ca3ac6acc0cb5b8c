//! Says in the IR how each subscript becomes as wide as an address.
//!
//! An `i32` subscript is sign-extended, which costs an instruction. One that cannot be negative may
//! be zero-extended instead, which 64-bit machines do for nothing. The constant in `a[i + c]` is
//! split off first, so that neighbouring elements share an extension. This hides subscripts from the
//! analysis of memory, so it is best run last.

use rustc_hash::FxHashMap;

use super::Remarks;
use super::edit::rewrite;
use crate::ir::analysis::{Ranges, split_index};
use crate::ir::{BinaryOp, CastOp, Function, Op, Type, Value, Word};

pub fn run(function: &mut Function, word: Word, remarks: &mut Remarks) -> bool {
    let is_narrow = |function: &Function, value: Value| {
        matches!(function[value].op, Op::ElementPtr { index, .. }
            if function[index].ty == Type::I32 && !function[index].op.is_constant())
    };
    if word == Word::Byte || !function.instructions().any(|it| is_narrow(function, it)) {
        return false;
    }
    let (ranges, homes) = (Ranges::new(function), function.homes());
    let mut other_uses = function.use_counts();
    for value in function.instructions() {
        if let Op::ElementPtr { index, .. } = function[value].op {
            other_uses[index] -= 1;
        }
    }
    // An extension is shared only within a block; further afield it would tie up a register.
    let mut extensions = FxHashMap::default();
    rewrite(function, |emitter, value| {
        let Op::ElementPtr { storage, base, index } = emitter.function[value].op else {
            return None;
        };
        if !is_narrow(emitter.function, value) {
            return None;
        }
        // Nothing lies before the start of a local array, but a parameter may point into one.
        let is_natural = ranges.operands(value)[0].min >= 0
            || matches!(emitter.function[base].op, Op::Alloca(_));
        let (variable, offset, is_natural) = match split_index(emitter.function, index) {
            // If `i + c` is wanted anyway, to use `i` would only keep two registers busy.
            (Some(variable), offset) if offset != 0 && other_uses[index] == 0 => {
                let stays_natural =
                    (is_natural && offset < 0) || ranges.operands(index)[0].min >= 0;
                if is_natural && !stays_natural {
                    (index, 0, true)
                } else {
                    (variable, offset, stays_natural)
                }
            }
            _ => (index, 0, is_natural),
        };
        if is_natural {
            remarks.note(emitter.function[value].origin, "the subscript cannot be negative");
        }
        let op = if is_natural { CastOp::ZExt } else { CastOp::SExt };
        let mut index = *(extensions.entry((homes[value], op, variable)))
            .or_insert_with(|| emitter.cast(op, variable, Type::I64));
        if offset != 0 {
            index = emitter.binary_with(BinaryOp::Add, index, offset);
        }
        Some(emitter.emit(Op::ElementPtr { storage, base, index }, Type::Ptr))
    })
}
