//! Finds or adds the column that receives the scores, with its maximum and number format.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex_lite::Regex;

use super::roster::Roster;
use crate::grade::csv_file::CsvFile;
use crate::grade::number;
use crate::grade::submission::{compile_regex, normalize_name, split_words};

/// The headings of grade columns. Each has a `title`, and may have a `max`.
static HEADING_FORMATS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        // Canvas: `PA3 (771)`.
        r"^(?<title>.*) \(\d+\)$",
        // Blackboard, in any language: `PA3 [Total Pts: 20 Score] |88123`.
        r"^(?<title>.*) \[[^\[\]:]+:[^\d\]]*(?<max>\d[\d.,]*)[^\]]*\] *(?:\|\d+)?$",
        // Brightspace: `PA3 Points Grade <Numeric MaxPoints:20 Weight:5>`.
        r"^(?<title>.*) points grade(?: <[^>]*?max ?points: *(?<max>\d[\d.,]*)[^>]*>| <.*>)?$",
        // Blackboard's older exports: `PA3|88123`.
        r"^(?<title>.*?) *\|\d+$",
        // Moodle's grader report: `Assignment: PA3 (Real)`.
        r"^(?:[^:]+: )?(?<title>.*) \(real\)$",
    ]
    .map(compile_regex)
});
/// The headings of the grade and of its maximum in Moodle's grading worksheet, by language.
const MOODLE_HEADINGS: [[&str; 2]; 7] = [
    ["grade", "maximum grade"],
    ["bewertung", "bestwertung"],
    ["calificación", "calificación máxima"],
    ["note", "note maximale"],
    ["nota", "nota máxima"],
    ["voto", "voto massimo"],
    ["cijfer", "maximum cijfer"],
];
const BRIGHTSPACE_LAST_HEADING: &str = "end of line indicator";

/// The column that receives the scores.
pub(super) struct ScoreColumn {
    pub(super) index: usize,
    /// The assignment's title, normalized.
    pub(super) title: String,
    /// Whether the export lacks the column, so that it must be inserted before `index`.
    pub(super) is_new: bool,
    /// `None` if the export states no positive maximum.
    pub(super) max_points: Option<f64>,
    pub(super) decimal_separator: char,
    min_decimals: usize,
}

/// Returns the normalized title and the maximum in `heading`.
fn parse_heading(heading: &str) -> (String, Option<String>) {
    let heading = normalize_name(heading);
    match HEADING_FORMATS.iter().find_map(|format| format.captures(&heading)) {
        Some(fields) => (fields["title"].into(), fields.name("max").map(|max| max.as_str().into())),
        None => (heading, None),
    }
}

/// Returns the indices of the grade and its maximum, if `headings` are a Moodle worksheet's.
fn find_moodle_columns(headings: &[&str]) -> Option<(usize, usize)> {
    let find_heading = |text| headings.iter().position(|heading| normalize_name(heading) == text);
    MOODLE_HEADINGS.into_iter().find_map(|[grade, max]| find_heading(grade).zip(find_heading(max)))
}

/// Returns the indices of the `headings` that equal `title`, or else of those with that title.
pub(super) fn find_columns(headings: &[&str], title: &str) -> Vec<usize> {
    let title = normalize_name(title);
    let filter_headings = |get_key: fn(&str) -> String| -> Vec<_> {
        (0..headings.len()).filter(|&index| get_key(headings[index]) == title).collect()
    };
    let exact_matches = filter_headings(normalize_name);
    if exact_matches.is_empty() {
        return filter_headings(|heading| parse_heading(heading).0);
    }
    exact_matches
}

impl ScoreColumn {
    /// Selects `requested_title`. Without one, it selects `default_title`, the grade column of a
    /// Moodle worksheet, or a new column.
    pub(super) fn select(
        file: &CsvFile,
        roster: &Roster,
        requested_title: Option<&str>,
        default_title: &str,
    ) -> Result<Self> {
        let (headings, title) = (file.get_headings(), requested_title.unwrap_or(default_title));
        let (moodle_index, moodle_max_index) = find_moodle_columns(&headings).unzip();
        let existing_index = match find_columns(&headings, title)[..] {
            [index] => Some(index),
            [] if requested_title.is_none() => moodle_index,
            [] => bail!("no column is called {title:?}; pass one of {headings:?} to --column"),
            ref indices => {
                let matches: Vec<_> = indices.iter().map(|&index| headings[index]).collect();
                bail!("several columns are called {title:?}; pass one of {matches:?} to --column")
            }
        };
        let rows = file.list_data_rows();
        let list_cells = |index: usize| rows.iter().map(move |&row| file.get_cell(row, index));
        let own_cells: Vec<_> = existing_index.into_iter().flat_map(list_cells).collect();
        let heading_max = existing_index.and_then(|index| parse_heading(headings[index]).1);
        let max_text = match existing_index {
            Some(_) if existing_index == moodle_index => {
                let mut cells = moodle_max_index.into_iter().flat_map(list_cells);
                cells.find(|cell| !["", "-"].contains(cell))
            }
            Some(index) => roster.max_points_row.map(|row| file.get_cell(row, index)),
            None => None,
        };
        let max_text = max_text.filter(|text| !text.is_empty());
        let column_numbers = own_cells.iter().copied().chain(max_text);
        let detected_separator = number::detect_decimal_separator(column_numbers.clone())
            .or_else(|| number::detect_decimal_separator((0..headings.len()).flat_map(list_cells)))
            .or_else(|| number::detect_decimal_separator(heading_max.as_deref().into_iter()));
        let decimal_separator =
            detected_separator.unwrap_or(if file.delimiter == b';' { ',' } else { '.' });
        let parse_max = |text: &str| {
            detected_separator
                .and_then(|separator| number::parse_with_separator(text, separator))
                .map_or_else(|| number::parse_unambiguous(text), Ok)
                .context("the maximum of the score column is invalid")
        };
        let max_points = max_text.or(heading_max.as_deref()).map(parse_max).transpose()?;
        let decimal_counts = column_numbers
            .filter(|cell| number::parse_with_separator(cell, decimal_separator).is_some())
            .map(|cell| cell.split_once(decimal_separator).map_or("", |(_, fraction)| fraction))
            .map(|fraction| fraction.parse::<u32>().map_or(0, |_| fraction.len()));
        let is_last = |heading: &&str| split_words(heading).join(" ") == BRIGHTSPACE_LAST_HEADING;
        let new_index = headings.iter().position(is_last).unwrap_or(headings.len());
        Ok(Self {
            index: existing_index.unwrap_or(new_index),
            title: parse_heading(title).0,
            is_new: existing_index.is_none(),
            max_points: max_points.filter(|&points| points > 0.0),
            decimal_separator,
            min_decimals: decimal_counts.min().unwrap_or(0),
        })
    }

    /// Adds this column to `file`, with `max_score` as its maximum where the format records one.
    pub(super) fn insert_into(
        &self,
        file: &mut CsvFile,
        roster: &Roster,
        title: &str,
        max_score: f64,
    ) {
        let is_brightspace = self.index < file.get_headings().len();
        let heading = if is_brightspace {
            format!("{title} Points Grade <Numeric MaxPoints:{max_score}>")
        } else {
            title.to_owned()
        };
        file.insert_column(self.index, heading);
        if let Some(row_index) = roster.max_points_row {
            file.set_cell(row_index, self.index, self.format_points(max_score));
        }
    }

    pub(super) fn format_points(&self, points: f64) -> String {
        number::format_number(points, self.decimal_separator, self.min_decimals)
    }

    /// Classifies the current contents of one of this column's cells.
    pub(super) fn classify_cell(&self, cell: &str) -> CellContents {
        if let Some(points) = number::parse_with_separator(cell, self.decimal_separator) {
            return CellContents::Grade(Some(points));
        }
        let words = split_words(cell).join(" ");
        let has_digit = words.contains(|character: char| character.is_ascii_digit());
        let starts_with_digit = words.starts_with(|character: char| character.is_ascii_digit());
        match words.as_str() {
            "" | "needs grading" | "in progress" | "not graded" => CellContents::Empty,
            "a" | "b" | "c" | "d" | "f" | "mi" | "missing" => CellContents::Grade(None),
            _ if starts_with_digit || has_digit && words.starts_with("needs grading") => {
                CellContents::Grade(None)
            }
            _ => CellContents::Status,
        }
    }
}

/// What a cell of the score column contains before it is filled.
pub(super) enum CellContents {
    /// Nothing, or a platform's placeholder.
    Empty,
    /// An earlier grade, with its value if that is a plain number.
    Grade(Option<f64>),
    /// Other text, such as `EX`, `Excused` or a translation of it.
    Status,
}
