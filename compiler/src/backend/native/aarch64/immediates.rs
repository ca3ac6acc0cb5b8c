//! Which constants fit in an AArch64 instruction, and how to build those that do not.

use super::ADDRESS_SCRATCH;
use super::operands::{full, sized};
use crate::backend::native::code::Width;
use crate::backend::native::emit::{Writer, emit};
use crate::backend::native::registers::Register;

const LOW_TWELVE: u64 = 0xfff;

/// Whether `add`, `sub` and `cmp` take this: twelve bits, which may be shifted up by twelve.
pub fn is_arithmetic(magnitude: u64) -> bool {
    magnitude & !LOW_TWELVE == 0 || magnitude & !(LOW_TWELVE << 12) == 0
}

/// Whether `and`, `orr` and `eor` take this: one rotated run of ones, repeated to fill the width.
pub fn is_logical(number: i64, width: Width) -> bool {
    let bits = match width {
        Width::Word => u64::from(number as u32) * 0x1_0000_0001,
        Width::Full => number as u64,
    };
    let period =
        [2, 4, 8, 16, 32].into_iter().find(|&it| bits.rotate_left(it) == bits).unwrap_or(64);
    let edges = (bits ^ bits.rotate_left(1)).count_ones();
    edges == 2 * (64 / period)
}

/// Puts any number in a register, sixteen bits at a time.
pub fn load(out: &mut Writer, to: Register, number: i64) {
    let width = if u32::try_from(number).is_ok() { Width::Word } else { Width::Full };
    let number = if width == Width::Word { i64::from(number as i32) } else { number };
    // The first instruction fills the other pieces with the sign.
    let filler = number >> 63;
    let piece = |of: i64, shift: u32| of >> shift & 0xffff;
    let mut shifts =
        (0..width.bits()).step_by(16).filter(|&it| piece(number, it) != piece(filler, it));
    let first = shifts.next().unwrap_or(0);
    let start = filler & !(0xffff << first) | piece(number, first) << first;
    emit!(out, "mov", sized(to, width), ("#", start));
    for shift in shifts {
        emit!(out, "movk", sized(to, width), ("#", piece(number, shift)), ("lsl #", shift));
    }
}

/// Adds any number to a whole register, which may be the stack pointer.
pub fn add(out: &mut Writer, to: Register, mut from: Register, number: i64) {
    let (mnemonic, magnitude) = (if number < 0 { "sub" } else { "add" }, number.unsigned_abs());
    if magnitude >> 24 != 0 {
        load(out, ADDRESS_SCRATCH, magnitude as i64);
        return emit!(out, mnemonic, full(to), full(from), full(ADDRESS_SCRATCH));
    }
    for part in [magnitude & !LOW_TWELVE, magnitude & LOW_TWELVE].into_iter().filter(|&it| it != 0)
    {
        emit!(out, mnemonic, full(to), full(from), ("#", part as i64));
        from = to;
    }
    if from != to {
        emit!(out, "mov", full(to), full(from));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logical_immediates_are_repeated_runs() {
        for number in [1, 0xff, -2, 0x5555_5555, 0x00ff_00ff, 0x8000_0001] {
            assert!(is_logical(number, Width::Word), "{number:#x}");
        }
        for number in [0, -1, 5, 0x00ff_00fe, 0x0505_0505] {
            assert!(!is_logical(number, Width::Word), "{number:#x}");
        }
        assert!(!is_logical(0x5555_5555, Width::Full));
    }
}
