//! Writes random programs that are well typed, end, and do nothing undefined.
//!
//! They are so by construction. Each variable keeps to a range of values, each expression comes with
//! the range of its result, and an index or a divisor is built to fit. A branch or a loop narrows the
//! ranges inside it, so optimisers meet divisions and subscripts that nothing else protects.
//!
//! Each program uses a random subset of the features (Groce et al., "Swarm Testing"). Every choice is
//! read from one stream of bytes, which comes from a seed or from libFuzzer.

mod call;
mod choice;
mod condition;
mod declaration;
mod expression;
mod function;
mod guarded;
mod loops;
mod output;
mod planted;
mod range;
mod statement;
#[cfg(test)]
mod tests;
mod variant;
mod writer;

use std::ops::RangeInclusive;

use crate::feature::{Feature, Features};
use crate::oracle::{self, Examined, Limits};
use choice::Choices;
pub use planted::with_error;
pub use variant::variant;
use writer::Writer;

/// The bytes that one statement is likely to consume, with room to spare.
const BYTES_PER_STATEMENT: usize = 160;
/// How often [`usable`] tries.
const ATTEMPTS: u64 = 200;

/// What kind of program is wanted.
#[derive(Clone, Debug)]
pub struct Config {
    /// The features that it may have.
    pub features: Features,
    /// About how many statements it has. Small counts are the likeliest.
    pub statements: RangeInclusive<usize>,
}

impl Default for Config {
    fn default() -> Self {
        Self { features: Features::all(), statements: 4..=2000 }
    }
}

/// A program, and what it must do.
#[derive(Debug)]
pub struct Generated {
    /// Its text.
    pub source: Vec<u8>,
    /// What the oracle says of it.
    pub examined: Examined,
}

/// The program that some bytes describe.
pub fn from_bytes(bytes: &[u8], config: &Config) -> Vec<u8> {
    let mut choices = Choices::new(bytes);
    let statements = size(&mut choices, &config.statements);
    let features = swarm(&mut choices, config.features);
    Writer::new(choices, features).program(statements).print()
}

/// The program that a seed describes.
pub fn from_seed(seed: u64, config: &Config) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bytes = vec![0; 512];
    random.fill(&mut bytes);
    let statements = size(&mut Choices::new(&bytes), &config.statements);
    bytes.resize(512 + (statements + 16) * BYTES_PER_STATEMENT, 0);
    random.fill(&mut bytes[512..]);
    from_bytes(&bytes, config)
}

/// Has the oracle confirm that a program is defined and has none but the allowed features.
pub fn vet(source: Vec<u8>, allowed: Features) -> Option<Generated> {
    // A long program takes more steps, but only in proportion.
    let steps = Limits::QUICK.steps.max(source.len() as u64 * 50);
    let limits = Limits { steps, output_bytes: steps as usize, ..Limits::QUICK };
    let examined = oracle::examine(&source, limits).ok()?;
    examined.features.is_subset(allowed).then_some(Generated { source, examined })
}

/// The seed's program if it passes [`vet`], and otherwise the first that does of a fixed series.
pub fn usable(seed: u64, config: &Config) -> Option<Generated> {
    let mut seeds = (0..ATTEMPTS).map(|attempt| seed ^ (attempt << 56));
    seeds.find_map(|seed| vet(from_seed(seed, config), config.features))
}

/// Draws a size so that a program twice as large is about a third as likely.
fn size(choices: &mut Choices, statements: &RangeInclusive<usize>) -> usize {
    let (least, most) = (*statements.start(), *statements.end());
    let mut size = least + choices.below(16);
    while size < most && choices.chance(36) {
        size += size / 2 + choices.below(size + 1);
    }
    size.min(most)
}

fn swarm(choices: &mut Choices, allowed: Features) -> Features {
    use Feature::*;
    let likelihood = |feature| match feature {
        If | Loops | Functions | Arrays | Chars => 85,
        ManyVariables | ManyArguments | EmptyStatements | ConstantConditions => 30,
        EarlyReturn => 50,
        _ if (Feature::UNFAIR | Feature::UNLIKE_C).contains(feature) => 15,
        _ => 70,
    };
    let drawn: Features =
        Features::all().iter().filter(|&feature| choices.chance(likelihood(feature))).collect();
    let drawn = drawn & allowed;
    drawn.iter().filter(|feature| feature.prerequisites().is_subset(drawn)).collect()
}
