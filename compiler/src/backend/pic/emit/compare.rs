//! Comparisons, as conditional jumps.

use super::arithmetic::Direction;
use super::*;
use crate::ir::BinaryOp;

/// What is asked of two numbers of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    /// Less, as unsigned numbers.
    Below,
    /// Less, as signed numbers.
    Less,
}

impl Emitter<'_, '_> {
    /// Jumps if whether the relation holds is `truth`.
    pub fn jump_if(
        &mut self,
        relation: Relation,
        lhs: &[Byte],
        rhs: &[Byte],
        truth: bool,
        target: Label,
    ) {
        let onward = self.label();
        let (if_true, if_false) = if truth { (target, onward) } else { (onward, target) };
        match relation {
            Relation::Equal => self.branch_equal(lhs, rhs, if_true, if_false),
            _ => self.branch_less(relation, lhs, rhs, if_true, if_false),
        }
        self.place(onward);
    }

    /// Jumps if a bit is in this state.
    pub fn jump_if_bit(&mut self, byte: Byte, bit: u8, is_set: bool, target: Label) {
        match byte {
            Byte::File(file) => self.only_if(file, bit, is_set),
            Byte::Literal(number) if (number >> bit & 1 == 1) == is_set => {}
            Byte::Literal(_) => return,
        }
        self.goto(target);
    }

    fn branch_equal(&mut self, lhs: &[Byte], rhs: &[Byte], if_true: Label, if_false: Label) {
        let (mut pairs, mut zeros) = (Vec::new(), Vec::new());
        for pair in lhs.iter().copied().zip(rhs.iter().copied()) {
            match pair {
                (left, right) if left == right => {}
                (Byte::File(file), ZERO) | (ZERO, Byte::File(file)) => zeros.push(file),
                (Byte::File(file), other) | (other, Byte::File(file)) => pairs.push((file, other)),
                _ => return self.goto(if_false),
            }
        }
        // The bytes that must be zero join the test of the last pair, or make one of their own.
        if pairs.is_empty() && !zeros.is_empty() {
            pairs.push((zeros.remove(0), ZERO));
        }
        for (index, &(file, other)) in pairs.iter().enumerate() {
            self.on_w(Movf, file);
            match other {
                ZERO => {}
                Byte::Literal(number) => self.with_literal(Xorlw, number),
                Byte::File(other) => self.on_w(Xorwf, other),
            }
            if index + 1 == pairs.len() {
                zeros.iter().for_each(|&file| self.on_w(Iorwf, file));
            }
            self.only_if_zero(false);
            self.goto(if_false);
        }
        self.goto(if_true);
    }

    fn branch_less(
        &mut self,
        relation: Relation,
        lhs: &[Byte],
        rhs: &[Byte],
        if_true: Label,
        if_false: Label,
    ) {
        let Some(top) = lhs.len().checked_sub(1) else { return self.goto(if_false) };
        let is_signed = relation == Relation::Less;
        let largest = u64::MAX >> (64 - 8 * lhs.len()) >> u8::from(is_signed);
        // A constant costs less on the right.
        if let (Some(number), None) = (constant(lhs), constant(rhs)) {
            if number == largest {
                return self.goto(if_false);
            }
            let next = literal(number.wrapping_add(1) as i64, lhs.len());
            return self.branch_less(relation, rhs, &next, if_false, if_true);
        }
        let (mut lhs, mut rhs) = (lhs.to_vec(), rhs.to_vec());
        match rhs[top] {
            _ if !is_signed => {}
            // Numbers of one sign are in the same order whether signed or not.
            Byte::Literal(..0x80) => self.jump_if_bit(lhs[top], SIGN_BIT, true, if_true),
            Byte::Literal(_) => self.jump_if_bit(lhs[top], SIGN_BIT, false, if_false),
            Byte::File(_) => {
                for side in [&mut lhs, &mut rhs] {
                    side[top] = self.bitwise_byte(BinaryOp::Xor, side[top], Byte::Literal(0x80));
                }
            }
        }
        if constant(&rhs) == Some(1) {
            return self.branch_equal(&lhs, &literal(0, lhs.len()), if_true, if_false);
        }
        let mut pairs = lhs.into_iter().zip(rhs).skip_while(|&(_, right)| right == ZERO);
        let Some((left, right)) = pairs.next() else { return self.goto(if_false) };
        self.first_link(Direction::Subtract, left, right);
        pairs.for_each(|(left, right)| self.link(Direction::Subtract, left, right, true));
        self.only_if_carry(true);
        self.goto(if_false);
        self.goto(if_true);
    }
}
