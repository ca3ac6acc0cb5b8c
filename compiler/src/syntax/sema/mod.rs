//! Semantic analysis: scopes, types and conversions.
//!
//! There is no pass over a finished tree. The parser hands each construct to the [`Checker`] as
//! soon as it ends, and gets back its node, with names resolved and conversions in place. An error
//! never stops the checker: the faulty construct is given a type, and checking goes on.

mod call;
mod declaration;
mod expression;
mod import;
mod scope;
mod statement;

pub use expression::{NameUse, Typed};

use cranelift_entity::SecondaryMap;

use crate::syntax::ast::{FunctionId, Name, Program, Type};
use crate::syntax::diagnostic::DiagnosticList;
use crate::syntax::{Diagnostic, Message, Mode, Pos};
use import::Offers;
use scope::{Scopes, Symbol};

/// The tree so far, the names in scope and the errors found.
pub struct Checker {
    pub program: Program,
    scopes: Scopes,
    offers: SecondaryMap<Name, Offers>,
    /// The function being parsed.
    function: FunctionId,
    errors: DiagnosticList,
    extra_errors: DiagnosticList,
}

impl Checker {
    /// Starts with `printf` declared.
    pub fn new(mode: Mode) -> Self {
        let mut checker = Self {
            program: Program::new(mode),
            scopes: Scopes::default(),
            offers: SecondaryMap::new(),
            function: FunctionId::PRINTF,
            errors: DiagnosticList::default(),
            extra_errors: DiagnosticList::default(),
        };
        let printf = checker.program.names.intern("printf");
        checker.add_function(printf, Pos::default(), Type::Void);
        checker.scopes.declare(printf, Symbol::Function(FunctionId::PRINTF));
        checker
    }

    /// The tree, if there was no error.
    pub fn finish(self) -> Result<Program, Vec<Diagnostic>> {
        let errors = if self.errors.is_empty() { self.extra_errors } else { self.errors };
        if errors.is_empty() { Ok(self.program) } else { Err(errors.into_vec()) }
    }

    pub fn enter_scope(&mut self) {
        self.scopes.enter();
    }

    pub fn leave_scope(&mut self) {
        self.scopes.leave();
    }

    /// Reports an error that counts in every mode.
    #[cold]
    pub fn syntax_error(&mut self, pos: Pos, message: Message) {
        self.errors.push(pos, message);
    }

    /// Reports an error, unless checks are off.
    #[cold]
    pub fn semantic_error(&mut self, pos: Pos, message: Message) {
        if self.is_checking() {
            self.errors.push(pos, message);
        }
    }

    /// Reports an error that the course's compiler misses, only to crash on it later. It is shown
    /// only if there is no error of another kind, so that the course's expected output stays exact.
    #[cold]
    fn extra_error(&mut self, pos: Pos, message: Message) {
        if self.is_checking() {
            self.extra_errors.push(pos, message);
        }
    }

    fn is_checking(&self) -> bool {
        self.program.mode == Mode::Checked
    }

    fn spelling(&self, name: Name) -> String {
        self.program[name].to_owned()
    }
}
