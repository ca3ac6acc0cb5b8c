//! What the generator knows at the point where it is writing.

use super::choice::Choices;
use super::range::Range;
use crate::feature::{Feature, Features};
use crate::tree::{Decl, Expr, Name, Type};

pub(super) struct Writer<'a> {
    pub(super) choices: Choices<'a>,
    features: Features,
    /// The functions written so far, the one being written last.
    pub(super) functions: Vec<Signature>,
    /// The variables that hold a value, innermost last.
    pub(super) variables: Vec<Variable>,
    pub(super) frame: Frame,
    pub(super) effect: Effect,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: Name,
    pub(super) ty: Type,
    /// For a scalar, what it may hold. Every assignment keeps to this.
    pub(super) range: Range,
    /// For an array, how many elements may be used.
    pub(super) length: i32,
    /// Whether a zero follows those elements, so that it can be printed.
    pub(super) is_text: bool,
    /// Whether it must not change here: a counter, a guarded value, or perhaps a string literal.
    pub(super) is_fixed: bool,
    /// Whether it cannot be named here.
    pub(super) is_hidden: bool,
}

#[derive(Clone)]
pub(super) struct Signature {
    pub(super) name: Name,
    pub(super) result: Type,
    pub(super) params: Vec<Variable>,
    /// Whether it neither prints nor writes its caller's arrays.
    pub(super) is_pure: bool,
    /// About how many statements a call runs.
    pub(super) cost: usize,
    pub(super) is_called: bool,
}

/// The state of the function being written.
#[derive(Default)]
pub(super) struct Frame {
    /// How many statements are still to be written.
    pub(super) statements: usize,
    /// How often the present statement may run in one call.
    pub(super) weight: usize,
    /// How many statements one call may run in all.
    pub(super) allowance: usize,
    pub(super) cost: usize,
    pub(super) depth: usize,
    pub(super) loops: usize,
    /// How many loop counters the function needs.
    pub(super) counters: usize,
    pub(super) names: usize,
    pub(super) is_main: bool,
}

/// The side effect that the present expression may have. With only one, the order of its operands
/// cannot matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    None,
    /// A step on this variable, which is hidden from the rest of the expression.
    Step(usize),
    /// One call of an impure function, if not yet made. Arrays are out of reach meanwhile.
    Call {
        is_made: bool,
    },
    /// Anything, in any order.
    Any,
}

impl Variable {
    pub(super) fn new(name: Name, ty: Type) -> Self {
        let range = Range::of(ty);
        Self { name, ty, range, length: 0, is_text: false, is_fixed: false, is_hidden: false }
    }

    pub(super) fn is_scalar(&self) -> bool {
        !self.ty.is_array()
    }

    /// Whether it is a scalar that may be given any value.
    pub(super) fn is_free(&self) -> bool {
        self.is_scalar() && !self.is_fixed && self.range == Range::of(self.ty)
    }

    pub(super) fn read(&self) -> Expr {
        Expr::Variable(self.name.clone())
    }

    pub(super) fn decl(&self, init: Option<Expr>) -> Decl {
        Decl::scalar(self.ty, self.name.clone(), init)
    }
}

impl<'a> Writer<'a> {
    pub(super) fn new(choices: Choices<'a>, features: Features) -> Self {
        let (functions, variables, frame) = Default::default();
        Self { choices, features, functions, variables, frame, effect: Effect::None }
    }

    pub(super) fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// A weight that counts only if a feature is on.
    pub(super) fn given(&self, feature: Feature, weight: usize) -> usize {
        if self.has(feature) { weight } else { 0 }
    }

    pub(super) fn sometimes(&mut self, feature: Feature, percent: usize) -> bool {
        self.has(feature) && self.choices.chance(percent)
    }

    /// The function being written.
    pub(super) fn current(&self) -> &Signature {
        self.functions.last().expect("a function is being written")
    }

    /// The place of some visible variable that suits.
    pub(super) fn find(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<usize> {
        let variables = &self.variables;
        let places = (0..variables.len()).rev();
        self.choices.among(places.filter(|&at| !variables[at].is_hidden && suits(&variables[at])))
    }

    pub(super) fn pick(&mut self, suits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        self.find(suits).map(|place| self.variables[place].clone())
    }

    /// Writes something while a variable is fixed, and known to lie in a range.
    pub(super) fn knowing<T>(
        &mut self,
        place: usize,
        range: Range,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.variables[place].clone();
        self.variables[place] = Variable { range, is_fixed: true, ..before.clone() };
        let written = write(self);
        self.variables[place] = before;
        written
    }

    /// Writes a whole expression, and first decides what side effect it may have. The variable
    /// called `target` is about to be assigned.
    pub(super) fn full<T>(&mut self, target: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        self.effect = if self.has(Feature::EvaluationOrder) {
            Effect::Any
        } else if self.sometimes(Feature::IncrementValues, 15) {
            let stepped = self.find(|variable| variable.is_free() && *variable.name != *target);
            let has_other =
                self.variables.iter().filter(|v| v.is_scalar() && !v.is_hidden).count() > 1;
            stepped.filter(|_| has_other).map_or(Effect::None, Effect::Step)
        } else if self.choices.chance(20) {
            Effect::Call { is_made: false }
        } else {
            Effect::None
        };
        let stepped = if let Effect::Step(place) = self.effect { Some(place) } else { None };
        stepped.into_iter().for_each(|place| self.variables[place].is_hidden = true);
        let written = write(self);
        stepped.into_iter().for_each(|place| self.variables[place].is_hidden = false);
        self.effect = Effect::None;
        written
    }
}
