//! Division by a constant, as a multiplication and shifts (Granlund and Montgomery, "Division by
//! Invariant Integers using Multiplication", 1994).
//!
//! For `|n| <= 2^31` and `2^(l-1) < d < 2^l`, let `m` be `2^(31+l) / d` rounded up. Then `n * m` fits
//! in 64 bits, and shifting it right by `31 + l` gives `n / d` rounded down; a negative quotient
//! needs one added. An 8-bit target has no such multiplication, and its back end decides.

use super::Remarks;
use super::edit::{Emitter, rewrite};
use crate::ir::BinaryOp::*;
use crate::ir::analysis::Ranges;
use crate::ir::{CastOp, Function, Op, Type, Value, Word};

pub fn run(function: &mut Function, word: Word, remarks: &mut Remarks) -> bool {
    let is_wanted = |function: &Function, value: Value| {
        matches!(function[value].op, Op::Binary { op, rhs, .. } if op.divides()
            && function[value].ty == Type::I32
            && function.as_int(rhs).is_some_and(|divisor| divisor.abs() > 1))
    };
    if word == Word::Byte || !function.instructions().any(|value| is_wanted(function, value)) {
        return false;
    }
    let ranges = Ranges::new(function);
    rewrite(function, |emitter, value| {
        let Op::Binary { op, lhs, rhs } = emitter.function[value].op else { return None };
        let divisor =
            emitter.function.as_int(rhs).filter(|_| is_wanted(emitter.function, value))?;
        let is_natural = ranges.operands(value)[0].min >= 0;
        if matches!(op, UDiv | URem) && !(is_natural && divisor > 0) {
            return None;
        }
        remarks.note(emitter.function[value].origin, "divides without a division instruction");
        let quotient = quotient(emitter, lhs, divisor.unsigned_abs(), is_natural);
        Some(match op {
            SDiv if divisor < 0 => {
                let zero = emitter.function.int(Type::I32, 0);
                emitter.binary(Sub, zero, quotient)
            }
            SDiv | UDiv => quotient,
            _ => {
                let whole = emitter.binary_with(Mul, quotient, divisor.abs());
                emitter.binary(Sub, lhs, whole)
            }
        })
    })
}

fn quotient(emitter: &mut Emitter, dividend: Value, divisor: u64, is_natural: bool) -> Value {
    let log = i64::from(divisor.next_power_of_two().ilog2());
    if divisor.is_power_of_two() {
        let mut biased = dividend;
        if !is_natural {
            // Adding `divisor - 1` to a negative number makes the shift round towards zero.
            let sign = if log == 1 { dividend } else { emitter.binary_with(AShr, dividend, 31) };
            let bias = emitter.binary_with(LShr, sign, 32 - log);
            biased = emitter.binary(Add, dividend, bias);
        }
        return emitter.binary_with(AShr, biased, log);
    }
    let (mut multiplier, mut shift) = ((1_u64 << (31 + log)).div_ceil(divisor), 31 + log);
    // Half of it can be an immediate operand, and will do if no dividend's error reaches a whole unit.
    let (halved, unit) = (multiplier.div_ceil(2), 1 << (shift - 1));
    let worst_error = (halved * divisor - unit) << 31;
    if worst_error < unit {
        (multiplier, shift) = (halved, shift - 1);
    }
    let extension = if is_natural { CastOp::ZExt } else { CastOp::SExt };
    let wide = emitter.cast(extension, dividend, Type::I64);
    let product = emitter.binary_with(Mul, wide, multiplier as i64);
    let shifted = emitter.binary_with(if is_natural { LShr } else { AShr }, product, shift);
    let floor = emitter.cast(CastOp::Trunc, shifted, Type::I32);
    if is_natural {
        return floor;
    }
    let sign = emitter.binary_with(AShr, dividend, 31);
    emitter.binary(Sub, floor, sign)
}
