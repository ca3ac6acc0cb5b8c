//! Functions, and the whole program.

use super::expression::Number;
use super::loops::COUNTERS;
use super::range::Range;
use super::writer::{Frame, Signature, Variable, Writer};
use crate::feature::Feature::*;
use crate::feature::MANY_VARIABLES;
use crate::tree::BinaryOp::{Greater, Less, Subtract};
use crate::tree::{Block, Decl, Expr, Function, Stmt, Tree, Type};

/// How many statements a program may run for each that it has.
const RUNS_PER_STATEMENT: usize = 40;
const DEEPEST_RECURSION: i32 = 3;
const LIBRARY_NAMES: [&str; 6] = ["abs", "puts", "malloc", "exit", "memcpy", "putchar"];

impl Writer<'_> {
    pub(super) fn program(mut self, statements: usize) -> Tree {
        let mut tree = Tree::default();
        let mut rest = statements;
        let mains_share = (statements / 3).min(60);
        while self.has(Functions) && rest > mains_share && !self.choices.is_spent() {
            let share = (2 + self.choices.below((statements / 3).clamp(2, 40))).min(rest);
            rest -= share;
            tree.functions.push(self.helper(share));
        }
        self.begin(rest.max(2), Type::Int, true);
        self.frame.allowance = statements * RUNS_PER_STATEMENT;
        tree.functions.push(self.finish(false));
        tree
    }

    fn helper(&mut self, statements: usize) -> Function {
        let results = [
            (6, Type::Int),
            (self.given(Chars, 2), Type::Char),
            (self.given(VoidFunctions, 3), Type::Void),
        ];
        let result = self.choices.weighted(&results);
        self.begin(statements, result, false);
        let is_pure = self.current().is_pure;
        let recurses = self.has(If) && self.sometimes(Recursion, 30);
        if recurses {
            let range = Range::new(0, DEEPEST_RECURSION);
            self.variables.push(Variable {
                range,
                is_fixed: true,
                ..Variable::new("depth".into(), Type::Int)
            });
        }
        let count = if self.sometimes(ManyArguments, 40) {
            self.choices.between(7, 12)
        } else {
            self.choices.between(0, 3)
        };
        for _ in 0..count {
            let param = match self.sometimes(ArrayParameters, 35) {
                true => {
                    let array = self.new_array();
                    let is_fixed = is_pure || self.choices.chance(25);
                    Variable { length: array.length.min(3), is_fixed, ..array }
                }
                false => self.new_scalar(),
            };
            self.variables.push(param);
        }
        self.functions.last_mut().expect("it has begun").params = self.variables.clone();
        self.finish(recurses)
    }

    fn begin(&mut self, statements: usize, result: Type, is_main: bool) {
        let number = self.functions.len();
        let name = match LIBRARY_NAMES.get(number) {
            _ if is_main => "main".into(),
            Some(&name) if self.sometimes(LibraryNames, 50) => name.into(),
            _ => format!("f{}", number + 1).into(),
        };
        let is_pure = !is_main && result != Type::Void && self.choices.chance(65);
        let params = Vec::new();
        self.functions.push(Signature { name, result, params, is_pure, cost: 0, is_called: false });
        self.variables.clear();
        let allowance = statements * RUNS_PER_STATEMENT / 2;
        self.frame = Frame { statements, weight: 1, allowance, is_main, ..Frame::default() };
    }

    /// Writes the body of the function that has begun.
    fn finish(&mut self, recurses: bool) -> Function {
        let mut body = Block::default();
        self.declare_locals(&mut body);
        if self.frame.is_main {
            self.declare_arrays_for_calls(&mut body);
        }
        let mut returns_early = recurses && self.sometimes(EarlyReturn, 60);
        returns_early &= self.current().result != Type::Void || self.has(VoidReturn);
        if returns_early {
            let is_done = self.join((&self.variables[0]).into(), Less, 1.into());
            body.stmts.push(Stmt::If(is_done.expr, Block::of(vec![self.leave()]), None));
            self.variables[0].range.low = 1;
        }
        while self.frame.statements > 0 && !self.choices.is_spent() {
            self.statement(&mut body.stmts);
        }
        let is_tail_recursive = returns_early && self.sometimes(TailCalls, 50);
        if recurses && !is_tail_recursive {
            self.recurse(returns_early, &mut body.stmts);
        }
        if self.frame.is_main {
            self.call_the_uncalled(&mut body.stmts);
        }
        let result = self.account_for_all(&mut body.stmts);
        self.end(result, is_tail_recursive, &mut body.stmts);
        let counter = |&name: &&str| Decl::scalar(Type::Int, name.into(), Some(Expr::Number(0)));
        body.decls.extend(COUNTERS[..self.frame.counters].iter().map(counter));

        let signature = self.functions.last_mut().expect("it has begun");
        signature.cost = (self.frame.cost + 1) * if recurses { 1 << DEEPEST_RECURSION } else { 1 };
        let params = signature.params.iter().map(|param| param.decl(None)).collect();
        Function { result: signature.result, name: signature.name.clone(), params, body }
    }

    fn declare_locals(&mut self, body: &mut Block) {
        // One `int` that may hold anything is always there, to gather results in.
        let gatherer = Variable::new(self.new_name('v'), Type::Int);
        self.declare_scalar(gatherer, body);
        let usual = (1 + self.frame.statements / 4).min(MANY_VARIABLES - COUNTERS.len() - 1);
        let is_crowded = self.frame.statements > 8 && self.sometimes(ManyVariables, 60);
        let scalars = if is_crowded {
            MANY_VARIABLES + self.choices.below(16)
        } else {
            self.choices.below(usual + 1)
        };
        for _ in 0..scalars + usize::from(self.frame.is_main && scalars == 0) {
            let scalar = self.new_scalar();
            self.declare_scalar(scalar, body);
        }
        for _ in 0..1 + self.frame.statements.min(24) / 12 {
            if self.sometimes(Arrays, 45) {
                let array = self.new_array();
                self.declare_array(array, body);
            }
        }
    }

    /// Gives `main` an array for each kind of parameter, so that it can call every function.
    fn declare_arrays_for_calls(&mut self, body: &mut Block) {
        for ty in [Type::IntArray, Type::CharArray] {
            let params = self.functions.iter().flat_map(|function| &function.params);
            if params.into_iter().any(|param| param.ty == ty) {
                let is_text = ty == Type::CharArray && self.has(Strings);
                let length = self.choices.between(3, 5);
                let array = Variable { length, is_text, ..Variable::new(self.new_name('a'), ty) };
                self.declare_array(array, body);
            }
        }
    }

    fn call_the_uncalled(&mut self, out: &mut Vec<Stmt>) {
        for place in 0..self.functions.len() - 1 {
            if !self.functions[place].is_called
                && let Some(call) = self.call(place, 1)
            {
                out.push(self.keep_result(call, self.functions[place].result));
            }
        }
    }

    fn recurse(&mut self, is_guarded: bool, out: &mut Vec<Stmt>) {
        let calls = self.knowing(0, Range::new(1, DEEPEST_RECURSION), |writer| {
            let count = writer.choices.between(1, 2);
            let result = writer.current().result;
            let call = |_| writer.own_call().map(|call| writer.keep_result(call, result));
            (0..count).filter_map(call).collect::<Vec<_>>()
        });
        if is_guarded || calls.is_empty() {
            return out.extend(calls);
        }
        let is_deeper = self.join((&self.variables[0]).into(), Greater, 0.into());
        out.push(Stmt::If(is_deeper.expr, Block::of(calls), None));
    }

    /// A call of the present function, one level nearer to its end.
    fn own_call(&mut self) -> Option<Expr> {
        let own = self.current().clone();
        let shallower = self.join((&self.variables[0]).into(), Subtract, 1.into());
        let others = self.arguments(&own.params[1..], 1)?;
        Some(Expr::Call(own.name, [shallower.expr].into_iter().chain(others).collect()))
    }

    fn end(&mut self, result: Number, is_tail_recursive: bool, out: &mut Vec<Stmt>) {
        let tail = is_tail_recursive.then(|| self.own_call()).flatten();
        if self.current().result != Type::Void {
            return out.push(Stmt::Return(Some(tail.unwrap_or(result.expr))));
        }
        out.extend(tail.map(Stmt::Expr));
        if self.sometimes(VoidReturn, 50) {
            out.push(Stmt::Return(None));
        }
    }
}
