//! One sweep that offers each instruction to a rule, which may replace it with new code.

use crate::ir::analysis::Cfg;
use crate::ir::{BinaryOp, CastOp, Function, Name, Op, Origin, Replacements, Type, Value};

/// Adds instructions before the one that is being looked at.
pub struct Emitter<'a> {
    pub function: &'a mut Function,
    instructions: Vec<Value>,
    origin: Origin,
}

/// Replaces each reachable instruction for which `rule` gives a value. An instruction's operands,
/// unless it is a phi, have been through the rule before it. Tells whether any was replaced.
pub fn rewrite(
    function: &mut Function,
    mut rule: impl FnMut(&mut Emitter, Value) -> Option<Value>,
) -> bool {
    let cfg = Cfg::new(function);
    let mut replacements = Replacements::default();
    let mut emitter = Emitter { function, instructions: Vec::new(), origin: Origin::default() };
    for &block in cfg.reverse_postorder() {
        let mut old = std::mem::take(&mut emitter.function[block].instructions);
        for value in old.drain(..) {
            replacements.update(&mut emitter.function[value].op);
            emitter.origin = emitter.function[value].origin;
            let emitted_from = emitter.instructions.len();
            let Some(new) = rule(&mut emitter, value) else {
                emitter.instructions.push(value);
                continue;
            };
            if emitter.instructions[emitted_from..].last() == Some(&new) {
                emitter.function[new].name = emitter.function[value].name;
            }
            replacements.insert(value, new);
        }
        old.append(&mut emitter.instructions);
        emitter.function[block].instructions = old;
    }
    replacements.apply(emitter.function)
}

impl Emitter<'_> {
    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        let value = self.function.add_value(op, ty, Name::NONE, self.origin);
        self.instructions.push(value);
        value
    }

    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.emit(Op::Binary { op, lhs, rhs }, self.function[lhs].ty)
    }

    /// An operator whose right operand is a constant.
    pub fn binary_with(&mut self, op: BinaryOp, lhs: Value, number: i64) -> Value {
        let rhs = self.function.int(self.function[lhs].ty, number);
        self.binary(op, lhs, rhs)
    }

    pub fn cast(&mut self, op: CastOp, operand: Value, ty: Type) -> Value {
        self.emit(Op::Cast { op, operand }, ty)
    }
}
