//! Tells whether a USC compiler is right.
//!
//! A [`subject`] compiles a source, [`execute`] runs what it made, and a [`suite`] compares the
//! result with the goldens of a [`corpus`]. A [`campaign`] does the same with programs from
//! [`generate`], which the [`oracle`] gives a meaning, and `grade` does it for a whole class.
//! Every outside program starts in [`process`].

mod bless;
pub mod campaign;
pub mod cli;
mod control;
pub mod corpus;
mod diff;
mod digest;
pub mod execute;
pub mod feature;
pub mod files;
pub mod generate;
mod grade;
pub mod oracle;
pub mod process;
pub mod properties;
mod reduce;
mod report;
pub mod shard;
pub mod subject;
pub mod suite;
mod text;
pub mod tools;
mod tree;
pub mod workers;
