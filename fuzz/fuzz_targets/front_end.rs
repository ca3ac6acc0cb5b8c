//! Raw bytes into the front end.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| uscheck::properties::front_end(bytes));
