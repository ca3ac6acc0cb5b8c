//! The tools with which passes change a function and keep it valid.

mod duplicate;
mod nest;
mod rewrite;
mod shape;
mod variables;

pub use duplicate::Duplicator;
pub use nest::LoopNest;
pub use rewrite::{Emitter, rewrite};
pub use variables::{Role, Variables};
