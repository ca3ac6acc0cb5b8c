//! Seeded tests on random IR. `RANDOM_IR_SEEDS` sets how many modules each test tries.

mod generate;

use uscc::ir::{self, Limits, Module};
use uscc::opt::{self, PASSES, Pass, Remarks};

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("RANDOM_IR_SEEDS").map_or(300, |count| count.parse().unwrap())
}

fn read(text: &str) -> Module {
    let module = ir::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    ir::verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

fn behaviour(module: &Module) -> String {
    let mut output = Vec::new();
    let end = ir::interpret(module, Limits { steps: 1 << 24, ..Limits::default() }, &mut output);
    format!("{:?} {}", end.map(|end| end.status), String::from_utf8_lossy(&output))
}

/// Runs the passes on a random module, and checks its behaviour after each.
fn optimise(seed: u64, passes: impl IntoIterator<Item = &'static Pass>) -> Module {
    let mut module = read(&generate::module(seed));
    let expected = behaviour(&module);
    assert!(expected.starts_with("Ok"), "seed {seed}: {expected}");
    for pass in passes {
        let before = module.clone();
        if pass.run(&mut module, &mut Remarks::default()) {
            let found =
                ir::verify(&module).map_or_else(|error| error.to_string(), |()| behaviour(&module));
            assert_eq!(found, expected, "seed {seed}, {} on:\n{}", pass.name, ir::print(&before));
        }
    }
    module
}

#[test]
fn the_highest_level_keeps_behaviour_and_its_text_reads_back() {
    for seed in seeds() {
        let module = optimise(seed, opt::pipeline(opt::MAX_LEVEL));
        assert_eq!(behaviour(&read(&ir::print(&module))), behaviour(&module), "seed {seed}");
    }
}

#[test]
fn passes_run_together_give_what_they_give_one_by_one() {
    let passes = opt::pipeline(opt::MAX_LEVEL);
    for seed in seeds().take(50) {
        let mut together = read(&generate::module(seed));
        opt::run(&mut together, &passes);
        assert_eq!(ir::print(&together), ir::print(&optimise(seed, passes.clone())), "seed {seed}");
    }
}

#[test]
fn passes_keep_behaviour_in_any_order() {
    for seed in seeds() {
        let mut rng = fastrand::Rng::with_seed(!seed);
        // Most passes find little to do until the variables have left memory.
        let first = rng.bool().then(|| Pass::named("mem2reg").unwrap());
        optimise(
            seed,
            first.into_iter().chain((0..40).map(|_| &PASSES[rng.usize(..PASSES.len())])),
        );
    }
}
