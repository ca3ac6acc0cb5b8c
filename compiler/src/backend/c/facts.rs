//! What the writer must know of a program before it starts.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::syntax::ast::{BinaryOp, ExprId, ExprKind, FunctionId, Link, Program, VariableId};

/// What evaluating an expression may do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Calls a function, which may print, change any array or never return.
    pub calls: bool,
    /// Changes a variable by `++` or `--`.
    pub steps: bool,
    /// Reads an element or divides, either of which must wait for an earlier call.
    observes: bool,
    /// Reads a scalar variable.
    pub reads: bool,
}

impl Effects {
    pub const NONE: Effects = Effects { calls: false, steps: false, observes: false, reads: false };
    pub const CALLS: Effects = Effects { calls: true, ..Effects::NONE };
    pub const STEPS: Effects = Effects { steps: true, ..Effects::NONE };
    pub const OBSERVES: Effects = Effects { observes: true, ..Effects::NONE };
    pub const READS: Effects = Effects { reads: true, ..Effects::NONE };

    pub fn and(self, other: Effects) -> Effects {
        Effects {
            calls: self.calls | other.calls,
            steps: self.steps | other.steps,
            observes: self.observes | other.observes,
            reads: self.reads | other.reads,
        }
    }

    /// Whether it would matter if `later` came first.
    pub fn must_precede(self, later: Effects) -> bool {
        (self.reads && later.steps)
            || (self.calls && (later.calls || later.observes))
            || (self.observes && later.calls)
    }

    /// Those of an operator itself.
    pub fn of_operator(op: BinaryOp) -> Effects {
        Effects { observes: matches!(op, BinaryOp::Divide | BinaryOp::Remainder), ..Effects::NONE }
    }
}

#[derive(Default)]
pub struct Facts {
    pub effects: SecondaryMap<ExprId, Effects>,
    /// The variables that some expression mentions, with the first expression to do so.
    pub first_use: SecondaryMap<VariableId, Option<ExprId>>,
    /// The functions that some call names.
    pub called: EntitySet<FunctionId>,
    /// The functions that a function other than themselves calls.
    pub called_by_others: EntitySet<FunctionId>,
}

impl Facts {
    /// One sweep is enough, since an expression's parts have lower ids than it has.
    pub fn new(program: &Program) -> Facts {
        let mut facts = Facts::default();
        let starts: Vec<_> =
            program.definitions().map(|(id, function, _)| (function.pos, id)).collect();
        for (id, expr) in program.exprs.iter() {
            let of = |part: ExprId| facts.effects[part];
            let (effects, variable) = match expr.kind {
                ExprKind::Constant(_) | ExprKind::String(_) => (Effects::NONE, None),
                ExprKind::Variable(variable) => (Effects::READS, Some(variable)),
                ExprKind::Element(at) => (of(at.index).and(Effects::OBSERVES), Some(at.array)),
                ExprKind::Address(at) => (of(at.index), Some(at.array)),
                ExprKind::Increment(variable) | ExprKind::Decrement(variable) => {
                    (Effects::STEPS, Some(variable))
                }
                ExprKind::Not(operand) | ExprKind::ToInt(operand) | ExprKind::ToChar(operand) => {
                    (of(operand), None)
                }
                ExprKind::Chain { first, rest } => {
                    let of_link = |link: &Link| of(link.operand).and(Effects::of_operator(link.op));
                    (program[rest].iter().map(of_link).fold(of(first), Effects::and), None)
                }
                ExprKind::Call { callee, args } => {
                    let effects =
                        program[args].iter().copied().map(of).fold(Effects::CALLS, Effects::and);
                    let (_, caller) =
                        starts[starts.partition_point(|&(pos, _)| pos <= expr.pos) - 1];
                    facts.called.insert(callee);
                    if caller != callee {
                        facts.called_by_others.insert(callee);
                    }
                    (effects, None)
                }
            };
            facts.effects[id] = effects;
            if let Some(variable) = variable {
                facts.first_use[variable].get_or_insert(id);
            }
        }
        facts
    }
}
