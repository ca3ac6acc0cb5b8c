//! Checks calls. The arguments of an undeclared function are not checked at all.

use super::scope::Symbol;
use super::{Checker, NameUse, Typed};
use crate::syntax::ast::{ExprId, ExprKind, FunctionId, List, Type};
use crate::syntax::{Message, Pos};

impl Checker {
    /// Checks that `name` can take the arguments that open at `paren`.
    pub fn may_call(&mut self, name: NameUse, paren: Pos) -> bool {
        let is_variable = matches!(name.symbol, Some(Symbol::Variable(_)));
        if is_variable {
            self.semantic_error(paren, Message::NotAFunction(self.spelling(name.name)));
        }
        !is_variable
    }

    /// Checks and converts the argument at `place`, counted from 0; `after` is the token after it.
    pub fn argument(&mut self, callee: NameUse, place: usize, arg: Typed, after: Pos) -> ExprId {
        let Some(Symbol::Function(function)) = callee.symbol else { return arg.id };
        if function == FunctionId::PRINTF {
            self.printf_argument(place, arg, after);
            return arg.id;
        }
        let params = self.program[function].params;
        let Some(param) = params.get(place) else {
            let (function, wanted) = (self.spelling(callee.name), params.iter().len());
            self.semantic_error(arg.start, Message::TooManyArguments { function, wanted });
            return arg.id;
        };
        let wanted = self.program[param].ty;
        self.convert(arg, wanted, arg.start, || Message::ExpectedType(wanted))
    }

    fn printf_argument(&mut self, place: usize, arg: Typed, after: Pos) {
        if place == 0 && arg.ty != Type::CharArray {
            self.semantic_error(after, Message::FormatNotAString);
        } else if arg.ty == Type::Void && !arg.is_printf_result {
            self.extra_error(arg.start, Message::VoidAsValue);
        }
    }

    /// Checks that `count` arguments are enough; `after` is the token after them.
    pub fn argument_count(&mut self, callee: NameUse, count: usize, after: Pos) {
        let Some(Symbol::Function(function)) = callee.symbol else { return };
        let wanted = self.program[function].params.iter().len();
        if function == FunctionId::PRINTF && count == 0 {
            self.semantic_error(after, Message::MissingFormat);
        } else if count < wanted {
            let function = self.spelling(callee.name);
            self.semantic_error(after, Message::TooFewArguments { function, wanted });
        }
    }

    /// `name(args)`. An undeclared `name` becomes a placeholder for a void function.
    pub fn call(&mut self, name: NameUse, args: List<ExprId>) -> Typed {
        let callee = match name.symbol {
            Some(Symbol::Function(function)) => function,
            _ => self.add_function(name.name, name.pos, Type::Void),
        };
        let ty = self.program[callee].return_type;
        let result = self.add_expr(ExprKind::Call { callee, args }, ty, name.pos);
        Typed { is_printf_result: callee == FunctionId::PRINTF, ..result }
    }
}
