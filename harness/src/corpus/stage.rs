//! The course's six assignments.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::subject::Suite;

/// One assignment. Users know each by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum Stage {
    /// A parser with no checks.
    Parser = 1,
    /// Scopes and types.
    Semantics,
    /// IR with a stack slot for each variable.
    Ir,
    /// IR in SSA form.
    Ssa,
    /// The four passes of `-O`.
    Passes,
    /// Register allocation.
    Registers,
}

impl Stage {
    /// In order.
    pub const ALL: [Self; 6] =
        [Self::Parser, Self::Semantics, Self::Ir, Self::Ssa, Self::Passes, Self::Registers];

    /// The suite on which it is graded.
    pub fn suite(self) -> Suite {
        match self {
            Self::Parser => Suite::Parse,
            Self::Semantics => Suite::Semantic,
            Self::Ir | Self::Ssa => Suite::Emit,
            Self::Passes => Suite::Opt,
            Self::Registers => Suite::Asm,
        }
    }
}

/// A number that no stage has.
#[derive(Debug, thiserror::Error)]
#[error("a stage is a number from 1 to 6")]
pub struct UnknownStage;

impl From<Stage> for u8 {
    fn from(stage: Stage) -> u8 {
        stage as u8
    }
}

impl TryFrom<u8> for Stage {
    type Error = UnknownStage;

    fn try_from(number: u8) -> Result<Self, UnknownStage> {
        Self::ALL.into_iter().find(|&stage| stage as u8 == number).ok_or(UnknownStage)
    }
}

impl FromStr for Stage {
    type Err = UnknownStage;

    fn from_str(number: &str) -> Result<Self, UnknownStage> {
        number.parse::<u8>().map_err(|_| UnknownStage)?.try_into()
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        u8::from(*self).fmt(f)
    }
}
