//! Gets a quotient and a remainder of the same operands from one division.
//!
//! `a % b` is `a - a / b * b`, and a multiplication is several times as quick as a division. The two
//! fault on the same operands, so the division can stand where the earlier of them did. Only pairs
//! within one block are found. An 8-bit target's division routine gives both results by itself.

use rustc_hash::FxHashMap;

use super::Remarks;
use super::edit::rewrite;
use crate::ir::BinaryOp::*;
use crate::ir::{Function, Op, Value, Word};

pub fn run(function: &mut Function, word: Word, remarks: &mut Remarks) -> bool {
    if word == Word::Byte {
        return false;
    }
    // For each half of a pair, the other half.
    let mut partners = FxHashMap::<Value, Value>::default();
    for &block in &function.layout {
        let mut unpaired = FxHashMap::default();
        for &value in &function[block].instructions {
            let Op::Binary { op, lhs, rhs } = function[value].op else { continue };
            let other = match op {
                SDiv => SRem,
                SRem => SDiv,
                UDiv => URem,
                URem => UDiv,
                _ => continue,
            };
            match unpaired.remove(&(other, lhs, rhs)) {
                Some(earlier) => partners.extend([(earlier, value), (value, earlier)]),
                None => _ = unpaired.insert((op, lhs, rhs), value),
            }
        }
    }
    let mut quotients = FxHashMap::default();
    !partners.is_empty()
        && rewrite(function, |emitter, value| {
            let Op::Binary { op, lhs, rhs } = emitter.function[value].op else { return None };
            let pair = value.min(*partners.get(&value)?);
            let division = if matches!(op, SDiv | SRem) { SDiv } else { UDiv };
            let quotient =
                *quotients.entry(pair).or_insert_with(|| emitter.binary(division, lhs, rhs));
            if op == division {
                return Some(quotient);
            }
            remarks.note(emitter.function[value].origin, "shares a division with the quotient");
            let whole = emitter.binary(Mul, quotient, rhs);
            Some(emitter.binary(Sub, lhs, whole))
        })
}
