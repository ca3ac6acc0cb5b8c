//! The suites: what is asked of a compiler for each case, and the verdict on its answer.
//!
//! A [`Plan`] picks [`Job`]s from a corpus, and a [`Runner`] turns each into an [`Outcome`].
//!
//! ```
//! use uscheck::corpus::{Case, Golden, Goldens, Layout};
//! use uscheck::subject::Subject;
//! use uscheck::suite::{Job, Plan, Runner, Suite, Verdict};
//!
//! let mut goldens = Goldens::default();
//! goldens.insert(Golden::Output, b"7\n".to_vec());
//! let source = br#"int main() { printf("%d\n", 3 + 4); return 0; }"#;
//! let case = Case::new("sum", source.to_vec(), goldens, Layout::Mirrored)?;
//! let job = Job { case: case.into(), suite: Suite::Opt, advisory: false };
//!
//! let outcomes = Runner::new(&Subject::Reference, &Plan::default()).run(&[job], &|_| ())?;
//! assert_eq!(outcomes[0].verdict, Verdict::Passed);
//! # anyhow::Ok(())
//! ```

mod allocation;
mod assembly;
mod bench;
mod bitcode;
mod diagnostics;
mod front_end;
mod pic;
mod plan;
mod runner;
mod shape;
mod timeout;
mod trace;
mod verdict;
mod wording;

pub use crate::subject::Suite;
pub use pic::Cost;
pub use plan::{ADVISORY_TAGS, Job, Plan, Selection, UNFAIR_TAGS};
pub(crate) use plan::{matches_selector, resolve_selector};
pub use runner::{Outcome, Runner, Savings};
pub use verdict::{Failure, Fault, Verdict};
pub(crate) use wording::diagnostics;
