//! Checks assignments and returns.

use super::{Checker, NameUse, Typed};
use crate::syntax::ast::{ExprId, StmtId, StmtKind, Subscript, Type};
use crate::syntax::{Message, Pos};

impl Checker {
    /// `name = value` or `name[index] = value`
    pub fn assignment(
        &mut self,
        name: NameUse,
        index: Option<ExprId>,
        equals: Pos,
        value: Typed,
    ) -> StmtKind {
        let (target, ty) = (self.variable(name), self.type_of_name(name));
        match index {
            Some(index) => StmtKind::AssignElement {
                target: Subscript { array: target, index },
                value: self.assigned(value, ty.element(), equals),
            },
            None if ty.is_array() => {
                self.semantic_error(equals, Message::ArrayAssignment);
                StmtKind::Null
            }
            None => StmtKind::Assign { target, value: self.assigned(value, ty, equals) },
        }
    }

    /// Checks and converts the value that the `=` at `equals` stores in a `target`.
    pub(super) fn assigned(&mut self, value: Typed, target: Type, equals: Pos) -> ExprId {
        self.convert(value, target, equals, || Message::CannotAssign { value: value.ty, target })
    }

    /// Checks and converts what a `return` yields; `pos` is the token after the keyword.
    pub fn returned(&mut self, value: Option<Typed>, pos: Pos) -> Option<ExprId> {
        let wanted = self.program[self.function].return_type;
        match value {
            None if wanted != Type::Void => self.semantic_error(pos, Message::EmptyReturn),
            Some(Typed { ty: Type::Void, .. }) if wanted == Type::Void => {
                self.extra_error(pos, Message::VoidAsValue);
            }
            _ => {}
        }
        value.map(|value| self.convert(value, wanted, pos, || Message::ReturnType(wanted)))
    }

    /// Checks the `last` statement of a function's body, which ends at `end`, and tells whether an
    /// empty `return` is to be appended.
    pub fn needs_implicit_return(&mut self, last: Option<StmtId>, end: Pos) -> bool {
        if last.is_some_and(|last| matches!(self.program[last].kind, StmtKind::Return(_))) {
            return false;
        }
        if self.program[self.function].return_type != Type::Void {
            self.semantic_error(end, Message::MissingReturn);
        }
        self.is_checking()
    }
}
