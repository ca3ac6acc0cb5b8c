//! Writes scores into a gradebook's own CSV export, and leaves every other byte unchanged.

mod column;
mod mapping;
mod matching;
mod roster;

use std::path::Path;

use anyhow::{Context, Result};

use crate::files;
use crate::grade::csv_file::CsvFile;
use crate::grade::score::rounded;
use crate::grade::submission::escape_name;
use column::{CellContents, ScoreColumn};
use mapping::Mapping;
use matching::Matching;
use roster::Roster;

/// A gradebook's export, with the column that receives the scores.
pub struct Gradebook {
    file: CsvFile,
    roster: Roster,
    column: ScoreColumn,
    /// The heading of the column, if it has to be added.
    default_title: String,
    mappings: Vec<Mapping>,
}

/// One submission's result.
pub struct GradebookScore<'a> {
    /// The submission's name.
    pub name: &'a str,
    /// The submission's identity key.
    pub identity: &'a str,
    /// `None` leaves the student's cell unchanged.
    pub score: Option<f64>,
}

/// The result of [`Gradebook::fill_scores`].
pub struct FilledGradebook {
    /// The file to import.
    pub csv: Vec<u8>,
    /// A line for each submission or student that staff should check.
    pub messages: Vec<String>,
    /// A mapping file for staff to complete, if any submission is unmatched.
    pub mapping_template: Option<Vec<u8>>,
}

impl Gradebook {
    /// Reads the export at `path`. Without `column`, the one called `default_title` is used or added.
    pub fn read(path: &Path, column: Option<&str>, default_title: &str) -> Result<Self> {
        let rank_header = |row: &[&str]| {
            let field_count = row.iter().filter_map(|cell| roster::classify_heading(cell)).count();
            let cell_count = row.iter().filter(|cell| !cell.is_empty()).count();
            // A title row such as `Course ID,CS 301` has neither the column nor a second field.
            (field_count > 0 && cell_count > 1).then(|| {
                let columns = column::find_columns(row, column.unwrap_or(default_title));
                field_count + usize::from(!columns.is_empty())
            })
        };
        let parse_export = || {
            let description = "a student's name, ID, login or email";
            let file = CsvFile::parse(&files::read(path)?, description, rank_header)?;
            let roster = Roster::read(&file);
            let column = ScoreColumn::select(&file, &roster, column, default_title)?;
            let default_title = default_title.to_owned();
            anyhow::Ok(Self { file, roster, column, default_title, mappings: Vec::new() })
        };
        parse_export().with_context(|| format!("cannot use the gradebook {}", path.display()))
    }

    /// Reads the mapping file at `path`, whose rows take precedence over download names.
    pub fn read_mappings(&mut self, path: &Path) -> Result<()> {
        self.mappings = mapping::read_mappings(path, &self.roster)
            .with_context(|| format!("cannot use the mapping file {}", path.display()))?;
        Ok(())
    }

    /// Fills in `scores`, scaled from `max_score` to the column's own maximum.
    pub fn fill_scores(self, scores: &[GradebookScore], max_score: f64) -> Result<FilledGradebook> {
        let Self { mut file, roster, column, default_title, mappings } = self;
        let submissions: Vec<_> = scores.iter().map(|score| (score.name, score.identity)).collect();
        let Matching { submission_by_student, unmatched, mut messages } =
            Matching::compute(&roster, &submissions, &mappings, &column.title);
        if file.has_legacy_encoding() {
            messages.push("note: the gradebook is not UTF-8, and was read as Windows-1252".into());
        }
        if column.is_new {
            column.insert_into(&mut file, &roster, &default_title, max_score);
            messages.push(format!("note: the column {default_title:?} was added to the gradebook"));
        } else if column.max_points.is_none() {
            messages.push(format!(
                "note: the gradebook states no maximum for the column, so it is out of {max_score}"
            ));
        }
        for (student_index, student) in roster.students.iter().enumerate() {
            let label = &student.label;
            let GradebookScore { name, score, .. } = match submission_by_student.get(&student_index)
            {
                Some(&Some(submission_index)) => &scores[submission_index],
                Some(None) => continue,
                None => {
                    messages.push(format!("unmatched: the student {label} has no submission"));
                    continue;
                }
            };
            let Some(score) = score else {
                messages.push(format!("unchanged: {label}, because {name} has no score"));
                continue;
            };
            let points = rounded(column.max_points.map_or(*score, |max| score / max_score * max));
            let cell = file.get_cell(student.row_index, column.index);
            let (old_text, new_text) = (escape_name(cell.as_bytes()), column.format_points(points));
            match column.classify_cell(cell) {
                CellContents::Empty => {}
                CellContents::Grade(Some(old_points)) if old_points == points => continue,
                CellContents::Grade(_) => {
                    messages
                        .push(format!("replaced: {label} had {old_text}, and now has {new_text}"));
                }
                CellContents::Status => {
                    messages
                        .push(format!("unchanged: {label} keeps {old_text} instead of {new_text}"));
                    continue;
                }
            }
            file.set_cell(student.row_index, column.index, new_text);
        }
        let mapping_template =
            (!unmatched.is_empty()).then(|| mapping::format_template(&unmatched)).transpose()?;
        Ok(FilledGradebook { csv: file.encode()?, messages, mapping_template })
    }
}
