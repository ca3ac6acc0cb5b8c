//! Writes expressions.
//!
//! USC evaluates from left to right, and C in no set order. So an expression becomes some
//! statements, then a C expression in which the order cannot matter. `++` and `--` are always
//! statements, and an operand goes into a temporary if one to its right could affect it.

use super::facts::Effects;
use super::prelude::Need;
use super::statement::Writer;
use super::text::{Expression, Form, string_literal};
use super::typed;
use crate::syntax::ast::{
    BinaryOp, ExprId, ExprKind, FunctionId, Link, Subscript, Type, VariableId,
};

/// Deeper expressions are broken up, for the sake of readers and of C compilers.
const MAX_DEPTH: u32 = 12;

impl Writer<'_> {
    pub fn expression(&mut self, expr: ExprId) -> Expression {
        let value = match self.program[expr].kind {
            ExprKind::Constant(number) => Expression::constant(number),
            ExprKind::String(text) => {
                Expression::leaf(string_literal(&self.program[text]), Form::Primary, Effects::NONE)
            }
            ExprKind::Variable(variable) => self.variable(variable),
            ExprKind::Element(at) if self.program[at.array].ty == Type::CharArray => {
                self.element(at, "").cast("signed char")
            }
            ExprKind::Element(at) => self.element(at, ""),
            ExprKind::Address(at) => self.element(at, "&"),
            ExprKind::Increment(variable) => self.step(variable, BinaryOp::Add),
            ExprKind::Decrement(variable) => self.step(variable, BinaryOp::Subtract),
            ExprKind::Call { callee, args } => self.call(callee, &self.program[args]),
            ExprKind::Not(operand) => {
                let operand = self.expression(operand);
                let text = format!("!{}", operand.at_least(Form::Narrow));
                Expression::over([&operand], text, Form::Not, Effects::NONE)
            }
            ExprKind::ToInt(operand) => self.expression(operand),
            ExprKind::ToChar(operand) => self.expression(operand).cast("signed char"),
            ExprKind::Chain { first, rest } => {
                let first = self.expression(first);
                self.program[rest].iter().fold(first, |lhs, &link| self.link(lhs, link))
            }
        };
        if value.depth > MAX_DEPTH && !self.is_void(expr) {
            self.hold(value, self.type_of(expr))
        } else {
            value
        }
    }

    /// An expression where a `ty` is wanted. Only a constant is left for us to narrow.
    pub fn expression_as(&mut self, expr: ExprId, ty: Type) -> Expression {
        match self.program[expr].kind {
            ExprKind::Constant(number) if ty == Type::Char => Expression::character(number as i8),
            _ => self.expression(expr),
        }
    }

    /// Makes sure that `value` is computed before code with the effects `later`.
    pub fn before(&mut self, later: Effects, value: Expression, ty: Type) -> Expression {
        if value.effects.must_precede(later) { self.hold(value, ty) } else { value }
    }

    /// Computes `value` now, into a new temporary.
    fn hold(&mut self, value: Expression, ty: Type) -> Expression {
        let name = self.temporary();
        self.line(format!("{} = {};", typed(ty, &name), value.text));
        Expression::leaf(
            name,
            if ty == Type::Char { Form::Narrow } else { Form::Primary },
            Effects::NONE,
        )
    }

    fn is_void(&self, expr: ExprId) -> bool {
        self.type_of(expr) == Type::Void
    }

    /// The type of an expression in C, where `printf` has a result.
    fn type_of(&self, expr: ExprId) -> Type {
        match self.program[expr].kind {
            ExprKind::Call { callee: FunctionId::PRINTF, .. } => Type::Int,
            _ => self.program.type_of(expr),
        }
    }

    pub fn variable(&self, id: VariableId) -> Expression {
        let variable = self.program[id];
        let form = if variable.ty == Type::Char { Form::Narrow } else { Form::Primary };
        let effects = if variable.ty.is_array() { Effects::NONE } else { Effects::READS };
        Expression::leaf(self.names.variable(variable.name), form, effects)
    }

    /// `array[index]`, after `operator`, which is `&` or nothing.
    pub fn element(&mut self, Subscript { array, index }: Subscript, operator: &str) -> Expression {
        self.needs.add(Need::Subscripts);
        let mut index = self.expression(index);
        if index.form == Form::Narrow {
            index = index.cast("int");
        }
        let text = format!("{operator}{}[{}]", self.variable(array).text, index.text);
        let effects = if operator.is_empty() { Effects::OBSERVES } else { Effects::NONE };
        Expression::over([&index], text, Form::Primary, effects)
    }

    fn step(&mut self, id: VariableId, op: BinaryOp) -> Expression {
        let variable = self.variable(id);
        let mut next = self.operation(&variable, op, &Expression::constant(1));
        if self.program[id].ty == Type::Char {
            next = next.cast("signed char");
        }
        self.line(format!("{} = {};", variable.text, next.text));
        variable
    }

    fn call(&mut self, callee: FunctionId, args: &[ExprId]) -> Expression {
        let mut later = vec![Effects::NONE; args.len()];
        for place in (1..args.len()).rev() {
            later[place - 1] = later[place].and(self.facts.effects[args[place]]);
        }
        let function = &self.program[callee];
        let values: Vec<_> = (args.iter().enumerate())
            .map(|(place, &arg)| {
                let param = function.params.get(place);
                let ty = param.map_or(self.type_of(arg), |param| self.program[param].ty);
                let value = self.expression_as(arg, ty);
                self.before(later[place], value, ty)
            })
            .collect();
        if callee == FunctionId::PRINTF {
            self.needs.add(Need::Printf);
            if !self.is_plain_format(args) {
                self.needs.add(Need::Formats);
            }
        } else if callee == self.function {
            self.needs.add(Need::Recursion);
        }
        let texts: Vec<_> = values.iter().map(|value| value.text.as_str()).collect();
        let text = format!("{}({})", self.names.function(callee), texts.join(", "));
        let form = if function.return_type == Type::Char { Form::Narrow } else { Form::Primary };
        Expression::over(&values, text, form, Effects::CALLS)
    }

    /// Whether the first of `args` is a literal with just a `%d`, `%c` or `%s` for each other.
    fn is_plain_format(&self, args: &[ExprId]) -> bool {
        let ExprKind::String(format) = self.program[args[0]].kind else { return false };
        let format = &self.program[format];
        let wanted = format.split(|&byte| byte == b'%').skip(1).map(|rest| match rest.first() {
            Some(b'd' | b'c') => Type::Int,
            Some(b's') => Type::CharArray,
            _ => Type::Void,
        });
        !format.is_empty()
            && !format.contains(&0)
            && wanted.eq(args[1..].iter().map(|&arg| self.type_of(arg)))
    }

    fn link(&mut self, lhs: Expression, Link { op, operand, .. }: Link) -> Expression {
        let lhs = if lhs.depth > MAX_DEPTH { self.hold(lhs, Type::Int) } else { lhs };
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            return self.short_circuit(lhs, op, operand);
        }
        let lhs = self.before(self.facts.effects[operand], lhs, Type::Int);
        let rhs = self.expression(operand);
        self.operation(&lhs, op, &rhs)
    }

    fn operation(&mut self, lhs: &Expression, op: BinaryOp, rhs: &Expression) -> Expression {
        let helper = |name| format!("{name}({}, {})", lhs.text, rhs.text);
        let infix = |left, right| {
            format!("{} {} {}", lhs.at_least(left), op.spelling(), rhs.at_least(right))
        };
        let (text, form, need) = match op {
            BinaryOp::Add => (helper("wrap_add"), Form::Primary, Some(Need::Add)),
            BinaryOp::Subtract => (helper("wrap_sub"), Form::Primary, Some(Need::Subtract)),
            BinaryOp::Multiply => (helper("wrap_mul"), Form::Primary, Some(Need::Multiply)),
            BinaryOp::Divide | BinaryOp::Remainder => {
                let is_safe =
                    !matches!(rhs.form, Form::Constant(0 | -1)) && rhs.form > Form::Narrow;
                (
                    infix(Form::Quotient, Form::Narrow),
                    Form::Quotient,
                    (!is_safe).then_some(Need::Divisors),
                )
            }
            BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::Less | BinaryOp::Greater => {
                let is_open = lhs.form.min(rhs.form) > Form::Narrow && lhs.text != rhs.text;
                (
                    infix(Form::Quotient, Form::Quotient),
                    Form::Comparison,
                    (!is_open).then_some(Need::Tautologies),
                )
            }
            BinaryOp::And => {
                (infix(Form::And, Form::Comparison), Form::And, Some(Need::Tautologies))
            }
            BinaryOp::Or => {
                // Compilers ask for parentheses around an `&&` inside an `||`.
                let left = if lhs.form == Form::Or { Form::Or } else { Form::Comparison };
                (infix(left, Form::Comparison), Form::Or, Some(Need::Tautologies))
            }
        };
        need.into_iter().for_each(|need| self.needs.add(need));
        Expression::over([lhs, rhs], text, form, Effects::of_operator(op))
    }

    /// `&&` or `||`. If the right operand needs statements, they go under an `if`.
    fn short_circuit(&mut self, lhs: Expression, op: BinaryOp, rhs: ExprId) -> Expression {
        let (rhs, gap) = self.indented_expression::<2>(rhs);
        let Some(gap) = gap else { return self.operation(&lhs, op, &rhs) };
        let (name, not) = (self.temporary(), if op == BinaryOp::Or { "!" } else { "" });
        self.fill(gap, [format!("int {name} = {};", lhs.truth()), format!("if ({not}{name}) {{")]);
        self.line(format!("{name} = {};", rhs.truth()));
        self.close();
        self.needs.add(Need::Tautologies);
        Expression::leaf(name, Form::Primary, Effects::NONE)
    }
}
