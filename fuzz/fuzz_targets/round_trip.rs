//! IR that is printed and parsed again.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| uscheck::properties::round_trip(bytes));
