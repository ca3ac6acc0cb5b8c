//! The rules for statements.

use super::{Nesting, Parsed, Parser};
use crate::syntax::ast::{Block, ExprId, Name, Stmt, StmtId, StmtKind};
use crate::syntax::scanner::Token;
use crate::syntax::sema::Typed;
use crate::syntax::{Message, Pos};

impl Parser<'_> {
    /// `block = "{" decl* stmt* "}"`
    pub(super) fn block(&mut self, is_function_body: bool) -> Parsed<Block> {
        self.expect('{')?;
        let decls = self.decls()?;
        let stmts = self.checker.program.stmt_lists.begin();
        let mut last = None;
        while self.at_stmt() {
            let stmt = self.stmt(Nesting::Inner)?;
            self.checker.program.stmt_lists.push(stmt);
            last = Some(stmt);
        }
        if is_function_body && self.checker.needs_implicit_return(last, self.pos()) {
            let stmt = self.add_stmt(StmtKind::Return(None), self.pos());
            self.checker.program.stmt_lists.push(stmt);
        }
        self.expect('}')?;
        Ok(Block { decls, stmts: self.checker.program.stmt_lists.finish(stmts) })
    }

    /// Whether the current token begins a statement. A misplaced declaration counts as one.
    fn at_stmt(&self) -> bool {
        use Token::*;
        matches!(self.token(), OpenBrace | If | While | Return | Semicolon | Int | Char)
            || self.at_expr()
    }

    /// `stmt = block | if_stmt | while_stmt | return_stmt | name_stmt | [expr] ";"`
    ///
    /// If it is an `if`, it counts towards the limit of `if_nesting`.
    fn stmt(&mut self, if_nesting: Nesting) -> Parsed<StmtId> {
        let pos = self.pos();
        let kind = self.region_through(Token::Semicolon, |parser| match parser.token() {
            Token::OpenBrace => parser.nested(Nesting::Inner, Self::block_stmt),
            Token::If => parser.nested(if_nesting, Self::if_stmt),
            Token::While => parser.nested(Nesting::Inner, Self::while_stmt),
            Token::Return => parser.return_stmt(),
            Token::Int | Token::Char => Err(parser.raise(Message::LateDeclaration)),
            _ => parser.simple_stmt(),
        })?;
        Ok(self.add_stmt(kind.unwrap_or(StmtKind::Null), pos))
    }

    fn required_stmt(&mut self, if_nesting: Nesting) -> Parsed<StmtId> {
        if self.at_stmt() {
            self.stmt(if_nesting)
        } else {
            Err(self.raise(Message::MissingStatement))
        }
    }

    fn add_stmt(&mut self, kind: StmtKind, pos: Pos) -> StmtId {
        self.checker.program.stmts.push(Stmt { kind, pos })
    }

    fn block_stmt(&mut self) -> Parsed<StmtKind> {
        self.scoped(|parser| parser.block(false)).map(StmtKind::Block)
    }

    /// `if_stmt = "if" condition stmt ["else" stmt]`
    fn if_stmt(&mut self) -> Parsed<StmtKind> {
        self.advance()?;
        let cond = self.condition(Message::MissingIfCondition)?;
        let then = self.required_stmt(Nesting::Inner)?;
        let has_else = self.accept(Token::Else)?;
        let otherwise = if has_else { Some(self.required_stmt(Nesting::ElseIf)?) } else { None };
        Ok(StmtKind::If { cond, then, otherwise })
    }

    /// `while_stmt = "while" condition stmt`
    fn while_stmt(&mut self) -> Parsed<StmtKind> {
        self.advance()?;
        let cond = self.condition(Message::MissingWhileCondition)?;
        let body = self.required_stmt(Nesting::Inner)?;
        Ok(StmtKind::While { cond, body })
    }

    /// `condition = "(" expr ")"`
    fn condition(&mut self, if_missing: Message) -> Parsed<ExprId> {
        self.expect('(')?;
        let cond = self.expr()?.ok_or_else(|| self.raise(if_missing))?;
        let cond = self.checker.integer(cond);
        self.expect(')')?;
        Ok(cond)
    }

    /// `return_stmt = "return" [expr] ";"`
    fn return_stmt(&mut self) -> Parsed<StmtKind> {
        self.advance()?;
        let after_keyword = self.pos();
        let value = self.expr()?;
        let value = self.checker.returned(value, after_keyword);
        self.expect(';')?;
        Ok(StmtKind::Return(value))
    }

    /// `name_stmt | [expr] ";"`
    fn simple_stmt(&mut self) -> Parsed<StmtKind> {
        let kind = match self.name() {
            Some(name) => self.name_stmt(name)?,
            None => self.expr()?.map_or(StmtKind::Null, |expr| StmtKind::Expr(expr.id)),
        };
        self.expect(';')?;
        Ok(kind)
    }

    /// `name_stmt = NAME ["[" expr "]"] "=" expr ";"`, up to its `;`.
    ///
    /// If no `=` comes, what has been read is the first operand of an expression statement.
    fn name_stmt(&mut self, name: Name) -> Parsed<StmtKind> {
        let name = self.use_name(name)?;
        let mut index = None;
        if self.token() == Token::OpenBracket {
            self.checker.expect_array(name, self.pos());
            index = self.index()?;
        }
        let equals = self.pos();
        if self.accept(Token::Assign)? {
            let value = self.expr()?.ok_or_else(|| self.raise(Message::MissingAssignedValue))?;
            return Ok(self.checker.assignment(name, index, equals, value));
        }
        let first = match index {
            Some(index) => Some(self.checker.element(name, index)),
            None => self.after_name(name)?,
        };
        first.map_or(Ok(StmtKind::Null), |first| self.expr_stmt_from(first))
    }

    fn expr_stmt_from(&mut self, first: Typed) -> Parsed<StmtKind> {
        Ok(StmtKind::Expr(self.operators(first, None)?.id))
    }
}
