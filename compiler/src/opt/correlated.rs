//! Puts value ranges to use.
//!
//! A value with one possible result becomes a constant, which settles comparisons that earlier
//! tests have decided. A division of numbers that cannot be negative becomes unsigned, which is
//! cheaper, and a remainder that cannot change its dividend goes.

use super::Remarks;
use super::edit::rewrite;
use crate::ir::analysis::Ranges;
use crate::ir::{BinaryOp, Function, Op, Type};

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let ranges = Ranges::new(function);
    rewrite(function, |emitter, value| {
        let (ty, origin) = (emitter.function[value].ty, emitter.function[value].origin);
        if let Some(number) = ranges.of(value).constant() {
            match (ty, number) {
                (Type::I1, _) => remarks.note(origin, format_args!("always {}", number != 0)),
                _ => remarks.note(origin, format_args!("always {number}")),
            }
            return Some(emitter.function.int(ty, number));
        }
        let Op::Binary { op, lhs, rhs } = emitter.function[value].op else { return None };
        let [dividend, divisor] = ranges.operands(value);
        if !op.divides() || dividend.min < 0 || divisor.min < 0 {
            return None;
        }
        let simpler = match op {
            BinaryOp::SRem | BinaryOp::URem if dividend.max < divisor.min => lhs,
            BinaryOp::SDiv => emitter.binary(BinaryOp::UDiv, lhs, rhs),
            BinaryOp::SRem => emitter.binary(BinaryOp::URem, lhs, rhs),
            _ => return None,
        };
        remarks.note(origin, "simplified: neither operand can be negative");
        Some(simpler)
    })
}
