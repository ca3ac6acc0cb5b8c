//! The names of the suites, each of which is one way to call a compiler.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Product;

/// One thing that is asked of a compiler, for each case to which it applies.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Suite {
    /// The tree and the syntax errors, with semantic checks off.
    Parse,
    /// The checked tree, the symbol table and all errors.
    Semantic,
    /// What the bitcode does when it runs.
    Emit,
    /// The same with -O.
    Opt,
    /// What the assembly does when it runs.
    Asm,
    /// What the code for a PIC does on a simulator.
    Pic,
}

impl Suite {
    /// In the order of the compiler's phases.
    pub const ALL: [Self; 6] =
        [Self::Parse, Self::Semantic, Self::Emit, Self::Opt, Self::Asm, Self::Pic];

    /// As it is written on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Parse => "parse",
            Self::Semantic => "semantic",
            Self::Emit => "emit",
            Self::Opt => "opt",
            Self::Asm => "asm",
            Self::Pic => "pic",
        }
    }

    /// What it asks the compiler to make.
    pub fn product(self) -> Product {
        match self {
            Self::Parse | Self::Semantic => Product::Dump,
            Self::Emit | Self::Opt => Product::Bitcode,
            Self::Asm => Product::Assembly,
            Self::Pic => Product::Hex,
        }
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
