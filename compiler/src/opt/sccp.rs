//! Sparse conditional constant propagation (Wegman and Zadeck, 1991).
//!
//! Every value starts out unseen and every block dead. Walking from the entry, a value falls to one
//! constant, then to varying, and a branch on a constant brings only one of its sides to life. So a
//! phi counts only the edges that can be taken.
//!
//! Constant instructions are replaced. The edges stay, for `constbranch` and `deadblocks`.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Remarks;
use crate::ir::analysis::Groups;
use crate::ir::{Block, Function, Op, Replacements, Terminator, Type, Value};

pub fn run(function: &mut Function, remarks: &mut Remarks) -> bool {
    let facts = solve(function);
    let mut replacements = Replacements::default();
    for (value, &fact) in facts.iter() {
        if let Fact::Constant(number) = fact {
            let (ty, origin) = (function[value].ty, function[value].origin);
            if ty != Type::I1 {
                remarks.note(origin, format_args!("folded to {number}"));
            }
            replacements.insert(value, function.int(ty, number));
        }
    }
    replacements.apply(function)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Fact {
    #[default]
    Unseen,
    Constant(i64),
    Varying,
}

impl Fact {
    fn meet(self, other: Fact) -> Fact {
        match (self, other) {
            (Fact::Unseen, fact) | (fact, Fact::Unseen) => fact,
            _ if self == other => self,
            _ => Fact::Varying,
        }
    }
}

/// One entry of a phi. Each is met alone, as a phi may have thousands.
#[derive(Clone, Copy)]
struct Entry {
    phi: Value,
    value: Value,
    from: Block,
    to: Block,
}

#[derive(Clone, Copy)]
enum User {
    Instruction(Value, Block),
    Phi(Entry),
    Branch(Block),
}

struct Solver<'a> {
    function: &'a Function,
    facts: SecondaryMap<Value, Fact>,
    live: EntitySet<Block>,
    new_blocks: Vec<Block>,
    changed_values: Vec<Value>,
}

fn solve(function: &Function) -> SecondaryMap<Value, Fact> {
    let (users, entries_from) = users(function);
    let mut solver = Solver {
        function,
        facts: SecondaryMap::with_capacity(function.values.len()),
        live: EntitySet::new(),
        new_blocks: Vec::new(),
        changed_values: Vec::new(),
    };
    solver.reach(function.entry());
    loop {
        if let Some(value) = solver.changed_values.pop() {
            for &user in &users[value] {
                match user {
                    User::Instruction(value, block) if solver.live.contains(block) => {
                        solver.visit(value)
                    }
                    User::Phi(entry) if solver.live.contains(entry.from) => {
                        solver.visit_entry(entry)
                    }
                    User::Branch(block) if solver.live.contains(block) => {
                        solver.leave(block, &entries_from[block])
                    }
                    _ => {}
                }
            }
        } else if let Some(block) = solver.new_blocks.pop() {
            function[block].instructions.iter().for_each(|&value| solver.visit(value));
            solver.leave(block, &entries_from[block]);
        } else {
            return solver.facts;
        }
    }
}

/// What reads each value, and the phi entries of the edges that leave each block.
fn users(function: &Function) -> (Groups<Value, User>, Groups<Block, Entry>) {
    let (mut users, mut entries) = (Vec::new(), Vec::new());
    let mut add = |value: Value, user| {
        if function[value].op.is_instruction() {
            users.push((value, user));
        }
    };
    for &block in &function.layout {
        for &user in &function[block].instructions {
            match &function[user].op {
                Op::Phi(incoming) => {
                    for &(from, value) in incoming {
                        let entry = Entry { phi: user, value, from, to: block };
                        add(value, User::Phi(entry));
                        entries.push((from, entry));
                    }
                }
                op if op.is_pure() => {
                    op.for_each_operand(|value| add(value, User::Instruction(user, block)))
                }
                _ => {}
            }
        }
        if let Terminator::Branch { condition, .. } = function[block].terminator {
            add(condition, User::Branch(block));
        }
    }
    (Groups::new(function.values.len(), &users), Groups::new(function.blocks.len(), &entries))
}

impl Solver<'_> {
    fn fact(&self, value: Value) -> Fact {
        match self.function[value].op {
            Op::Const(number) => Fact::Constant(number),
            Op::Undef | Op::Global { .. } | Op::Param(_) => Fact::Varying,
            _ => self.facts[value],
        }
    }

    fn lower(&mut self, value: Value, fact: Fact) {
        let fact = self.facts[value].meet(fact);
        if std::mem::replace(&mut self.facts[value], fact) != fact {
            self.changed_values.push(value);
        }
    }

    fn reach(&mut self, block: Block) {
        if self.live.insert(block) {
            self.new_blocks.push(block);
        }
    }

    /// Whether control can go from `from`, which is live, to its successor `to`.
    fn can_take(&self, from: Block, to: Block) -> bool {
        let Terminator::Branch { condition, if_true, if_false } = self.function[from].terminator
        else {
            return true;
        };
        match self.fact(condition) {
            Fact::Unseen => false,
            Fact::Constant(truth) => to == if truth != 0 { if_true } else { if_false },
            Fact::Varying => true,
        }
    }

    fn leave(&mut self, block: Block, entries: &[Entry]) {
        for target in self.function[block].terminator.successors() {
            if self.can_take(block, target) {
                self.reach(target);
            }
        }
        entries.iter().for_each(|&entry| self.visit_entry(entry));
    }

    fn visit_entry(&mut self, entry: Entry) {
        if self.can_take(entry.from, entry.to) {
            self.lower(entry.phi, self.fact(entry.value));
        }
    }

    fn visit(&mut self, value: Value) {
        let ty = self.function[value].ty;
        let fact = match self.function[value].op {
            Op::Phi(_) => return,
            Op::Binary { op, lhs, rhs } => {
                self.combine(lhs, rhs, |lhs, rhs| op.apply(ty, lhs, rhs))
            }
            Op::Compare { predicate, lhs, rhs } => {
                self.combine(lhs, rhs, |lhs, rhs| Some(-i64::from(predicate.holds(lhs, rhs))))
            }
            Op::Cast { op, operand } => {
                let from = self.function[operand].ty;
                self.combine(operand, operand, |number, _| Some(op.apply(from, ty, number)))
            }
            Op::Select { condition, if_true, if_false } => match self.fact(condition) {
                Fact::Unseen => Fact::Unseen,
                Fact::Constant(truth) => self.fact(if truth != 0 { if_true } else { if_false }),
                Fact::Varying => self.fact(if_true).meet(self.fact(if_false)),
            },
            _ => Fact::Varying,
        };
        self.lower(value, fact);
    }

    /// The fact for an operator. One that would trap is left to do so at run time.
    fn combine(&self, lhs: Value, rhs: Value, apply: impl Fn(i64, i64) -> Option<i64>) -> Fact {
        match (self.fact(lhs), self.fact(rhs)) {
            (Fact::Constant(lhs), Fact::Constant(rhs)) => {
                apply(lhs, rhs).map_or(Fact::Varying, Fact::Constant)
            }
            (Fact::Varying, _) | (_, Fact::Varying) => Fact::Varying,
            _ => Fact::Unseen,
        }
    }
}
