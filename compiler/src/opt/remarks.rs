//! What passes say of the things that they did, and did not do.

use std::fmt::Display;

use crate::ir::Origin;

/// One thing that a pass did or declined to do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    /// The code concerned.
    pub origin: Origin,
    /// What happened to it.
    pub message: String,
}

/// Gathers remarks. The default gathers none, and formats none.
#[derive(Debug, Default)]
pub struct Remarks(Option<Vec<Remark>>);

impl Remarks {
    /// A gatherer that keeps what it is told.
    pub fn enabled() -> Remarks {
        Remarks(Some(Vec::new()))
    }

    /// The distinct remarks made since the last call, in source order.
    pub fn take(&mut self) -> Vec<Remark> {
        let mut remarks = self.0.as_mut().map(std::mem::take).unwrap_or_default();
        remarks.sort();
        remarks.dedup();
        remarks
    }

    #[inline]
    pub(super) fn note(&mut self, origin: Origin, message: impl Display) {
        if let Some(remarks) = &mut self.0 {
            remarks.push(Remark { origin, message: message.to_string() });
        }
    }
}
