//! Each case of each suite as a test of the reference, and checks on the corpus itself.

mod costs;
mod passes;
mod table;

use std::collections::BTreeSet;
use std::env;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use uscheck::corpus::{Corpus, Golden, rules};
use uscheck::subject::Subject;
use uscheck::suite::{ADVISORY_TAGS, Job, Plan, Runner, Suite, UNFAIR_TAGS, Verdict};
use uscheck::{oracle, tools, workers};

const TOGETHER: usize = 96;

type Check = fn(&Corpus) -> Vec<String>;

/// Each gives the names of whatever breaks it.
const CHECKS: [(&str, Check); 8] = [
    ("no_golden_is_an_orphan", |corpus| corpus.orphans.clone()),
    ("every_case_has_a_whole_header", headerless),
    ("every_rule_has_a_case", uncited_rules),
    ("every_cited_rule_exists", unknown_rules),
    ("no_unfair_case_counts", untagged_unfair_cases),
    ("every_error_case_names_its_errors", unnamed_errors),
    ("the_optimisers_results_are_as_recorded", costs::differences),
    ("each_pass_does_what_is_recorded", passes::differences),
];

fn main() -> anyhow::Result<()> {
    workers::pool(None).build_global()?;
    let corpus = Arc::new(Corpus::built_in()?);
    let jobs = Plan::default().select(&corpus, &Subject::Reference)?.jobs;
    let args = Arguments::from_args();
    // Jobs share the starts of outside tools if they run together, which pays only if all are wanted.
    let are_all_wanted = args.filter.is_none() && args.skip.is_empty();
    let size = if are_all_wanted { TOGETHER } else { 1 };
    let mut trials: Vec<_> = jobs.chunks(size).flat_map(trials).collect();
    if args.list && tools::is_under_nextest() {
        let skipped_names = find_skipped_pic_tests(&jobs)?;
        let mark = |trial: Trial| {
            let is_skipped = skipped_names.contains(trial.name());
            trial.with_ignored_flag(is_skipped)
        };
        trials = trials.into_iter().map(mark).collect();
    }
    trials.extend(CHECKS.map(|(name, check)| {
        let corpus = corpus.clone();
        Trial::test(format!("corpus::{name}"), move || match check(&corpus) {
            culprits if culprits.is_empty() => Ok(()),
            culprits => Err(culprits.join("\n").into()),
        })
    }));
    trials.push(Trial::test("adapter::nextest_fails_runtime_skip", nextest_fails_runtime_skip));
    libtest_mimic::run(&args, trials).exit()
}

/// nextest reports a test as skipped only if it is listed as ignored, and only compiling a program
/// shows that it does not fit a PIC.
fn find_skipped_pic_tests(jobs: &[Job]) -> anyhow::Result<BTreeSet<String>> {
    let pic_jobs: Vec<_> = jobs.iter().filter(|job| job.suite == Suite::Pic).cloned().collect();
    let outcomes = Runner::new(&Subject::Reference, &Plan::default()).run(&pic_jobs, &|_| ())?;
    let skipped = outcomes.iter().filter(|outcome| matches!(outcome.verdict, Verdict::Skipped(_)));
    Ok(skipped.map(|outcome| format_test_name(&outcome.job)).collect())
}

fn format_test_name(job: &Job) -> String {
    format!("{}::{}", job.suite, job.case.name)
}

/// With an empty `PATH` there is no C compiler, so an `asm` test is skipped at run time.
fn nextest_fails_runtime_skip() -> Result<(), Failed> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["--exact", "asm::programs/insertion-sort"]).env_clear().env("PATH", "");
    for (is_nextest, expected_summary) in [(false, "0 failed; 1 ignored"), (true, "1 failed")] {
        let output = command.envs(is_nextest.then_some(("NEXTEST", "1"))).output()?;
        let stdout = String::from_utf8(output.stdout)?;
        assert!(stdout.contains(expected_summary), "{stdout}");
        assert_eq!(output.status.success(), !is_nextest);
    }
    Ok(())
}

/// A test for each job. The first of them to start runs them all.
fn trials(jobs: &[Job]) -> Vec<Trial> {
    let all = jobs.to_vec();
    let run = move || Runner::new(&Subject::Reference, &Plan::default()).run(&all, &|_| ());
    let outcomes = Arc::new(LazyLock::new(run));
    let trial = |(place, job): (usize, &Job)| {
        let outcomes = outcomes.clone();
        Trial::ignorable_test(format_test_name(job), move || {
            let outcomes = (**outcomes).as_ref().map_err(|error| format!("{error:#}"))?;
            match &outcomes[place].verdict {
                Verdict::Passed => Ok(Completion::Completed),
                Verdict::Skipped(reason) => {
                    tools::allow_test_skip(reason)?;
                    Ok(Completion::ignored_with(reason))
                }
                Verdict::Held(reason) => Err(Failed::from(reason)),
                Verdict::Failed(failure) => Err(Failed::from(failure)),
            }
        })
    };
    jobs.iter().enumerate().map(trial).collect()
}

fn headerless(corpus: &Corpus) -> Vec<String> {
    let cases = corpus.cases.iter().filter(|case| {
        let header = &case.header;
        header.description.is_empty() || header.stage.is_none() || header.rules.is_empty()
    });
    cases.map(|case| case.name.clone()).collect()
}

fn cited(corpus: &Corpus) -> BTreeSet<&str> {
    corpus.cases.iter().flat_map(|case| &case.header.rules).map(String::as_str).collect()
}

fn uncited_rules(corpus: &Corpus) -> Vec<String> {
    let cited = cited(corpus);
    rules::all().keys().filter(|rule| !cited.contains(*rule)).map(|&rule| rule.into()).collect()
}

fn unknown_rules(corpus: &Corpus) -> Vec<String> {
    let unknown = cited(corpus).into_iter().filter(|rule| !rules::all().contains_key(rule));
    unknown.map(str::to_owned).collect()
}

fn untagged_unfair_cases(corpus: &Corpus) -> Vec<String> {
    let cases = corpus.cases.iter().filter(|case| {
        let is_unfair_rule =
            |rule: &String| UNFAIR_TAGS.iter().any(|area| rule.starts_with(&format!("{area}.")));
        let examine = || oracle::examine(&case.source.text, oracle::Limits::QUICK).ok();
        let run = case.goldens.get(Golden::Output).and_then(|_| workers::with_stack(examine));
        let is_unfair =
            case.header.rules.iter().any(is_unfair_rule) || run.is_some_and(|run| !run.is_fair());
        is_unfair && !UNFAIR_TAGS.iter().chain(&ADVISORY_TAGS).any(|tag| case.lists_tag(tag))
    });
    cases.map(|case| case.name.clone()).collect()
}

fn unnamed_errors(corpus: &Corpus) -> Vec<String> {
    let cases = corpus.cases.iter().filter(|case| {
        let goldens = [Golden::SemanticErrors, Golden::ParseErrors];
        let saved = goldens.into_iter().find_map(|golden| case.goldens.get(golden));
        let count = memchr::memmem::find_iter(saved.unwrap_or_default(), b": error: ").count();
        count != case.header.errors.len()
    });
    cases.map(|case| case.name.clone()).collect()
}
