//! Branches into selects: when both arms of an `if` only compute a few cheap values, both are run
//! and the results are chosen without a branch, which then cannot be mispredicted.
//!
//! An 8-bit target has no prediction to fail, and keeps its branches.

use super::Remarks;
use crate::ir::analysis::Cfg;
use crate::ir::{BinaryOp, Block, Function, Op, Terminator, Type, Value, Word};

/// The most that the arms and the selects may cost together, counted in additions.
const BUDGET: usize = 7;

pub fn run(function: &mut Function, word: Word, remarks: &mut Remarks) -> bool {
    if word == Word::Byte {
        return false;
    }
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &head in cfg.reverse_postorder().iter().rev() {
        let Some(diamond) = Diamond::find(function, &cfg, head) else { continue };
        match diamond.obstacle(function) {
            Some(why) => {
                remarks.note(function[head].origin, format_args!("kept as a branch: {why}"))
            }
            None => {
                remarks.note(function[head].origin, "the branch became a select");
                diamond.flatten(function);
                changed = true;
            }
        }
    }
    if changed {
        function.drop_unreachable(&Cfg::new(function));
        function.prune_phis();
    }
    changed
}

struct Diamond {
    head: Block,
    condition: Value,
    /// The last block before the join on the true and the false side: the head, if there is no arm.
    ends: [Block; 2],
    join: Block,
}

impl Diamond {
    fn find(function: &Function, cfg: &Cfg, head: Block) -> Option<Diamond> {
        let Terminator::Branch { condition, if_true, if_false } = function[head].terminator else {
            return None;
        };
        let after = |arm: Block| match function[arm].terminator {
            Terminator::Jump(next) if cfg.predecessors(arm).len() == 1 => Some(next),
            _ => None,
        };
        let (ends, join) = match (after(if_true), after(if_false)) {
            (Some(join), Some(other)) if join == other => ([if_true, if_false], join),
            (Some(join), _) if join == if_false => ([if_true, head], join),
            (_, Some(join)) if join == if_true => ([head, if_false], join),
            _ => return None,
        };
        Some(Diamond { head, condition, ends, join })
    }

    fn arms(&self) -> impl Iterator<Item = Block> {
        self.ends.into_iter().filter(|&end| end != self.head)
    }

    fn choices(&self, function: &Function, phi: Value) -> [Value; 2] {
        self.ends.map(|end| function.incoming(phi, end).expect("a phi has an entry for each edge"))
    }

    fn obstacle(&self, function: &Function) -> Option<&'static str> {
        let mut cost = 0;
        for &value in self.arms().flat_map(|arm| &function[arm].instructions) {
            cost += match function[value].op {
                _ if function.may_trap(value) => return Some("an arm may divide by zero"),
                Op::Binary { op, .. } if op.divides() => BUDGET + 1,
                Op::Binary { op: BinaryOp::Mul, .. } => 2,
                ref op if op.is_pure() => 1,
                _ => return Some("an arm uses memory or makes a call"),
            };
        }
        for &phi in function.phis(self.join) {
            let [yes, no] = self.choices(function, phi);
            // A chosen pointer would hide which array it points into.
            let price = if function[phi].ty == Type::Ptr { BUDGET + 1 } else { 2 };
            cost += if yes == no { 0 } else { price };
        }
        (cost > BUDGET).then_some("running both arms would cost more")
    }

    fn flatten(&self, function: &mut Function) {
        for arm in self.arms() {
            let instructions = std::mem::take(&mut function[arm].instructions);
            function[self.head].instructions.extend(instructions);
        }
        for phi in function.phis(self.join).to_vec() {
            let [if_true, if_false] = self.choices(function, phi);
            let mut chosen = if_true;
            if if_true != if_false {
                let op = Op::Select { condition: self.condition, if_true, if_false };
                let origin = function[self.head].origin;
                chosen = function.add_value(op, function[phi].ty, function[phi].name, origin);
                function[self.head].instructions.push(chosen);
            }
            if let Op::Phi(incoming) = &mut function[phi].op {
                incoming.retain(|(from, _)| !self.ends.contains(from) && *from != self.head);
                incoming.push((self.head, chosen));
            }
        }
        function[self.head].terminator = Terminator::Jump(self.join);
    }
}
