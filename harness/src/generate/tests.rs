//! What must hold of every generated program.

use uscc::syntax::{self, Mode};

use super::*;

const SEEDS: u64 = 400;

fn small() -> Config {
    Config { statements: 4..=120, ..Config::default() }
}

fn examine(source: &[u8]) -> Examined {
    let shown = String::from_utf8_lossy(source);
    oracle::examine(source, Limits::QUICK)
        .unwrap_or_else(|why| panic!("{}\n{shown}", why.describe(source)))
}

#[test]
fn every_program_is_defined_most_of_it_runs_and_all_features_are_reached() {
    let (mut reached, mut ran, mut written) = (Features::new(), 0, 0);
    for seed in 0..SEEDS * 4 {
        let Examined { program, run, features } = examine(&from_seed(seed, &small()));
        reached |= features;
        ran += program.stmts.keys().filter(|&stmt| run.ran.contains(stmt)).count();
        written += program.stmts.len();
    }
    assert_eq!(!reached, Feature::NegativeIndex | Feature::OddFile | Feature::ExtremeNesting);
    assert!(ran * 4 > written * 3, "{ran} of {written} statements ran");
}

#[test]
fn a_feature_that_is_off_hardly_ever_appears() {
    for feature in Features::all() {
        let config = Config { features: !feature, ..small() };
        let has_it = |&seed: &u64| examine(&from_seed(seed, &config)).features.contains(feature);
        let strays: Vec<_> = (0..SEEDS / 4).filter(has_it).collect();
        assert!(strays.len() <= 1, "{feature} appears for the seeds {strays:?}");
    }
}

#[test]
fn any_bytes_give_a_defined_program() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in 0..SEEDS as usize {
        let bytes: Vec<_> =
            (0..length * 3).map(|_| random.u8(..) | random.choice([0, 0, 255]).unwrap()).collect();
        examine(&from_bytes(&bytes, &small()));
    }
}

#[test]
fn a_variant_does_what_its_original_does() {
    let mut variants = 0;
    for seed in 0..SEEDS {
        let original = usable(seed, &small()).unwrap();
        let Some(source) = variant(&original, seed) else { continue };
        let (before, after) = (&original.examined.run, examine(&source).run);
        assert_eq!((&before.output, before.status), (&after.output, after.status));
        variants += 1;
    }
    assert!(variants > SEEDS / 4);
}

#[test]
fn a_planted_error_is_the_only_one() {
    for seed in 0..SEEDS {
        let (source, words) = with_error(&usable(seed, &small()).unwrap(), seed).unwrap();
        let errors = syntax::parse(&source, Mode::Checked).unwrap_err();
        let messages: Vec<_> =
            errors.iter().map(|error| crate::text::escape(&error.message.text())).collect();
        assert!(messages.len() == 1 && messages[0].contains(words), "seed {seed}: {messages:?}");
    }
}
