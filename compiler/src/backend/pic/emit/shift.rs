//! Shifts. Whole bytes move for nothing, and the rest goes a bit at a time through the carry.

use super::*;

/// A shift by more bits than this is done by a whole byte, and then back again.
const MOST_BITS: usize = 4;

impl Emitter<'_, '_> {
    pub fn shift_left(&mut self, number: &[Byte], amount: usize) -> Vec<Byte> {
        let (whole, bits) = ((amount / 8).min(number.len()), amount % 8);
        let mut moved = number[..number.len() - whole].to_vec();
        if bits > MOST_BITS + 1 && !moved.is_empty() {
            moved.insert(0, ZERO);
            (bits..8).for_each(|_| moved = self.halve(&moved, false));
            moved.pop();
        } else {
            (0..bits).for_each(|_| moved = self.double(&moved));
        }
        [vec![ZERO; whole], moved].concat()
    }

    /// The `count` low bytes of the result.
    pub fn shift_right(
        &mut self,
        number: &[Byte],
        amount: usize,
        is_signed: bool,
        count: usize,
    ) -> Vec<Byte> {
        let (whole, bits) = (amount / 8, amount % 8);
        if bits > MOST_BITS || whole >= number.len() {
            let mut moved = self.resize(number, whole + count + 1, is_signed).split_off(whole);
            if whole < number.len() {
                (bits..8).for_each(|_| moved = self.double(&moved));
            }
            return moved.split_off(1);
        }
        let mut moved = number[whole..].to_vec();
        (0..bits).for_each(|_| moved = self.halve(&moved, is_signed));
        self.resize(&moved, count, is_signed)
    }

    /// Applies `step` to a number as many times as `amount` says.
    pub fn repeat(
        &mut self,
        number: &[Byte],
        amount: Byte,
        step: impl Fn(&mut Self, &[Byte]) -> Vec<Byte>,
    ) -> Vec<Byte> {
        let (files, left) = (self.copy(number), self.copy_byte(amount));
        let test = self.label();
        self.in_place(Incf, left);
        self.goto(test);
        let again = self.here();
        let stepped = step(self, &contents(&files));
        self.assign(&files, &stepped);
        self.place(test);
        self.in_place(Decfsz, left);
        self.goto(again);
        contents(&files)
    }

    /// Shifts left by one bit, which is left in the carry.
    pub(super) fn double(&mut self, number: &[Byte]) -> Vec<Byte> {
        self.rotate(number.iter(), Lslf, Rlf)
    }

    /// Shifts right by one bit, which is left in the carry.
    pub(super) fn halve(&mut self, number: &[Byte], is_signed: bool) -> Vec<Byte> {
        let mut halved = self.rotate(number.iter().rev(), if is_signed { Asrf } else { Lsrf }, Rrf);
        halved.reverse();
        halved
    }

    /// Applies `shift` to the first byte and `rotation` to the rest. The classic core has no
    /// shifts, so it sets the carry up for a rotation.
    fn rotate<'b>(
        &mut self,
        bytes: impl Iterator<Item = &'b Byte>,
        shift: Mnemonic,
        rotation: Mnemonic,
    ) -> Vec<Byte> {
        let step = |(index, &byte)| {
            let file = self.in_file(byte);
            if index == 0 && !self.is_enhanced {
                match shift {
                    Asrf => self.on_w(Rlf, file),
                    _ => self.on_bit(Bcf, STATUS, bits::CARRY),
                }
            }
            self.on_w(if index == 0 && self.is_enhanced { shift } else { rotation }, file);
            Byte::File(self.keep())
        };
        bytes.enumerate().map(step).collect()
    }
}
