//! The evaluator proper: a recursive walk over the tree, with a method for each construct.

mod call;
mod expression;
mod statement;

use std::io::Write;

use cranelift_entity::{EntitySet, SecondaryMap};
use uscc::syntax::Pos;
use uscc::syntax::ast::{ExprId, ExprKind, Program, Type, VariableId, Variables};

use super::memory::{Memory, Slot};
use super::order::{History, Order};
use super::printf::Printer;
use super::{Limits, Reason, Run, Stop, Undefined};
use crate::feature::Feature;

/// The usual size of a process's stack.
const STACK_BYTES: usize = 8 << 20;
/// The least that a call takes of it. Only arrays are charged besides, so a program that
/// overflows here overflows under any compiler that keeps its calls.
const CALL_BYTES: usize = 16;
/// A bound on the oracle's own memory, in variables and in levels of recursion.
const MOST_LEVELS: usize = 8 << 20;
/// How many elements can be filled, or bytes printed, for one step.
const BYTES_PER_STEP: usize = 16;

/// The stop is boxed so that a result fits in registers.
type Evaluated<T> = Result<T, Box<Stop>>;

/// What a statement leaves to be done.
enum Flow {
    Next,
    Return(i32),
}

/// The call in progress.
#[derive(Clone, Copy, Default)]
struct Frame {
    variables: Variables,
    first_slot: usize,
}

struct Machine<'a> {
    program: &'a Program,
    limits: Limits,
    keeps_values: bool,
    /// Whether an expression may write or print. Only then does the order of its parts matter.
    has_effects: SecondaryMap<ExprId, bool>,
    frame: Frame,
    slots: Vec<Slot>,
    memory: Memory,
    stack_bytes: usize,
    depth: usize,
    levels: usize,
    order: Order,
    printer: Printer<'a>,
    output_history: History,
    run: Run,
}

pub fn run(
    program: &Program,
    limits: Limits,
    keeps_values: bool,
    out: &mut dyn Write,
) -> Result<Run, Stop> {
    let main = program.main().ok_or(Stop { reason: Reason::NoMain, pos: Pos::default() })?;
    let mut machine = Machine {
        program,
        limits,
        keeps_values,
        has_effects: effects(program),
        frame: Frame::default(),
        slots: Vec::new(),
        memory: Memory::new(program),
        stack_bytes: 0,
        depth: 0,
        levels: 0,
        order: Order::default(),
        printer: Printer::new(out, limits.output_bytes),
        output_history: History::default(),
        run: Run { ran: EntitySet::with_capacity(program.stmts.len()), ..Run::default() },
    };
    let result = machine.call(main, &[], program[main].pos).map_err(|stop| *stop)?;
    Ok(Run { status: result as u8, ..machine.run })
}

/// An operand that comes later in the table than its parent is taken to have effects.
fn effects(program: &Program) -> SecondaryMap<ExprId, bool> {
    use ExprKind::*;
    let mut effects = SecondaryMap::with_default(true);
    effects.resize(program.exprs.len());
    for (id, expr) in program.exprs.iter() {
        effects[id] = match expr.kind {
            Constant(_) | String(_) | Variable(_) => false,
            Increment(_) | Decrement(_) | Call { .. } => true,
            Element(subscript) | Address(subscript) => effects[subscript.index],
            Not(operand) | ToInt(operand) | ToChar(operand) => effects[operand],
            Chain { first, rest } => {
                effects[first] || program[rest].iter().any(|link| effects[link.operand])
            }
        };
    }
    effects
}

#[cold]
fn stop<T>(reason: impl Into<Reason>, pos: Pos) -> Evaluated<T> {
    Err(Box::new(Stop { reason: reason.into(), pos }))
}

/// What a place of type `ty` holds once `value` is stored in it.
fn narrow(value: i32, ty: Type) -> i32 {
    if ty == Type::Char { i32::from(value as i8) } else { value }
}

impl Machine<'_> {
    fn reserve_stack(&mut self, bytes: usize, pos: Pos) -> Evaluated<()> {
        self.stack_bytes += bytes;
        if self.stack_bytes > STACK_BYTES || self.levels.max(self.slots.len()) > MOST_LEVELS {
            return stop(Undefined::StackOverflow, pos);
        }
        Ok(())
    }

    /// Recurses, now and then making sure of enough native stack for the next levels.
    #[inline(always)]
    fn descend<T>(&mut self, into: impl FnOnce(&mut Self) -> T) -> T {
        #[cold]
        #[inline(never)]
        fn with_room<T>(into: impl FnOnce() -> T) -> T {
            stacker::maybe_grow(256 << 10, 8 << 20, into)
        }
        self.levels += 1;
        let result =
            if self.levels.is_multiple_of(32) { with_room(|| into(self)) } else { into(self) };
        self.levels -= 1;
        result
    }

    fn watch(&mut self, is_watched: bool, event: impl FnOnce(&mut Order)) {
        if is_watched {
            event(&mut self.order);
        }
    }

    fn note_race(&mut self, races: bool, pos: Pos) {
        if races {
            self.run.order_dependence.get_or_insert(pos);
            self.run.features.insert(Feature::EvaluationOrder);
        }
    }

    fn slot_index(&self, variable: VariableId) -> usize {
        self.frame.first_slot + self.frame.variables.index_of(variable)
    }

    fn slot(&mut self, variable: VariableId) -> &mut Slot {
        let index = self.slot_index(variable);
        &mut self.slots[index]
    }

    fn name(&self, variable: VariableId) -> String {
        self.program[self.program[variable].name].to_owned()
    }
}
