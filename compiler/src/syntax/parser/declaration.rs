//! The rules for functions, parameters and local variables.

use super::{Parsed, Parser};
use crate::syntax::Message;
use crate::syntax::ast::{Block, Decl, Type, VariableId};
use crate::syntax::list::List;
use crate::syntax::scanner::Token;

impl Parser<'_> {
    /// `program = (function | external)* EOF`
    pub(super) fn program(&mut self) -> Parsed<()> {
        self.advance()?;
        loop {
            if let Some(return_type) = self.return_type() {
                self.function(return_type)?;
            } else if !self.external()? {
                break;
            }
        }
        if self.token() == Token::Eof { Ok(()) } else { Err(self.raise(Message::ExpectedEof)) }
    }

    /// `type = "int" | "char"`; looks at the current token without consuming it.
    fn scalar_type(&self) -> Option<Type> {
        match self.token() {
            Token::Int => Some(Type::Int),
            Token::Char => Some(Type::Char),
            _ => None,
        }
    }

    pub(super) fn return_type(&self) -> Option<Type> {
        if self.token() == Token::Void { Some(Type::Void) } else { self.scalar_type() }
    }

    /// `function = ("void" | type) NAME "(" params ")" block`
    fn function(&mut self, return_type: Type) -> Parsed<()> {
        self.advance()?;
        if self.accept(Token::OpenBracket)? {
            self.checker.semantic_error(self.pos(), Message::ArrayReturnType);
            self.skip_past(Token::CloseBracket)?;
        }
        self.function_name(return_type)?;
        // The parameters share a scope with the declarations of the outermost block.
        let body = self.scoped(|parser| {
            parser.parenthesised_params()?;
            parser.function_body()
        })?;
        let body = body.ok_or_else(|| self.raise(Message::MissingBody))?;
        self.checker.end_function(body);
        Ok(())
    }

    pub(super) fn function_name(&mut self, return_type: Type) -> Parsed<()> {
        let name = self.name();
        self.checker.begin_function(name, self.pos(), return_type);
        if name.is_some() {
            return self.advance();
        }
        self.report(Message::InvalidFunctionName(self.scanner.spelling().to_vec()));
        self.skip_to(Token::OpenParen)
    }

    pub(super) fn parenthesised_params(&mut self) -> Parsed<()> {
        if !self.accept(Token::OpenParen)? {
            self.report(Message::MissingParameters(self.checker.function_name()));
            return self.skip_to(Token::OpenBrace);
        }
        self.region(Token::CloseParen, Self::params)?;
        self.expect(')')?;
        self.checker.end_params(self.pos());
        Ok(())
    }

    /// `params = [param ("," param)*]`
    fn params(&mut self) -> Parsed<()> {
        let Some(ty) = self.scalar_type() else { return Ok(()) };
        self.param(ty)?;
        while self.accept(Token::Comma)? {
            let ty = self
                .scalar_type()
                .ok_or_else(|| self.raise(Message::MissingParameterAfterComma))?;
            self.param(ty)?;
        }
        Ok(())
    }

    /// `param = type NAME ["[" "]"]`
    fn param(&mut self, mut ty: Type) -> Parsed<()> {
        self.advance()?;
        let name = self.name().ok_or_else(|| self.raise(Message::UnnamedParameter))?;
        let param = self.checker.declare(name, self.pos(), Message::RedeclaredParameter);
        self.advance()?;
        if self.accept(Token::OpenBracket)? {
            self.expect(']')?;
            ty = ty.array();
        }
        self.checker.complete_param(param, ty);
        Ok(())
    }

    /// A function's block, unless it is missing or was abandoned.
    fn function_body(&mut self) -> Parsed<Option<Block>> {
        if self.token() != Token::OpenBrace {
            return Ok(None);
        }
        self.region_through(Token::CloseBrace, |parser| parser.block(true))
    }

    /// `decl*`
    pub(super) fn decls(&mut self) -> Parsed<List<Decl>> {
        let decls = self.checker.program.decl_lists.begin();
        while let Some(ty) = self.scalar_type() {
            self.advance()?;
            if let Some(decl) = self.region_through(Token::Semicolon, |parser| parser.decl(ty))? {
                self.checker.program.decl_lists.push(decl);
            }
        }
        Ok(self.checker.program.decl_lists.finish(decls))
    }

    /// `decl = type NAME ["[" [CONSTANT] "]"] ["=" expr] ";"`, after its type.
    fn decl(&mut self, ty: Type) -> Parsed<Decl> {
        let name = self.name().ok_or_else(|| self.raise(Message::UnnamedDeclaration))?;
        let variable = self.checker.declare(name, self.pos(), Message::RedeclaredVariable);
        self.advance()?;
        if self.accept(Token::OpenBracket)? {
            let size = self.constant()?;
            let length = self.checker.array_length(ty, size, self.pos());
            self.expect(']')?;
            self.checker.complete_variable(variable, ty.array(), Some(length));
        } else {
            self.checker.complete_variable(variable, ty, None);
        }
        let decl = self.initialiser(variable)?;
        self.expect(';')?;
        Ok(decl)
    }

    /// `["=" expr]`
    fn initialiser(&mut self, variable: VariableId) -> Parsed<Decl> {
        let equals = self.pos();
        if !self.accept(Token::Assign)? {
            self.checker.no_initialiser(variable, self.pos());
            return Ok(Decl { variable, init: None });
        }
        self.checker.begin_initialiser(variable, self.pos());
        let value = self.expr()?.ok_or_else(|| self.raise(Message::MissingInitialiser))?;
        let init = self.checker.initialiser(variable, equals, value, self.pos());
        Ok(Decl { variable, init: Some(init) })
    }
}
