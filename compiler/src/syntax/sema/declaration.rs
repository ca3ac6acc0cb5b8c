//! Declares and checks functions, parameters and local variables.

use super::scope::Symbol;
use super::{Checker, Typed};
use crate::syntax::ast::{
    Block, ExprId, ExprKind, Function, FunctionId, Home, Name, Type, Variable, VariableId,
    Variables,
};
use crate::syntax::{Message, Pos};

const MAX_ARRAY_LENGTH: i32 = 65536;

/// What messages call a function whose name is missing or taken.
const NAMELESS_FUNCTION: &str = "@@function";

impl Checker {
    /// Begins a function. One with no usable name is checked all the same, but cannot be called.
    pub fn begin_function(&mut self, name: Option<Name>, pos: Pos, return_type: Type) {
        let name = name.filter(|&name| self.declare_next_function(name, pos));
        let name = name.unwrap_or_else(|| self.program.names.intern(NAMELESS_FUNCTION));
        self.function = self.add_function(name, pos, return_type);
        if self.is_in_main() && return_type != Type::Int {
            self.semantic_error(pos, Message::MainReturnType);
        }
    }

    fn declare_next_function(&mut self, name: Name, pos: Pos) -> bool {
        let symbol = Symbol::Function(self.program.functions.next_key());
        let is_new = !self.is_checking() || self.scopes.declare(name, symbol);
        if !is_new {
            self.semantic_error(pos, Message::RedeclaredFunction(self.spelling(name)));
        }
        self.hide_imported(name, pos);
        is_new
    }

    pub(super) fn add_function(&mut self, name: Name, pos: Pos, return_type: Type) -> FunctionId {
        let start = self.program.variables.next_key().as_u32();
        let none = Variables { start, end: start };
        self.program.functions.push(Function {
            name,
            pos,
            return_type,
            params: none,
            variables: none,
            body: None,
            home: Home::Here,
        })
    }

    /// The name of the function being parsed.
    pub fn function_name(&self) -> String {
        self.spelling(self.program[self.function].name)
    }

    fn is_in_main(&self) -> bool {
        &self.program[self.program[self.function].name] == "main"
    }

    /// Checks the parameters as a whole; `after` is the token after their `)`.
    pub fn end_params(&mut self, after: Pos) {
        if self.is_in_main() && self.program[self.function].params.iter().len() > 0 {
            self.semantic_error(after, Message::MainParameters);
        }
    }

    pub fn end_function(&mut self, body: Block) {
        let function = &mut self.program.functions[self.function];
        function.variables.end = self.program.variables.next_key().as_u32();
        function.body = Some(body);
    }

    /// Declares a variable, which is visible from here on. Its type is `void` until it is
    /// completed, and stays so if a syntax error comes first.
    pub fn declare(&mut self, name: Name, pos: Pos, if_taken: fn(String) -> Message) -> VariableId {
        let variable =
            self.program.variables.push(Variable { name, pos, ty: Type::Void, length: None });
        if self.is_checking() && !self.scopes.declare(name, Symbol::Variable(variable)) {
            self.semantic_error(pos, if_taken(self.spelling(name)));
        }
        variable
    }

    pub fn complete_variable(&mut self, variable: VariableId, ty: Type, length: Option<i32>) {
        let variable = &mut self.program.variables[variable];
        (variable.ty, variable.length) = (ty, length);
    }

    pub fn complete_param(&mut self, param: VariableId, ty: Type) {
        self.complete_variable(param, ty, None);
        self.program.functions[self.function].params.end += 1;
    }

    /// The length of an array of `element`, or 0 if it has no `size`. `after` is the token after
    /// the place for a size.
    pub fn array_length(&mut self, element: Type, size: Option<i32>, after: Pos) -> i32 {
        match size {
            Some(1..=MAX_ARRAY_LENGTH) => {}
            Some(_) => self.semantic_error(after, Message::ArraySizeOutOfRange),
            None if element == Type::Int => self.semantic_error(after, Message::UnsizedIntArray),
            None => {}
        }
        size.unwrap_or(0)
    }

    /// Checks that `variable` can do without an initialiser, whose `=` would stand at `pos`.
    pub fn no_initialiser(&mut self, variable: VariableId, pos: Pos) {
        if let Variable { ty: Type::CharArray, length: Some(0), .. } = self.program[variable] {
            self.semantic_error(pos, Message::UnsizedCharArray);
        }
    }

    /// Checks that `variable` can have the initialiser that begins at `pos`.
    pub fn begin_initialiser(&mut self, variable: VariableId, pos: Pos) {
        if self.program[variable].ty == Type::IntArray {
            self.semantic_error(pos, Message::InitialisedIntArray);
        }
    }

    /// Checks and converts an initialiser; `after` is the token that follows it.
    pub fn initialiser(
        &mut self,
        variable: VariableId,
        equals: Pos,
        value: Typed,
        after: Pos,
    ) -> ExprId {
        let ty = self.program[variable].ty;
        if ty == Type::CharArray && value.ty == Type::CharArray {
            match self.program[value.id].kind {
                ExprKind::String(string) => self.fit(variable, self.program[string].len(), after),
                _ => self.extra_error(equals, Message::InitialiserNotALiteral),
            }
        }
        self.assigned(value, ty, equals)
    }

    /// Makes sure that `array` holds a string of `bytes` bytes and its terminating zero.
    fn fit(&mut self, array: VariableId, bytes: usize, after: Pos) {
        let needed = bytes as i32 + 1;
        match self.program[array].length {
            Some(0) => self.program.variables[array].length = Some(needed),
            Some(length) if (1..needed).contains(&length) => {
                self.semantic_error(after, Message::StringTooLong);
            }
            _ => {}
        }
    }
}
