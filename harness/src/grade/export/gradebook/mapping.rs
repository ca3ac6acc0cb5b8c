//! The mapping file, in which staff assign submissions to students.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::roster::Roster;
use crate::grade::csv_file::{CsvFile, format_csv};
use crate::grade::submission::format_suggestions;

const HEADINGS: [&str; 2] = ["submission", "student"];
/// The value of `student` that keeps a submission out of the gradebook.
const NO_STUDENT: &str = "-";

/// One row of a mapping file.
pub(super) struct Mapping {
    pub(super) submission: String,
    /// An index into the roster, or `None` to omit the submission.
    pub(super) student_index: Option<usize>,
}

/// Reads the rows that have a student. Each must denote exactly one student of `roster`.
pub(super) fn read_mappings(path: &Path, roster: &Roster) -> Result<Vec<Mapping>> {
    let (file, column_indices) = CsvFile::read_columns(path, HEADINGS)?;
    let mut mappings = Vec::new();
    for row_index in file.list_data_rows() {
        let [submission, student] = column_indices.map(|index| file.get_cell(row_index, index));
        let student_index = match student {
            "" => continue,
            NO_STUDENT => None,
            _ => Some(
                find_student(roster, student)
                    .with_context(|| format!("row {}", file.get_line_number(row_index)))?,
            ),
        };
        mappings.push(Mapping { submission: submission.to_owned(), student_index });
    }
    Ok(mappings)
}

fn find_student(roster: &Roster, reference: &str) -> Result<usize> {
    let mut indices = roster.find_by_reference(reference);
    // A suggestion can be copied as it is printed.
    indices.extend(roster.students.iter().position(|student| student.label == reference));
    indices.dedup();
    match indices[..] {
        [index] => Ok(index),
        [] => {
            let suggestions = format_suggestions(&roster.suggest_students(reference));
            bail!("no student has the ID, login, email or name {reference:?}{suggestions}")
        }
        _ => {
            let suggestions = format_suggestions(&roster.list_labels(&indices));
            bail!("{reference:?} denotes several students{suggestions}")
        }
    }
}

/// Formats a mapping file with a row for each submission name and its suggested students.
pub(super) fn format_template(unmatched: &[(&str, Vec<&str>)]) -> Result<Vec<u8>> {
    let mut rows = vec![HEADINGS.iter().chain(&["suggestions"]).map(|&text| text.into()).collect()];
    for (name, suggestions) in unmatched {
        rows.push(vec![(*name).to_owned(), String::new(), suggestions.join(" or ")]);
    }
    format_csv(&rows)
}
