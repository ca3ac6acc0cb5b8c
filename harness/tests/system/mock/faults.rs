//! The faults that the mocks have.

use uscc::ir::analysis::{Cfg, Dominators, Loops};
use uscc::ir::{BinaryOp, CastOp, Function, Op, Predicate, Type, Value};
use uscc::syntax::ast::{ExprKind, Program};

pub fn has_fourth_operand(program: &Program) -> bool {
    let is_long = |kind| matches!(kind, ExprKind::Chain { rest, .. } if program[rest].len() > 2);
    program.exprs.values().any(|expr| is_long(expr.kind))
}

fn rewrite(function: &mut Function, change: impl Fn(&mut Function, Value) -> Option<Op>) {
    for value in function.instructions().collect::<Vec<_>>() {
        if let Some(op) = change(function, value) {
            function[value].op = op;
        }
    }
}

fn loops(function: &Function) -> (Cfg, Loops) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    (cfg, loops)
}

/// Copying a variable that the loop never changes gives 0, as a trivial phi that was freed might.
pub fn stale_copy_in_loop(function: &mut Function) {
    let ((_, loops), homes) = (loops(function), function.homes());
    rewrite(function, |function, store| {
        let Op::Store { value, address } = function[store].op else { return None };
        let Op::Load { address: copied } = function[value].op else { return None };
        let around = loops.innermost(homes[store]?)?;
        let changes_it = |other: Value| {
            matches!(function[other].op, Op::Store { address, .. } if address == copied)
                && homes[other].is_some_and(|block| loops.contains(around, block))
        };
        let is_stale = matches!(function[copied].op, Op::Alloca(_))
            && !function.instructions().any(changes_it);
        is_stale.then(|| Op::Store { value: function.int(function[value].ty, 0), address })
    });
}

pub fn test_lowest_bit(function: &mut Function) {
    rewrite(function, |function, value| match function[value].op {
        Op::Compare { predicate: Predicate::Ne, lhs, rhs } if function.as_int(rhs) == Some(0) => {
            (function[lhs].ty != Type::I1).then_some(Op::Cast { op: CastOp::Trunc, operand: lhs })
        }
        _ => None,
    });
}

fn extend(function: &mut Function, from: Type, op: CastOp) {
    rewrite(function, |function, value| match function[value].op {
        Op::Cast { operand, .. }
            if function[operand].ty == from && function[value].ty == Type::I32 =>
        {
            Some(Op::Cast { op, operand })
        }
        _ => None,
    });
}

pub fn zero_extend_chars(function: &mut Function) {
    extend(function, Type::I8, CastOp::ZExt);
}

pub fn sign_extend_truths(function: &mut Function) {
    extend(function, Type::I1, CastOp::SExt);
}

pub fn compare_unsigned(function: &mut Function) {
    rewrite(function, |function, value| match function[value].op {
        Op::Compare { predicate: Predicate::Sgt, lhs, rhs } => {
            Some(Op::Compare { predicate: Predicate::Ult, lhs: rhs, rhs: lhs })
        }
        _ => None,
    });
}

pub fn remainder_unsigned(function: &mut Function) {
    rewrite(function, |function, value| match function[value].op {
        Op::Binary { op: BinaryOp::SRem, lhs, rhs } => {
            Some(Op::Binary { op: BinaryOp::URem, lhs, rhs })
        }
        _ => None,
    });
}

/// A block's phis take their values one after another, and not all at once.
pub fn copy_phis_in_turn(function: &mut Function) {
    let homes = function.homes();
    rewrite(function, |function, phi| {
        let Op::Phi(mut incoming) = function[phi].op.clone() else { return None };
        let earlier = function.phis(homes[phi]?).split(|&other| other == phi).next()?;
        for (from, value) in incoming.iter_mut().filter(|entry| earlier.contains(&entry.1)) {
            let Op::Phi(theirs) = &function[*value].op else { continue };
            *value = theirs.iter().find(|entry| entry.0 == *from)?.1;
        }
        Some(Op::Phi(incoming))
    });
}

pub fn lose_seventh_argument(function: &mut Function) {
    rewrite(function, |function, value| {
        let Op::Call { callee, mut args } = function[value].op.clone() else { return None };
        let ty = Some(function[*args.get(6)?].ty).filter(|&ty| ty != Type::Ptr)?;
        args[6] = function.int(ty, 0);
        Some(Op::Call { callee, args })
    });
}

pub fn hoist_divisions(function: &mut Function) {
    hoist(function, |op| matches!(op, Op::Binary { op, .. } if op.divides()));
}

pub fn hoist_loads(function: &mut Function) {
    hoist(function, |op| matches!(op, Op::Load { .. }));
}

fn hoist(function: &mut Function, is_moved: fn(&Op) -> bool) {
    let ((cfg, loops), mut homes) = (loops(function), function.homes());
    for value in function.instructions().collect::<Vec<_>>() {
        let home = homes[value].unwrap();
        let Some(around) = loops.innermost(home) else { continue };
        let is_inside = |block| loops.contains(around, block);
        let mut varies = false;
        function[value]
            .op
            .for_each_operand(|operand| varies |= homes[operand].is_some_and(is_inside));
        let mut entries = cfg.predecessors(loops.header(around)).iter().copied();
        if is_moved(&function[value].op)
            && !varies
            && let Some(before) = entries.find(|&block| !is_inside(block))
        {
            function[home].instructions.retain(|&other| other != value);
            function[before].instructions.push(value);
            homes[value] = Some(before);
        }
    }
}

/// Each loop gets a phi for the function's first parameter, which nothing changes.
pub fn add_trivial_phis(function: &mut Function) {
    let (cfg, loops) = loops(function);
    let Some(param) = function.params.first().map(|param| param.value) else { return };
    let model = function[param].clone();
    for header in loops.iter().map(|each| loops.header(each)).filter(|_| model.ty != Type::Ptr) {
        let incoming = cfg.predecessors(header).iter().map(|&from| (from, param)).collect();
        let phi = function.add_value(Op::Phi(incoming), model.ty, model.name, model.origin);
        function[header].instructions.insert(0, phi);
    }
}
