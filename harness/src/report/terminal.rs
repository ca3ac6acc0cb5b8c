//! The results of a run for a person at a terminal: diagnoses first, and the totals last.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::diagnosis::diagnose;
use super::{Report, Tally, broken_rules, reproduction};
use crate::suite::{Outcome, Suite, Verdict};
use crate::text;

const BOLD: Style = Style::new().bold();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Up to this many failures are all shown in full.
const FEW_FAILURES: usize = 5;
/// How many of a group's other cases are named.
const NAMED_MEMBERS: usize = 8;

/// Writes a report. With `verbose`, every failure is shown in full.
pub fn write(report: &Report, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    for advisory in [true, false] {
        write_failures(report, advisory, verbose, out)?;
    }
    write_notes(report, out)?;
    for outcomes in report.outcomes.chunk_by(|first, second| first.job.suite == second.job.suite) {
        writeln!(out, "{:<10}{}", outcomes[0].job.suite, Tally::of(outcomes))?;
    }
    report.score_lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    let tally = report.tally();
    let style = if tally.failed == 0 { GREEN } else { RED }.bold();
    writeln!(out, "{style}{tally}{style:#}")
}

fn write_failures(
    report: &Report,
    advisory: bool,
    verbose: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let alike = report.outcomes.iter().filter(|outcome| outcome.job.advisory == advisory);
    let passed = report.outcomes.iter().filter(|outcome| outcome.verdict == Verdict::Passed);
    let failed: Vec<_> = alike.filter(|outcome| outcome.failure().is_some()).collect();
    let shows_all = verbose || failed.len() <= FEW_FAILURES;
    for group in diagnose(&failed.into_iter().chain(passed).collect::<Vec<_>>()) {
        let note = if advisory { "advisory, and costs nothing: " } else { "" };
        writeln!(out, "{BOLD}== {note}{}{BOLD:#}\n", group.heading)?;
        let shown = if shows_all { group.members.len() } else { 1 };
        let (shown, others) = group.members.split_at(shown);
        for outcome in shown {
            write_failure(report, outcome, out)?;
        }
        for outcome in others.iter().take(NAMED_MEMBERS) {
            writeln!(out, "  also {}", title(outcome))?;
        }
        if others.len() > NAMED_MEMBERS {
            writeln!(out, "  and {} more; --verbose shows all", others.len() - NAMED_MEMBERS)?;
        }
        if !others.is_empty() {
            writeln!(out)?;
        }
    }
    Ok(())
}

fn title(outcome: &Outcome) -> String {
    format!("{} {}", outcome.job.suite, text::escape(outcome.job.case.name.as_bytes()))
}

fn write_failure(report: &Report, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let Some(failure) = outcome.failure() else { return Ok(()) };
    let (style, word) = if outcome.job.advisory { (YELLOW, "ADVISORY") } else { (RED, "FAIL") };
    writeln!(out, "{style}{word}{style:#} {}: {}", title(outcome), failure.summary)?;
    let description = &outcome.job.case.header.description;
    if !description.is_empty() {
        writeln!(out, "  case:      {description}")?;
    }
    for rule in broken_rules(outcome) {
        writeln!(out, "  rule:      {rule}")?;
    }
    writeln!(out, "  compiled:  {}", failure.command)?;
    for line in failure.detail.lines() {
        writeln!(out, "    | {line}")?;
    }
    if !failure.diff.is_empty() {
        writeln!(out, "  {RED}- expected{RED:#}, {GREEN}+ actual{GREEN:#}")?;
    }
    for line in failure.diff.lines() {
        let style = match line.chars().next() {
            Some('-') => RED,
            Some('+') => GREEN,
            _ => Style::new(),
        };
        writeln!(out, "    {style}{line}{style:#}")?;
    }
    writeln!(out, "  reproduce: {}\n", reproduction(&report.rerun, outcome))
}

/// Says why each job that was not judged was not, and what `-O` saved.
fn write_notes(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut reasons: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for outcome in report.outcomes {
        let key = match &outcome.verdict {
            Verdict::Skipped(why) => ("skipped", why),
            Verdict::Held(why) => ("held for review", why),
            _ => continue,
        };
        reasons.entry(key).or_default().push(outcome);
    }
    for ((word, why), outcomes) in reasons {
        let (count, first) = (outcomes.len(), title(outcomes[0]));
        let such_as = if count > 1 { "such as " } else { "" };
        writeln!(out, "{YELLOW}{count} {word}{YELLOW:#} ({such_as}{first}): {why}")?;
    }
    let mut tags: BTreeMap<_, usize> = BTreeMap::new();
    report.left_out.iter().for_each(|(_, tag)| *tags.entry(tag).or_default() += 1);
    for (tag, count) in tags {
        writeln!(out, "left out by the tag '{tag}': {count}")?;
    }
    let savings = report.savings;
    if savings.cases > 0 {
        let (plain, optimised) = (savings.plain, savings.optimised);
        writeln!(out, "instructions executed: {plain} without -O, {optimised} with it")?;
    }
    write_costs(report, out)
}

/// For each PIC and level, how many cases ran and what they took in all.
fn write_costs(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let cases = report.outcomes.iter().filter(|outcome| outcome.job.suite == Suite::Pic).count();
    let mut builds: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for cost in report.outcomes.iter().flat_map(|outcome| &outcome.costs) {
        builds.entry(&cost.build).or_default().push([cost.words, cost.ram, cost.cycles]);
    }
    for (build, costs) in builds {
        let [words, ram, cycles] = [0, 1, 2].map(|n| costs.iter().map(|cost| cost[n]).sum::<u64>());
        let ran = costs.len();
        writeln!(
            out,
            "{build}: {ran} of {cases} ran, in {words} words, {ram} bytes of RAM and {cycles} cycles"
        )?;
    }
    Ok(())
}
