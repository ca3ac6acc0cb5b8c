//! The peephole optimiser (McKeeman, "Peephole Optimization", 1965), guided by liveness.
//!
//! Each round walks a routine backwards, so that what is live after the window is at hand. It drops
//! the instructions whose results are dead, and applies the first [`Rule`] that fits.

mod jumps;
mod parse;
mod rule;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub(super) use jumps::remove_jump_to;
pub use parse::{RuleError, parse_rules};
pub use rule::{Binding, Bindings, Instance, Kind, Rule};

use super::Device;
use super::code::{Instruction, Live, Liveness, Location, RoutineId, Routines, is_guarded};

/// Rules may undo each other or grow the code, so the rounds and their rewrites are counted.
const MAX_ROUNDS: usize = 6;

/// The rules of `rules.peep`.
pub fn shipped_rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
        parse_rules(include_str!("rules.peep")).expect("the shipped rules are well formed")
    });
    &RULES
}

/// The rules in force, and how often each has fired.
pub(super) struct Peephole<'a> {
    rules: Vec<&'a Rule>,
    pub fired: BTreeMap<&'a str, usize>,
}

impl<'a> Peephole<'a> {
    /// A user's rules are tried before the shipped ones.
    pub fn new(device: Device, extra_rules: &'a [Rule]) -> Self {
        let rules = extra_rules.iter().chain(shipped_rules());
        let rules = rules.filter(|rule| device.is_enhanced() || !rule.is_enhanced()).collect();
        Peephole { rules, fired: BTreeMap::new() }
    }

    pub fn improve(&mut self, routines: &mut Routines, id: RoutineId) {
        let mut code = std::mem::take(&mut routines[id].code);
        jumps::tidy(&mut code);
        for _ in 0..MAX_ROUNDS {
            let liveness = Liveness::new(routines, id, &code);
            if !(self.round(&mut code, &liveness) | jumps::tidy(&mut code)) {
                break;
            }
        }
        routines[id].code = code;
    }

    fn round(&mut self, code: &mut Vec<Instruction>, liveness: &Liveness) -> bool {
        let mut done = Vec::with_capacity(code.len());
        let mut live = Live::default();
        let (mut rewrites_left, mut changed) = (code.len(), false);
        while let Some(&last) = code.last() {
            if is_dead(&last, &live) && jumps::remove_last(code) {
                changed = true;
            } else if rewrites_left > 0 && self.rewrite_end(code, &live, liveness) {
                (rewrites_left, changed) = (rewrites_left - 1, true);
            } else {
                code.pop();
                liveness.step(&mut live, &last, is_guarded(code, code.len()));
                done.push(last);
            }
        }
        done.reverse();
        *code = done;
        changed
    }

    /// Applies a rule to the end of `code`, after which `live` is live.
    fn rewrite_end(
        &mut self,
        code: &mut Vec<Instruction>,
        live: &Live,
        liveness: &Liveness,
    ) -> bool {
        for rule in &self.rules {
            let Some(Instance { target, replacement, dead }) = rule.match_end(code) else {
                continue;
            };
            let start = code.len() - target.len();
            let is_wanted = |&location: &Location| {
                live.contains(location)
                    || target.iter().any(|exit| match exit.target() {
                        Some(label) => liveness.is_live_at(label, location),
                        None => exit.returns(),
                    })
            };
            // A skip passes over one instruction, whatever that has become.
            let is_one_for_one = target.len() == 1 && replacement.len() == 1;
            if (is_guarded(code, start) && !is_one_for_one) || dead.iter().any(is_wanted) {
                continue;
            }
            let origin = code[start].origin;
            code.truncate(start);
            code.extend(replacement.into_iter().map(|new| Instruction { origin, ..new }));
            *self.fired.entry(&rule.name).or_default() += 1;
            return true;
        }
        false
    }
}

fn is_dead(instruction: &Instruction, live: &Live) -> bool {
    let mut is_wanted = instruction.has_effect();
    instruction.for_each_write(|location| is_wanted |= live.contains(location));
    !is_wanted
}
