//! The page that shows staff a whole class.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::sheet::{Entry, Sheet};
use crate::report::html::{bars, figures, page};

/// How many of the most failed cases are listed.
const HARDEST: usize = 25;
/// A test is flagged if at least this percentage of the working compilers fail it.
const FLAGGED_PERCENT: usize = 80;
/// With fewer working compilers, a shared failure says nothing about the test.
const MIN_COMPILERS_TO_FLAG: usize = 3;

pub(super) fn render(sheet: &Sheet) -> String {
    let mut scores: Vec<_> = sheet.entries.iter().filter_map(|entry| entry.score).collect();
    scores.sort_by(f64::total_cmp);
    let middle = |place: usize| scores.get(place / 2).copied().unwrap_or_default();
    let median = (middle(scores.len().saturating_sub(1)) + middle(scores.len())) / 2.0;
    let unbuilt = sheet.entries.iter().filter(|entry| entry.build_failure.is_some()).count();
    let mut totals = vec![
        (scores.len().to_string(), "submissions"),
        (format!("{median:.1} / {}", sheet.max_score), "median"),
        (format!("{:.1}", scores.iter().sum::<f64>() / scores.len().max(1) as f64), "mean"),
        (unbuilt.to_string(), "did not build"),
    ];
    let review_count = sheet.entries.iter().filter(|entry| entry.score_range.is_some()).count();
    totals.extend((review_count > 0).then(|| (review_count.to_string(), "need review")));
    let unscored_count = sheet.entries.len() - scores.len() - review_count;
    totals.extend((unscored_count > 0).then(|| (unscored_count.to_string(), "have no score")));
    totals.extend(sheet.starter.map(|score| (score.to_string(), "for the starter code")));
    let failures = collect_failures(&sheet.entries);
    let body = html! {
        (figures(&totals))
        h2 { "Scores" }
        (distribution(&scores, sheet.max_score))
        (render_flagged_tests(sheet))
        h2 { "Failures by student and topic" }
        p.quiet { "Each cell counts failed cases. Click a heading to sort by it." }
        (heat_map(sheet))
        h2 { "The cases most failed" }
        (render_failure_table(&failures[..failures.len().min(HARDEST)]))
        @if !sheet.passed_over.is_empty() {
            h2 { "Not graded" }
            ul { @for why in &sheet.passed_over { li { (why) } } }
        }
    };
    page(&sheet.title, body)
}

fn distribution(scores: &[f64], max_score: f64) -> Markup {
    let tenth = |score: f64| ((score / max_score * 10.0) as usize).min(10);
    let bar = |place: usize| {
        let label = if place == 10 { "100%".to_owned() } else { format!("{}%+", place * 10) };
        (label, scores.iter().filter(|&&score| tenth(score) == place).count() as f64)
    };
    bars(&(0..=10).map(bar).collect::<Vec<_>>())
}

fn heat_map(sheet: &Sheet) -> Markup {
    let topics: BTreeSet<_> = sheet.entries.iter().flat_map(|entry| entry.topics.keys()).collect();
    html! {
        div.scroll { table.sortable.heat {
            thead { tr {
                th { "Submission" } th { "Score" }
                @for topic in &topics { th.turned { (topic) } }
                th { "Notes" }
            } }
            tbody { @for entry in &sheet.entries { tr {
                td { a href={ "feedback/" (entry.file) ".html" } { (entry.submission) } }
                td { (entry.format_score()) }
                @for topic in &topics {
                    @let (failed, all) = entry.topics.get(*topic).copied().unwrap_or((0, 1));
                    @let colour = if failed == 0 { "#eef4ee".into() } else { format!("hsl(14 85% {}%)", 90 - 32 * failed / all.max(1)) };
                    td.cell style={ "background:" (colour) } { @if failed > 0 { (failed) } }
                }
                td.quiet { (entry.list_all_notes().join(". ")) }
            } } }
        } }
    }
}

/// Returns each failed test's suite and name with its kinds of failure, the most often failed first.
fn collect_failures<'a>(
    entries: impl IntoIterator<Item = &'a Entry>,
) -> Vec<(&'a String, Vec<&'a str>)> {
    let mut tests: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (test, fault) in entries.into_iter().flat_map(|entry| &entry.failures) {
        tests.entry(test).or_default().push(fault.as_str());
    }
    let mut tests: Vec<_> = tests.into_iter().collect();
    tests.sort_by_key(|(_, faults)| std::cmp::Reverse(faults.len()));
    tests
}

fn render_flagged_tests(sheet: &Sheet) -> Markup {
    // A submission that passes nothing would count against every test.
    let is_working = |entry: &&Entry| {
        entry.has_results()
            && entry.topics.values().any(|(failed_count, test_count)| failed_count < test_count)
    };
    let working_count = sheet.entries.iter().filter(is_working).count();
    let mut tests = collect_failures(sheet.entries.iter().filter(is_working));
    tests.retain(|(_, faults)| faults.len() * 100 >= working_count * FLAGGED_PERCENT);
    let names: BTreeSet<_> =
        tests.iter().filter_map(|(test, _)| Some(test.split_once(' ')?.1)).collect();
    let names = names.into_iter().filter(|name| !name.starts_with("generated/"));
    html! {
        @if working_count >= MIN_COMPILERS_TO_FLAG && !tests.is_empty() {
            h2 { "Tests that nearly everyone fails" }
            p {
                "At least " (FLAGGED_PERCENT) "% of the " (working_count) " working compilers fail these. "
                "Check that the assignment requires them. To stop counting them, add this line to the rubric and regrade:"
            }
            pre.source { "advisory = " (toml::Value::from(Vec::from_iter(names))) }
            (render_failure_table(&tests))
        }
    }
}

fn render_failure_table(tests: &[(&String, Vec<&str>)]) -> Markup {
    html! {
        table.sortable {
            thead { tr { th { "Case" } th { "Students" } th { "How they failed" } } }
            tbody { @for (test, faults) in tests { tr {
                td { (test) }
                td { (faults.len()) }
                td.quiet { (Vec::from_iter(BTreeSet::from_iter(faults.iter().copied())).join(", ")) }
            } } }
        }
    }
}
