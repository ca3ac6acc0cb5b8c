//! Runs the graded tests on a compiler that is already built, for `uscheck run`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::answers::Answers;
use super::exam::{Exam, GradedTest, Part};
use super::score::{self, PartScore, rounded};
use super::{Rubric, baseline};
use crate::corpus::{Case, Corpus};
use crate::process;
use crate::subject::{ExternalCompiler, Subject};
use crate::suite::{Job, Outcome, Plan, Runner, Verdict};

/// The tests of a rubric that a command line selects.
pub struct LocalRun {
    exam: Exam,
    /// The keys of the selected tests.
    selected_keys: HashSet<String>,
    /// The selected cases that a tag or a name disables, each with that word.
    pub left_out: Vec<(Arc<Case>, String)>,
    compiler_path: Option<PathBuf>,
    profile_path: Option<PathBuf>,
}

impl LocalRun {
    /// Selects the tests of `rubric` that match the filters and suites of `options`, whose tags and
    /// limits also apply. With no `compiler_path` and no `profile_path`, the reference is tested.
    pub fn new(
        rubric: Rubric,
        options: &Plan,
        compiler_path: Option<&Path>,
        profile_path: Option<&Path>,
    ) -> Result<Self> {
        let rubric_profile = compiler_path.and(rubric.build.profile.as_ref());
        let rubric_profile = rubric_profile.map(|path| rubric.resolve(path));
        let exam = Exam::select_tests(rubric.apply_options(options), &options.filters)?;
        // The cases stay readable, because the compiler may be in the same directory.
        exam.corpus.folders.iter().for_each(|folders| process::deny_path(&folders.goldens));

        let test_cases = exam.list_tests().map(|test| &test.job.case);
        let cases = exam.corpus.cases.iter().chain(test_cases).cloned().collect();
        let (layout, folders) = (exam.corpus.layout, exam.corpus.folders.clone());
        let candidates = Corpus { cases, orphans: Vec::new(), layout, folders };
        let names: HashSet<_> =
            candidates.matching(&options.filters)?.into_iter().map(|case| &case.name).collect();
        let is_selected = |test: &&GradedTest| {
            names.contains(&test.job.case.name)
                && (options.suites.is_empty() || options.suites.contains(&test.job.suite))
        };
        let selected_keys: HashSet<_> =
            exam.list_tests().filter(is_selected).map(|test| test.key.clone()).collect();
        let mut left_out = exam.left_out.clone();
        left_out.retain(|(case, _)| names.contains(&case.name));
        match left_out.first() {
            _ if !selected_keys.is_empty() => {}
            Some((_, tag)) => bail!("every chosen case is switched off, by tags such as '{tag}'"),
            None => {
                bail!("no chosen case is graded at this stage; --suite runs it without a rubric")
            }
        }
        let compiler_path = compiler_path.map(Path::to_owned);
        let profile_path = profile_path.map(Path::to_owned).or(rubric_profile);
        Ok(Self { exam, selected_keys, left_out, compiler_path, profile_path })
    }

    /// Returns the stage and the limits with which its tests run.
    pub fn get_plan(&self) -> &Plan {
        &self.exam.plan
    }

    /// Returns the selected tests, apart from those of an instructor's own suites.
    pub fn list_standard_jobs(&self) -> Vec<Job> {
        let parts = self.exam.parts.iter().filter(|part| part.flags.is_none());
        parts.flat_map(|part| self.list_selected(part)).map(|test| test.job.clone()).collect()
    }

    /// Returns the number of selected tests.
    pub fn count_tests(&self) -> usize {
        self.exam.parts.iter().flat_map(|part| self.list_selected(part)).count()
    }

    fn list_selected<'a>(&self, part: &'a Part) -> Vec<&'a GradedTest> {
        part.questions.iter().filter(|test| self.selected_keys.contains(&test.key)).collect()
    }

    /// Returns the compiler under test. `flags` are those of an instructor's own suite.
    pub fn create_subject(&self, flags: Option<&[String]>) -> Result<Subject> {
        let (compiler_path, profile_path) =
            (self.compiler_path.as_deref(), self.profile_path.as_deref());
        if compiler_path.or(profile_path).is_none() {
            return Ok(Subject::Reference);
        }
        let rubric = &self.exam.rubric;
        let mut compiler = match rubric.build.interpreter.split_first().zip(compiler_path) {
            Some((command, script)) => {
                ExternalCompiler::from_script(command, script, profile_path)?
            }
            None => ExternalCompiler::new(compiler_path, profile_path)?,
        };
        compiler.allow_reading(rubric.build.toolchain.iter().map(|path| rubric.resolve(path)));
        flags.into_iter().for_each(|flags| compiler.set_dump_flags(flags));
        Ok(Subject::External(compiler.into()))
    }

    /// Runs the selected tests on `subject`. Returns their results by suite and name, and the lines
    /// that report the score, of which there are none unless every graded test was selected.
    pub fn run_tests(
        &self,
        subject: &Subject,
        observe: &(dyn Fn(&Outcome) + Sync),
    ) -> Result<(Vec<Outcome>, Vec<String>)> {
        let (exam, runner) = (&self.exam, Runner::new(subject, &self.exam.plan));
        runner.run_smoke_tests(&self.list_standard_jobs())?;
        let (mut answers, mut outcomes) = (Answers::default(), Vec::new());
        for part in &exam.parts {
            let tests = self.list_selected(part);
            let jobs: Vec<_> = tests.iter().map(|test| test.job.clone()).collect();
            let part_outcomes = match (&part.flags, subject) {
                (None, _) => runner.run(&jobs, observe)?,
                (Some(_), Subject::Reference) => {
                    let reason = "the reference does not have the flags of the rubric's own suite";
                    let skip = |job| Outcome::new(job, Verdict::Skipped(reason.to_owned()));
                    jobs.into_iter().map(skip).collect()
                }
                (Some(flags), _) => Runner::new(&self.create_subject(Some(flags))?, &exam.plan)
                    .run(&jobs, observe)?,
            };
            for (test, outcome) in tests.iter().zip(&part_outcomes) {
                answers.verdicts.insert(test.key.clone(), outcome.verdict.clone());
            }
            outcomes.extend(part_outcomes);
        }
        let is_complete = outcomes.len() == exam.list_tests().count();
        baseline::run_baselines(exam, subject, &mut answers)?;

        // A part may ignore a check, or label a failure as inherited.
        let scores = score::mark(exam, &answers);
        let scored_tests = exam.list_tests().zip(scores.iter().flat_map(|score| &score.tests));
        let selected = scored_tests.filter(|(test, _)| self.selected_keys.contains(&test.key));
        for (outcome, (_, scored)) in outcomes.iter_mut().zip(selected) {
            outcome.verdict = scored.outcome.verdict.clone();
        }
        let sort_key = |outcome: &Outcome| (outcome.job.suite, outcome.job.case.name.clone());
        outcomes.sort_by_cached_key(sort_key);
        Ok((outcomes, if is_complete { format_score_lines(exam, &scores) } else { Vec::new() }))
    }
}

fn format_score_lines(exam: &Exam, scores: &[PartScore]) -> Vec<String> {
    const TOTAL_LABEL: &str = "Score";
    let name_lengths = scores.iter().map(|score| score.part.name.chars().count());
    let width = name_lengths.fold(TOTAL_LABEL.len(), usize::max);
    let format_line = |name: &str, (score, upper_bound): (f64, f64), points: f64| {
        let line = format!("{name:<width$}  {score:>6} / {}", rounded(points));
        if upper_bound > score {
            format!("{line}, or up to {upper_bound} after review")
        } else {
            line
        }
    };
    let mut lines = Vec::from_iter(score::format_inherited_note(scores));
    for PartScore { part, score, upper_bound, .. } in scores {
        lines.push(format_line(&part.name, (*score, *upper_bound), part.points));
    }
    let mut total = format_line(TOTAL_LABEL, score::compute_score_range(scores), exam.max_score());
    let mut tests = scores.iter().flat_map(PartScore::list_counted_tests);
    if tests.any(|test| matches!(test.outcome.verdict, Verdict::Skipped(_))) {
        total += ", without the points of the tests that could not run here";
    }
    lines.push(total);
    lines
}
