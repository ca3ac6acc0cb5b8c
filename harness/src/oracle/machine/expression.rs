//! Operators, variables and subscripts.

use uscc::syntax::Pos;
use uscc::syntax::ast::{BinaryOp, ExprId, ExprKind, Link, Subscript, Type, VariableId};

use super::{Evaluated, Machine, narrow, stop};
use crate::feature::Feature;
use crate::oracle::memory::{Array, Value};
use crate::oracle::order::Order;
use crate::oracle::{Undefined, Values};

impl Machine<'_> {
    /// Evaluates an expression of any type.
    pub(super) fn value(&mut self, id: ExprId) -> Evaluated<Value> {
        let expr = self.program[id];
        Ok(match expr.kind {
            ExprKind::String(text) => Value::Array(self.memory.literal(text)),
            ExprKind::Variable(array) if self.program[array].ty.is_array() => {
                self.slot(array).value
            }
            ExprKind::Address(subscript) => Value::Array(self.subscript(subscript, 0, expr.pos)?.0),
            _ => Value::Scalar(self.scalar(id)?),
        })
    }

    /// Evaluates an `int` or a `char`. A call of a void function gives 0.
    #[inline(always)]
    pub(super) fn scalar(&mut self, id: ExprId) -> Evaluated<i32> {
        let expr = &self.program[id];
        let value = match expr.kind {
            ExprKind::Constant(value) => value,
            ExprKind::Variable(variable) => self.read(variable, expr.pos)?,
            _ => self.descend(|this| this.operation(id))?,
        };
        if self.keeps_values {
            self.keep(id, value);
        }
        Ok(value)
    }

    fn keep(&mut self, id: ExprId, value: i32) {
        let unseen = Values { first: value, last: value, varied: false };
        let values = self.run.values[id].get_or_insert(unseen);
        values.varied |= value != values.first;
        values.last = value;
    }

    fn operation(&mut self, id: ExprId) -> Evaluated<i32> {
        use ExprKind::*;
        let program = self.program;
        let pos = program[id].pos;
        match program[id].kind {
            Element(subscript) => self.load(subscript, pos),
            Increment(variable) => self.increment(variable, 1, pos),
            Decrement(variable) => self.increment(variable, -1, pos),
            Call { callee, args } => self.call(callee, &program[args], pos),
            Not(operand) => Ok(i32::from(self.scalar(operand)? == 0)),
            ToInt(operand) => self.scalar(operand),
            ToChar(operand) => Ok(narrow(self.scalar(operand)?, Type::Char)),
            Chain { first, rest } => match program[rest][0].op {
                BinaryOp::And => self.short_circuit(first, &program[rest], false),
                BinaryOp::Or => self.short_circuit(first, &program[rest], true),
                _ => self.chain(first, &program[rest], self.has_effects[id]),
            },
            Constant(_) | Variable(_) | String(_) | Address(_) => unreachable!("not an operation"),
        }
    }

    /// Evaluates operands until one has the truth value `decisive`.
    fn short_circuit(&mut self, first: ExprId, rest: &[Link], decisive: bool) -> Evaluated<i32> {
        for operand in std::iter::once(first).chain(rest.iter().map(|link| link.operand)) {
            self.run.steps += 1;
            if (self.scalar(operand)? != 0) == decisive {
                return Ok(i32::from(decisive));
            }
        }
        Ok(i32::from(!decisive))
    }

    fn chain(&mut self, first: ExprId, rest: &[Link], is_watched: bool) -> Evaluated<i32> {
        self.run.steps += rest.len() as u64;
        self.watch(is_watched, Order::open);
        let mut left = self.scalar(first)?;
        for link in rest {
            self.watch(is_watched, Order::next_operand);
            let right = self.scalar(link.operand)?;
            left = self.apply(left, link, right)?;
        }
        self.watch(is_watched, Order::close);
        Ok(left)
    }

    fn apply(&mut self, left: i32, link: &Link, right: i32) -> Evaluated<i32> {
        use BinaryOp::*;
        let (wide_left, wide_right) = (i64::from(left), i64::from(right));
        Ok(match link.op {
            Equal => i32::from(left == right),
            NotEqual => i32::from(left != right),
            Less => i32::from(left < right),
            Greater => i32::from(left > right),
            Add => self.wrap(wide_left + wide_right, link.pos),
            Subtract => self.wrap(wide_left - wide_right, link.pos),
            Multiply => self.wrap(wide_left * wide_right, link.pos),
            Divide | Remainder if right == 0 => return stop(Undefined::DivisionByZero, link.pos),
            Divide | Remainder if (left, right) == (i32::MIN, -1) => {
                return stop(Undefined::DivisionOverflow, link.pos);
            }
            Divide => left / right,
            Remainder => left % right,
            And | Or => unreachable!("these short-circuit"),
        })
    }

    fn wrap(&mut self, exact: i64, pos: Pos) -> i32 {
        if i32::try_from(exact).is_err() {
            self.run.overflow.get_or_insert(pos);
        }
        exact as i32
    }

    #[inline(always)]
    fn read(&mut self, variable: VariableId, pos: Pos) -> Evaluated<i32> {
        let index = self.slot_index(variable);
        let Value::Scalar(value) = self.slots[index].value else {
            return self.unwritten(variable, pos);
        };
        let races = self.order.read(&mut self.slots[index].history);
        self.note_race(races, pos);
        Ok(value)
    }

    #[cold]
    #[inline(never)]
    fn unwritten(&self, variable: VariableId, pos: Pos) -> Evaluated<i32> {
        stop(Undefined::UnwrittenVariable(self.name(variable)), pos)
    }

    fn increment(&mut self, variable: VariableId, by: i64, pos: Pos) -> Evaluated<i32> {
        let exact = i64::from(self.read(variable, pos)?) + by;
        let value = narrow(self.wrap(exact, pos), self.program[variable].ty);
        let index = self.slot_index(variable);
        self.slots[index].value = Value::Scalar(value);
        let races = self.order.write(&mut self.slots[index].history);
        self.note_race(races, pos);
        Ok(value)
    }

    #[inline(never)]
    fn load(&mut self, subscript: Subscript, pos: Pos) -> Evaluated<i32> {
        let (place, index) = self.subscript(subscript, 1, pos)?;
        let element = &mut self.memory.elements[place.first as usize];
        let Some(value) = element.value else {
            let array = self.name(subscript.array);
            return stop(Undefined::UnwrittenElement { array, index }, pos);
        };
        let races = self.order.read(&mut element.history);
        self.note_race(races, pos);
        Ok(value)
    }

    /// The index, and the array that begins there, which must have `needed` elements.
    pub(super) fn subscript(
        &mut self,
        of: Subscript,
        needed: u32,
        pos: Pos,
    ) -> Evaluated<(Array, i32)> {
        let index = self.scalar(of.index)?;
        let Value::Array(array) = self.slot(of.array).value else {
            unreachable!("only an array in scope can have a subscript")
        };
        let Some(rest) = array.from(index).filter(|rest| rest.length() >= needed) else {
            let (array, length) = (self.name(of.array), array.length());
            return stop(Undefined::OutOfBounds { array, index, length }, pos);
        };
        if index < 0 {
            self.run.features.insert(Feature::NegativeIndex);
        }
        Ok((rest, index))
    }
}
