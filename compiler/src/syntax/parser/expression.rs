//! The rules for expressions.
//!
//! ```text
//! expr    = and ("||" and)*
//! and     = cmp ("&&" cmp)*
//! cmp     = sum (("==" | "!=" | "<" | ">") sum)*
//! sum     = product (("+" | "-") product)*
//! product = unary (("*" | "/" | "%") unary)*
//! ```
//!
//! These five have one shape, so [`Parser::chain`] serves them all, by precedence climbing.
//! A rule gives `None` where no expression stands, and its caller says what was missing.

use smallvec::SmallVec;

use super::{Nesting, Parsed, Parser};
use crate::syntax::Message;
use crate::syntax::ast::{BinaryOp, ExprId, ExprKind, Link, Name, Precedence, VariableId};
use crate::syntax::scanner::{self, Token};
use crate::syntax::sema::{NameUse, Typed};

impl Parser<'_> {
    /// Whether the current token begins an expression.
    pub(super) fn at_expr(&self) -> bool {
        use Token::*;
        matches!(
            self.token(),
            Name | Number
                | Character
                | String
                | OpenParen
                | Not
                | Increment
                | Decrement
                | Ampersand
        )
    }

    pub(super) fn expr(&mut self) -> Parsed<Option<Typed>> {
        self.unary()?.map(|first| self.operators(first, None)).transpose()
    }

    /// Extends `left` with the operators that follow it and bind more tightly than `outer`.
    pub(super) fn operators(
        &mut self,
        mut left: Typed,
        outer: Option<Precedence>,
    ) -> Parsed<Typed> {
        while let Some(op) = self.operator().filter(|op| Some(op.precedence()) > outer) {
            left = self.chain(left, op.precedence())?;
        }
        Ok(left)
    }

    fn operator(&self) -> Option<BinaryOp> {
        if let Token::Operator(op) = self.token() { Some(op) } else { None }
    }

    /// `first (OPERATOR operand)*`, for the operators of one precedence.
    fn chain(&mut self, first: Typed, level: Precedence) -> Parsed<Typed> {
        let links = self.checker.program.link_lists.begin();
        let mut left = first.ty;
        while let Some(op) = self.operator().filter(|op| op.precedence() == level) {
            let pos = self.pos();
            self.advance()?;
            let right =
                self.unary()?.ok_or_else(|| self.raise(Message::MissingRightOperand(op)))?;
            let right = self.operators(right, Some(level))?;
            left = self.checker.binary(left, pos, right.ty);
            self.checker.program.link_lists.push(Link { op, pos, operand: right.id });
        }
        let rest = self.checker.program.link_lists.finish(links);
        Ok(self.checker.add_expr(ExprKind::Chain { first: first.id, rest }, left, first.start))
    }

    /// `unary = ["!"] operand`
    fn unary(&mut self) -> Parsed<Option<Typed>> {
        let pos = self.pos();
        if !self.accept(Token::Not)? {
            return self.operand();
        }
        let operand = self.operand()?.ok_or_else(|| self.raise(Message::MissingNotOperand))?;
        Ok(Some(self.checker.not(operand, pos)))
    }

    /// `operand = NAME after_name | group | STRING | "++" NAME | "--" NAME | address | CONSTANT`
    fn operand(&mut self) -> Parsed<Option<Typed>> {
        if let Some(name) = self.name() {
            let name = self.use_name(name)?;
            return self.after_name(name);
        }
        let pos = self.pos();
        Ok(match self.token() {
            Token::OpenParen => Some(self.nested(Nesting::Inner, Self::group)?),
            Token::String => Some(self.string()?),
            Token::Increment => Some(self.step("++", ExprKind::Increment)?),
            Token::Decrement => Some(self.step("--", ExprKind::Decrement)?),
            Token::Ampersand => Some(self.nested(Nesting::Inner, Self::address)?),
            _ => self.constant()?.map(|value| self.checker.constant(value, pos)),
        })
    }

    /// `group = "(" expr ")"`
    fn group(&mut self) -> Parsed<Typed> {
        let start = self.pos();
        self.advance()?;
        let inner = self.expr()?.ok_or_else(|| self.raise(Message::EmptyParentheses))?;
        self.expect(')')?;
        Ok(Typed { start, ..inner })
    }

    /// `[CONSTANT]`
    pub(super) fn constant(&mut self) -> Parsed<Option<i32>> {
        let value = match self.token() {
            Token::Character => scanner::character_value(self.scanner.spelling()),
            Token::Number => scanner::number_value(self.scanner.spelling()).unwrap_or_else(|| {
                self.report(Message::ConstantOutOfRange);
                1
            }),
            _ => return Ok(None),
        };
        self.advance()?;
        Ok(Some(value))
    }

    fn string(&mut self) -> Parsed<Typed> {
        let bytes: SmallVec<u8, 64> = scanner::string_value(self.scanner.spelling()).collect();
        let string = self.checker.string(&bytes, self.pos());
        self.advance()?;
        Ok(string)
    }

    /// `("++" | "--") NAME`
    fn step(&mut self, op: &'static str, kind: fn(VariableId) -> ExprKind) -> Parsed<Typed> {
        let pos = self.pos();
        let name = self.name_after(op)?;
        Ok(self.checker.step(kind, name, pos))
    }

    /// `address = "&" NAME "[" expr "]"`
    fn address(&mut self) -> Parsed<Typed> {
        let pos = self.pos();
        let name = self.name_after("&")?;
        self.checker.expect_array(name, self.pos());
        self.expect('[')?;
        let index = self.expr()?.ok_or_else(|| self.raise(Message::MissingAddressIndex))?;
        let index = self.checker.integer(index);
        self.expect(']')?;
        Ok(self.checker.address(name, index, pos))
    }

    /// Consumes the prefix operator `op` and the name that must follow it.
    fn name_after(&mut self, op: &'static str) -> Parsed<NameUse> {
        self.advance()?;
        let name = self.name().ok_or_else(|| self.raise(Message::MissingNameAfter(op)))?;
        self.use_name(name)
    }

    /// Looks up and consumes the current token, which is `name`.
    pub(super) fn use_name(&mut self, name: Name) -> Parsed<NameUse> {
        let name = self.checker.resolve(name, self.pos());
        self.advance()?;
        Ok(name)
    }

    /// `after_name = [index | call]`. If the index is abandoned, the whole operand is absent.
    pub(super) fn after_name(&mut self, name: NameUse) -> Parsed<Option<Typed>> {
        match self.token() {
            Token::OpenBracket if self.checker.may_subscript(name, self.pos()) => {
                Ok(self.index()?.map(|index| self.checker.element(name, index)))
            }
            Token::OpenParen if self.checker.may_call(name, self.pos()) => {
                self.nested(Nesting::Inner, |parser| parser.call(name)).map(Some)
            }
            Token::OpenBracket => self.skip_operand(name, Token::CloseBracket),
            Token::OpenParen => self.skip_operand(name, Token::CloseParen),
            _ => Ok(Some(self.checker.value_of(name))),
        }
    }

    /// Skips an index or arguments that `name` cannot take. An `int` stands in for the operand.
    fn skip_operand(&mut self, name: NameUse, end: Token) -> Parsed<Option<Typed>> {
        self.skip_past(end)?;
        Ok(Some(self.checker.constant(0, name.pos)))
    }

    /// `index = "[" expr "]"`; `None` if it is abandoned.
    pub(super) fn index(&mut self) -> Parsed<Option<ExprId>> {
        self.nested(Nesting::Inner, |parser| {
            parser.advance()?;
            let index = parser.region(Token::CloseBracket, |parser| {
                let index = parser.expr()?.ok_or_else(|| parser.raise(Message::MissingIndex))?;
                Ok(parser.checker.integer(index))
            })?;
            parser.expect(']')?;
            Ok(index)
        })
    }

    /// `call = "(" [expr ("," expr)*] ")"`
    fn call(&mut self, name: NameUse) -> Parsed<Typed> {
        self.advance()?;
        let args = self.checker.program.expr_lists.begin();
        let mut count = 0;
        self.region(Token::CloseParen, |parser| {
            let mut next = parser.expr()?;
            while let Some(arg) = next {
                let arg = parser.checker.argument(name, count, arg, parser.pos());
                parser.checker.program.expr_lists.push(arg);
                count += 1;
                next = parser.further_argument()?;
            }
            Ok(())
        })?;
        self.checker.argument_count(name, count, self.pos());
        self.expect(')')?;
        let args = self.checker.program.expr_lists.finish(args);
        Ok(self.checker.call(name, args))
    }

    /// `["," expr]`
    fn further_argument(&mut self) -> Parsed<Option<Typed>> {
        if !self.accept(Token::Comma)? {
            return Ok(None);
        }
        self.expr()?.ok_or_else(|| self.raise(Message::MissingArgumentAfterComma)).map(Some)
    }
}
