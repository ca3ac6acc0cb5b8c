//! The forms in which a compiled program is written out.

mod hex;
mod listing;
mod report;

pub use hex::is_generated_hex;
pub use listing::LISTING_HEADER;
pub use report::Statistics;
