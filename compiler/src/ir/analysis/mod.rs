//! Facts about a function or a module. Each is a snapshot: compute it again after a change.
//!
//! Nothing here recurses on the program's shape, so a function may be any length and depth.

mod calls;
mod cfg;
mod dominators;
mod effects;
mod frontiers;
mod groups;
mod loops;
mod memory;
mod pointers;
mod range;
mod ranges;
mod scoped;

pub use calls::CallGraph;
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use effects::{Access, Effects};
pub(crate) use frontiers::merge_points;
pub use groups::Groups;
pub(crate) use groups::set_of;
pub use loops::{Loop, Loops};
pub use memory::{Region, Regions, Version, Versions};
pub use pointers::{Location, Object, split_index};
pub use range::Range;
pub use ranges::Ranges;
pub(crate) use scoped::ScopedMap;
