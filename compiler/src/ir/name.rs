//! Interned names of functions, globals, blocks and values.
//!
//! A local name is only a hint: many values may share one, and numeric suffixes tell them apart
//! when the IR is written out.

use std::borrow::Cow;

use cranelift_entity::{EntityRef, entity_impl};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// An index into [`Names`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);
entity_impl!(Name, "name");

/// Defines the names that every table starts with, so that a pass can use them without the table.
macro_rules! well_known {
    ($($constant:ident = $text:literal),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum WellKnown { $($constant),* }

        const WELL_KNOWN: &[&str] = &[$($text),*];

        impl Name {
            $(
                #[doc = concat!("The name \"", $text, "\".")]
                pub const $constant: Name = Name(WellKnown::$constant as u32);
            )*
        }
    };
}

well_known! {
    NONE = "", MAIN = "main", ENTRY = "entry", PREHEADER = "preheader",
    RECURSE = "recurse", ACCUMULATOR = "accumulator", RETURNED = "returned",
    IF_THEN = "if.then", IF_ELSE = "if.else", IF_END = "if.end",
    WHILE_COND = "while.cond", WHILE_BODY = "while.body", WHILE_END = "while.end",
    AND_RHS = "and.rhs", AND_END = "and.end", OR_RHS = "lor.rhs", OR_END = "lor.end",
    CHECK_OK = "check.ok", CHECK_FAIL = "check.fail",
    ADD = "add", SUB = "sub", MUL = "mul", DIV = "div", REM = "rem", INC = "inc", DEC = "dec",
    CMP = "cmp", NOT = "not", TOBOOL = "tobool", CONV = "conv", CALL = "call",
}

/// The text of each [`Name`] in a module.
#[derive(Clone, Debug)]
pub struct Names(IndexSet<Cow<'static, str>, FxBuildHasher>);

impl Default for Names {
    fn default() -> Self {
        Names(WELL_KNOWN.iter().copied().map(Cow::Borrowed).collect())
    }
}

impl Names {
    /// The name with this text, added if it is new.
    pub fn intern(&mut self, text: &str) -> Name {
        self.find(text)
            .unwrap_or_else(|| Name::new(self.0.insert_full(Cow::Owned(text.to_owned())).0))
    }

    /// The name with this text, if there is one.
    pub fn find(&self, text: &str) -> Option<Name> {
        self.0.get_index_of(text).map(Name::new)
    }
}

impl std::ops::Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.0[name.index()]
    }
}
