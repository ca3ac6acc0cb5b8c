//! Selects loads and stores, and folds as much arithmetic as it can into their addresses.

use smallvec::SmallVec;

use super::Selector;
use crate::backend::native::code::{Mode, Opcode, Operand, Width};
use crate::ir::analysis::split_index;
use crate::ir::{CastOp, Op, Storage, Type, Value};

/// The largest constant part of an address that is folded. With any frame, it fits in 32 bits.
const MAX_OFFSET: u64 = 1 << 28;
/// How many steps of address arithmetic are looked through.
const MAX_STEPS: usize = 4;

/// An address in terms of the IR: `base + (index << shift) + offset`.
#[derive(Clone, Copy)]
struct Sum {
    base: Value,
    index: Option<(Value, u8)>,
    offset: i64,
}

impl Sum {
    fn of(base: Value) -> Sum {
        Sum { base, index: None, offset: 0 }
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, address: Value, ty: Type) -> Operand {
        let (mode, operands) = self.address(Sum::of(address));
        self.load_from(mode, &operands, ty)
    }

    pub(super) fn load_from(&mut self, mode: Mode, operands: &[Operand], ty: Type) -> Operand {
        let loaded = self.compute(Opcode::Load { mode, bytes: ty.bytes() as u8 }, operands);
        if ty.bits() == 8 * ty.bytes() { loaded } else { self.normalised(loaded, ty) }
    }

    pub(super) fn store(&mut self, value: Value, address: Value) {
        let ty = self.function[value].ty;
        let stored = match self.nearby(value) {
            // A store takes the low bytes by itself.
            Some(&Op::Cast { op: CastOp::Trunc, operand })
                if ty.bits() == 8 * ty.bytes() && !self.function[operand].op.is_constant() =>
            {
                self.operand(operand)
            }
            _ => self.operand(value),
        };
        let (mode, mut operands) = self.address(Sum::of(address));
        operands.insert(0, stored);
        self.emit(Opcode::Store { mode, bytes: ty.bytes() as u8 }, None, &operands);
    }

    /// Works out an address that is wanted for its own sake.
    pub(super) fn element_pointer(&mut self, pointer: Value) -> Operand {
        let Op::ElementPtr { storage, base, index } = self.function[pointer].op else {
            unreachable!("the caller matched an element pointer")
        };
        let unfolded = Sum { base, index: Some((index, shift_of(storage))), offset: 0 };
        let (mode, operands) = self.address(self.step_back(Sum::of(pointer)).unwrap_or(unfolded));
        match operands[..] {
            [base] if mode.offset == 0 => base,
            _ => self.compute(Opcode::Address(mode, Width::Full), &operands),
        }
    }

    /// The mode and the operands that give an address.
    fn address(&mut self, mut sum: Sum) -> (Mode, SmallVec<Operand, 3>) {
        for _ in 0..MAX_STEPS {
            // An index that was added outside the loop is best left there.
            let is_cheap = |next: &Sum| next.index == sum.index || self.nearby(sum.base).is_some();
            let Some(next) = self.step_back(sum).filter(is_cheap) else { break };
            sum = next;
        }
        let mut mode = Mode { offset: sum.offset as i32, ..Mode::default() };
        let mut base = self.operand(sum.base);
        let Some((index, shift)) = sum.index else { return (mode, SmallVec::from([base])) };
        if matches!(base, Operand::Frame(..)) && !self.machine.indexes_frame() {
            base = self.in_register(base);
        }
        mode.shift = shift;
        let word = match self.function[index].op {
            Op::Cast { op: CastOp::SExt, operand } => operand,
            _ => index,
        };
        mode.extends_index = self.function[word].ty == Type::I32 && self.machine.extends_indices();
        let index = match mode.extends_index {
            true => self.operand(word),
            false => self.extended(index, true, Width::Full),
        };
        (mode, SmallVec::from([base, index]))
    }

    /// The same address in terms of what its base is worked out from, if one mode can say that.
    fn step_back(&self, sum: Sum) -> Option<Sum> {
        let Op::ElementPtr { storage, base, index } = self.function[sum.base].op else {
            return None;
        };
        let (variable, constant) = match split_index(self.function, index) {
            // If `i + c` is wanted anyway, to use `i` would only keep two registers busy.
            (Some(_), _) if self.absorbable(index).is_none() => (Some(index), 0),
            parts => parts,
        };
        let shift = shift_of(storage);
        let index = match (sum.index, variable) {
            (Some(_), Some(_)) => return None,
            (outer, inner) => outer.or(inner.map(|variable| (variable, shift))),
        };
        let offset = sum.offset.checked_add(constant.checked_mul(1 << shift)?)?;
        (offset.unsigned_abs() <= MAX_OFFSET).then_some(Sum { base, index, offset })
    }
}

fn shift_of(storage: Storage) -> u8 {
    storage.element.bytes().ilog2() as u8
}
