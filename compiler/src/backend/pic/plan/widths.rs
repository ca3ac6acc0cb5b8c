//! How many bytes of each value are worked out and kept.
//!
//! Two things make that fewer than its type has. Its range may show that the high bytes are
//! constant, or copies of the sign. And its users may *demand* only the low bytes, as a subscript
//! does; demand flows backwards through the operators whose low bytes need only low bytes.

use cranelift_entity::SecondaryMap;

use super::{Plan, size_of};
use crate::ir::BinaryOp::{self, *};
use crate::ir::analysis::Range;
use crate::ir::{Function, FunctionId, Op, Terminator, Type, Value};

/// The bytes that tell the members of a range apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub bytes: usize,
    /// Whether the higher bytes copy the sign of these. If not, all members share them.
    pub is_signed: bool,
}

impl Shape {
    pub fn of(range: Range) -> Shape {
        for bytes in 0..8 {
            let fits = |number| Type::Int(8 * bytes as u8).wrap(number) == number;
            if range.min >> (8 * bytes) == range.max >> (8 * bytes) {
                return Shape { bytes, is_signed: false };
            } else if bytes > 0 && fits(range.min) && fits(range.max) {
                return Shape { bytes, is_signed: true };
            }
        }
        Shape { bytes: 8, is_signed: range.min < 0 }
    }

    /// The bytes that hold the whole of each member, above which are zeros or the sign.
    pub fn whole(range: Range) -> Shape {
        Shape::of(range.union(Range::new(0, 1)))
    }
}

/// The widths of one function's values.
pub struct Widths<'a> {
    plan: &'a Plan,
    id: FunctionId,
    function: &'a Function,
    kept: SecondaryMap<Value, u8>,
}

impl<'a> Widths<'a> {
    /// `argument_bytes` says how much of each argument a callee wants.
    pub fn new(
        plan: &'a Plan,
        id: FunctionId,
        result_bytes: usize,
        argument_bytes: impl Fn(FunctionId, usize) -> usize,
    ) -> Widths<'a> {
        let function = &plan.whole.module.functions[id];
        let mut widths = Widths { plan, id, function, kept: SecondaryMap::new() };
        let mut demands = Vec::new();
        for value in function.instructions() {
            match function[value].op {
                Op::Store { value, address } => {
                    demands.extend([(value, size_of(function[value].ty)), (address, 2)]);
                }
                Op::Call { callee, ref args } => {
                    demands.extend((0..args.len()).map(|n| (args[n], argument_bytes(callee, n))));
                }
                _ => {}
            }
        }
        for &block in &function.layout {
            match function[block].terminator {
                Terminator::Branch { condition, .. } => demands.push((condition, 1)),
                Terminator::Return(Some(value)) => demands.push((value, result_bytes)),
                _ => {}
            }
        }
        while let Some((value, bytes)) = demands.pop() {
            let kept = bytes.min(Shape::of(plan.range(id, value)).bytes);
            if kept > widths.kept(value) {
                widths.kept[value] = kept as u8;
                widths.pass_on(value, &mut demands);
            }
        }
        widths
    }

    /// How many low bytes of a value are worked out.
    pub fn kept(&self, value: Value) -> usize {
        self.kept[value].into()
    }

    fn pass_on(&self, value: Value, demands: &mut Vec<(Value, usize)>) {
        match self.function[value].op {
            Op::Binary { lhs, rhs, .. } | Op::Compare { lhs, rhs, .. } => {
                let [left, right] = self.operands(value, lhs, rhs);
                demands.extend([(lhs, left.bytes), (rhs, right.bytes)]);
            }
            Op::Load { address } => demands.push((address, 2)),
            Op::Call { .. } => {}
            ref op => op.for_each_operand(|operand| demands.push((operand, self.kept(value)))),
        }
    }

    /// How many bytes of its two operands an instruction reads, and whether as signed numbers.
    pub fn operands(&self, value: Value, lhs: Value, rhs: Value) -> [Shape; 2] {
        let [left, right] = self.plan.operand_ranges(self.id, value, [lhs, rhs]);
        let (kept, all) = (self.kept(value), size_of(self.function[lhs].ty));
        let low = |bytes| Shape { bytes, is_signed: false };
        let Op::Binary { op, .. } = self.function[value].op else {
            return [Shape::of(left.union(right)); 2];
        };
        let whole = |range| match Shape::whole(range) {
            Shape { is_signed: true, .. } if is_unsigned(op) => low(all),
            shape => shape,
        };
        match op {
            Add | Sub | Mul | And | Or | Xor => [low(kept); 2],
            Shl => [low(kept), low(1)],
            LShr | AShr => {
                let source = whole(left);
                let reached =
                    right.constant().map_or(all, |bits| (bits as u8).div_ceil(8) as usize + kept);
                [Shape { bytes: source.bytes.min(reached), ..source }, low(1)]
            }
            SDiv | SRem | UDiv | URem => [whole(left), whole(right)],
        }
    }
}

fn is_unsigned(op: BinaryOp) -> bool {
    matches!(op, LShr | UDiv | URem)
}
