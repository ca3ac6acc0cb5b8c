//! Loops, each with a counter that only the loop changes.

use super::expression::Number;
use super::range::Range;
use super::writer::{Variable, Writer};
use crate::feature::Feature::*;
use crate::tree::BinaryOp::{And, Greater, Less, NotEqual};
use crate::tree::{Block, Expr, Stmt, Type};

/// By depth of nesting. A function declares those that it uses.
pub(super) const COUNTERS: [&str; 4] = ["i", "j", "k", "m"];
const MOST_PASSES: i32 = 12;

impl Writer<'_> {
    pub(super) fn any_loop(&mut self, out: &mut Vec<Stmt>) -> Option<()> {
        let is_small = |variable: &Variable| {
            variable.is_scalar()
                && variable.range.is_within(Range::new(-4, MOST_PASSES))
                && variable.range.high > 0
        };
        let counter = match self.find(is_small) {
            // Inside this loop the bound is positive, though the loop may never run.
            Some(place) if self.choices.chance(50) => {
                let bound = Number::from(&self.variables[place]);
                let inside = Range::new(bound.range.low.max(1), bound.range.high);
                self.knowing(place, inside, |writer| {
                    writer.count_up(bound, out, |writer| writer.leaning_on(place))
                })
            }
            _ => {
                let array = self.pick(|array| array.length > 0).filter(|_| self.choices.chance(50));
                let passes = array.map_or_else(|| self.choices.between(1, 6), |array| array.length);
                let passes = passes.min(MOST_PASSES);
                match self.choices.chance(30) {
                    true => self.count_down(passes, out),
                    false => self.count_up(passes.into(), out, Self::body),
                }
            }
        };
        if self.choices.chance(15) {
            out.extend(self.absorb((&counter).into()));
        }
        Some(())
    }

    /// Runs a statement for each index of an array: in a loop if it can, and else written out.
    pub(super) fn for_each_index(
        &mut self,
        length: i32,
        out: &mut Vec<Stmt>,
        mut write: impl FnMut(&mut Self, Number) -> Stmt,
    ) {
        if !self.has(Loops) || length < 3 || (self.frame.loops > 0 && !self.has(NestedLoops)) {
            return out.extend((0..length).map(|index| write(self, index.into())));
        }
        let (counter, mut body) = self.counted(length, |writer| {
            let index = writer.variables.last().expect("it is the counter").into();
            Block::of(vec![write(writer, index)])
        });
        self.frame.cost += self.frame.weight * length as usize;
        body.stmts.push(self.advance(&counter, 1));
        let condition = self.join((&counter).into(), Less, length.into());
        out.extend([
            Stmt::Assign(counter.read(), Expr::Number(0)),
            Stmt::While(condition.expr, body),
        ]);
    }

    fn count_up(
        &mut self,
        bound: Number,
        out: &mut Vec<Stmt>,
        body: impl FnOnce(&mut Self) -> Block,
    ) -> Variable {
        let (counter, mut body) = self.counted(bound.range.high, body);
        let steps_first = self.sometimes(IncrementValues, 25);
        let mut tested = Number::from(&counter);
        if steps_first {
            tested.expr = Expr::Increment(counter.name.clone());
        } else {
            let stride = if self.choices.chance(15) { 2 } else { 1 };
            body.stmts.push(self.advance(&counter, stride));
        }
        let mut condition = self.join(tested, Less, bound);
        if self.sometimes(ShortCircuit, 15) {
            let further = self.test(1);
            condition = self.join(condition, And, further);
        }
        let start = Stmt::Assign(counter.read(), Expr::Number(-i32::from(steps_first)));
        out.extend([start, Stmt::While(condition.expr, body)]);
        counter
    }

    fn count_down(&mut self, passes: i32, out: &mut Vec<Stmt>) -> Variable {
        let (counter, mut body) = self.counted(passes, Self::body);
        // A declaration would read the counter before this step, and so out of its range.
        if !body.decls.is_empty() {
            body = Block::of(vec![Stmt::Block(body)]);
        }
        body.stmts.insert(0, self.advance(&counter, -1));
        let op = self.choices.one_of(&[Greater, NotEqual]);
        let condition = match self.sometimes(NumberConditions, 30) {
            true => counter.read(),
            false => self.join((&counter).into(), op, 0.into()).expr,
        };
        out.extend([
            Stmt::Assign(counter.read(), Expr::Number(passes)),
            Stmt::While(condition, body),
        ]);
        counter
    }

    /// Writes a body in which a new counter is below `passes`.
    fn counted(&mut self, passes: i32, body: impl FnOnce(&mut Self) -> Block) -> (Variable, Block) {
        let counter = Variable::new(COUNTERS[self.frame.loops].into(), Type::Int);
        let weight = self.frame.weight;
        self.frame.weight *= passes as usize;
        self.frame.loops += 1;
        self.frame.counters = self.frame.counters.max(self.frame.loops);
        let range = Range::new(0, passes - 1);
        self.variables.push(Variable { range, is_fixed: true, ..counter.clone() });
        let body = body(self);
        self.variables.pop();
        self.frame.loops -= 1;
        self.frame.weight = weight;
        (counter, body)
    }

    fn advance(&mut self, counter: &Variable, by: i32) -> Stmt {
        match by {
            1 if self.sometimes(Increments, 60) => {
                Stmt::Expr(Expr::Increment(counter.name.clone()))
            }
            -1 if self.sometimes(Increments, 60) => {
                Stmt::Expr(Expr::Decrement(counter.name.clone()))
            }
            _ => Stmt::Assign(counter.read(), self.shifted(counter.into(), by).expr),
        }
    }
}
