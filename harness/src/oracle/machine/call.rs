//! Calls, of the program's functions and of `printf`.

use uscc::syntax::Pos;
use uscc::syntax::ast::{ExprId, FunctionId};

use super::{BYTES_PER_STEP, CALL_BYTES, Evaluated, Flow, Frame, Machine, narrow, stop};
use crate::feature::Feature;
use crate::oracle::Reason;
use crate::oracle::memory::{Slot, Value};
use crate::oracle::order::Order;

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn call(&mut self, callee: FunctionId, args: &[ExprId], pos: Pos) -> Evaluated<i32> {
        let function = &self.program[callee];
        let first_slot = self.push_arguments(args)?;
        let Some(body) = function.body else { return self.printf(args, first_slot, pos) };
        self.slots.resize(first_slot + function.variables.iter().len(), Slot::default());
        for (slot, param) in self.slots[first_slot..].iter_mut().zip(function.params.iter()) {
            if let Value::Scalar(value) = &mut slot.value {
                *value = narrow(*value, self.program[param].ty);
            }
        }
        self.depth += 1;
        self.run.depth = self.run.depth.max(self.depth);
        if self.depth > self.limits.depth {
            return stop(Reason::DepthLimit, pos);
        }
        self.reserve_stack(CALL_BYTES, pos)?;
        let frame = Frame { variables: function.variables, first_slot };
        let caller = std::mem::replace(&mut self.frame, frame);
        let Flow::Return(value) = self.block(body)? else {
            unreachable!("a checked body ends in a return")
        };
        self.frame = caller;
        self.stack_bytes -= CALL_BYTES;
        self.depth -= 1;
        self.slots.truncate(first_slot);
        Ok(narrow(value, function.return_type))
    }

    /// Evaluates arguments into new slots, and gives the index of the first.
    #[inline(never)]
    fn push_arguments(&mut self, args: &[ExprId]) -> Evaluated<usize> {
        let first_slot = self.slots.len();
        let is_watched = args.len() > 1 && args.iter().any(|&arg| self.has_effects[arg]);
        self.run.steps += args.len() as u64;
        self.watch(is_watched, Order::open);
        for &arg in args {
            let value = self.value(arg)?;
            self.slots.push(Slot { value, ..Slot::default() });
            self.watch(is_watched, Order::next_operand);
        }
        self.watch(is_watched, Order::close);
        Ok(first_slot)
    }

    #[inline(never)]
    fn printf(&mut self, args: &[ExprId], first_slot: usize, pos: Pos) -> Evaluated<i32> {
        let program = self.program;
        let values = self.slots.drain(first_slot..).map(|slot| slot.value);
        let typed = values.zip(args.iter().map(|&arg| program.type_of(arg)));
        let printed = self.printer.printf(typed, &mut self.memory, &self.order);
        let printed = printed.or_else(|reason| stop(reason, pos))?;
        if printed.has_surplus {
            self.run.features.insert(Feature::SurplusArguments);
        }
        let races = self.order.write(&mut self.output_history);
        self.note_race(races || printed.races, pos);
        self.run.steps += (printed.bytes / BYTES_PER_STEP) as u64;
        Ok(printed.bytes as i32)
    }
}
