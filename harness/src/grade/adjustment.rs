//! Points that staff add to or subtract from a score, each with a reason.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::csv_file::{CsvFile, format_csv};
use super::number;
use super::submission::{SubmissionIndex, is_download_name};

/// The file in the results directory that is read unless the rubric names another.
pub(super) const ADJUSTMENTS_FILE: &str = "adjustments.csv";
const HEADINGS: [&str; 3] = ["submission", "points", "reason"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Adjustment {
    pub(super) submission: String,
    pub(super) points: f64,
    pub(super) reason: String,
    /// Whether the rubric's late policy produced it, rather than a row of the adjustments file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_late_penalty: bool,
}

/// Reads the adjustments at `path`. Each must refer to exactly one of `submission_names`.
pub(super) fn read_adjustments(
    path: &Path,
    submission_names: &[&String],
) -> Result<Vec<Adjustment>> {
    let read_rows = || {
        let (file, column_indices) = CsvFile::read_columns(path, HEADINGS)?;
        let submissions = SubmissionIndex::new(submission_names.iter().map(|name| name.as_str()));
        let parse_row = |row_index| {
            let [name, points, reason] =
                column_indices.map(|index| file.get_cell(row_index, index));
            let submission_index = submissions
                .find_submission(name)
                .or_else(|error| submissions.find_transliterated(name).ok_or(error))?;
            let submission = submission_names[submission_index].clone();
            let points = parse_points(points, file.delimiter)
                .with_context(|| format!("the points for {name} are invalid"))?;
            // Points that were awarded on reviewing one attempt say nothing about the next.
            ensure!(
                points < 0.0 || name.starts_with(&submission) || !is_download_name(name),
                "it awards points to {name}, which {submission} has replaced; delete the row, or name the new attempt"
            );
            ensure!(!reason.is_empty(), "the points for {name} have no reason");
            Ok(Adjustment { submission, points, reason: reason.to_owned(), is_late_penalty: false })
        };
        let rows = file.list_data_rows().into_iter().map(|row_index| {
            parse_row(row_index).with_context(|| format!("row {}", file.get_line_number(row_index)))
        });
        rows.collect::<Result<Vec<_>>>()
    };
    read_rows().with_context(|| format!("cannot use the adjustments {}", path.display()))
}

/// Accepts `3.125` in a comma-separated file, because [`write_adjustments`] produces that form.
/// It never produces trailing zeros, so `1.500` remains ambiguous.
fn parse_points(text: &str, delimiter: u8) -> Result<f64> {
    match text.parse::<f64>() {
        Ok(points) if delimiter == b',' && points.is_finite() && !text.ends_with('0') => Ok(points),
        _ => number::parse_unambiguous(text),
    }
}

/// Writes `adjustments`, except late penalties, which each run computes again.
pub(super) fn write_adjustments<'a>(
    path: &Path,
    adjustments: impl Iterator<Item = &'a Adjustment>,
) -> Result<()> {
    let mut rows = vec![HEADINGS.map(str::to_owned).to_vec()];
    let adjustments = adjustments.filter(|adjustment| !adjustment.is_late_penalty);
    rows.extend(adjustments.map(|Adjustment { submission, points, reason, .. }| {
        vec![submission.clone(), points.to_string(), reason.clone()]
    }));
    crate::files::write_atomically(path, &format_csv(&rows)?)
}
