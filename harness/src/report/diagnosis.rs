//! Groups failures by what their cases share.
//!
//! A greedy cover: of all features and rules, take the one that best separates the failures still
//! unexplained from the passes, and repeat. What no trait explains is grouped by its kind of fault.

use std::collections::{BTreeMap, BTreeSet};

use crate::corpus::Case;
use crate::feature::Feature;
use crate::subject::Suite;
use crate::suite::{Fault, Outcome, Verdict};

/// A trait explains failures only if at least this share of the cases that have it fail.
const LEAST_PRECISION: f64 = 0.3;

/// Failures that probably have one cause.
pub struct Group<'a> {
    /// What they share, in a sentence.
    pub heading: String,
    /// Whether they share more than a symptom, and so can be taken for one fault.
    pub has_cause: bool,
    /// The smallest case first.
    pub members: Vec<&'a Outcome>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trait<'a> {
    Rule(&'a str),
    Uses(Feature),
}

/// Groups the failures among some outcomes, the largest group first.
pub fn diagnose<'a>(outcomes: &[&'a Outcome]) -> Vec<Group<'a>> {
    let failed = outcomes.iter().copied().filter(|outcome| outcome.failure().is_some());
    // A check on shape already says what is wrong, whatever the case contains.
    let (mut rest, mut open): (Vec<_>, Vec<_>) = failed.partition(|done| fault(done).is_shape());
    let total = rest.len() + open.len();
    let suites: BTreeSet<Suite> = open.iter().map(|outcome| outcome.job.suite).collect();
    let passed = outcomes.iter().copied().filter(|outcome| outcome.verdict == Verdict::Passed);
    let passed: Vec<_> = passed.filter(|outcome| suites.contains(&outcome.job.suite)).collect();
    let passes = count_traits(passed.iter().copied());

    let mut groups = Vec::new();
    // If nothing passes, then no trait separates anything.
    while let Some(best) = best_trait(&open, &passes).filter(|_| !passed.is_empty()) {
        let (members, others) =
            open.iter().partition(|done| traits(&done.job.case).contains(&best));
        groups.push(Group::new(members, total, best, passes.get(&best).copied().unwrap_or(0)));
        open = others;
    }
    rest.extend(open);
    rest.sort_by_key(|outcome| fault(outcome));
    for members in rest.chunk_by(|first, second| fault(first) == fault(second)) {
        let (share, fault) = (share(members.len(), total), fault(members[0]));
        groups.push(Group {
            heading: format!("{share}: {fault}"),
            has_cause: fault.is_shape(),
            members: members.to_vec(),
        });
    }
    for group in &mut groups {
        group.members.sort_by_key(|outcome| size(&outcome.job.case));
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
    groups
}

impl<'a> Group<'a> {
    /// Whether `outcome` itself, not a copy of it, is a member.
    pub fn contains(&self, outcome: &Outcome) -> bool {
        self.members.iter().any(|member| std::ptr::eq(*member, outcome))
    }

    fn new(members: Vec<&'a Outcome>, total: usize, shared: Trait, passes: usize) -> Self {
        let what = match shared {
            Trait::Rule(name) => format!("check the rule {name}"),
            Trait::Uses(feature) => format!("have {}", feature.description()),
        };
        let passes = if passes == 0 { "none".to_owned() } else { passes.to_string() };
        let share = share(members.len(), total);
        Self {
            heading: format!("{share} {what}; of such cases, {passes} passed"),
            has_cause: true,
            members,
        }
    }
}

fn best_trait<'a>(open: &[&'a Outcome], passes: &BTreeMap<Trait, usize>) -> Option<Trait<'a>> {
    let candidates = count_traits(open.iter().copied()).into_iter();
    let scored = candidates.filter_map(|(candidate, failures)| {
        let passes = passes.get(&candidate).copied().unwrap_or(0);
        let precision = failures as f64 / (failures + passes) as f64;
        let score = failures as f64 * precision * precision;
        (failures > 1 && precision >= LEAST_PRECISION).then_some((candidate, score))
    });
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(best, _)| best)
}

fn count_traits<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> BTreeMap<Trait<'a>, usize> {
    let mut counts = BTreeMap::new();
    for found in outcomes.flat_map(|outcome| traits(&outcome.job.case)) {
        *counts.entry(found).or_default() += 1;
    }
    counts
}

fn traits(case: &Case) -> Vec<Trait<'_>> {
    let rules = case.header.rules.iter().map(|rule| Trait::Rule(rule));
    rules.chain(case.features().iter().map(Trait::Uses)).collect()
}

fn fault(outcome: &Outcome) -> Fault {
    outcome.failure().expect("only failures are grouped").fault
}

/// The bytes of code, without comments.
fn size(case: &Case) -> usize {
    let lines = case.source.text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.starts_with(b"//")).map(<[u8]>::len).sum()
}

fn share(count: usize, total: usize) -> String {
    match count {
        1 => "1 failure".to_owned(),
        _ if count == total => format!("all {total} failures"),
        _ => format!("{count} failures"),
    }
}
