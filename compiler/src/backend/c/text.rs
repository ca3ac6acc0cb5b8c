//! Pieces of C: expressions that know when they need parentheses, and literals.

use std::fmt::{self, Write};

use super::facts::Effects;

/// What stands at the top of an expression, from the loosest binding to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Or,
    And,
    Comparison,
    Not,
    Quotient,
    /// A cast, or a variable of type `char`.
    Narrow,
    Constant(i32),
    /// Anything that ends in a name or a bracket, and may have any value of its type.
    Primary,
}

/// A C expression. Its parts may be evaluated in any order.
#[derive(Clone, Debug)]
pub struct Expression {
    pub text: String,
    pub form: Form,
    pub effects: Effects,
    /// How many operators lie between its top and its furthest leaf.
    pub depth: u32,
}

impl Expression {
    pub fn leaf(text: impl Into<String>, form: Form, effects: Effects) -> Self {
        Expression { text: text.into(), form, effects, depth: 0 }
    }

    /// An operator with `effects` of its own, over `parts`.
    pub fn over<'a>(
        parts: impl IntoIterator<Item = &'a Self>,
        text: String,
        form: Form,
        effects: Effects,
    ) -> Self {
        parts.into_iter().fold(Self::leaf(text, form, effects), |whole, part| Expression {
            effects: whole.effects.and(part.effects),
            depth: whole.depth.max(part.depth + 1),
            ..whole
        })
    }

    pub fn constant(number: i32) -> Self {
        // In C, 2147483648 is too large for an `int`, whatever sign comes before it.
        let text = if number == i32::MIN { "(-2147483647 - 1)".into() } else { number.to_string() };
        Self::leaf(text, Form::Constant(number), Effects::NONE)
    }

    /// A constant where a `char` is wanted.
    pub fn character(number: i8) -> Self {
        let mut constant = Self::constant(number.into());
        if number.cast_unsigned().is_ascii_alphabetic() {
            constant.text = format!("'{}'", char::from(number.cast_unsigned()));
        }
        constant
    }

    pub fn cast(self, ty: &str) -> Self {
        let text = format!("({ty}){}", self.at_least(Form::Narrow));
        Self::over([&self], text, Form::Narrow, Effects::NONE)
    }

    /// The text, in parentheses if its form is looser than `form`.
    pub fn at_least(&self, form: Form) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            if self.form < form { write!(f, "({})", self.text) } else { f.write_str(&self.text) }
        })
    }

    /// The text of an expression that is 1 where this is true, and otherwise 0.
    pub fn truth(&self) -> String {
        if self.form <= Form::Not { self.text.clone() } else { format!("{} != 0", self.text) }
    }
}

pub fn string_literal(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            b'\n' => text += "\\n",
            b'\t' => text += "\\t",
            // Two question marks may begin a trigraph.
            b'?' if text.ends_with('?') => text += "\\?",
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b' '..=b'~' => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:03o}"),
        }
    }
    text + "\""
}
