//! Division: by shifts and masks for a power of two, or else by a helper.

use super::*;
use crate::backend::pic::plan::Shape;
use crate::ir::BinaryOp;
use crate::ir::analysis::Range;

/// Twice a remainder of a divisor up to this still fits in a byte.
const LARGEST_SHORT_DIVISOR: i64 = 128;

/// Which result of a division is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    Quotient,
    Remainder,
}

/// The sizes of a helper's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Division {
    pub width: usize,
    /// Whether the divisor, and so the remainder, is a single byte that is not negative.
    pub is_short: bool,
}

impl Division {
    pub(super) fn operand_widths(self) -> [usize; 2] {
        [self.width, if self.is_short { 1 } else { self.width }]
    }
}

impl Emitter<'_, '_> {
    /// The `count` low bytes of the answer. Each operand comes with its shape.
    pub fn divide(
        &mut self,
        answer: Answer,
        [(dividend, left), (divisor, right)]: [(&[Byte], Shape); 2],
        divisor_range: Range,
        count: usize,
    ) -> Vec<Byte> {
        if let Some(power) = divisor_range.constant().filter(|it| *it > 0 && it.count_ones() == 1) {
            return match answer {
                Answer::Quotient => self.quotient_by_power(dividend, left.is_signed, power, count),
                Answer::Remainder => {
                    self.remainder_by_power(dividend, left.is_signed, power, count)
                }
            };
        }
        let is_short = divisor_range.min >= 0 && divisor_range.max <= LARGEST_SHORT_DIVISOR;
        let is_signed = left.is_signed || right.is_signed;
        // Among signed numbers an unsigned one needs room for a sign, and so may a quotient.
        let room = |shape: Shape, grows: bool| {
            shape.bytes + usize::from(is_signed && (grows || !shape.is_signed))
        };
        let quotient_grows = right.is_signed && count > left.bytes;
        let width = room(left, quotient_grows).max(if is_short { 1 } else { room(right, false) });
        // An unsigned operand with as many bytes as the widest type has its top bit clear.
        let widest = if left.bytes.max(right.bytes).max(count) > 4 { 8 } else { 4 };
        let division = Division { width: width.next_power_of_two().min(widest), is_short };
        let [dividend_width, divisor_width] = division.operand_widths();
        let operands = [
            self.resize(dividend, dividend_width, left.is_signed),
            self.resize(divisor, divisor_width, right.is_signed),
        ];
        let result = match is_signed {
            true => self.call_helper(Helper::SignedDivide(division, answer), &operands),
            false => self.call_unsigned(division, answer, &operands),
        };
        self.resize(&result, count, is_signed)
    }

    fn call_unsigned(
        &mut self,
        division: Division,
        answer: Answer,
        operands: &[Vec<Byte>],
    ) -> Vec<Byte> {
        let mut quotient = self.call_helper(Helper::Divide(division), operands);
        let remainder = quotient.split_off(division.width);
        if answer == Answer::Quotient { quotient } else { remainder }
    }

    fn quotient_by_power(
        &mut self,
        dividend: &[Byte],
        is_signed: bool,
        power: i64,
        count: usize,
    ) -> Vec<Byte> {
        let bits = power.ilog2() as usize;
        if !is_signed {
            return self.shift_right(dividend, bits, false, count);
        }
        // Adding `power - 1` to a negative number makes the shift round towards zero.
        let width = dividend.len().max(bits / 8 + 1);
        let extended = self.resize(dividend, width, true);
        let biased = self.copy(&extended);
        self.if_negative(biased[width - 1], |this| {
            let sum = this.add(&contents(&biased), &literal(power - 1, width));
            this.assign(&biased, &sum);
        });
        self.shift_right(&contents(&biased), bits, true, count)
    }

    fn remainder_by_power(
        &mut self,
        dividend: &[Byte],
        is_signed: bool,
        power: i64,
        count: usize,
    ) -> Vec<Byte> {
        let width = count.max(power.ilog2() as usize / 8 + 1);
        let low = self.resize(dividend, width, is_signed);
        let mut masked = self.bitwise(BinaryOp::And, &low, &literal(power - 1, width));
        if is_signed {
            let (files, done) = (self.copy(&masked), self.label());
            self.jump_if_bit(dividend[dividend.len() - 1], SIGN_BIT, false, done);
            masked = contents(&files);
            self.jump_if(Relation::Equal, &masked, &literal(0, width), true, done);
            let negative = self.bitwise(BinaryOp::Or, &masked, &literal(-power, width));
            self.assign(&files, &negative);
            self.place(done);
        }
        masked[..count].to_vec()
    }

    /// Divides the magnitudes, and then gives the answer its sign.
    pub(super) fn signed_divide_helper(
        &mut self,
        division: Division,
        answer: Answer,
        dividend: &[File],
        divisor: &[File],
    ) -> Vec<Byte> {
        let top = division.width - 1;
        let sign = self.copy_byte(Byte::File(dividend[top]));
        self.if_negative(sign, |this| this.negate_in_place(dividend));
        if !division.is_short {
            self.if_negative(divisor[top], |this| {
                this.negate_in_place(divisor);
                if answer == Answer::Quotient {
                    this.in_place(Comf, sign);
                }
            });
        }
        let magnitude =
            self.call_unsigned(division, answer, &[contents(dividend), contents(divisor)]);
        let result = self.copy(&magnitude);
        self.if_negative(sign, |this| this.negate_in_place(&result));
        contents(&result)
    }

    /// Gives the quotient and then the remainder. The divisor is first shifted up to meet the
    /// dividend, so the time depends on the length of the quotient.
    pub(super) fn divide_helper(&mut self, dividend: &[File], divisor: &[File]) -> Vec<Byte> {
        let (rest, part) = (contents(dividend), contents(divisor));
        let quotient = self.copy(&vec![ZERO; rest.len()]);
        let steps = self.copy_byte(ZERO);
        let (align, step, subtracted) = (self.here(), self.label(), self.label());
        self.in_place(Incf, steps);
        self.jump_if_bit(part[part.len() - 1], SIGN_BIT, true, step);
        self.jump_if(Relation::Below, &part, &rest, false, step);
        let doubled = self.double(&part);
        self.assign(divisor, &doubled);
        self.goto(align);

        self.place(step);
        let doubled = self.double(&contents(&quotient));
        self.assign(&quotient, &doubled);
        self.jump_if(Relation::Below, &rest, &part, true, subtracted);
        let difference = self.subtract(&rest, &part);
        self.assign(dividend, &difference);
        self.on_bit(Bsf, quotient[0], 0);
        self.place(subtracted);
        let halved = self.halve(&part, false);
        self.assign(divisor, &halved);
        self.in_place(Decfsz, steps);
        self.goto(step);
        [contents(&quotient), rest].concat()
    }

    /// Short division, from the highest byte down. Gives the quotient and then the remainder.
    pub(super) fn short_divide_helper(&mut self, dividend: &[File], divisor: File) -> Vec<Byte> {
        let (mut answer, mut remainder) = (Vec::new(), ZERO);
        for &byte in dividend.iter().rev() {
            let operands = [Byte::File(byte), remainder, Byte::File(divisor)].map(|it| vec![it]);
            let results = self.call_helper(Helper::DivideByte, &operands);
            answer.insert(0, results[0]);
            remainder = results[1];
        }
        answer.push(remainder);
        answer
    }

    /// Divides the two bytes `remainder` and `byte`. The quotient's bits replace the byte's.
    pub(super) fn divide_byte_helper(
        &mut self,
        byte: File,
        remainder: File,
        divisor: File,
    ) -> Vec<Byte> {
        let (both, done) = (contents(&[byte, remainder]), self.label());
        self.jump_if(Relation::Equal, &both, &[ZERO; 2], true, done);
        let steps = self.copy_byte(Byte::Literal(8));
        let step = self.here();
        let doubled = self.double(&both);
        self.assign(&[byte, remainder], &doubled);
        self.on_w(Movf, divisor);
        self.on_w(Subwf, remainder);
        self.only_if_carry(true);
        self.store(remainder);
        self.only_if_carry(true);
        self.on_bit(Bsf, byte, 0);
        self.in_place(Decfsz, steps);
        self.goto(step);
        self.place(done);
        both
    }
}
