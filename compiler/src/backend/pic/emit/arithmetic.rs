//! Addition, subtraction and bitwise logic.
//!
//! The classic core cannot add with carry. It adds the carry to the second operand instead, and
//! skips the addition if that wraps to zero, which leaves both the sum and the carry right.

use super::*;
use crate::ir::BinaryOp;

/// Whether a chain of bytes is added or subtracted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Add,
    Subtract,
}

impl Direction {
    /// The instruction for the first byte, and the enhanced core's for the later ones.
    fn mnemonics(self) -> (Mnemonic, Mnemonic) {
        if self == Direction::Add { (Addwf, Addwfc) } else { (Subwf, Subwfb) }
    }

    /// The state of the carry flag in which one is carried or borrowed.
    fn carries(self) -> bool {
        self == Direction::Add
    }
}

impl Emitter<'_, '_> {
    pub fn add(&mut self, lhs: &[Byte], rhs: &[Byte]) -> Vec<Byte> {
        match (constant(lhs), constant(rhs), lhs) {
            (Some(_), None, _) => self.add(rhs, lhs),
            (_, Some(1), _) => self.increment(lhs),
            (_, Some(0xFF), &[Byte::File(file)]) => {
                self.on_w(Decf, file);
                vec![Byte::File(self.keep())]
            }
            _ => self.chain(Direction::Add, lhs, rhs),
        }
    }

    pub fn subtract(&mut self, lhs: &[Byte], rhs: &[Byte]) -> Vec<Byte> {
        match (constant(lhs), constant(rhs)) {
            (_, Some(number)) => self.add(lhs, &literal(number.wrapping_neg() as i64, rhs.len())),
            (Some(0), _) if rhs.len() > 1 => self.negate(rhs),
            _ => self.chain(Direction::Subtract, lhs, rhs),
        }
    }

    pub(super) fn negate(&mut self, number: &[Byte]) -> Vec<Byte> {
        let complement = self.bitwise(BinaryOp::Xor, number, &literal(-1, number.len()));
        self.increment(&complement)
    }

    fn increment(&mut self, number: &[Byte]) -> Vec<Byte> {
        let files = self.copy(number);
        for (index, &file) in files.iter().enumerate() {
            if index > 0 {
                self.only_if_zero(true);
            }
            self.in_place(Incf, file);
        }
        contents(&files)
    }

    /// Gives a value to a register that holds zero.
    pub fn raise(&mut self, file: File, value: u8) {
        match value {
            1 => self.in_place(Incf, file),
            0xFF => self.in_place(Decf, file),
            _ => self.set(file, Byte::Literal(value)),
        }
    }

    fn chain(&mut self, direction: Direction, lhs: &[Byte], rhs: &[Byte]) -> Vec<Byte> {
        let mut result = Vec::new();
        let mut has_carry = false;
        for (index, (&left, &right)) in lhs.iter().zip(rhs).enumerate() {
            let swaps =
                direction == Direction::Add && matches!(left, Byte::Literal(_)) && right != ZERO;
            let (left, right) = if swaps { (right, left) } else { (left, right) };
            if !has_carry && right == ZERO {
                result.push(left);
                continue;
            }
            let is_last = index + 1 == lhs.len();
            result.push(Byte::File(if !has_carry {
                self.first_link(direction, left, right);
                self.keep()
            } else if self.is_enhanced || is_last {
                self.link(direction, left, right, false);
                self.keep()
            } else {
                let sum = self.copy_byte(left);
                self.classic_link(direction, sum, right, Operand::ToFile);
                sum
            }));
            has_carry = true;
        }
        result
    }

    /// Leaves in W the lowest byte of a sum or a difference.
    pub(super) fn first_link(&mut self, direction: Direction, left: Byte, right: Byte) {
        self.load(right);
        match left {
            Byte::File(file) => self.on_w(direction.mnemonics().0, file),
            Byte::Literal(number) if direction == Direction::Add => {
                self.with_literal(Addlw, number)
            }
            Byte::Literal(number) => self.with_literal(Sublw, number),
        }
    }

    /// Works out a higher byte. The classic core gets only one thing right: the carry if
    /// `wants_carry`, or else the byte in W.
    pub(super) fn link(
        &mut self,
        direction: Direction,
        left: Byte,
        right: Byte,
        wants_carry: bool,
    ) {
        let left = self.in_file(left);
        let (plain, carrying) = direction.mnemonics();
        if self.is_enhanced {
            self.load(right);
            self.on_w(carrying, left);
        } else if wants_carry {
            self.classic_link(direction, left, right, Operand::ToW);
        } else {
            self.load(right);
            self.only_if_carry(direction.carries());
            self.with_literal(Addlw, 1);
            self.on_w(plain, left);
        }
    }

    fn classic_link(
        &mut self,
        direction: Direction,
        left: File,
        right: Byte,
        destination: Operand,
    ) {
        self.load(right);
        // With a literal that is all ones, a carry makes the whole step one to skip.
        self.only_if_carry(direction.carries() != (right == Byte::Literal(0xFF)));
        match right {
            Byte::Literal(0xFF) => {}
            Byte::Literal(number) => self.with_literal(Movlw, number + 1),
            Byte::File(file) => self.on_w(Incfsz, file),
        }
        self.emit(direction.mnemonics().0, Operand::File(left), destination);
    }

    /// `op` is `And`, `Or` or `Xor`.
    pub fn bitwise(&mut self, op: BinaryOp, lhs: &[Byte], rhs: &[Byte]) -> Vec<Byte> {
        lhs.iter().zip(rhs).map(|(&left, &right)| self.bitwise_byte(op, left, right)).collect()
    }

    pub(super) fn bitwise_byte(&mut self, op: BinaryOp, left: Byte, right: Byte) -> Byte {
        let (on_file, on_literal) = match op {
            BinaryOp::And => (Andwf, Andlw),
            BinaryOp::Or => (Iorwf, Iorlw),
            _ => (Xorwf, Xorlw),
        };
        match (on_file, left, right) {
            (_, Byte::Literal(_), Byte::File(_)) => return self.bitwise_byte(op, right, left),
            (Andwf, _, Byte::Literal(0xFF)) | (Iorwf | Xorwf, _, ZERO) => return left,
            (Andwf, _, ZERO) | (Iorwf, _, Byte::Literal(0xFF)) => return right,
            (Xorwf, Byte::File(file), Byte::Literal(0xFF)) => self.on_w(Comf, file),
            (_, _, Byte::Literal(number)) => {
                self.load(left);
                self.with_literal(on_literal, number);
            }
            (_, Byte::File(file), _) => {
                self.load(right);
                self.on_w(on_file, file);
            }
        }
        Byte::File(self.keep())
    }
}
