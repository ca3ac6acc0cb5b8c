//! Updates the results of a submission that the current run does not have.

use std::fs;

use anyhow::Result;
use maud::html;

use super::{ResultsDirectory, list_submission_files};
use crate::grade::adjustment::Adjustment;
use crate::grade::answers::Answers;
use crate::grade::score::rounded;
use crate::grade::{Entry, Exam};

/// These delimit the notice that [`update_adjustments`] adds to a feedback page.
const NOTICE_START: &str = "<section id=\"adjusted\">";
const NOTICE_END: &str = "</section>";

fn load_verdicts(directory: &ResultsDirectory, entry: &Entry) -> Option<Answers> {
    let [_, _, path] = list_submission_files(&entry.submission);
    Answers::load(&directory.path.join(path)).ok()
}

/// Returns the committed verdicts of `entry`, if they suffice to score it under `exam`.
pub(in crate::grade) fn load_complete_verdicts(
    directory: &ResultsDirectory,
    entry: &Entry,
    exam: &Exam,
) -> Option<Answers> {
    // In 0.1.0, a failed regrade could replace the verdicts but not the entry.
    load_verdicts(directory, entry).filter(|answers| {
        answers.build_failure == entry.build_failure
            && (answers.build_failure.is_some() || answers.is_complete(exam))
    })
}

/// Replaces the staff's adjustments of an `entry` that cannot be scored again, and adds the new
/// score to its feedback page. Its late penalty stays.
pub(in crate::grade) fn update_adjustments(
    directory: &ResultsDirectory,
    entry: &mut Entry,
    mut adjustments: Vec<Adjustment>,
    max_score: f64,
) -> Result<()> {
    adjustments.extend(entry.adjustments.iter().filter(|it| it.is_late_penalty).cloned());
    if adjustments == entry.adjustments {
        return Ok(());
    }
    let format_total = |entry: &Entry| format!("{} / {max_score}", entry.format_score());
    let previous_total = format_total(entry);
    let needs_decision = entry.score.is_none()
        || load_verdicts(directory, entry).is_some_and(|answers| answers.not_graded.is_some());
    let has_score = !needs_decision || adjustments.iter().any(|it| it.points == 0.0);
    let points = entry.parts.iter().chain(adjustments.iter().map(|it| &it.points));
    entry.score = has_score.then(|| rounded(points.sum::<f64>().max(0.0)));
    entry.adjustments = adjustments;

    let [page_path, ..] = list_submission_files(&entry.submission);
    let Ok(mut page) = fs::read_to_string(directory.path.join(&page_path)) else { return Ok(()) };
    if let Some(start) = page.find(NOTICE_START)
        && let Some(length) = page[start..].find(NOTICE_END)
    {
        page.replace_range(start..start + length + NOTICE_END.len(), "");
    }
    let total = format_total(entry);
    page = page.replacen(&format!(">{previous_total}<"), &format!(">{total}<"), 1);
    let notice = html! {
        p { "The score is now " (total) ". Any adjustment in the table below is superseded." }
        ul { @for it in &entry.adjustments { li { (it.reason) ": " (format!("{:+}", it.points)) } } }
    };
    let offset = page.find("</h1>").map_or(page.len(), |offset| offset + "</h1>".len());
    page.insert_str(offset, &format!("{NOTICE_START}{}{NOTICE_END}", notice.into_string()));
    directory.stage_file(page_path, page.as_bytes())
}
