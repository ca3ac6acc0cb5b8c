//! Multiplication: by shifts and additions in line for a simple constant, or else by a helper.

use super::*;

/// The most that a multiplication in line may cost, in instructions for each byte.
const IN_LINE_COST: usize = 12;
const ADDITION_COST: usize = 3;

impl Emitter<'_, '_> {
    /// The helper's time depends on `multiplier`, which should be the smaller.
    pub fn multiply(&mut self, multiplicand: &[Byte], multiplier: &[Byte]) -> Vec<Byte> {
        let width = multiplicand.len();
        let Some(digits) =
            constant(multiplier).map(|it| signed_digits(it, 8 * width)).filter(|it| is_cheap(it))
        else {
            let helper = Helper::Multiply { width: width.next_power_of_two() };
            let operands = [multiplicand, multiplier]
                .map(|it| self.resize(it, width.next_power_of_two(), false));
            return self.call_helper(helper, &operands)[..width].to_vec();
        };
        // Horner's rule, from the highest digit down.
        let mut product = vec![ZERO; width];
        for (index, &(position, is_positive)) in digits.iter().enumerate().rev() {
            product = if is_positive {
                self.add(&product, multiplicand)
            } else {
                self.subtract(&product, multiplicand)
            };
            let next = index.checked_sub(1).map_or(0, |lower| digits[lower].0);
            product = self.shift_left(&product, position - next);
        }
        product
    }

    /// Long multiplication, which stops when the multiplier has no more bits.
    pub(super) fn multiply_helper(
        &mut self,
        multiplicand: &[File],
        multiplier: &[File],
    ) -> Vec<Byte> {
        let zeros = vec![ZERO; multiplier.len()];
        let product = self.copy(&zeros);
        if let [_, _, .., top] = *multiplier {
            // A small negative multiplier has many bits, so both signs are changed.
            self.if_negative(top, |this| {
                this.negate_in_place(multiplicand);
                this.negate_in_place(multiplier);
            });
        }
        let (again, added) = (self.here(), self.label());
        let halved = self.halve(&contents(multiplier), false);
        self.assign(multiplier, &halved);
        self.only_if_carry(false);
        self.goto(added);
        let sum = self.add(&contents(&product), &contents(multiplicand));
        self.assign(&product, &sum);
        self.place(added);
        let doubled = self.double(&contents(multiplicand));
        self.assign(multiplicand, &doubled);
        self.jump_if(Relation::Equal, &contents(multiplier), &zeros, false, again);
        contents(&product)
    }

    /// Emits code that runs only if a byte's top bit is set.
    pub(super) fn if_negative(&mut self, top: File, body: impl FnOnce(&mut Self)) {
        let done = self.label();
        self.jump_if_bit(Byte::File(top), SIGN_BIT, false, done);
        body(self);
        self.place(done);
    }

    pub(super) fn negate_in_place(&mut self, files: &[File]) {
        let negated = self.negate(&contents(files));
        self.assign(files, &negated);
    }
}

/// A number as the fewest powers of two that are added or subtracted, lowest first: its
/// non-adjacent form (Reitwiesner, "Binary Arithmetic", 1960). A top of `11` stays as it is.
fn signed_digits(number: u64, bits: usize) -> Vec<(usize, bool)> {
    let (mut rest, mut digits) = (u128::from(number), Vec::new());
    for position in 0..bits {
        if rest % 2 == 1 {
            let is_positive = rest % 4 == 1 || rest == 3;
            digits.push((position, is_positive));
            rest = if is_positive { rest - 1 } else { rest + 1 };
        }
        rest /= 2;
    }
    digits
}

fn is_cheap(digits: &[(usize, bool)]) -> bool {
    let step = |pair: &[(usize, bool)]| ADDITION_COST + (pair[1].0 - pair[0].0) % 8;
    digits.windows(2).map(step).sum::<usize>() <= IN_LINE_COST
}
