//! Converts a source file to the bytes that the scanner reads.

use encoding_rs::{Encoding, UTF_8};

/// Converts `contents` to UTF-8 if it starts with a UTF-16 byte order mark. Any other file is
/// returned unchanged, because USC's diagnostics and strings preserve bytes that are not UTF-8.
pub fn decode_source(contents: Vec<u8>) -> Vec<u8> {
    if is_utf16(&contents) { UTF_8.decode(&contents).0.into_owned().into_bytes() } else { contents }
}

/// Whether `contents` starts with a UTF-16 byte order mark.
pub fn is_utf16(contents: &[u8]) -> bool {
    Encoding::for_bom(contents).is_some_and(|(encoding, _)| encoding != UTF_8)
}
