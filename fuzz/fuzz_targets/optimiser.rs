//! Optimised programs against the oracle.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| uscheck::properties::optimiser(bytes));
