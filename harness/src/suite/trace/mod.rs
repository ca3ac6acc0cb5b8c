//! Checks the trace of a graph-coloring register allocator.
//!
//! The course's sample has these lines, which students follow loosely:
//!
//! ```text
//! NUM_COLORS=4
//! Found neighbors=3 for %vreg9 [64r,144r:0)  0@64r
//! Spill candidate (neighbors=5, weight=0.003): %vreg7 [16r,480r:0)  0@16r
//! Removal 0: %vreg9
//! Assigning to physical register: %vreg9
//! ```
//!
//! A round is one simplification of an interference graph, and the assignments that follow it.

mod parse;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use parse::{Event, Removal, RemovalKind, TraceLine};

/// Bounds the quadratic cost of rebuilding an interference graph from an untrusted trace.
const MAX_GRAPH_SEGMENTS: usize = 1000;

/// The result of checking a trace.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum TraceResult {
    Valid,
    /// Nothing in the output can describe a simplification.
    Missing,
    /// The output may describe one, in wording or an order that cannot be checked.
    Unreadable,
    Invalid(Violation),
}

/// A broken rule, and the line of the trace that shows it.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Violation {
    pub(super) message: String,
    pub(super) line: String,
}

/// Whether `output` has registers without labels, as when it lacks the other stream or was buffered.
pub(super) fn has_unlabeled_registers(output: &[u8]) -> bool {
    let lines = parse::parse_trace(&String::from_utf8_lossy(output));
    lines.iter().any(|line| parse::is_bare_register(&line.text))
}

/// Reconstructs a trace from the labels in `stdout` and the registers in `stderr`.
pub(super) fn interleave_streams(stdout: &[u8], stderr: &[u8]) -> Option<Vec<u8>> {
    let [stdout, stderr] = [stdout, stderr].map(String::from_utf8_lossy);
    parse::interleave_streams(&stdout, &stderr).map(String::into_bytes)
}

/// Checks the `output` of a compilation with `--num-colors color_count`.
pub(super) fn check_trace(output: &[u8], color_count: u32) -> TraceResult {
    let lines = parse::parse_trace(&String::from_utf8_lossy(output));
    let rounds = split_rounds(&lines);
    if rounds.iter().all(|round| round.removals.is_empty()) {
        let has_unknown_lines = rounds.iter().any(|round| round.has_unknown_lines);
        return if has_unknown_lines { TraceResult::Unreadable } else { TraceResult::Missing };
    }
    match check_rounds(&lines, &rounds, color_count) {
        Err(violation) => TraceResult::Invalid(violation),
        Ok(())
            if rounds.iter().any(Round::is_checkable) && !rounds.iter().any(Round::is_partial) =>
        {
            TraceResult::Valid
        }
        Ok(()) => TraceResult::Unreadable,
    }
}

/// Returns how many registers the trace in `output` removes from interference graphs.
pub(super) fn count_removals(output: &[u8]) -> usize {
    let lines = parse::parse_trace(&String::from_utf8_lossy(output));
    split_rounds(&lines).iter().map(|round| round.removals.len()).sum()
}

#[derive(Default)]
struct Round<'a> {
    removals: Vec<(Removal, &'a TraceLine)>,
    assignments: Vec<(u32, &'a TraceLine)>,
    /// How many assignments precede the first spill, which creates registers that were never removed.
    first_spill_index: Option<usize>,
    has_unknown_lines: bool,
}

fn split_rounds(lines: &[TraceLine]) -> Vec<Round<'_>> {
    let (mut rounds, mut round) = (Vec::new(), Round::default());
    for line in lines {
        let starts_round = match line.event {
            Event::RoundStart(_) => !round.removals.is_empty() || !round.assignments.is_empty(),
            Event::Removal(_) => !round.assignments.is_empty(),
            _ => false,
        };
        if starts_round {
            rounds.push(std::mem::take(&mut round));
        }
        match &line.event {
            Event::Removal(removal) => round.add_removal(removal, line),
            Event::Assignment(register) => round.assignments.push((*register, line)),
            Event::Spill => _ = round.first_spill_index.get_or_insert(round.assignments.len()),
            Event::UnknownMention | Event::UnknownRegister => round.has_unknown_lines = true,
            Event::RoundStart(_) | Event::Unrelated => {}
        }
    }
    rounds.push(round);
    // If the trace labels its spill candidates, then a removal with no label and no weight is trivial.
    let mut removals = rounds.iter().flat_map(|round| &round.removals);
    if removals.any(|(removal, _)| removal.kind == Some(RemovalKind::SpillCandidate)) {
        let removals = rounds.iter_mut().flat_map(|round| &mut round.removals);
        for (removal, _) in removals.filter(|(removal, _)| removal.weight.is_none()) {
            removal.kind.get_or_insert(RemovalKind::TriviallyColorable);
        }
    }
    rounds
}

fn check_rounds(lines: &[TraceLine], rounds: &[Round], color_count: u32) -> Result<(), Violation> {
    for line in lines {
        if let Event::RoundStart(Some(printed)) = line.event
            && printed != color_count
        {
            let message =
                format!("the trace uses {printed} colors, but --num-colors is {color_count}");
            return report_violation(line, message);
        }
    }
    for round in rounds {
        round.check_neighbor_counts(color_count)?;
        round.check_interference_graph(color_count)?;
        round.check_assignments()?;
    }
    let check_weights = |get_priority: fn(&Removal) -> Option<f64>| {
        rounds.iter().try_for_each(|round| round.check_spill_priorities(get_priority, color_count))
    };
    check_weights(|removal| removal.weight).or_else(|violation| {
        // LLVM's weights are already normalized. An allocator with its own raw costs may divide
        // them by the neighbor count, as Chaitin's does, if it does so for every candidate.
        let uses_llvm = rounds.iter().any(Round::has_live_intervals);
        let get_ratio =
            |removal: &Removal| Some(removal.weight? / f64::from(removal.neighbor_count?));
        if uses_llvm || check_weights(get_ratio).is_err() { Err(violation) } else { Ok(()) }
    })
}

fn report_violation(line: &TraceLine, message: String) -> Result<(), Violation> {
    Err(Violation { message, line: line.text.clone() })
}

impl<'a> Round<'a> {
    /// Merges the line that chooses a register with the next one, which removes it.
    fn add_removal(&mut self, removal: &Removal, line: &'a TraceLine) {
        match self.removals.last_mut() {
            Some((last, _)) if last.register == removal.register => {
                last.kind = last.kind.or(removal.kind);
                last.neighbor_count = last.neighbor_count.or(removal.neighbor_count);
                last.weight = last.weight.or(removal.weight);
                if last.segments.is_empty() {
                    last.segments.clone_from(&removal.segments);
                }
            }
            _ => self.removals.push((removal.clone(), line)),
        }
    }

    fn has_live_intervals(&self) -> bool {
        !self.removals.is_empty()
            && self.removals.iter().all(|(removal, _)| !removal.segments.is_empty())
    }

    /// Whether it has the evidence for both the simplification and the order of assignment.
    fn is_checkable(&self) -> bool {
        let has_counts = self.removals.iter().any(|(removal, _)| removal.neighbor_count.is_some());
        (has_counts || self.has_live_intervals()) && !self.assignments.is_empty()
    }

    /// Whether some of its removals are in lines with unknown wording.
    fn is_partial(&self) -> bool {
        self.has_unknown_lines && self.find_unremoved_assignment().is_some()
    }

    fn find_unremoved_assignment(&self) -> Option<&(u32, &'a TraceLine)> {
        let removed: HashSet<_> =
            self.removals.iter().map(|(removal, _)| removal.register).collect();
        let mut before_spills =
            self.assignments.iter().take(self.first_spill_index.unwrap_or(usize::MAX));
        before_spills.find(|(register, _)| !removed.contains(register))
    }

    fn check_neighbor_counts(&self, color_count: u32) -> Result<(), Violation> {
        self.removals.iter().try_for_each(|(removal, line)| match removal.neighbor_count {
            Some(count) => check_neighbor_count(removal, count, color_count, line),
            None => Ok(()),
        })
    }

    /// Replays the removals on the graph in which overlapping live intervals interfere, so that the
    /// verdict does not rest on the neighbor counts that the allocator reports.
    fn check_interference_graph(&self, color_count: u32) -> Result<(), Violation> {
        let segment_count: usize = self.removals.iter().map(|(node, _)| node.segments.len()).sum();
        if !self.has_live_intervals() || self.is_partial() || segment_count > MAX_GRAPH_SEGMENTS {
            return Ok(());
        }
        let nodes: Vec<_> = self.removals.iter().map(|(removal, _)| removal).collect();
        let interferes = |first: &Removal, second: &Removal| {
            first.register != second.register
                && first.segments.iter().any(|left| {
                    second
                        .segments
                        .iter()
                        .any(|right| left.start < right.end && right.start < left.end)
                })
        };
        let compute_degree =
            |node| nodes.iter().filter(|other| interferes(node, other)).count() as u32;
        let mut degrees: Vec<_> = nodes.iter().map(|node| compute_degree(node)).collect();
        for (index, (removal, line)) in self.removals.iter().enumerate() {
            let colorable = (index..nodes.len()).find(|&other| degrees[other] < color_count);
            if let Some(colorable) = colorable.filter(|_| degrees[index] >= color_count) {
                let message = format!(
                    "the live intervals give register {} {} neighbors, but it is removed before \
                     register {}, which has fewer than the {color_count} colors",
                    removal.register, degrees[index], nodes[colorable].register
                );
                return report_violation(line, message);
            }
            check_neighbor_count(removal, degrees[index], color_count, line)?;
            for other in index + 1..nodes.len() {
                degrees[other] -= u32::from(interferes(removal, nodes[other]));
            }
        }
        Ok(())
    }

    /// A spill candidate must have the minimum priority of the registers that are still in the graph.
    fn check_spill_priorities(
        &self,
        get_priority: fn(&Removal) -> Option<f64>,
        color_count: u32,
    ) -> Result<(), Violation> {
        // Printed weights are rounded.
        const TOLERANCE: f64 = 1.001;
        let mut minimum: Option<(f64, u32)> = None;
        for (removal, line) in self.removals.iter().rev() {
            let Some(priority) = get_priority(removal) else { continue };
            let is_candidate = removal.kind == Some(RemovalKind::SpillCandidate)
                || removal.neighbor_count.is_some_and(|count| count >= color_count);
            match minimum {
                Some((lower, register)) if is_candidate && priority > lower * TOLERANCE => {
                    let message = format!(
                        "register {} is the spill candidate while register {register} is still in \
                         the graph with a lower weight, but the candidate must have the minimum weight",
                        removal.register
                    );
                    return report_violation(line, message);
                }
                Some((lower, _)) if lower <= priority => {}
                _ => minimum = Some((priority, removal.register)),
            }
        }
        Ok(())
    }

    /// Assignment must reverse removal. It skips the registers that it spills.
    fn check_assignments(&self) -> Result<(), Violation> {
        if let Some((register, line)) = self.find_unremoved_assignment()
            && !self.has_unknown_lines
        {
            let message =
                format!("register {register} is assigned, but was never removed from the graph");
            return report_violation(line, message);
        }
        let removals = self.removals.iter().enumerate();
        let indices: HashMap<_, _> =
            removals.map(|(index, (node, _))| (node.register, index)).collect();
        let mut assigned = HashSet::new();
        let mut previous: Option<(usize, u32)> = None;
        for &(register, line) in &self.assignments {
            let Some(&index) = indices.get(&register).filter(|_| assigned.insert(register)) else {
                continue;
            };
            if let Some((_, other)) = previous.filter(|&(other_index, _)| other_index < index) {
                let message = format!(
                    "register {register} was removed after register {other} and is also assigned \
                     after it, but assignment must reverse the order of removal"
                );
                return report_violation(line, message);
            }
            previous = Some((index, register));
        }
        Ok(())
    }
}

fn check_neighbor_count(
    removal: &Removal,
    neighbor_count: u32,
    color_count: u32,
    line: &TraceLine,
) -> Result<(), Violation> {
    let (role, bound) = match (removal.kind, neighbor_count < color_count) {
        (Some(RemovalKind::TriviallyColorable), false) => ("trivially colorable", "fewer than"),
        (Some(RemovalKind::SpillCandidate), true) => ("a spill candidate", "at least"),
        _ => return Ok(()),
    };
    let message = format!(
        "register {} has {neighbor_count} neighbors and is removed as {role}, which requires \
         {bound} {color_count}",
        removal.register
    );
    report_violation(line, message)
}
