//! Algebraic simplification: one sweep of local rules, each of which looks at an instruction and at
//! those that define its operands.
//!
//! Every rule holds under wrapping arithmetic. What a rule builds goes through the rules in turn.
//! Constants end up on the right, and a subtraction of one becomes an addition.

mod binary;
mod compare;

use cranelift_entity::SecondaryMap;

use super::Remarks;
use super::edit::{Emitter, rewrite};
use crate::ir::{BinaryOp, CastOp, Function, Op, Predicate, Terminator, Type, Value};

/// How deeply rules may build on each other.
const DEPTH: u8 = 6;

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let uses = function.use_counts();
    let rewrote = rewrite(function, |emitter, value| {
        let data = &emitter.function[value];
        let (op, ty, origin) = (data.op.is_pure().then(|| data.op.clone())?, data.ty, data.origin);
        let simpler = Combiner { emitter, uses: &uses, depth: DEPTH }.simplify(&op, ty)?;
        if matches!(op, Op::Binary { .. }) {
            remarks.note(origin, "simplified");
        }
        Some(simpler)
    });
    rewrote | unnegate_branches(function) | function.remove_trivial_phis()
}

fn unnegate_branches(function: &mut Function) -> bool {
    let mut changed = false;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        if let Terminator::Branch { condition, if_true, if_false } = function[block].terminator
            && let Some((condition, -1)) = with_constant(function, BinaryOp::Xor, condition)
        {
            function[block].terminator =
                Terminator::Branch { condition, if_true: if_false, if_false: if_true };
            changed = true;
        }
    }
    changed
}

/// The operands of `value`, if it applies `wanted` to something and a constant.
fn with_constant(function: &Function, wanted: BinaryOp, value: Value) -> Option<(Value, i64)> {
    match function[value].op {
        Op::Binary { op, lhs, rhs } if op == wanted => Some((lhs, function.as_int(rhs)?)),
        _ => None,
    }
}

struct Combiner<'a, 'f> {
    emitter: &'a mut Emitter<'f>,
    uses: &'a SecondaryMap<Value, u32>,
    depth: u8,
}

impl Combiner<'_, '_> {
    fn simplify(&mut self, op: &Op, ty: Type) -> Option<Value> {
        self.depth = self.depth.checked_sub(1)?;
        let simpler = match *op {
            Op::Binary { op, lhs, rhs } => self.simplify_binary(op, lhs, rhs, ty),
            Op::Compare { predicate, lhs, rhs } => self.simplify_compare(predicate, lhs, rhs),
            Op::Cast { op, operand } => self.simplify_cast(op, operand, ty),
            Op::Select { condition, if_true, if_false } => {
                self.simplify_select(condition, if_true, if_false, ty)
            }
            Op::ElementPtr { storage, base, index } => {
                (storage.length.is_none() && self.number(index) == Some(0)).then_some(base)
            }
            _ => None,
        };
        self.depth += 1;
        simpler
    }

    fn simplify_cast(&mut self, op: CastOp, operand: Value, ty: Type) -> Option<Value> {
        if let Some(number) = self.number(operand) {
            return Some(self.int(ty, op.apply(self.ty(operand), ty, number)));
        }
        match (op, self.op(operand)) {
            (CastOp::Trunc, &Op::Cast { op: inner, operand: source }) => {
                Some(match self.ty(source).bits().cmp(&ty.bits()) {
                    std::cmp::Ordering::Equal => source,
                    std::cmp::Ordering::Less => self.cast(inner, source, ty),
                    std::cmp::Ordering::Greater => self.cast(CastOp::Trunc, source, ty),
                })
            }
            (_, &Op::Cast { op: inner, operand }) if inner == op || inner == CastOp::ZExt => {
                Some(self.cast(inner, operand, ty))
            }
            // The low bits of these results depend on the operands' low bits alone.
            (CastOp::Trunc, &Op::Binary { op, lhs, rhs })
                if (op.is_commutative() || op == BinaryOp::Sub)
                    && self.uses[operand] <= 1
                    && self.narrows_freely(lhs, ty)
                    && self.narrows_freely(rhs, ty) =>
            {
                let [lhs, rhs] = [lhs, rhs].map(|wide| self.cast(CastOp::Trunc, wide, ty));
                Some(self.binary(op, lhs, rhs))
            }
            _ => None,
        }
    }

    fn narrows_freely(&self, value: Value, ty: Type) -> bool {
        match *self.op(value) {
            Op::Const(_) => true,
            Op::Cast { operand, .. } => self.ty(operand) == ty,
            _ => false,
        }
    }

    fn simplify_select(
        &mut self,
        condition: Value,
        yes: Value,
        no: Value,
        ty: Type,
    ) -> Option<Value> {
        if let Some((condition, -1)) = self.with_constant(BinaryOp::Xor, condition) {
            return Some(self.build(Op::Select { condition, if_true: no, if_false: yes }, ty));
        }
        let step = self.with_constant(BinaryOp::Add, yes).filter(|&(base, _)| base == no);
        Some(match (self.number(condition), self.number(yes), self.number(no)) {
            (Some(0), ..) => no,
            (Some(_), ..) => yes,
            _ if yes == no => yes,
            (_, Some(-1), _) if ty == Type::I1 => self.binary(BinaryOp::Or, condition, no),
            (_, _, Some(0)) if ty == Type::I1 => self.binary(BinaryOp::And, condition, yes),
            _ if ty == Type::I1 => return None,
            (_, Some(1), Some(0)) => self.cast(CastOp::ZExt, condition, ty),
            (_, Some(0), Some(1)) => {
                let opposite = self.not(condition);
                self.cast(CastOp::ZExt, opposite, ty)
            }
            _ if step == Some((no, 1)) => {
                let one_or_zero = self.cast(CastOp::ZExt, condition, ty);
                self.binary(BinaryOp::Add, no, one_or_zero)
            }
            _ => return None,
        })
    }

    fn op(&self, value: Value) -> &Op {
        &self.emitter.function[value].op
    }

    fn ty(&self, value: Value) -> Type {
        self.emitter.function[value].ty
    }

    fn number(&self, value: Value) -> Option<i64> {
        self.emitter.function.as_int(value)
    }

    fn with_constant(&self, op: BinaryOp, value: Value) -> Option<(Value, i64)> {
        with_constant(self.emitter.function, op, value)
    }

    fn int(&mut self, ty: Type, number: i64) -> Value {
        self.emitter.function.int(ty, number)
    }

    fn build(&mut self, op: Op, ty: Type) -> Value {
        self.simplify(&op, ty).unwrap_or_else(|| self.emitter.emit(op, ty))
    }

    fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.build(Op::Binary { op, lhs, rhs }, self.ty(lhs))
    }

    fn binary_with(&mut self, op: BinaryOp, lhs: Value, number: i64) -> Value {
        let rhs = self.int(self.ty(lhs), number);
        self.binary(op, lhs, rhs)
    }

    fn compare(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Value {
        self.build(Op::Compare { predicate, lhs, rhs }, Type::I1)
    }

    fn cast(&mut self, op: CastOp, operand: Value, ty: Type) -> Value {
        self.build(Op::Cast { op, operand }, ty)
    }

    fn not(&mut self, condition: Value) -> Value {
        self.binary_with(BinaryOp::Xor, condition, -1)
    }
}
