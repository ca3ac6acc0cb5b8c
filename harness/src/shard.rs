//! One machine's part of a job that several share.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Part K of N, counted from 1. Items are dealt to the parts in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    parts: u32,
    part: u32,
}

impl Shard {
    /// The whole job.
    pub const WHOLE: Self = Self { part: 1, parts: 1 };

    /// Whether the item with this index, counted from 0, belongs here.
    pub fn holds(self, index: u64) -> bool {
        index % u64::from(self.parts) == u64::from(self.part - 1)
    }

    /// The index in the whole job of this part's item number `n`, both counted from 0.
    pub fn nth(self, n: u64) -> u64 {
        n * u64::from(self.parts) + u64::from(self.part - 1)
    }

    /// How many of a job's items belong here.
    pub fn share_of(self, items: u64) -> u64 {
        items.saturating_sub(self.nth(0)).div_ceil(u64::from(self.parts))
    }

    /// Every part of the same job, this one included.
    fn siblings(self) -> impl Iterator<Item = Self> {
        (1..=self.parts).map(move |part| Self { part, ..self })
    }
}

/// Makes sure that some shards are each part of one job, just once.
pub fn check_whole(shards: impl Iterator<Item = Shard>) -> anyhow::Result<()> {
    let mut shards: Vec<_> = shards.collect();
    shards.sort();
    let Some(&first) = shards.first() else { anyhow::bail!("there is no shard to join") };
    if let Some(pair) =
        shards.windows(2).find(|pair| pair[0] == pair[1] || pair[0].parts != pair[1].parts)
    {
        anyhow::bail!("the shards {} and {} overlap", pair[0], pair[1]);
    }
    match first.siblings().find(|sibling| shards.binary_search(sibling).is_err()) {
        Some(missing) => anyhow::bail!("the shard {missing} is missing"),
        None => Ok(()),
    }
}

/// Text that names no shard.
#[derive(Debug, thiserror::Error)]
#[error("a shard is written K/N, with K from 1 to N, as in 2/8")]
pub struct BadShard;

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let (part, parts) = text.split_once('/').ok_or(BadShard)?;
        match (part.trim().parse(), parts.trim().parse()) {
            (Ok(part), Ok(parts)) if (1..=parts).contains(&part) => Ok(Self { part, parts }),
            _ => Err(BadShard),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = BadShard;

    fn try_from(text: String) -> Result<Self, BadShard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.part, self.parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_cover_a_job_exactly_once() {
        for items in 0..10 {
            let shards = "2/3".parse::<Shard>().unwrap().siblings();
            let dealt =
                |shard: Shard| (0..shard.share_of(items)).map(move |n| (shard.nth(n), shard));
            let mut all: Vec<_> = shards.flat_map(dealt).collect();
            all.sort();
            assert!(all.iter().all(|&(index, shard)| shard.holds(index)));
            assert!(all.iter().map(|&(index, _)| index).eq(0..items));
        }
    }

    #[test]
    fn parts_are_counted_from_one() {
        for text in ["0/4", "5/4", "1/0", "3", "a/b", "-1/2"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
