//! Calls and their arguments.

use super::expression::Number;
use super::range::Range;
use super::writer::{Effect, Signature, Variable, Writer};
use crate::feature::Feature::*;
use crate::tree::{Expr, Stmt, Type};

impl Writer<'_> {
    pub(super) fn call_for_value(&mut self, depth: usize) -> Option<Number> {
        let effect = self.effect;
        let place = self.callee(|callee| {
            let reads_arrays = callee.params.iter().any(|param| !param.is_scalar());
            callee.result != Type::Void
                && match effect {
                    Effect::Any | Effect::Call { is_made: false } if !callee.is_pure => true,
                    Effect::Call { .. } => callee.is_pure && !reads_arrays,
                    _ => callee.is_pure,
                }
        })?;
        if effect != Effect::Any && !self.functions[place].is_pure {
            self.effect = Effect::Call { is_made: true };
        }
        Some(Number::new(self.call(place, depth)?, Range::of(self.functions[place].result)))
    }

    /// A call of some earlier function, with its result kept if it has one.
    pub(super) fn call_statement(&mut self) -> Option<Stmt> {
        let place = self.callee(|_| true)?;
        let call = self.call(place, 1)?;
        Some(self.keep_result(call, self.functions[place].result))
    }

    pub(super) fn keep_result(&mut self, call: Expr, result: Type) -> Stmt {
        let kept =
            (result != Type::Void).then(|| self.absorb(Number::new(call.clone(), Range::INT)));
        kept.flatten().unwrap_or(Stmt::Expr(call))
    }

    /// An earlier function that suits and can be afforded; one not yet called, if there is one.
    fn callee(&mut self, suits: impl Fn(&Signature) -> bool) -> Option<usize> {
        let (frame, functions) = (&self.frame, &self.functions);
        let (current, earlier) = functions.split_last()?;
        let candidates = (earlier.len().saturating_sub(8)..earlier.len()).filter(|&place| {
            let callee = &earlier[place];
            let is_affordable = frame.cost + frame.weight * callee.cost <= frame.allowance;
            is_affordable && (callee.is_pure || !current.is_pure) && suits(callee)
        });
        let uncalled = candidates.clone().find(|&place| !earlier[place].is_called);
        uncalled.or_else(|| self.choices.among(candidates))
    }

    /// A call of a function, if arguments can be found for it.
    pub(super) fn call(&mut self, place: usize, depth: usize) -> Option<Expr> {
        let callee = self.functions[place].clone();
        let arguments = self.arguments(&callee.params, depth)?;
        self.frame.cost += self.frame.weight * callee.cost;
        // A call that a branch may skip does not make sure that the function runs.
        self.functions[place].is_called |= self.frame.depth == self.frame.loops;
        Some(Expr::Call(callee.name, arguments))
    }

    pub(super) fn arguments(&mut self, params: &[Variable], depth: usize) -> Option<Vec<Expr>> {
        let depth = if params.len() > 3 { 0 } else { depth.min(1) };
        let argument = |param: &Variable| match param.is_scalar() {
            true => Some(self.value_for(param, depth).expr),
            false => self.array_for(param),
        };
        params.iter().map(argument).collect()
    }

    /// A number that a scalar may be given.
    pub(super) fn value_for(&mut self, scalar: &Variable, depth: usize) -> Number {
        match scalar.range == Range::of(scalar.ty) {
            true => self.number(depth),
            false => self.within(scalar.range, depth),
        }
    }

    /// An array for a parameter. Nothing stops two parameters from getting parts of the same one.
    pub(super) fn array_for(&mut self, param: &Variable) -> Option<Expr> {
        if param.ty == Type::CharArray && param.is_fixed && self.sometimes(Strings, 30) {
            return Some(Expr::String(self.text(param.length + 1)));
        }
        let array = self.pick(|array| {
            array.ty == param.ty
                && array.length >= param.length
                && (param.is_fixed || !array.is_fixed)
                && (array.is_text || !param.is_text)
        })?;
        if !self.sometimes(AddressOf, 50) {
            return Some(array.read());
        }
        let starts = Range::new(0, array.length - param.length);
        let start = match self.has(ComputedAddress) {
            true => self.within(starts, 0),
            false => self.choices.between(0, starts.high).into(),
        };
        Some(Expr::Address(array.name, start.expr.into()))
    }

    pub(super) fn text(&mut self, length: i32) -> Vec<u8> {
        (0..length).map(|_| self.choices.one_of(b"abcdexyzABC0189 _+#%;'\t\n")).collect()
    }
}
