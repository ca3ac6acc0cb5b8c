//! Translates declarations and statements.

use super::builder::Builder;
use super::value_type;
use crate::ir::{Block, Builtin, Name, Op, Storage, Terminator, Type, Value};
use crate::syntax::ast::{self, Decl, ExprId, ExprKind, StmtId, StmtKind};

impl Builder<'_, '_> {
    pub fn block(&mut self, block: ast::Block) {
        for &decl in &self.program[block.decls] {
            self.declaration(decl);
        }
        for &stmt in &self.program[block.stmts] {
            if self.is_reachable() {
                self.statement(stmt);
            }
        }
    }

    fn declaration(&mut self, Decl { variable, init }: Decl) {
        let Some(init) = init else { return };
        self.origin = self.program[variable].pos.into();
        match (self.program[variable].length, self.program[init].kind) {
            (Some(length), ExprKind::String(text)) => {
                let (array, literal) = (self.read(variable), self.expression(init));
                let copied = self.program[text].len() as i32 + 1;
                self.transfer(Builtin::Memcpy, array, literal, copied);
                if length > copied {
                    let index = self.int(copied);
                    let rest = self.element_address(Storage::BYTE, array, index);
                    let zero = self.function.int(Type::I8, 0);
                    self.transfer(Builtin::Memset, rest, zero, length - copied);
                }
            }
            _ => self.assign(variable, init),
        }
    }

    fn transfer(&mut self, builtin: Builtin, to: Value, from: Value, bytes: i32) {
        let callee = self.unit.builtin(builtin);
        let count = self.function.int(Type::I64, bytes.into());
        // The course's compiler marks its copies volatile.
        let volatile = self.function.int(Type::I1, 1);
        self.emit(
            Op::Call { callee, args: [to, from, count, volatile].into() },
            Type::Void,
            Name::NONE,
        );
    }

    fn assign(&mut self, variable: ast::VariableId, value: ExprId) {
        let value = self.expression_as(value, value_type(self.program[variable].ty));
        self.write(variable, value);
    }

    fn statement(&mut self, stmt: StmtId) {
        self.origin = self.program[stmt].pos.into();
        match self.program[stmt].kind {
            StmtKind::Block(block) => self.block(block),
            StmtKind::Assign { target, value } => self.assign(target, value),
            StmtKind::AssignElement { target, value } => {
                let element = value_type(self.program[target.array].ty.element());
                let value = self.expression_as(value, element);
                let address = self.subscript(target);
                self.store(value, address);
            }
            StmtKind::If { cond, then, otherwise } => self.if_statement(cond, then, otherwise),
            StmtKind::While { cond, body } => self.while_statement(cond, body),
            StmtKind::Return(value) => {
                let value = value.map(|value| self.expression_as(value, self.function.result));
                self.terminate(Terminator::Return(value));
            }
            StmtKind::Expr(expr) => _ = self.expression(expr),
            StmtKind::Null => {}
        }
    }

    fn if_statement(&mut self, cond: ExprId, then: StmtId, otherwise: Option<StmtId>) {
        let condition = self.condition(cond);
        let if_true = self.add_block(Name::IF_THEN);
        let else_arm = otherwise.map(|stmt| (self.add_block(Name::IF_ELSE), stmt));
        let end = self.add_block(Name::IF_END);
        let if_false = else_arm.map_or(end, |(block, _)| block);
        let test = self.ssa.current();
        self.terminate(Terminator::Branch { condition, if_true, if_false });
        for (block, stmt) in [(if_true, then)].into_iter().chain(else_arm) {
            self.enter(block, test);
            self.statement_then_jump(stmt, end);
        }
        self.enter(end, test);
    }

    fn while_statement(&mut self, cond: ExprId, body: StmtId) {
        let header = self.add_block(Name::WHILE_COND);
        self.enter_header(header);
        let condition = self.condition(cond);
        let (if_true, if_false) =
            (self.add_block(Name::WHILE_BODY), self.add_block(Name::WHILE_END));
        let test = self.ssa.current();
        self.terminate(Terminator::Branch { condition, if_true, if_false });
        self.enter(if_true, test);
        self.statement_then_jump(body, header);
        self.ssa.seal_header(&mut self.function);
        self.enter(if_false, test);
    }

    fn statement_then_jump(&mut self, stmt: StmtId, target: Block) {
        self.statement(stmt);
        self.terminate(Terminator::Jump(target));
    }
}
