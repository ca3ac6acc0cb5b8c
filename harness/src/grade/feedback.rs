//! What a student is told. Nothing of a hidden case passes through here but its count.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::answers::Answers;
use super::exam::Exam;
use super::rubric::Show;
use super::score::{PartScore, ScoredTest, format_points, rounded};
use super::sheet::Entry;
use crate::corpus::{Header, Layout};
use crate::report::diagnosis::{Group, diagnose};
use crate::report::html::{figures, page, source_and_failure};
use crate::report::{broken_rules, reproduction};
use crate::suite::{Failure, Outcome, Verdict};
use crate::text;

/// How many failures of a group are shown in full.
const IN_FULL: usize = 6;

/// The sections in which failures are reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FailureCategory {
    CurrentStage,
    Inherited,
    Advisory,
}

impl FailureCategory {
    pub(super) const ALL: [Self; 3] = [Self::CurrentStage, Self::Inherited, Self::Advisory];

    fn classify_test(test: &ScoredTest) -> Self {
        match (test.is_advisory(), test.is_inherited) {
            (true, _) => Self::Advisory,
            (false, true) => Self::Inherited,
            (false, false) => Self::CurrentStage,
        }
    }

    fn get_heading(self) -> &'static str {
        match self {
            Self::CurrentStage => "What went wrong",
            Self::Inherited => "Inherited from earlier stages",
            Self::Advisory => "Worth knowing, though it cost nothing",
        }
    }
}

/// Returns the tests of a part that a student may see, with as much of each as the rubric shows.
pub(super) fn list_visible_tests(exam: &Exam, score: &PartScore) -> Vec<ScoredTest> {
    let mut tests: Vec<_> = score.tests.iter().filter(|test| !test.is_hidden).cloned().collect();
    for test in &mut tests {
        if let Verdict::Failed(failure) = &mut test.outcome.verdict
            && exam.rubric.show != Show::Expected
        {
            failure.diff.clear();
            // What the compiler printed may quote the source.
            if exam.rubric.show == Show::Name {
                failure.detail.clear();
            }
        }
    }
    tests
}

/// Returns the outcomes of [`list_visible_tests`].
pub(super) fn visible(exam: &Exam, score: &PartScore) -> Vec<Outcome> {
    list_visible_tests(exam, score).into_iter().map(|test| test.outcome).collect()
}

/// Returns how many of a part's hidden or visible tests passed, and how many count.
pub(super) fn count_passes(score: &PartScore, is_hidden: bool) -> (usize, usize) {
    let tests = || score.list_counted_tests().filter(|test| test.is_hidden == is_hidden);
    (tests().filter(|test| test.has_passed()).count(), tests().count())
}

/// The different small programs that a part's generated ones were reduced to.
pub(super) fn reduced<'a>(marked: &PartScore, answers: &'a Answers) -> Vec<&'a (String, Failure)> {
    let mut seen = BTreeSet::new();
    let found =
        marked.part.questions.iter().filter_map(|question| answers.reduced.get(&question.key));
    found.filter(|(source, _)| seen.insert(source)).collect()
}

/// Clusters the failures of one category. Returns each cluster with its cost, the costliest first.
pub(super) fn cluster_failures(
    tests: &[ScoredTest],
    category: FailureCategory,
) -> Vec<(Group<'_>, f64)> {
    let is_included =
        |test: &&ScoredTest| test.has_passed() || FailureCategory::classify_test(test) == category;
    let outcomes: Vec<_> = tests.iter().filter(is_included).map(|test| &test.outcome).collect();
    let mut clusters = Vec::new();
    for cluster in diagnose(&outcomes) {
        let members = tests.iter().filter(|test| cluster.contains(&test.outcome));
        let cost: f64 = members.map(|test| test.cost).sum();
        clusters.push((cluster, cost));
    }
    clusters.sort_by(|first, second| second.1.total_cmp(&first.1));
    clusters
}

/// The source of a case, if the rubric shows it.
pub(super) fn source(exam: &Exam, outcome: &Outcome) -> String {
    let source = &outcome.job.case.source.text;
    match exam.rubric.show {
        Show::Name => String::new(),
        // An error case's header would give the expected message away.
        Show::Source => {
            let lines = source.split_inclusive(|&byte| byte == b'\n');
            let lines = lines.map(|line| if Header::names_an_error(line) { b"//\n" } else { line });
            shown(&lines.collect::<Vec<_>>().concat())
        }
        Show::Expected => shown(source),
    }
}

fn shown(source: &[u8]) -> String {
    let source = text::with_lf(source);
    source.split(|&byte| byte == b'\t').map(text::escape_lines).collect::<Vec<_>>().join("\t")
}

/// A student's page.
pub(super) fn render(exam: &Exam, entry: &Entry, marks: &[PartScore], answers: &Answers) -> String {
    let visible: Vec<_> = marks.iter().flat_map(|score| list_visible_tests(exam, score)).collect();
    let of = |(passed, all)| if all == 0 { String::new() } else { format!("{passed} of {all}") };
    let tests = marks.iter().flat_map(|score| &score.tests);
    let hidden_failures = tests.filter(|test| test.is_hidden && test.outcome.failure().is_some());
    let hidden_cost: f64 = hidden_failures.map(|test| test.cost).sum();
    let body = html! {
        (figures(&[(format!("{} / {}", entry.format_score(), rounded(exam.max_score())), "points")]))
        table {
            tr { th { "Part" } th { "Points" } th { "Cases passed" } th { "Hidden cases passed" } }
            @for marked in marks {
                tr {
                    td { (marked.part.name) }
                    td { (marked.score) @if entry.score.is_none() && marked.upper_bound > marked.score { " to " (marked.upper_bound) } " / " (rounded(marked.part.points)) }
                    td { (of(count_passes(marked, false))) }
                    td { (of(count_passes(marked, true))) }
                }
            }
            @for each in &entry.adjustments { tr { td { (each.reason) } td { (format!("{:+}", each.points)) } } }
        }
        @for note in &entry.notes { p { (note) "." } }
        @if let Some(log) = &answers.build_failure { h2 { "The build failed" } pre { (log) } }
        @for category in FailureCategory::ALL {
            @let clusters = cluster_failures(&visible, category);
            @if !clusters.is_empty() { h2 { (category.get_heading()) } }
            @for (cluster, cost) in &clusters { (show_group(exam, cluster, *cost)) }
        }
        @if hidden_cost > 0.0 { p { "Hidden tests cost " (format_points(hidden_cost)) "." } }
        @for (source, failure) in marks.iter().flat_map(|marked| reduced(marked, answers)) {
            h2 { "A generated program, reduced" }
            (source_and_failure(source, failure))
            p.quiet { "Save it as reduced.usc, and run " code { (failure.command) } }
        }
    };
    page(&format!("{}: {}", exam.rubric.title(), entry.submission), body)
}

fn show_group(exam: &Exam, group: &Group, cost: f64) -> Markup {
    let title = |outcome: &Outcome| format!("{} ({})", outcome.job.case.name, outcome.job.suite);
    let (in_full, others) = group.members.split_at(group.members.len().min(IN_FULL));
    html! {
        h3 { (group.heading) " " span.cost { "(costs " (format_points(cost)) ")" } }
        @for (place, outcome) in in_full.iter().enumerate() {
            @if let Some(failure) = outcome.failure() {
                details open[place == 0] {
                    summary { (title(outcome)) }
                    (source_and_failure(&source(exam, outcome), failure))
                    @for rule in broken_rules(outcome) { p.quiet { "Rule " (rule) } }
                    p.quiet { "To see it again: " code { (how_to_repeat(exam, outcome, failure)) } }
                }
            }
        }
        @if !others.is_empty() {
            p.quiet { "Also: " (others.iter().map(|outcome| title(outcome)).collect::<Vec<_>>().join(", ")) }
        }
    }
}

/// Students have the built-in corpus; any other case they must save and compile themselves.
pub(super) fn how_to_repeat(exam: &Exam, outcome: &Outcome, failure: &Failure) -> String {
    if outcome.job.case.layout != Layout::BuiltIn || !exam.rubric.build.interpreter.is_empty() {
        return failure.command.clone();
    }
    let compiler =
        exam.rubric.build.compiler.as_deref().unwrap_or("bin/uscc".as_ref()).to_string_lossy();
    let mut words = ["uscheck", "run", "--compiler", &compiler].map(str::to_owned).to_vec();
    words
        .extend(exam.plan.stage.iter().flat_map(|stage| ["--stage".to_owned(), stage.to_string()]));
    words.extend(exam.plan.with.iter().flat_map(|tag| ["--with".to_owned(), tag.clone()]));
    words.extend(exam.plan.exact_diagnostics.then(|| "--exact-diagnostics".to_owned()));
    reproduction(&words, outcome)
}
