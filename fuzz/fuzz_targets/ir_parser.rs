//! Raw bytes into the IR's parser, verifier, interpreter and optimiser.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| uscheck::properties::ir_parser(bytes));
