//! From IR to the files that other tools take. A back end needs a verified module with nothing
//! opaque in it, but for [`c`], which keeps the source's shape and so takes its tree.

pub mod bitcode;
pub mod c;
pub mod native;
pub mod pic;
