//! Selects arithmetic and changes of width.

use super::Selector;
use crate::backend::native::code::{Mode, Opcode, Operand, Width};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{CastOp, Op, Type, Value};

/// The largest shift that an address can apply to its index on every machine.
const MAX_SHIFT: u32 = 3;

impl Selector<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, ty: Type, lhs: Value, rhs: Value) -> Operand {
        let width = Width::of(ty);
        let swaps = op.is_commutative() && self.function[lhs].op.is_constant();
        let (lhs, rhs) = if swaps { (rhs, lhs) } else { (lhs, rhs) };
        let result = self.fused(op, width, lhs, rhs).unwrap_or_else(|| {
            let [lhs, rhs] = [lhs, rhs].map(|value| match op {
                SDiv | SRem | AShr => self.extended(value, true, width),
                UDiv | URem | LShr => self.extended(value, false, width),
                _ => self.operand(value),
            });
            self.plain(op, width, lhs, rhs)
        });
        if matches!(op, And | Or | Xor) { result } else { self.normalised(result, ty) }
    }

    /// A sum or a difference that also does the multiplication of one operand.
    fn fused(&mut self, op: BinaryOp, width: Width, lhs: Value, rhs: Value) -> Option<Operand> {
        let orders = match op {
            Add => &[(lhs, rhs), (rhs, lhs)][..],
            Sub => &[(lhs, rhs)],
            _ => return None,
        };
        for &(total, term) in orders {
            let Some(&Op::Binary { op: inner, lhs, rhs }) = self.absorbable(term) else { continue };
            let shift = match (inner, self.function.as_int(rhs)) {
                (Mul, Some(factor)) => exact_log(factor),
                (Shl, Some(count)) => u32::try_from(count).ok(),
                _ => None,
            };
            if let (Add, Some(shift @ 1..=MAX_SHIFT)) = (op, shift) {
                let (base, index) = (self.operand(total), self.operand(lhs));
                if !base.is_constant() {
                    return Some(self.shift_and_add(width, base, index, shift));
                }
            } else if inner == Mul && shift.is_none() && self.machine.has_multiply_add() {
                let operands = [lhs, rhs, total].map(|value| self.operand(value));
                let opcode = Opcode::MultiplyAdd { subtracts: op == Sub, width };
                return Some(self.compute(opcode, &operands));
            }
        }
        None
    }

    fn plain(&mut self, op: BinaryOp, width: Width, lhs: Operand, rhs: Operand) -> Operand {
        let (op, rhs) = match (op, rhs) {
            (Mul, Operand::Immediate(factor)) => return self.scaled(width, lhs, factor),
            (Sub, Operand::Immediate(number)) if number > i32::MIN.into() => {
                (Add, Operand::Immediate(-number))
            }
            // The IR leaves an oversized shift open, but an assembler refuses it.
            (Shl | LShr | AShr, Operand::Immediate(count)) => {
                (op, Operand::Immediate(count & i64::from(width.bits() - 1)))
            }
            _ => (op, rhs),
        };
        self.compute(Opcode::Binary(op, width), &[lhs, rhs])
    }

    /// A product with a constant. Up to two shifts or sums are quicker than a multiplication.
    fn scaled(&mut self, width: Width, operand: Operand, factor: i64) -> Operand {
        if factor == -1 {
            return self.plain(Sub, width, Operand::Immediate(0), operand);
        }
        let zeros = factor.trailing_zeros() % i64::BITS;
        let odd = factor >> zeros;
        let odd_multiple = match exact_log(odd.wrapping_sub(1)) {
            _ if odd == 1 => operand,
            Some(shift @ 1..=MAX_SHIFT) => self.shift_and_add(width, operand, operand, shift),
            _ => {
                let operands = [operand, Operand::Immediate(factor)];
                return self.compute(Opcode::Binary(Mul, width), &operands);
            }
        };
        match zeros {
            0 => odd_multiple,
            1 => self.plain(Add, width, odd_multiple, odd_multiple),
            _ => self.plain(Shl, width, odd_multiple, Operand::Immediate(zeros.into())),
        }
    }

    fn shift_and_add(
        &mut self,
        width: Width,
        base: Operand,
        index: Operand,
        shift: u32,
    ) -> Operand {
        let mode = Mode { shift: shift as u8, ..Mode::default() };
        self.compute(Opcode::Address(mode, width), &[base, index])
    }

    pub(super) fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Operand {
        let width = Width::of(ty);
        match op {
            CastOp::SExt => self.extended(value, true, width),
            CastOp::ZExt => self.extended(value, false, width),
            CastOp::Trunc => {
                let operand = self.operand(value);
                let has_clear_top = matches!(self.function[value].op, Op::Binary { op: LShr, rhs, .. }
                    if matches!(self.function.as_int(rhs), Some(32..64)));
                if ty == Type::I32 && has_clear_top { operand } else { self.narrowed(operand, ty) }
            }
        }
    }

    /// A value that fills a width, read as signed or as unsigned.
    pub(super) fn extended(&mut self, value: Value, signed: bool, width: Width) -> Operand {
        let ty = self.function[value].ty;
        let operand = self.operand(value);
        let is_so_already = match (signed, ty.bits()) {
            (_, bits) if bits == width.bits() => return operand,
            (true, bits) => bits > 1 && Width::of(ty) == width,
            (false, bits) => bits == 1 || (bits == 32 && !operand.is_constant()),
        };
        if is_so_already { operand } else { self.extend(operand, signed, ty, width) }
    }

    /// A value of a type, from a register of which only that many bits are right.
    pub(super) fn narrowed(&mut self, operand: Operand, ty: Type) -> Operand {
        match ty {
            Type::I32 => self.extend(operand, false, ty, Width::Full),
            _ => self.normalised(operand, ty),
        }
    }

    /// A value of a type, from the result of an instruction of the type's width.
    pub(super) fn normalised(&mut self, operand: Operand, ty: Type) -> Operand {
        let width = Width::of(ty);
        if ty.bits() == width.bits() {
            operand
        } else {
            self.extend(operand, ty != Type::I1, ty, width)
        }
    }

    pub(super) fn extend(
        &mut self,
        operand: Operand,
        signed: bool,
        from: Type,
        width: Width,
    ) -> Operand {
        match operand {
            Operand::Immediate(number) if signed => Operand::Immediate(from.wrap(number)),
            Operand::Immediate(number) => Operand::Immediate(from.unsigned(number) as i64),
            _ => {
                self.compute(Opcode::Extend { signed, bits: from.bits() as u8, width }, &[operand])
            }
        }
    }
}

/// The power to which two must be raised to give a number.
fn exact_log(number: i64) -> Option<u32> {
    (number > 0 && number.count_ones() == 1).then(|| number.ilog2())
}
