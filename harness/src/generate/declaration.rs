//! New variables, and the statements that give them their first values.

use super::range::Range;
use super::writer::{Variable, Writer};
use crate::feature::Feature::*;
use crate::tree::{Block, Decl, Expr, Name, Stmt, Type};

const SMALL_RANGES: [Range; 6] = [
    Range::new(0, 3),
    Range::new(0, 2),
    Range::new(1, 5),
    Range::new(0, 6),
    Range::new(-2, 2),
    Range::new(-7, -2),
];
const C_KEYWORDS: [&str; 6] = ["for", "do", "long", "break", "const", "unsigned"];

impl Writer<'_> {
    pub(super) fn new_name(&mut self, prefix: char) -> Name {
        self.frame.names += 1;
        match C_KEYWORDS.get(self.frame.names - 1) {
            Some(&keyword) if self.sometimes(CKeywords, 50) => keyword.into(),
            _ => format!("{prefix}{}", self.frame.names).into(),
        }
    }

    pub(super) fn new_scalar(&mut self) -> Variable {
        let (prefix, ty) =
            if self.sometimes(Chars, 25) { ('c', Type::Char) } else { ('v', Type::Int) };
        let range = if self.choices.chance(25) {
            self.choices.one_of(&SMALL_RANGES)
        } else {
            Range::of(ty)
        };
        Variable { range, ..Variable::new(self.new_name(prefix), ty) }
    }

    pub(super) fn new_array(&mut self) -> Variable {
        let is_chars = self.sometimes(Chars, 45);
        let (prefix, ty) = if is_chars { ('s', Type::CharArray) } else { ('a', Type::IntArray) };
        let longest = if !self.has(Loops) {
            4
        } else if self.choices.chance(5) {
            70
        } else {
            8
        };
        let length = self.choices.between(1, longest);
        let is_text = is_chars && self.sometimes(Strings, 60);
        Variable { length, is_text, ..Variable::new(self.new_name(prefix), ty) }
    }

    pub(super) fn declare_scalar(&mut self, variable: Variable, block: &mut Block) {
        // Once a first value waits among the statements, a later initialiser could not read it.
        let is_late = !block.stmts.is_empty() || self.sometimes(Uninitialised, 15);
        if is_late && !self.has(Uninitialised) {
            let value =
                self.choices.between(variable.range.low.max(-9), variable.range.high.min(9));
            block.decls.push(variable.decl(Some(Expr::Number(value))));
        } else {
            let value = self.value_for(&variable, 1);
            let value = self.uncopied(value);
            if is_late {
                block.decls.push(variable.decl(None));
                block.stmts.push(Stmt::Assign(variable.read(), value));
            } else {
                block.decls.push(variable.decl(Some(value)));
            }
        }
        self.variables.push(variable);
    }

    pub(super) fn declare_array(&mut self, array: Variable, block: &mut Block) {
        let mut decl = Decl { length: Some(array.length), ..array.decl(None) };
        if array.is_text {
            let padding =
                if self.sometimes(ShortInitialiser, 50) { self.choices.between(1, 3) } else { 0 };
            decl.init = Some(Expr::String(self.text(array.length - padding.min(array.length))));
            decl.length = (padding > 0 || self.choices.chance(30)).then_some(array.length + 1);
        } else {
            self.for_each_index(array.length, &mut block.stmts, |writer, index| {
                let element = Expr::Element(array.name.clone(), index.expr.into());
                Stmt::Assign(element, writer.number(1).expr)
            });
        }
        block.decls.push(decl);
        self.variables.push(array);
    }
}
