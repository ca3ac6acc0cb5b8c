//! Gives each expression its type, and inserts the conversions between `char` and `int`.
//!
//! A `char` is widened as soon as it is read, so no check ever sees that type. Where a `char` is
//! wanted, narrowing takes that widening off again rather than adding a second conversion.

use super::Checker;
use super::scope::Symbol;
use crate::syntax::ast::{Expr, ExprId, ExprKind, Name, Subscript, Type, Variable, VariableId};
use crate::syntax::{Message, Pos};

/// A finished expression, with what the checks on it need to know.
#[derive(Clone, Copy)]
pub struct Typed {
    pub id: ExprId,
    pub ty: Type,
    /// Its first token, which may be a parenthesis.
    pub start: Pos,
    /// Whether it is a call of `printf`, perhaps negated: `void` by type, yet an `int` when run.
    pub is_printf_result: bool,
}

/// A name in a statement or an expression.
#[derive(Clone, Copy)]
pub struct NameUse {
    pub(super) name: Name,
    pub pos: Pos,
    /// `None` if the name is undeclared, or if checks are off.
    pub(super) symbol: Option<Symbol>,
}

impl Checker {
    pub fn resolve(&mut self, name: Name, pos: Pos) -> NameUse {
        let symbol = self.scopes.look_up(name).or_else(|| self.imported(name, pos));
        let symbol = symbol.filter(|_| self.is_checking());
        if symbol.is_none() && self.is_checking() {
            self.semantic_error(pos, Message::Undeclared(self.spelling(name)));
        }
        NameUse { name, pos, symbol }
    }

    pub(super) fn type_of_name(&self, name: NameUse) -> Type {
        match name.symbol {
            Some(Symbol::Variable(variable)) => self.program[variable].ty,
            Some(Symbol::Function(_)) => Type::Function,
            None => Type::Int,
        }
    }

    /// The variable that `name` means, or else a placeholder that is spelt the same.
    pub(super) fn variable(&mut self, name: NameUse) -> VariableId {
        if let Some(Symbol::Variable(variable)) = name.symbol {
            return variable;
        }
        let ty = self.type_of_name(name);
        self.program.variables.push(Variable { name: name.name, pos: name.pos, ty, length: None })
    }

    /// Adds a node of type `ty`, widened if that is `char`.
    pub fn add_expr(&mut self, kind: ExprKind, ty: Type, pos: Pos) -> Typed {
        let id = self.program.exprs.push(Expr { kind, pos });
        if ty == Type::Char && self.is_checking() {
            return self.add_expr(ExprKind::ToInt(id), Type::Int, pos);
        }
        Typed { id, ty, start: pos, is_printf_result: false }
    }

    pub fn constant(&mut self, value: i32, pos: Pos) -> Typed {
        self.add_expr(ExprKind::Constant(value), Type::Int, pos)
    }

    pub fn string(&mut self, bytes: &[u8], pos: Pos) -> Typed {
        let string = self.program.strings.intern(bytes);
        self.add_expr(ExprKind::String(string), Type::CharArray, pos)
    }

    /// A name that stands alone.
    pub fn value_of(&mut self, name: NameUse) -> Typed {
        let ty = self.type_of_name(name);
        if ty == Type::Function {
            self.extra_error(name.pos, Message::FunctionAsValue(self.spelling(name.name)));
        }
        let kind = ExprKind::Variable(self.variable(name));
        self.add_expr(kind, ty, name.pos)
    }

    /// `++name` or `--name`
    pub fn step(&mut self, kind: fn(VariableId) -> ExprKind, name: NameUse, pos: Pos) -> Typed {
        let ty = self.type_of_name(name);
        if !matches!(ty, Type::Int | Type::Char) {
            self.extra_error(name.pos, Message::ExpectedType(Type::Int));
        }
        let kind = kind(self.variable(name));
        self.add_expr(kind, ty, pos)
    }

    /// The error, if any, in subscripting `name`. An undeclared name has had its error already.
    fn subscript_error(&self, name: NameUse) -> Option<Message> {
        let is_wrong = name.symbol.is_some() && !self.type_of_name(name).is_array();
        is_wrong.then(|| Message::NotAnArray(self.spelling(name.name)))
    }

    /// Checks that the operand `name` can take the index that opens at `bracket`.
    pub fn may_subscript(&mut self, name: NameUse, bracket: Pos) -> bool {
        let Some(message) = self.subscript_error(name) else { return true };
        self.semantic_error(bracket, message);
        false
    }

    /// The same check after `&` and at the start of a statement, where it is an extra one.
    pub fn expect_array(&mut self, name: NameUse, bracket: Pos) {
        if let Some(message) = self.subscript_error(name) {
            self.extra_error(bracket, message);
        }
    }

    /// `name[index]`
    pub fn element(&mut self, name: NameUse, index: ExprId) -> Typed {
        let kind = ExprKind::Element(Subscript { array: self.variable(name), index });
        self.add_expr(kind, self.type_of_name(name).element(), name.pos)
    }

    /// `&name[index]`
    pub fn address(&mut self, name: NameUse, index: ExprId, pos: Pos) -> Typed {
        let kind = ExprKind::Address(Subscript { array: self.variable(name), index });
        self.add_expr(kind, self.type_of_name(name), pos)
    }

    /// `!operand`, which has the type of its operand, even a wrong one.
    pub fn not(&mut self, operand: Typed, pos: Pos) -> Typed {
        let kind = ExprKind::Not(self.integer(operand));
        Typed { is_printf_result: operand.is_printf_result, ..self.add_expr(kind, operand.ty, pos) }
    }

    /// Checks the operands of the operator at `pos`, and gives the type of its result.
    pub fn binary(&mut self, left: Type, pos: Pos, right: Type) -> Type {
        if (left, right) != (Type::Int, Type::Int) {
            self.semantic_error(pos, Message::OperandTypes { left, right });
        }
        Type::Int
    }

    /// Checks a condition, an index or the operand of `!`.
    pub fn integer(&mut self, value: Typed) -> ExprId {
        if value.ty != Type::Int && !value.is_printf_result {
            self.extra_error(value.start, Message::ExpectedType(Type::Int));
        }
        value.id
    }

    /// `value` as a `wanted`. If it cannot be one, `mismatch` is reported at `pos`.
    pub(super) fn convert(
        &mut self,
        value: Typed,
        wanted: Type,
        pos: Pos,
        mismatch: impl FnOnce() -> Message,
    ) -> ExprId {
        if (value.ty, wanted) == (Type::Int, Type::Char) && self.is_checking() {
            return self.narrow(value.id);
        }
        if value.ty != wanted {
            self.semantic_error(pos, mismatch());
        }
        value.id
    }

    fn narrow(&mut self, value: ExprId) -> ExprId {
        let Expr { kind, pos } = self.program[value];
        match kind {
            ExprKind::ToInt(operand) => operand,
            ExprKind::Constant(_) => value,
            _ => self.program.exprs.push(Expr { kind: ExprKind::ToChar(value), pos }),
        }
    }
}
