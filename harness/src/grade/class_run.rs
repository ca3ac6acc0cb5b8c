//! Grades a class, or one shard of it, into a results directory.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::adjustment::{ADJUSTMENTS_FILE, Adjustment, read_adjustments, write_adjustments};
use super::answers::{Answers, Examiner};
use super::results::{
    self, PendingResults, RegradeOptions, ResultsDirectory, Roster, STARTER_FILE, SubmissionKey,
    SupersededAttempts, is_in_shard, list_submission_files,
};
use super::{
    Entry, Exam, Sheet, Submission, SubmissionSet, confined_examiner, feedback, pools, score,
};
use crate::process;
use crate::report::junit;
use crate::shard::Shard;

/// The parameters of one run of `uscheck grade`.
pub struct ClassRun<'a> {
    /// The tests and their points.
    pub exam: &'a Exam,
    /// The submissions of every shard.
    pub class: &'a SubmissionSet,
    /// The results directory.
    pub output_directory: &'a Path,
    /// Selects the submissions to grade.
    pub shard: Shard,
    /// How to treat the previous results.
    pub options: RegradeOptions,
}

/// An open results directory, and what a run has read from it.
pub(super) struct RunState {
    directory: ResultsDirectory,
    report: Sheet,
    absent_entries: Vec<Entry>,
    superseded: SupersededAttempts,
    adjustments: Vec<Adjustment>,
}

impl ClassRun<'_> {
    /// Returns the submissions of this shard.
    pub fn list_submissions(&self) -> Vec<&Submission> {
        let submissions = self.class.submissions.iter();
        submissions.filter(|&submission| is_in_shard(&submission.into(), self.shard)).collect()
    }

    /// Grades the shard, and calls `on_graded` after each submission. With `trust`, submissions run
    /// even if the sandbox cannot confine them.
    pub fn grade_class(
        &self,
        trust: bool,
        on_graded: &(dyn Fn() + Sync),
    ) -> Result<PendingResults> {
        let mut state = self.open_results()?;
        process::deny_path(self.output_directory);
        self.class.submissions.iter().for_each(|submission| process::deny_path(&submission.path));
        let examiner = confined_examiner(self.exam, trust)?;
        self.score_starter(&examiner, &mut state)?;
        self.grade_submissions(state, |directory, submission| {
            let [_, _, verdicts_path] = list_submission_files(&submission.name);
            let answers = collect_verdicts(&examiner, directory, &submission.path, &verdicts_path);
            on_graded();
            answers
        })
    }

    /// Performs the checks that need no test to run.
    pub(super) fn open_results(&self) -> Result<RunState> {
        let mut report = Sheet::new(self.exam, self.shard);
        let directory = ResultsDirectory::open(self.output_directory, &report)?;
        let mut keys: Vec<_> = self.class.submissions.iter().map(SubmissionKey::from).collect();
        let mut superseded = SupersededAttempts::new();
        for (key, submission) in keys.iter().zip(&self.class.submissions) {
            let has_only_documents = || submission.has_only_documents();
            let message =
                directory.describe_superseded_attempt(key, has_only_documents, self.options);
            superseded.extend(message.map(|message| (key.identity.clone(), message)));
        }
        let absent_entries =
            directory.list_absent_entries(&keys, &superseded, &report, self.options)?;
        if self.shard != Shard::WHOLE {
            let previous = directory.previous.roster.as_ref();
            let roster = Roster::new(&keys, previous.filter(|_| !self.options.remove_absent));
            keys.extend_from_slice(&roster.absent);
            report.roster = Some(roster);
        }
        keys.retain(|key| !superseded.contains_key(&key.identity));
        keys.extend(absent_entries.iter().map(SubmissionKey::from));
        let mut names: Vec<_> = keys.iter().map(|key| &key.name).collect();
        names.sort();
        names.dedup();

        let rubric = &self.exam.rubric;
        let default_path = self.output_directory.join(ADJUSTMENTS_FILE);
        if rubric.adjustments.is_none() && !default_path.exists() {
            write_adjustments(&default_path, [].iter())?;
        }
        let path = rubric.adjustments.as_ref().map_or(default_path, |path| rubric.resolve(path));
        let adjustments = read_adjustments(&path, &names)?;
        Ok(RunState { directory, report, absent_entries, superseded, adjustments })
    }

    fn score_starter(&self, examiner: &Examiner, state: &mut RunState) -> Result<()> {
        let rubric = &self.exam.rubric;
        let Some(starter) = &rubric.build.starter else { return Ok(()) };
        let starter = rubric.resolve(starter);
        let answers =
            collect_verdicts(examiner, &state.directory, &starter, STARTER_FILE.as_ref())?;
        if let Some(log) = answers.not_graded.as_ref().or(answers.build_failure.as_ref()) {
            bail!("the starter code does not build, so nothing was graded: {log}");
        }
        let part_scores = score::mark(self.exam, &answers);
        state.report.starter = Some(score::rounded(part_scores.iter().map(|it| it.score).sum()));
        state.report.starter_origin = Some(answers.origin);
        Ok(())
    }

    /// Stages the results of each submission, whose verdicts `get_verdicts` returns.
    pub(super) fn grade_submissions(
        &self,
        state: RunState,
        get_verdicts: impl Fn(&ResultsDirectory, &Submission) -> Result<Answers> + Sync,
    ) -> Result<PendingResults> {
        let RunState { directory, mut report, absent_entries, superseded, adjustments } = state;
        let select_adjustments = |name: &str| -> Vec<_> {
            adjustments.iter().filter(|it| it.submission == name).cloned().collect()
        };
        let stage_entry = |submission: &Submission, answers: &Answers| {
            self.stage_entry(&directory, submission, answers, select_adjustments(&submission.name))
        };
        let mut submissions = self.list_submissions();
        submissions.retain(|submission| !superseded.contains_key(&submission.identity));
        report.entries = pools::in_parallel(&submissions, |submission| {
            let answers = get_verdicts(&directory, submission);
            let entry = answers.and_then(|answers| stage_entry(submission, &answers));
            entry.with_context(|| format!("cannot grade {}", submission.name))
        })?;
        directory.check_regressions(&report, self.options)?;
        for mut entry in absent_entries {
            if let Some(answers) = results::load_complete_verdicts(&directory, &entry, self.exam) {
                let mut submission = Submission::from_name(&entry.submission, &entry.identity);
                submission.previous_attempt = entry.provenance.previous_attempt;
                let has_only_documents = entry.provenance.has_only_documents;
                entry = stage_entry(&submission, &answers)?;
                entry.provenance.has_only_documents = has_only_documents;
                entry.provenance.is_absent = true;
            } else {
                let adjustments = select_adjustments(&entry.submission);
                let max_score = report.get_max_score(&entry);
                results::update_adjustments(&directory, &mut entry, adjustments, max_score)?;
            }
            report.entries.push(entry);
        }
        report.passed_over.clone_from(&self.class.skipped);
        report.passed_over.extend(superseded.into_values());
        directory.stage_report(report)
    }

    /// Scores `submission`, and stages its feedback page and JUnit file.
    fn stage_entry(
        &self,
        directory: &ResultsDirectory,
        submission: &Submission,
        answers: &Answers,
        mut adjustments: Vec<Adjustment>,
    ) -> Result<Entry> {
        let marks = score::mark(self.exam, answers);
        let lateness = self.exam.rubric.late.assess_lateness(submission, self.exam.max_score());
        adjustments.extend(lateness.as_ref().and_then(|late| late.penalty.clone()));
        let mut entry = Entry::new(&submission.name, &marks, answers, adjustments);
        entry.identity.clone_from(&submission.identity);
        entry.notes.extend(lateness.map(|late| late.note));

        let [page_path, junit_path, _] = list_submission_files(&submission.name);
        let page = feedback::render(self.exam, &entry, &marks, answers);
        directory.stage_file(page_path, page.as_bytes())?;
        let visible: Vec<_> = marks
            .iter()
            .map(|marked| (format!("{}: ", marked.part.name), feedback::visible(self.exam, marked)))
            .collect();
        let junit =
            junit::render(visible.iter().map(|(name, outcomes)| (name.as_str(), &outcomes[..])))?;
        directory.stage_file(junit_path, junit.as_bytes())?;

        entry.provenance.origin.clone_from(&answers.origin);
        entry.provenance.origin.is_working = Some(answers.is_reusable());
        entry.provenance.has_only_documents =
            !answers.is_reusable() && submission.has_only_documents();
        entry.provenance.previous_attempt.clone_from(&submission.previous_attempt);
        Ok(entry)
    }
}

/// Runs the tests of the submission at `path` that have no cached verdict, and stages all of its
/// verdicts as the file `verdicts_path`.
fn collect_verdicts(
    examiner: &Examiner,
    directory: &ResultsDirectory,
    path: &Path,
    verdicts_path: &Path,
) -> Result<Answers> {
    let caches = directory.list_verdict_caches(verdicts_path);
    let save = |answers: &Answers| directory.save_progress(verdicts_path, answers);
    let answers = examiner.examine(path, caches.iter().map(AsRef::as_ref), &save)?;
    directory.stage_verdicts(verdicts_path, &answers)?;
    Ok(answers)
}
