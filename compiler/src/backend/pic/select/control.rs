//! Blocks, branches and phis.

use cranelift_entity::EntitySet;

use super::Selector;
use crate::backend::pic::code::{File, Label};
use crate::backend::pic::emit::{Byte, Relation, ZERO, contents};
use crate::ir::analysis::Cfg;
use crate::ir::{Block, Function, Op, Predicate, Terminator, Value};

/// The comparisons whose one use is by a later instruction of their block, or by its terminator.
pub fn deferred_comparisons(function: &Function) -> EntitySet<Value> {
    let (uses, homes) = (function.use_counts(), function.homes());
    let mut deferred = EntitySet::new();
    for &block in &function.layout {
        let mut consider = |operand: Value| {
            let is_comparison = matches!(function[operand].op, Op::Compare { .. });
            if is_comparison && uses[operand] == 1 && homes[operand] == Some(block) {
                deferred.insert(operand);
            }
        };
        for &value in &function[block].instructions[function.phis(block).len()..] {
            function[value].op.for_each_operand(&mut consider);
        }
        function[block].terminator.operands().iter().copied().for_each(consider);
    }
    deferred
}

/// The bytes that a jump copies: each phi's own, and the values that they come from.
type Copies = rustc_hash::FxHashMap<(Block, Block), Vec<(Vec<File>, Value)>>;

impl Selector<'_, '_, '_> {
    pub(super) fn blocks(&mut self) {
        let (function, cfg) = (self.function, Cfg::new(self.function));
        let mut copies = Copies::default();
        for &block in cfg.reverse_postorder() {
            for &phi in function.phis(block) {
                let Op::Phi(incoming) = &function[phi].op else { continue };
                let files = self.out.fresh_bytes(self.widths.kept(phi));
                self.values[phi] = contents(&files);
                for &(from, value) in incoming.iter().filter(|_| !files.is_empty()) {
                    copies.entry((from, block)).or_default().push((files.clone(), value));
                }
            }
        }
        for &block in cfg.reverse_postorder() {
            let label = self.label_of(block);
            self.out.place(label);
            for &value in &function[block].instructions[function.phis(block).len()..] {
                self.instruction(value);
            }
            self.note_origin(function[block].origin);
            self.terminator(block, &copies);
        }
    }

    fn label_of(&mut self, block: Block) -> Label {
        *self.labels[block].get_or_insert_with(|| self.out.label())
    }

    fn terminator(&mut self, block: Block, copies: &Copies) {
        match self.function[block].terminator {
            Terminator::Branch { condition, if_true, if_false } if if_true != if_false => {
                let otherwise = self.out.label();
                self.jump_unless(condition, otherwise);
                self.follow(block, if_true, copies);
                self.out.place(otherwise);
                self.follow(block, if_false, copies);
            }
            Terminator::Jump(target) | Terminator::Branch { if_true: target, .. } => {
                self.follow(block, target, copies);
            }
            ref other => {
                let result = match *other {
                    Terminator::Return(Some(value)) => self.bytes(value, self.result.len()),
                    _ => vec![ZERO; self.result.len()],
                };
                self.out.assign(&self.result, &result);
                self.out.goto(self.exit);
            }
        }
    }

    /// Goes along an edge, setting the phis at its end.
    fn follow(&mut self, from: Block, to: Block, copies: &Copies) {
        let (mut files, mut sources) = (Vec::new(), Vec::new());
        for (own, value) in copies.get(&(from, to)).into_iter().flatten() {
            files.extend(own);
            sources.extend(self.bytes(*value, own.len()));
        }
        self.out.assign(&files, &sources);
        let label = self.label_of(to);
        self.out.goto(label);
    }

    pub(super) fn jump_unless(&mut self, condition: Value, target: Label) {
        if self.is_pending(condition) {
            self.compare(condition, target);
        } else {
            let byte = self.bytes(condition, 1)[0];
            self.out.jump_if_bit(byte, 0, false, target);
        }
    }

    /// Whether a value is a comparison that has been left for its user to make.
    pub(super) fn is_pending(&self, value: Value) -> bool {
        self.deferred.contains(value) && self.widths.kept(value) > 0
    }

    /// Jumps if a comparison is false.
    fn compare(&mut self, value: Value, target: Label) {
        use Predicate::*;
        let Op::Compare { predicate, lhs, rhs } = self.function[value].op else { return };
        let [shape, _] = self.widths.operands(value, lhs, rhs);
        let mut operands = [lhs, rhs].map(|operand| self.bytes(operand, shape.bytes));
        if matches!(predicate, Sgt | Sle | Ugt | Ule) {
            operands.reverse();
        }
        let relation = match predicate {
            Eq | Ne => Relation::Equal,
            Slt | Sle | Sgt | Sge if shape.is_signed => Relation::Less,
            _ => Relation::Below,
        };
        let is_negated = matches!(predicate, Ne | Sle | Sge | Ule | Uge);
        self.out.jump_if(relation, &operands[0], &operands[1], is_negated, target);
    }

    /// Makes a comparison, and gives a byte that is `if_true` or zero.
    pub(super) fn truth_value(&mut self, comparison: Value, if_true: u8) -> Vec<Byte> {
        let (file, done) = (self.out.copy(&[ZERO]), self.out.label());
        self.compare(comparison, done);
        self.out.raise(file[0], if_true);
        self.out.place(done);
        contents(&file)
    }
}
