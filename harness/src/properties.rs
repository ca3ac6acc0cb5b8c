//! What must hold of the reference for any bytes at all. Each is a target in `fuzz/`, and panics if
//! it does not hold.

use std::io;

use uscc::ir;
use uscc::lower::{Scalars, lower};
use uscc::opt::{self, MAX_LEVEL};
use uscc::syntax::{self, Mode};

use crate::campaign::{self, Judge, Leg, Specimen, Trial};
use crate::generate::{self, Config};
use crate::oracle::Limits;
use crate::subject::Subject;
use crate::suite::Plan;
use crate::workers::with_stack;

const BRIEF: ir::Limits = ir::Limits { steps: 20_000, memory_bytes: 1 << 20 };

/// Any source is either rejected with diagnostics, or dumped and lowered to valid IR.
pub fn front_end(source: &[u8]) {
    with_stack(|| {
        for mode in [Mode::ParseOnly, Mode::Checked] {
            match syntax::parse(source, mode) {
                Ok(program) => {
                    syntax::dump_ast(&program, &mut io::sink()).unwrap();
                    syntax::dump_symbols(&program, &mut io::sink()).unwrap();
                    for scalars in
                        [Scalars::Ssa, Scalars::Slots].into_iter().filter(|_| mode == Mode::Checked)
                    {
                        ir::verify(&lower(&program, scalars)).unwrap();
                    }
                }
                Err(errors) => {
                    assert!(!errors.is_empty());
                    syntax::render_diagnostics(&errors, b"f", source, &mut io::sink()).unwrap();
                }
            }
        }
    });
}

/// Any text is either refused as IR, or can be run, and stays valid when it is optimised.
pub fn ir_parser(text: &[u8]) {
    with_stack(|| {
        let Some(mut module) = ir::parse(text).ok().filter(|module| ir::verify(module).is_ok())
        else {
            return;
        };
        _ = ir::interpret(&module, BRIEF, &mut io::sink());
        if ir::check_supported(&module).is_ok() {
            opt::run(&mut module, &opt::pipeline(MAX_LEVEL));
            ir::verify(&module).unwrap();
        }
    });
}

/// A generated program's IR, printed and parsed, prints the same again.
pub fn round_trip(bytes: &[u8]) {
    with_specimen(bytes, |specimen, seed| {
        let mut module = lower(&specimen.examined().expect("it is valid").program, Scalars::Ssa);
        opt::run(&mut module, &opt::pipeline(seed as usize % (MAX_LEVEL + 1)));
        let text = ir::print(&module);
        assert_eq!(ir::print(&ir::parse(text.as_bytes()).unwrap()), text);
    });
}

/// A generated program does what the oracle says at every level, and after passes in any order.
pub fn optimiser(bytes: &[u8]) {
    with_specimen(bytes, |specimen, seed| {
        let failed = campaign::check_in_process(specimen, seed);
        assert!(failed.is_none(), "{failed:?}\n{}", String::from_utf8_lossy(&specimen.source));
    });
}

/// A generated program does what the oracle says on a back end, really executed.
pub fn back_ends(bytes: &[u8]) {
    with_specimen(bytes, |specimen, seed| {
        let plan = Plan::default();
        let judge = Judge::new(&Subject::Reference, &plan).unwrap();
        let legs =
            judge.legs().iter().filter(|leg| **leg > Leg::RandomPasses && leg.suits(specimen));
        let Some(&leg) = fastrand::Rng::with_seed(seed).choice(legs.collect::<Vec<_>>()) else {
            return;
        };
        let failure = judge.judge(&Trial::new(leg, seed), specimen).unwrap();
        assert!(failure.is_none(), "{failure:?}\n{}", String::from_utf8_lossy(&specimen.source));
    });
}

/// The last bytes choose how to compile, and all of them what to compile.
fn with_specimen(bytes: &[u8], check: impl FnOnce(&Specimen, u64)) {
    with_stack(|| {
        let source =
            generate::from_bytes(bytes, &Config { statements: 4..=60, ..Config::default() });
        let specimen = Specimen::of(&source, Limits::NONE).expect("a generated program is defined");
        check(
            &specimen,
            bytes.iter().rev().take(8).fold(0, |seed, &byte| seed << 8 | u64::from(byte)),
        );
    });
}
