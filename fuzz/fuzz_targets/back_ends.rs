//! Each back end's code against the oracle.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| uscheck::properties::back_ends(bytes));
