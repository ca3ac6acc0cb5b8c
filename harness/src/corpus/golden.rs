//! Expected results. The files are named as the course names them.

use std::collections::BTreeMap;

use super::layout::Files;
use crate::subject::Suite;

/// One kind of expected result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Golden {
    /// The tree, with semantic checks off.
    ParseDump,
    /// The diagnostics, with semantic checks off.
    ParseErrors,
    /// The checked tree and the symbols.
    SemanticDump,
    /// All the diagnostics.
    SemanticErrors,
    /// What the program prints.
    Output,
    /// Its exit status in decimal, if that is not 0.
    Status,
}

impl Golden {
    /// Every kind.
    pub const ALL: [Self; 6] = [
        Self::ParseDump,
        Self::ParseErrors,
        Self::SemanticDump,
        Self::SemanticErrors,
        Self::Output,
        Self::Status,
    ];

    /// The dump and the diagnostics of a front-end suite, of which a case has one.
    pub fn of_front_end(suite: Suite) -> Option<(Self, Self)> {
        match suite {
            Suite::Parse => Some((Self::ParseDump, Self::ParseErrors)),
            Suite::Semantic => Some((Self::SemanticDump, Self::SemanticErrors)),
            _ => None,
        }
    }

    /// Its path for a case, below the folder of goldens.
    pub fn path(self, case: &str) -> String {
        format!("{case}{}", self.suffix())
    }

    /// The case that a file would belong to, if it were of this kind.
    pub(super) fn owner(self, path: &str) -> Option<&str> {
        path.strip_suffix(self.suffix())
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::ParseDump => ".ast",
            Self::ParseErrors => ".err",
            Self::SemanticDump => ".semant.ast",
            Self::SemanticErrors => ".semant.err",
            Self::Output => ".output",
            Self::Status => ".status",
        }
    }
}

/// The expected results of one case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Goldens(BTreeMap<Golden, Vec<u8>>);

impl Goldens {
    /// Moves a case's goldens out of a set of files.
    pub(super) fn take(case: &str, files: &mut Files) -> Self {
        let take = |golden: Golden| Some((golden, files.remove(&golden.path(case))?));
        Self(Golden::ALL.into_iter().filter_map(take).collect())
    }

    /// The contents of one.
    pub fn get(&self, golden: Golden) -> Option<&[u8]> {
        self.0.get(&golden).map(Vec::as_slice)
    }

    /// Adds or replaces one.
    pub fn insert(&mut self, golden: Golden, bytes: Vec<u8>) {
        self.0.insert(golden, bytes);
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they say what a suite should see.
    pub fn cover(&self, suite: Suite) -> bool {
        match Golden::of_front_end(suite) {
            Some((dump, errors)) => self.0.contains_key(&dump) || self.0.contains_key(&errors),
            None => self.0.contains_key(&Golden::Output),
        }
    }
}
