//! Blocks and simple statements.

use super::expression::Number;
use super::writer::{Variable, Writer};
use crate::feature::Feature::*;
use crate::tree::BinaryOp::{Add, Equal, Subtract};
use crate::tree::{Block, Expr, Stmt, Type};

const MOST_DEPTH: usize = 5;
const MOST_LOOPS: usize = 3;

/// Appends statements, or gives `None` and appends nothing if what it needs is not in reach.
type Form<'a> = fn(&mut Writer<'a>, &mut Vec<Stmt>) -> Option<()>;

impl<'a> Writer<'a> {
    /// The body of an `if` or a `while`, or a nested block. It is never empty.
    pub(super) fn body(&mut self) -> Block {
        self.body_after(|_, _| ())
    }

    /// A body whose first statements are given.
    pub(super) fn body_after(&mut self, first: impl FnOnce(&mut Self, &mut Vec<Stmt>)) -> Block {
        let mut block = Block { is_braced: self.choices.chance(50), ..Block::default() };
        let outer: Vec<_> = self.variables.iter().map(|variable| variable.is_hidden).collect();
        self.frame.depth += 1;
        if self.sometimes(InnerDeclarations, 25) {
            for _ in 0..self.choices.between(1, 2) {
                self.declare_inner(outer.len(), &mut block);
            }
        }
        first(self, &mut block.stmts);
        let count = self.choices.between(1, 4) as usize;
        for _ in 0..count.min(self.frame.statements) {
            self.statement(&mut block.stmts);
        }
        self.hand_over(outer.len(), &mut block.stmts);
        if block.stmts.is_empty() {
            block.stmts.extend(self.assignment());
        }
        if block.stmts.is_empty() {
            block.stmts.push(Stmt::Expr(self.varying(0).expr));
        }
        self.variables.iter_mut().zip(outer).for_each(|(variable, was)| variable.is_hidden = was);
        self.frame.depth -= 1;
        block
    }

    fn declare_inner(&mut self, outer: usize, block: &mut Block) {
        // Only the first may hide a name, since an earlier one's first value might read that name.
        let hides = block.decls.is_empty() && self.sometimes(Shadowing, 60);
        let hidden = hides.then(|| self.find(Variable::is_free)).flatten();
        let scalars = self.variables.iter().filter(|v| v.is_scalar() && !v.is_hidden).count();
        match hidden.filter(|&place| place < outer && scalars > 1) {
            Some(place) => {
                self.variables[place].is_hidden = true;
                let variable =
                    Variable { name: self.variables[place].name.clone(), ..self.new_scalar() };
                self.declare_scalar(variable, block);
            }
            None if self.frame.weight < 20 && self.sometimes(Arrays, 20) => {
                let array = self.new_array();
                self.declare_array(array, block);
            }
            None => {
                let variable = self.new_scalar();
                self.declare_scalar(variable, block);
            }
        }
    }

    pub(super) fn statement(&mut self, out: &mut Vec<Stmt>) {
        let frame = &mut self.frame;
        frame.statements = frame.statements.saturating_sub(1);
        frame.cost += frame.weight;
        let frame = &self.frame;
        let nests = usize::from(frame.depth < MOST_DEPTH && frame.statements > 0);
        let may_loop = frame.loops < if self.has(NestedLoops) { MOST_LOOPS } else { 1 }
            && frame.cost + frame.weight * 20 < frame.allowance;
        let forms: [(usize, Form<'a>); 12] = [
            (24, |writer, out| writer.assignment().map(|stmt| out.push(stmt))),
            (self.given(Copies, 8), Self::copy),
            (self.given(Arrays, 12), |writer, out| writer.store().map(|stmt| out.push(stmt))),
            (self.given(Increments, 4), |writer, out| {
                writer.step().map(|step| out.push(Stmt::Expr(step.expr)))
            }),
            (6 * usize::from(self.may_print()), |writer, out| {
                writer.print().map(|stmt| out.push(stmt))
            }),
            (self.given(Functions, 8), |writer, out| {
                writer.call_statement().map(|stmt| out.push(stmt))
            }),
            (self.given(If, 12) * nests, Self::branch),
            (self.given(If, 4) * nests, Self::guarded),
            (self.given(Loops, 14) * nests * usize::from(may_loop), Self::any_loop),
            (self.given(EarlyReturn, 3) * self.given(If, 1), Self::early_return),
            (self.given(InnerDeclarations, 1) * nests, Self::nested_block),
            (self.given(EmptyStatements, 3), Self::nothing),
        ];
        let form = self.choices.weighted(&forms);
        if form(self, out).is_none() {
            out.extend(self.assignment());
        }
    }

    fn assignment(&mut self) -> Option<Stmt> {
        let target = self.pick(|variable| variable.is_scalar() && !variable.is_fixed)?;
        let depth = self.choices.between(1, 3) as usize;
        let mut value = self.full(&target.name, |writer| writer.value_for(&target, depth));
        // Most assignments build on the old value, so that earlier work is not wiped out.
        if target.is_free() && self.choices.chance(60) {
            let op = self.choices.one_of(&[Add, Subtract]);
            value = self.join((&target).into(), op, value);
        }
        Some(Stmt::Assign(target.read(), self.uncopied(value)))
    }

    /// A value that is a bare variable only if copies are allowed.
    pub(super) fn uncopied(&mut self, value: Number) -> Expr {
        match value.expr {
            Expr::Variable(_) if !self.has(Copies) => self.join(value, Add, 0.into()).expr,
            expr => expr,
        }
    }

    /// A copy, a swap or a rotation: what SSA construction and register allocation lose.
    fn copy(&mut self, out: &mut Vec<Stmt>) -> Option<()> {
        let ring: Option<Vec<_>> =
            (0..self.choices.between(2, 4)).map(|_| self.pick(Variable::is_free)).collect();
        let mut ring = ring?;
        if ring.len() > 2 {
            ring.push(ring[0].clone());
        } else {
            ring[1] = self.pick(Variable::is_scalar)?;
        }
        out.extend(ring.windows(2).map(|pair| Stmt::Assign(pair[0].read(), pair[1].read())));
        Some(())
    }

    fn store(&mut self) -> Option<Stmt> {
        let array = self.pick(|variable| !variable.is_scalar() && !variable.is_fixed)?;
        Some(self.full("", |writer| {
            let value = writer.number(2);
            Stmt::Assign(writer.subscript(&array, 1), value.expr)
        }))
    }

    fn branch(&mut self, out: &mut Vec<Stmt>) -> Option<()> {
        let (condition, then) = (self.condition(), self.body());
        let otherwise = self.sometimes(Else, 45).then(|| self.body());
        out.push(Stmt::If(condition, then, otherwise));
        Some(())
    }

    fn early_return(&mut self, out: &mut Vec<Stmt>) -> Option<()> {
        // A return from `main` hides all that follows, so it is rarely taken.
        let condition = match self.frame.is_main || self.choices.chance(50) {
            true => {
                let (variable, constant) = (self.scalar()?, self.constant());
                self.join(variable, Equal, constant).expr
            }
            false => self.condition(),
        };
        let mut stmts = vec![self.leave()];
        if self.sometimes(DeadCode, 50) {
            stmts.extend(self.assignment());
        }
        out.push(Stmt::If(condition, Block::of(stmts), None));
        Some(())
    }

    /// A `return` that suits the present function.
    pub(super) fn leave(&mut self) -> Stmt {
        match self.current().result {
            Type::Void if self.has(VoidReturn) => Stmt::Return(None),
            Type::Void => Stmt::Expr(Expr::printf("stays\n", [])),
            _ => {
                let tail = self.sometimes(TailCalls, 30).then(|| self.call_for_value(1)).flatten();
                let value = tail.unwrap_or_else(|| self.number(1));
                let is_call = matches!(value.expr, Expr::Call(..)) && !self.has(TailCalls);
                Stmt::Return(Some(self.shifted(value, is_call.into()).expr))
            }
        }
    }

    fn nested_block(&mut self, out: &mut Vec<Stmt>) -> Option<()> {
        out.push(Stmt::Block(self.body()));
        Some(())
    }

    fn nothing(&mut self, out: &mut Vec<Stmt>) -> Option<()> {
        out.push(match self.choices.below(4) {
            0 => Stmt::Null,
            1 => Stmt::Block(Block::default()),
            2 if self.has(If) => Stmt::If(self.condition(), Block::default(), None),
            _ => Stmt::Expr(self.full("", |writer| writer.number(2)).expr),
        });
        Some(())
    }
}
