//! Grades one submission for a platform, and keeps the platform's results file up to date.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use super::{Platform, classroom50, gradescope};
use crate::grade::answers::Answers;
use crate::grade::score::{self, PartScore, rounded};
use crate::grade::{Exam, confined_examiner};
use crate::report::actions;
use crate::{files, process};

/// Rewrites `output_path` as verdicts arrive, so that a run stopped at the deadline still counts.
/// An error of the grader or its host is returned, and leaves no score.
pub fn autograde_submission(
    platform: Platform,
    exam: &Exam,
    submission: &Path,
    output_path: &Path,
    trust: bool,
) -> Result<()> {
    let writer = ResultsWriter { platform, exam, output_path };
    writer.check_outputs(submission)?;
    let grade = || {
        writer.write_not_graded("grading did not start")?;
        process::deny_path(output_path);
        let examiner = confined_examiner(exam, trust)?;
        writer.write_results(&Answers::default())?;
        let answers = examiner.examine(submission, None, &|answers| match &answers.not_graded {
            Some(reason) => writer.write_not_graded(reason),
            None => writer.write_results(answers),
        })?;
        match answers.not_graded {
            Some(reason) => bail!("{reason}"),
            None => Ok(answers),
        }
    };
    let answers =
        grade().inspect_err(|error| _ = writer.write_not_graded(&format!("{error:#}")))?;
    let format_row = |marked: &PartScore| {
        [marked.part.name.clone(), format!("{} / {}", marked.score, rounded(marked.part.points))]
    };
    let part_scores = score::mark(exam, &answers);
    let rows = part_scores.iter().map(format_row);
    actions::append_table(&exam.rubric.title(), ["Part", "Points"], rows)
}

struct ResultsWriter<'a> {
    platform: Platform,
    exam: &'a Exam,
    output_path: &'a Path,
}

impl ResultsWriter<'_> {
    /// Classroom 50 reads its results from inside the submission, so earlier results there may be
    /// replaced, but no other file of the submission or the course.
    fn check_outputs(&self, submission: &Path) -> Result<()> {
        let rubric = &self.exam.rubric;
        let course_paths = rubric.files().chain(&rubric.build.toolchain).chain(&rubric.adjustments);
        let mut inputs: Vec<_> = course_paths.map(|path| rubric.resolve(path)).collect();
        inputs.push(submission.to_owned());
        let inputs = if is_results_file(self.output_path) { &[][..] } else { &inputs };
        files::check_output(self.output_path, inputs)?;
        match self.get_release_body_path() {
            Some(path) if !classroom50::is_release_body(&path) => files::check_absent(&path),
            _ => Ok(()),
        }
    }

    fn get_release_body_path(&self) -> Option<PathBuf> {
        (self.platform == Platform::Classroom50 && !files::is_device_path(self.output_path))
            .then(|| self.output_path.with_file_name(classroom50::RELEASE_BODY_FILE))
    }

    fn write_results(&self, answers: &Answers) -> Result<()> {
        let part_scores = score::mark(self.exam, answers);
        if let Some(path) = self.get_release_body_path() {
            let body = classroom50::render_release_body(self.exam, &part_scores, answers);
            files::write_atomically(&path, body.as_bytes())?;
        }
        let render_results = match self.platform {
            Platform::Gradescope => gradescope::render_results,
            Platform::Classroom50 => classroom50::render_results,
        };
        files::save_json(self.output_path, &render_results(self.exam, &part_scores, answers))
    }

    fn write_not_graded(&self, cause: &str) -> Result<()> {
        match self.platform {
            Platform::Gradescope => {
                files::save_json(self.output_path, &gradescope::render_not_graded(cause))
            }
            // Its format requires a score. The runner reports a missing file as an error.
            Platform::Classroom50 => {
                for path in
                    self.get_release_body_path().into_iter().chain([self.output_path.into()])
                {
                    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
                        fs::remove_file(path)?;
                    }
                }
                Ok(())
            }
        }
    }
}

fn is_results_file(path: &Path) -> bool {
    let bytes = path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default();
    serde_json::from_slice::<Value>(&bytes).is_ok_and(|json| {
        json["schema"] == classroom50::SCHEMA || json.get("stdout_visibility").is_some()
    })
}
