//! Separate compilation.
//!
//! A unit is an ordinary `object` file with one more section, its `record`: what it offers and what
//! it took from others. The `graph` follows those records from file to file and checks that they
//! still agree. `import` answers the parser's requests from it, and `inline` carries small bodies.

mod fault;
mod graph;
mod import;
mod inline;
mod list;
mod object;
mod record;

use std::path::Path;

pub use fault::Fault;
pub use graph::{Graph, Node};
pub use import::Imports;
pub use list::update_unit_list;
pub use object::{has_object_magic, is_generated_object};
pub use record::Record;

/// What the symbols of a source file's unit begin with.
pub fn name_of(source: &Path) -> String {
    let stem = source.file_stem().unwrap_or_default().as_encoded_bytes();
    let is_plain =
        |position, byte: u8| byte.is_ascii_alphabetic() || (position > 0 && byte.is_ascii_digit());
    let letters = stem.iter().enumerate();
    letters
        .map(|(position, &byte)| if is_plain(position, byte) { byte.into() } else { '_' })
        .collect()
}
