//! Run-time checks of subscripts and divisions.
//!
//! A check is an ordinary comparison and branch, so the optimiser removes those that it can prove
//! needless and no others. The failing side calls a routine that prints a message and exits.
//!
//! An array travels with its [`Bounds`], which a function takes as two further parameters.

use super::builder::Builder;
use super::{Unit, value_type};
use crate::ir::{
    BinaryOp, Function, FunctionId, Global, Linkage, Name, Op, Predicate, Storage, Terminator,
    Type, Value,
};
use crate::syntax::Pos;
use crate::syntax::ast::{self, Home, Program, VariableId};

/// The exit status of a program whose check fails.
const FAILURE_STATUS: i64 = 1;
const STDERR: i64 = 2;

/// A routine of the C library that reports a failure: its name, result and parameters.
type Routine = (&'static str, Type, &'static [Type]);

/// The IR has no null pointer, so the one that means "every stream" is passed as an integer.
const FFLUSH: Routine = ("fflush", Type::I32, &[Type::I64]);
const DPRINTF: Routine = ("dprintf", Type::I32, &[Type::I32, Type::Ptr]);
const EXIT: Routine = ("exit", Type::Void, &[Type::I32]);

/// Where an array lies in the one that was declared: `&a[i]` may reach back to `a[0]`.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// The position of its first element in the declared array.
    pub offset: Value,
    /// The length of the declared array.
    pub length: Value,
}

impl Bounds {
    /// Those of a whole array.
    pub fn whole(function: &mut Function, length: i32) -> Bounds {
        Bounds {
            offset: function.int(Type::I32, 0),
            length: function.int(Type::I32, length.into()),
        }
    }

    /// Those of an array from outside the unit, which let any likely subscript pass.
    pub fn unknown(function: &mut Function) -> Bounds {
        let [offset, length] = [1 << 30, Type::I32.max()].map(|n| function.int(Type::I32, n));
        Bounds { offset, length }
    }
}

/// Whether a failing check calls the C library's function of this name.
pub(super) fn is_reporter(name: &str) -> bool {
    [FFLUSH, DPRINTF, EXIT].iter().any(|routine| routine.0 == name)
}

/// A function that takes the symbol of a routine that checks need, and cannot stand in for it.
pub fn clash_with_checks(program: &Program, exports_names: bool) -> Option<ast::FunctionId> {
    let clashes = |function: &ast::Function| {
        let name = &program[function.name];
        let takes_one_int =
            function.params.iter().map(|param| program[param].ty).eq([ast::Type::Int]);
        match function.home {
            Home::Here => exports_names && is_reporter(name),
            Home::C => is_reporter(name) && (name == DPRINTF.0 || !takes_one_int),
            Home::Unit { symbol, .. } => is_reporter(&program[symbol]),
        }
    };
    program.functions.iter().find(|(_, function)| clashes(function)).map(|(id, _)| id)
}

impl Builder<'_, '_> {
    /// Checks `array[index]`, or with `may_be_end` its address, and gives that element's bounds.
    pub(super) fn check_subscript(
        &mut self,
        array: VariableId,
        index: Value,
        may_be_end: bool,
    ) -> Option<Bounds> {
        let Bounds { offset, length } = self.bounds(array)?;
        let is_whole = self.function.as_int(offset) == Some(0);
        let place = if is_whole { index } else { self.binary(BinaryOp::Add, offset, index) };
        // As an unsigned number, a negative position is above every length.
        let predicate = if may_be_end { Predicate::Ule } else { Predicate::Ult };
        let holds = self.compare(predicate, place, length);
        let name = &self.program[self.program[array].name];
        let message = format!("index %d is out of bounds for '{name}', whose length is %d");
        self.check(holds, &message, |builder| {
            [index, if is_whole { length } else { builder.binary(BinaryOp::Sub, length, offset) }]
        });
        Some(Bounds { offset: place, length })
    }

    /// Checks `lhs / rhs` or `lhs % rhs`.
    pub(super) fn check_division(&mut self, op: BinaryOp, lhs: Value, rhs: Value) {
        if self.unit.settings.checks.is_none() {
            return;
        }
        let (sign, divisor) =
            (if op == BinaryOp::SDiv { "/" } else { "%%" }, self.function.as_int(rhs));
        if matches!(divisor, None | Some(0)) {
            let zero = self.int(0);
            let holds = self.compare(Predicate::Ne, rhs, zero);
            self.check(holds, &format!("division by zero in %d {sign} %d"), |_| [lhs, rhs]);
        }
        if matches!(divisor, None | Some(-1)) {
            let [dividend_fits, divisor_fits] =
                [(lhs, i32::MIN), (rhs, -1)].map(|(value, worst)| {
                    let worst = self.int(worst);
                    self.compare(Predicate::Ne, value, worst)
                });
            let holds = self.binary(BinaryOp::Or, dividend_fits, divisor_fits);
            self.check(holds, &format!("division overflows in %d {sign} %d"), |_| [lhs, rhs]);
        }
    }

    /// Goes on if `holds`. Otherwise prints `message`, a format for the two `values`, and exits.
    fn check(&mut self, holds: Value, message: &str, values: impl FnOnce(&mut Self) -> [Value; 2]) {
        let [if_true, if_false] =
            [Name::CHECK_OK, Name::CHECK_FAIL].map(|name| self.add_block(name));
        let test = self.ssa.current();
        self.terminate(Terminator::Branch { condition: holds, if_true, if_false });
        self.enter(if_false, test);
        let [first, second] = values(self);
        let format = self.unit.report_format(Pos(self.origin.0), message);
        let args = [self.function.global(format, 0), first, second].into();
        let callee = self.unit.failure_routine();
        self.emit(Op::Call { callee, args }, Type::Void, Name::NONE);
        self.terminate(Terminator::Unreachable);
        self.enter(if_true, test);
    }

    fn compare(&mut self, predicate: Predicate, lhs: Value, rhs: Value) -> Value {
        self.emit(Op::Compare { predicate, lhs, rhs }, Type::I1, Name::NONE)
    }

    fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        self.emit(Op::Binary { op, lhs, rhs }, self.function[lhs].ty, Name::NONE)
    }
}

impl Unit<'_> {
    fn report_format(&mut self, pos: Pos, message: &str) -> crate::ir::GlobalId {
        let place = self.settings.checks.map(|describe| describe(pos)).unwrap_or_default();
        let mut bytes = place.split(|&byte| byte == b'%').collect::<Vec<_>>().join(&b"%%"[..]);
        bytes.extend(format!(": runtime error: {message}\n\0").bytes());
        let name = self.module.names.intern(&format!(".check.{}", self.module.globals.len()));
        self.module.globals.push(Global { name, bytes })
    }

    /// `fflush(NULL); dprintf(2, format, first, second); exit(1);`, made on its first use.
    fn failure_routine(&mut self) -> FunctionId {
        if let Some(known) = self.failure_routine {
            return known;
        }
        let mut function = Function::new(self.module.names.intern("usc.check_failed"), Type::Void);
        function.linkage = Linkage::Private;
        let report = [Type::Ptr, Type::I32, Type::I32]
            .map(|ty| function.add_param(ty, Storage::BYTE, Name::NONE));
        let entry = function.add_block(Name::ENTRY);
        for (routine, first, rest) in
            [(FFLUSH, 0, &[][..]), (DPRINTF, STDERR, &report), (EXIT, FAILURE_STATUS, &[])]
        {
            let callee = self.library_routine(routine);
            let declared = &self.module.functions[callee];
            let first = function.int(declared[declared.params[0].value].ty, first);
            let call = Op::Call { callee, args: [&[first][..], rest].concat().into() };
            let call = function.add_value(call, declared.result, Name::NONE, function.origin);
            function[entry].instructions.push(call);
        }
        *self.failure_routine.insert(self.module.functions.push(function))
    }

    /// The program's own declaration of a routine, or else a new one.
    fn library_routine(&mut self, routine: Routine) -> FunctionId {
        let (program, (name, result, params)) = (self.program, routine);
        let is_it =
            |function: &ast::Function| function.home == Home::C && &program[function.name] == name;
        if let Some((id, _)) = program.functions.iter().find(|(_, function)| is_it(function)) {
            return self.function(id);
        }
        let mut function = Function::new(self.module.names.intern(name), result);
        function.variadic = routine == DPRINTF;
        for &ty in params {
            function.add_param(ty, Storage::BYTE, Name::NONE);
        }
        self.module.functions.push(function)
    }

    /// Whether a function takes the bounds of its arrays after its other parameters.
    pub(super) fn takes_bounds(&self, function: &ast::Function) -> bool {
        let is_array = |param: VariableId| value_type(self.program[param].ty) == Type::Ptr;
        self.settings.checks.is_some()
            && function.body.is_some()
            && function.params.iter().any(is_array)
    }
}
