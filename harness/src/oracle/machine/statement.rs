//! Blocks, declarations and statements.

use uscc::syntax::Pos;
use uscc::syntax::ast::{
    Block, Decl, ExprId, ExprKind, StmtId, StmtKind, Subscript, Type, VariableId,
};

use super::{BYTES_PER_STEP, Evaluated, Flow, Machine, narrow, stop};
use crate::oracle::memory::{Slot, Value};
use crate::oracle::order::Order;
use crate::oracle::{Reason, Undefined};

impl Machine<'_> {
    pub(super) fn block(&mut self, block: Block) -> Evaluated<Flow> {
        let program = self.program;
        let (elements, stack_bytes) = (self.memory.elements.len(), self.stack_bytes);
        for &decl in &program[block.decls] {
            self.declare(decl)?;
        }
        let mut flow = Flow::Next;
        for &stmt in &program[block.stmts] {
            flow = self.stmt(stmt)?;
            if let Flow::Return(_) = flow {
                break;
            }
        }
        self.memory.elements.truncate(elements);
        self.stack_bytes = stack_bytes;
        Ok(flow)
    }

    fn declare(&mut self, Decl { variable, init }: Decl) -> Evaluated<()> {
        let program = self.program;
        let declared = program[variable];
        *self.slot(variable) = Slot::default();
        self.run.steps += 1;
        if let Some(length) = declared.length {
            let length = length as usize;
            let element_bytes = if declared.ty == Type::IntArray { 4 } else { 1 };
            self.reserve_stack(length * element_bytes, declared.pos)?;
            self.run.steps += (length / BYTES_PER_STEP) as u64;
            let text = init.map(|init| match program[init].kind {
                ExprKind::String(text) => &program[text],
                _ => unreachable!("only a string can initialise an array"),
            });
            self.slot(variable).value = Value::Array(self.memory.allocate(length, text));
        } else if let Some(init) = init {
            self.slot(variable).value = Value::Scalar(narrow(self.scalar(init)?, declared.ty));
        }
        Ok(())
    }

    fn stmt(&mut self, id: StmtId) -> Evaluated<Flow> {
        let stmt = &self.program[id];
        self.run.ran.insert(id);
        self.run.steps += 1;
        if self.run.steps > self.limits.steps {
            return stop(Reason::StepLimit, stmt.pos);
        }
        match stmt.kind {
            StmtKind::Block(block) => return self.descend(|this| this.block(block)),
            StmtKind::Assign { target, value } => self.assign(target, value, stmt.pos)?,
            StmtKind::AssignElement { target, value } => self.store(target, value, stmt.pos)?,
            StmtKind::If { cond, then, otherwise } => {
                let taken = if self.scalar(cond)? != 0 { Some(then) } else { otherwise };
                return taken.map_or(Ok(Flow::Next), |taken| self.descend(|this| this.stmt(taken)));
            }
            StmtKind::While { cond, body } => return self.descend(|this| this.repeat(cond, body)),
            StmtKind::Return(Some(value)) => return self.scalar(value).map(Flow::Return),
            StmtKind::Return(None) => return Ok(Flow::Return(0)),
            StmtKind::Expr(expr) => _ = self.value(expr)?,
            StmtKind::Null => {}
        }
        Ok(Flow::Next)
    }

    fn repeat(&mut self, cond: ExprId, body: StmtId) -> Evaluated<Flow> {
        while self.scalar(cond)? != 0 {
            if let Flow::Return(value) = self.stmt(body)? {
                return Ok(Flow::Return(value));
            }
        }
        Ok(Flow::Next)
    }

    #[inline(never)]
    fn assign(&mut self, target: VariableId, value: ExprId, pos: Pos) -> Evaluated<()> {
        let value = if self.has_effects[value] {
            // C orders the store after the value, but not after a `++` within it.
            self.order.open();
            let value = self.scalar(value)?;
            self.order.next_operand();
            let history = self.slot(target).history;
            self.note_race(self.order.has_unordered_write(history), pos);
            self.order.close();
            value
        } else {
            self.scalar(value)?
        };
        self.slot(target).value = Value::Scalar(narrow(value, self.program[target].ty));
        Ok(())
    }

    #[inline(never)]
    fn store(&mut self, target: Subscript, value: ExprId, pos: Pos) -> Evaluated<()> {
        let is_watched = self.has_effects[value] || self.has_effects[target.index];
        self.watch(is_watched, Order::open);
        let value = self.scalar(value)?;
        self.watch(is_watched, Order::next_operand);
        let (place, _) = self.subscript(target, 1, pos)?;
        self.watch(is_watched, Order::close);
        if self.memory.is_literal(place) {
            return stop(Undefined::WriteToLiteral(self.name(target.array)), pos);
        }
        let element = &mut self.memory.elements[place.first as usize];
        element.value = Some(narrow(value, self.program[target.array].ty.element()));
        let races = self.order.write(&mut element.history);
        self.note_race(races, pos);
        Ok(())
    }
}
