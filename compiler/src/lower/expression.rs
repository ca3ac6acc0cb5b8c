//! Translates expressions, each operand whole and from left to right.

use cranelift_entity::EntityRef;

use super::builder::Builder;
use super::checks::Bounds;
use super::{element_of, value_type};
use crate::ir::{
    BinaryOp, CastOp, GlobalId, Name, Op, Predicate, Storage, Terminator, Type, Value,
};
use crate::syntax::ast::{self, ExprId, ExprKind, Link, List, Subscript, VariableId};

impl Builder<'_, '_> {
    pub fn expression(&mut self, expr: ExprId) -> Value {
        let outer = std::mem::replace(&mut self.origin, self.program[expr].pos.into());
        let value = match self.program[expr].kind {
            ExprKind::Constant(number) => self.int(number),
            ExprKind::String(text) => self.function.global(GlobalId::new(text.index()), 0),
            ExprKind::Variable(variable) => self.read(variable),
            ExprKind::Element(subscript) => {
                let address = self.subscript(subscript);
                self.emit(Op::Load { address }, value_type(self.program.type_of(expr)), Name::NONE)
            }
            ExprKind::Address(subscript) => self.slice(subscript, true).0,
            ExprKind::Increment(variable) => self.step(variable, BinaryOp::Add, Name::INC),
            ExprKind::Decrement(variable) => self.step(variable, BinaryOp::Sub, Name::DEC),
            ExprKind::Call { callee, args } => self.call(callee, args),
            ExprKind::Not(operand) => {
                let (lhs, rhs) = (self.expression(operand), self.int(0));
                self.comparison(Predicate::Eq, lhs, rhs, Name::NOT)
            }
            ExprKind::ToInt(operand) => self.conversion(CastOp::SExt, operand, Type::I32),
            ExprKind::ToChar(operand) => self.conversion(CastOp::Trunc, operand, Type::I8),
            ExprKind::Chain { first, rest } => {
                let first = self.expression(first);
                self.program[rest].iter().fold(first, |lhs, &link| self.link(lhs, link))
            }
        };
        self.origin = outer;
        value
    }

    /// An expression where a `ty` is wanted. Only a constant is left for us to narrow.
    pub fn expression_as(&mut self, expr: ExprId, ty: Type) -> Value {
        match self.program[expr].kind {
            ExprKind::Constant(number) => self.function.int(ty, number.into()),
            _ => self.expression(expr),
        }
    }

    /// An expression's truth, as an `i1`.
    pub fn condition(&mut self, expr: ExprId) -> Value {
        let value = self.expression(expr);
        self.truth(value)
    }

    /// The address of an element.
    pub fn subscript(&mut self, subscript: Subscript) -> Value {
        self.slice(subscript, false).0
    }

    /// The array that starts at an element or, if `may_be_end`, just past the last.
    fn slice(
        &mut self,
        Subscript { array, index }: Subscript,
        may_be_end: bool,
    ) -> (Value, Option<Bounds>) {
        let (index, base) = (self.expression(index), self.read(array));
        let bounds = self.check_subscript(array, index, may_be_end);
        (self.element_address(element_of(self.program[array].ty), base, index), bounds)
    }

    pub fn element_address(&mut self, storage: Storage, base: Value, index: Value) -> Value {
        self.emit(Op::ElementPtr { storage, base, index }, Type::Ptr, Name::NONE)
    }

    fn truth(&mut self, lhs: Value) -> Value {
        let rhs = self.int(0);
        self.emit(Op::Compare { predicate: Predicate::Ne, lhs, rhs }, Type::I1, Name::TOBOOL)
    }

    fn widen_truth(&mut self, operand: Value) -> Value {
        self.emit(Op::Cast { op: CastOp::ZExt, operand }, Type::I32, Name::NONE)
    }

    fn comparison(&mut self, predicate: Predicate, lhs: Value, rhs: Value, name: Name) -> Value {
        let truth = self.emit(Op::Compare { predicate, lhs, rhs }, Type::I1, name);
        self.widen_truth(truth)
    }

    fn conversion(&mut self, op: CastOp, operand: ExprId, ty: Type) -> Value {
        let operand = self.expression(operand);
        self.emit(Op::Cast { op, operand }, ty, Name::CONV)
    }

    /// `++` or `--`, which wraps at the variable's own width.
    fn step(&mut self, variable: VariableId, op: BinaryOp, name: Name) -> Value {
        let ty = value_type(self.program[variable].ty);
        let (lhs, rhs) = (self.read(variable), self.function.int(ty, 1));
        let value = self.emit(Op::Binary { op, lhs, rhs }, ty, name);
        self.write(variable, value);
        value
    }

    fn link(&mut self, lhs: Value, Link { op, pos, operand }: Link) -> Value {
        self.origin = pos.into();
        match op {
            ast::BinaryOp::Or => self.short_circuit(lhs, true, operand),
            ast::BinaryOp::And => self.short_circuit(lhs, false, operand),
            ast::BinaryOp::Equal => self.relation(lhs, Predicate::Eq, operand),
            ast::BinaryOp::NotEqual => self.relation(lhs, Predicate::Ne, operand),
            ast::BinaryOp::Less => self.relation(lhs, Predicate::Slt, operand),
            ast::BinaryOp::Greater => self.relation(lhs, Predicate::Sgt, operand),
            ast::BinaryOp::Add => self.arithmetic(lhs, BinaryOp::Add, operand, Name::ADD),
            ast::BinaryOp::Subtract => self.arithmetic(lhs, BinaryOp::Sub, operand, Name::SUB),
            ast::BinaryOp::Multiply => self.arithmetic(lhs, BinaryOp::Mul, operand, Name::MUL),
            ast::BinaryOp::Divide => self.arithmetic(lhs, BinaryOp::SDiv, operand, Name::DIV),
            ast::BinaryOp::Remainder => self.arithmetic(lhs, BinaryOp::SRem, operand, Name::REM),
        }
    }

    fn relation(&mut self, lhs: Value, predicate: Predicate, rhs: ExprId) -> Value {
        let rhs = self.expression(rhs);
        self.comparison(predicate, lhs, rhs, Name::CMP)
    }

    fn arithmetic(&mut self, lhs: Value, op: BinaryOp, rhs: ExprId, name: Name) -> Value {
        let rhs = self.expression(rhs);
        if op.divides() {
            self.check_division(op, lhs, rhs);
        }
        self.emit(Op::Binary { op, lhs, rhs }, Type::I32, name)
    }

    /// `||` or `&&`: if the truth of `lhs` is `decisive`, that is the result and `rhs` is skipped.
    fn short_circuit(&mut self, lhs: Value, decisive: bool, rhs: ExprId) -> Value {
        let names =
            if decisive { [Name::OR_RHS, Name::OR_END] } else { [Name::AND_RHS, Name::AND_END] };
        let [rest, end] = names.map(|name| self.add_block(name));
        let (if_true, if_false) = if decisive { (end, rest) } else { (rest, end) };
        let (condition, test) = (self.truth(lhs), self.ssa.current());
        let skipped = self.terminate(Terminator::Branch { condition, if_true, if_false });
        self.enter(rest, test);
        let rhs = self.condition(rhs);
        // The operand may have opened blocks of its own, so this need not be `rest`.
        let evaluated = self.terminate(Terminator::Jump(end));
        self.enter(end, test);
        let values = [self.function.int(Type::I1, decisive.into()), rhs];
        let incoming = skipped.into_iter().chain(evaluated).zip(values).collect();
        let truth = self.emit(Op::Phi(incoming), Type::I1, Name::NONE);
        self.widen_truth(truth)
    }

    fn call(&mut self, callee: ast::FunctionId, args: List<ExprId>) -> Value {
        let program = self.program;
        let signature = &program[callee];
        let param_types = signature.params.iter().map(|param| value_type(program[param].ty));
        let (takes_bounds, mut all_bounds) = (self.unit.takes_bounds(signature), Vec::new());
        let mut args: Vec<_> =
            (program[args].iter().zip(param_types.chain(std::iter::repeat(Type::I32))))
                .map(|(&arg, ty)| match ty {
                    Type::Ptr if takes_bounds => self.bounded_argument(arg, &mut all_bounds),
                    _ => self.argument(arg, ty),
                })
                .collect();
        args.append(&mut all_bounds);
        let (ty, name) = match callee {
            ast::FunctionId::PRINTF => (Type::I32, Name::NONE),
            _ => (value_type(signature.return_type), Name::CALL),
        };
        let callee = self.unit.function(callee);
        self.emit(Op::Call { callee, args: args.into() }, ty, name)
    }

    /// An array, whose offset and length are added to `all_bounds`.
    fn bounded_argument(&mut self, arg: ExprId, all_bounds: &mut Vec<Value>) -> Value {
        let outer = std::mem::replace(&mut self.origin, self.program[arg].pos.into());
        let (array, bounds) = match self.program[arg].kind {
            ExprKind::Address(subscript) => self.slice(subscript, true),
            ExprKind::Variable(array) => (self.read(array), self.bounds(array)),
            ExprKind::String(text) => {
                let bounds = Bounds::whole(&mut self.function, self.program[text].len() as i32 + 1);
                (self.expression(arg), Some(bounds))
            }
            _ => (self.expression(arg), None),
        };
        self.origin = outer;
        let Bounds { offset, length } =
            bounds.unwrap_or_else(|| Bounds::unknown(&mut self.function));
        all_bounds.extend([offset, length]);
        array
    }

    fn argument(&mut self, arg: ExprId, ty: Type) -> Value {
        let value = self.expression_as(arg, ty);
        if self.function[value].ty != Type::Ptr || !matches!(self.function[value].op, Op::Param(_))
        {
            return value;
        }
        // The course's compiler passes an array parameter on as the address of its first element.
        let first = self.int(0);
        self.element_address(element_of(self.program.type_of(arg)), value, first)
    }
}
