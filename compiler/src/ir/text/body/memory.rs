//! Reads the instructions that allocate, address and access memory.

use super::{Reader, Reading, if_known};
use crate::ir::text::Parsed;
use crate::ir::text::attributes::MAX_ALIGNMENT;
use crate::ir::{BinaryOp, CastOp, Op, Storage, Type, Value};

/// The alignment that any stack slot may request. The course's compiler gives it to arrays.
const DEFAULT_SLOT_ALIGNMENT: i64 = 8;

impl Reader<'_, '_> {
    pub(super) fn read_alloca(&mut self) -> Parsed<Reading> {
        let mut storage = self.read_type()?.storage;
        if self.more_operands() {
            if self.cursor.at("addrspace") {
                return Ok(Reading::Unknown);
            }
            let count = self.operand()?;
            match self.function.as_int(count).map(u32::try_from) {
                Some(Ok(1)) => {}
                Some(Ok(length)) if storage.length.is_none() => storage.length = Some(length),
                _ => return Ok(Reading::Unknown),
            }
        }
        // The native back ends align a slot to its size, up to the alignment of the stack.
        let size_alignment = storage.bytes().min(MAX_ALIGNMENT as u64).next_power_of_two() as i64;
        let max_alignment = size_alignment.max(DEFAULT_SLOT_ALIGNMENT);
        self.has_unsupported_syntax |= self.peek_alignment() > Some(max_alignment);
        Ok(compute_address(Op::Alloca(storage), storage))
    }

    /// Reads an optional `volatile`, then the rest of a load or store with `read_operands`.
    pub(super) fn read_access(
        &mut self,
        read_operands: fn(&mut Self) -> Parsed<Reading>,
    ) -> Parsed<Reading> {
        let is_volatile = self.cursor.eat("volatile");
        Ok(match read_operands(self)? {
            Reading::Computes(op, ty) if is_volatile => Reading::Volatile(op, ty),
            reading => reading,
        })
    }

    pub(super) fn read_load(&mut self) -> Parsed<Reading> {
        let ty = self.read_type()?.value_type();
        let address = self.next_operand()?;
        self.record_access_alignment(ty);
        Ok(if_known(Op::Load { address }, ty))
    }

    pub(super) fn read_store(&mut self) -> Parsed<Reading> {
        let (value, address) = (self.operand()?, self.next_operand()?);
        self.record_access_alignment(self.function[value].ty);
        Ok(Reading::Computes(Op::Store { value, address }, Type::Void))
    }

    fn record_access_alignment(&mut self, ty: Type) {
        let is_unaligned = self.peek_alignment().is_some_and(|bytes| bytes < ty.bytes().into());
        self.module.has_unaligned_accesses |= is_unaligned;
    }

    /// Returns N if `, align N` comes next.
    fn peek_alignment(&self) -> Option<i64> {
        let mut cursor = self.cursor;
        (cursor.eat(",") && cursor.eat("align")).then(|| cursor.integer())?
    }

    /// Reads a `getelementptr` over scalars or over arrays of scalars.
    pub(super) fn read_element_pointer(&mut self) -> Parsed<Reading> {
        self.module.has_out_of_bounds_addresses |= !self.cursor.at("inbounds");
        let storage = self.read_type()?.storage;
        let base = self.next_operand()?;
        let mut indices = Vec::new();
        while self.more_operands() {
            indices.push(self.operand()?);
        }
        if !indices.iter().all(|&index| self.function[index].ty.is_int()) {
            return Ok(Reading::Unknown);
        }
        let op = match (storage.length, &indices[..]) {
            (None, &[index]) => Op::ElementPtr { storage, base, index },
            (Some(length), &[index]) => self.index_arrays(storage.element, length, base, index),
            (Some(_), &[first, index]) if self.function.as_int(first) == Some(0) => {
                Op::ElementPtr { storage, base, index }
            }
            (Some(length), &[first, index]) => {
                let array = self.index_arrays(storage.element, length, base, first);
                Op::ElementPtr { storage, base: self.emit_helper(array, Type::Ptr), index }
            }
            _ => return Ok(Reading::Unknown),
        };
        Ok(compute_address(op, storage))
    }

    /// Returns the address of array number `index` after `base`, where each array has `length`
    /// values of type `element`. LLVM 23 writes every scaled index this way, as `[4 x i8]`.
    fn index_arrays(&mut self, element: Type, length: u32, base: Value, index: Value) -> Op {
        if let (Type::I8, 1 | 2 | 4 | 8) = (element, length) {
            let storage = Storage::scalar(Type::Int(8 * length as u8));
            return Op::ElementPtr { storage, base, index };
        }
        let lhs = match self.function[index].ty {
            Type::I64 => index,
            _ => self.emit_helper(Op::Cast { op: CastOp::SExt, operand: index }, Type::I64),
        };
        let rhs = self.function.int(Type::I64, length.into());
        let index = self.emit_helper(Op::Binary { op: BinaryOp::Mul, lhs, rhs }, Type::I64);
        Op::ElementPtr { storage: Storage::scalar(element), base, index }
    }
}

fn compute_address(op: Op, storage: Storage) -> Reading {
    if_known(op, if storage.element == Type::Unknown { Type::Unknown } else { Type::Ptr })
}
