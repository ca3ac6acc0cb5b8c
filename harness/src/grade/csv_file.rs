//! Reads CSV files as spreadsheets save them, edits single cells, and formats new files.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use csv_core::ReadFieldResult;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// In ascending order of preference.
const DELIMITERS: [u8; 4] = *b"|\t;,";

/// A CSV file with a header row. Edits change only the bytes of the edited cells.
pub(super) struct CsvFile {
    /// The decoded contents, with the byte order mark if there is one.
    text: String,
    encoding: &'static Encoding,
    pub(super) delimiter: u8,
    rows: Vec<Vec<Cell>>,
    pub(super) header_index: usize,
    /// New values, by row index and column index.
    edits: BTreeMap<(usize, usize), String>,
    /// The index of a column that the original file does not have.
    inserted_column: Option<usize>,
}

struct Cell {
    /// Unquoted and trimmed.
    value: String,
    /// The location in `CsvFile::text`, with quotes and without the delimiter.
    span: Range<usize>,
}

impl CsvFile {
    /// Reads a UTF-8 or UTF-16 file whose header has each of the lowercase `headings` once.
    /// Returns the file and the column index of each heading.
    pub(super) fn read_columns<const N: usize>(
        path: &Path,
        headings: [&str; N],
    ) -> Result<(Self, [usize; N])> {
        let find_columns = |row: &[&str], heading: &str| -> Vec<usize> {
            (0..row.len()).filter(|&index| row[index].eq_ignore_ascii_case(heading)).collect()
        };
        let description = format!("the columns {}", headings.join(", "));
        let file = Self::parse(&crate::files::read(path)?, &description, |row| {
            headings.iter().all(|heading| !find_columns(row, heading).is_empty()).then_some(0)
        })?;
        ensure!(!file.has_legacy_encoding(), "it is not UTF-8; save it as \"CSV UTF-8\"");
        let mut column_indices = [0; N];
        for (heading, column_index) in headings.iter().zip(&mut column_indices) {
            let [index] = find_columns(&file.get_headings(), heading)[..] else {
                bail!("the header has the column {heading:?} more than once");
            };
            *column_index = index;
        }
        Ok((file, column_indices))
    }

    /// Parses `bytes`. The header is the first row with the highest `rank_header`, and
    /// `header_description` completes the error for a file in which no row has a rank.
    pub(super) fn parse(
        bytes: &[u8],
        header_description: &str,
        rank_header: impl Fn(&[&str]) -> Option<usize>,
    ) -> Result<Self> {
        // Windows-1252 maps every byte, so a file in any legacy encoding is written back intact.
        let default_encoding = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
        let encoding = Encoding::for_bom(bytes).map_or(default_encoding, |(encoding, _)| encoding);
        let text = encoding
            .decode_without_bom_handling_and_without_replacement(bytes)
            .with_context(|| format!("it is not valid {}", encoding.name()))?
            .into_owned();
        ensure!(!text.contains('\0'), "it is not a text file; save it as \"CSV UTF-8\"");
        let candidates = DELIMITERS.into_iter().filter_map(|delimiter| {
            let (rows, unclosed_row) = split_rows(&text, delimiter);
            let ranks = rows
                .iter()
                .enumerate()
                .rev()
                .filter_map(|(index, row)| Some((rank_header(&get_values(row))?, index)));
            let (rank, header_index) = ranks.max_by_key(|&(rank, _)| rank)?;
            Some(((rank, rows[header_index].len()), delimiter, rows, header_index, unclosed_row))
        });
        let (_, delimiter, rows, header_index, unclosed_row) = candidates
            .max_by_key(|candidate| candidate.0)
            .with_context(|| format!("no row is a header with {header_description}"))?;
        let (edits, inserted_column) = Default::default();
        let file = Self { text, encoding, delimiter, rows, header_index, edits, inserted_column };
        if let Some(row_index) = unclosed_row {
            bail!("a quote in row {} is never closed", file.get_line_number(row_index));
        }
        let column_count = file.rows[header_index].len();
        for row_index in file.list_data_rows() {
            ensure!(
                file.rows[row_index].iter().skip(column_count).all(|cell| cell.value.is_empty()),
                "row {} has more cells than the header; quote any cell that contains {:?}",
                file.get_line_number(row_index),
                char::from(delimiter)
            );
        }
        Ok(file)
    }

    /// Returns whether the file is neither UTF-8 nor UTF-16, and was decoded as Windows-1252.
    pub(super) fn has_legacy_encoding(&self) -> bool {
        self.encoding == WINDOWS_1252
    }

    pub(super) fn get_headings(&self) -> Vec<&str> {
        get_values(&self.rows[self.header_index])
    }

    /// Returns the indices of the rows below the header, except empty rows and repeated headers.
    pub(super) fn list_data_rows(&self) -> Vec<usize> {
        let headings = self.get_headings();
        let has_data = |&row_index: &usize| {
            let values = get_values(&self.rows[row_index]);
            values != headings && values.iter().any(|value| !value.is_empty())
        };
        (self.header_index + 1..self.rows.len()).filter(has_data).collect()
    }

    /// Returns a cell's original value, which is empty past the end of a short row.
    pub(super) fn get_cell(&self, row_index: usize, column_index: usize) -> &str {
        self.rows[row_index].get(column_index).map_or("", |cell| &cell.value)
    }

    /// Returns the line, counted from 1, on which a row starts.
    pub(super) fn get_line_number(&self, row_index: usize) -> usize {
        let preceding_text = &self.text[..self.rows[row_index][0].span.start];
        1 + preceding_text.matches('\n').count().max(preceding_text.matches('\r').count())
    }

    pub(super) fn set_cell(&mut self, row_index: usize, column_index: usize, value: String) {
        self.edits.insert((row_index, column_index), value);
    }

    /// Inserts an empty column before `column_index`. A file supports one such insertion.
    pub(super) fn insert_column(&mut self, column_index: usize, heading: String) {
        for row_index in self.list_data_rows().into_iter().chain([self.header_index]) {
            self.set_cell(row_index, column_index, String::new());
            let row = &mut self.rows[row_index];
            if column_index <= row.len() {
                let offset = row
                    .get(column_index)
                    .map_or(row[row.len() - 1].span.end, |next| next.span.start);
                row.insert(column_index, Cell { value: String::new(), span: offset..offset });
            }
        }
        self.set_cell(self.header_index, column_index, heading);
        self.inserted_column = Some(column_index);
    }

    /// Returns the original bytes with the edits applied.
    pub(super) fn encode(&self) -> Result<Vec<u8>> {
        let delimiter = char::from(self.delimiter);
        let is_quoted = |cell: &Cell| self.text[cell.span.clone()].starts_with('"');
        let (mut output, mut copied_length) = (String::new(), 0);
        for (&(row_index, column_index), value) in &self.edits {
            let row = &self.rows[row_index];
            let row_end = row[row.len() - 1].span.end;
            let cell = row.get(column_index);
            let span = cell.map_or(row_end..row_end, |cell| cell.span.clone());
            let is_new = cell.is_none() || self.inserted_column == Some(column_index);
            let had_quotes = if is_new {
                row.iter().filter(|cell| !cell.span.is_empty()).all(is_quoted)
            } else {
                cell.is_some_and(is_quoted)
            };
            let needs_quotes = had_quotes || value.contains([delimiter, '"', '\r', '\n']);
            let is_before_cell = column_index + 1 < row.len();
            output += &self.text[copied_length..span.start];
            if is_new && !is_before_cell {
                let delimiter_count = (column_index + 1).saturating_sub(row.len()).max(1);
                output.extend(std::iter::repeat_n(delimiter, delimiter_count));
            }
            output += &if needs_quotes { quote_cell(value) } else { value.clone() };
            output.extend((is_new && is_before_cell).then_some(delimiter));
            copied_length = span.end;
        }
        output += &self.text[copied_length..];
        if self.encoding == UTF_16LE {
            return Ok(output.encode_utf16().flat_map(u16::to_le_bytes).collect());
        } else if self.encoding == UTF_16BE {
            return Ok(output.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        let (bytes, _, has_unmappable) = self.encoding.encode(&output);
        ensure!(!has_unmappable, "its encoding cannot represent the new heading; save it as UTF-8");
        Ok(bytes.into_owned())
    }
}

fn get_values(row: &[Cell]) -> Vec<&str> {
    row.iter().map(|cell| cell.value.as_str()).collect()
}

fn quote_cell(value: &str) -> String {
    format!("\"{}\"", value.replace('"', "\"\""))
}

/// Returns the rows of `text`, and the index of the first row with an unbalanced quote.
fn split_rows(text: &str, delimiter: u8) -> (Vec<Vec<Cell>>, Option<usize>) {
    let mut reader = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
    // With a final line break, only a cell with an unclosed quote is left incomplete.
    let input = format!("{text}\n");
    let mut buffer = vec![0; input.len()];
    let (mut rows, mut row, mut unclosed_row) = (Vec::new(), Vec::new(), None);
    let mut offset = text.len() - text.trim_start_matches('\u{feff}').len();
    while offset < input.len() {
        let (result, read_count, value_length) =
            reader.read_field(&input.as_bytes()[offset..], &mut buffer);
        let end = offset + read_count - 1;
        let mut source = &input[offset..end];
        if row.is_empty() {
            source = source.trim_start_matches(['\r', '\n']);
        }
        offset += read_count;
        let value = String::from_utf8_lossy(&buffer[..value_length]);
        let is_complete = matches!(result, ReadFieldResult::Field { .. });
        if !is_complete && source.is_empty() {
            break;
        }
        // An unclosed quote also ends at the opening quote of a cell in a later row.
        let absorbs_rows = value.contains(['\r', '\n'])
            && source.trim_end() != quote_cell(value.trim_end())
            && source != quote_cell(&value);
        if !is_complete || absorbs_rows {
            unclosed_row.get_or_insert(rows.len());
        }
        let value = value.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').to_owned();
        row.push(Cell { value, span: end - source.len()..end });
        if result != (ReadFieldResult::Field { record_end: false }) {
            rows.push(std::mem::take(&mut row));
        }
    }
    (rows, unclosed_row)
}

/// Formats a new CSV file. A cell that a spreadsheet would evaluate is prefixed with `'`.
pub(super) fn format_csv(rows: &[Vec<String>]) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.iter().map(|cell| {
            let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@'])
                && cell.len() > 1
                && !cell.parse().is_ok_and(f64::is_finite);
            if is_formula { format!("'{cell}") } else { cell.clone() }
        }))?;
    }
    Ok(writer.into_inner()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_file(text: &str) -> Result<CsvFile> {
        CsvFile::parse(text.as_bytes(), "id", |row| row.contains(&"id").then_some(0))
    }

    #[test]
    fn edits_preserve_all_other_bytes() {
        for (original, expected) in [
            ("id,n\r\n\r\n\"a\r\nb\",\r\n c ,1", "id,n\r\n\r\n\"a\r\nb\",\"2,5\"\r\n c ,1"),
            ("\u{feff}id;n\ra;\"\"\r", "\u{feff}id;n\ra;\"2,5\"\r"),
            ("id\tn\na", "id\tn\na\t2,5"),
        ] {
            let mut file = parse_file(original).unwrap();
            assert_eq!(file.encode().unwrap(), original.as_bytes());
            file.set_cell(1, 1, "2,5".into());
            assert_eq!(file.encode().unwrap(), expected.as_bytes());
        }
    }

    #[test]
    fn inserts_column_into_rows_of_any_length() {
        for (column_index, expected) in [
            (2, "id,n,new,end\na,,,\nb,,\nc,1,\n\"d\",\"\",\"\",\"#\"\n"),
            (3, "id,n,end,new\na,,,\nb,,,\nc,1,,\n\"d\",\"\",\"#\",\"\"\n"),
        ] {
            let mut file = parse_file("id,n,end\na,,\nb\nc,1\n\"d\",\"\",\"#\"\n").unwrap();
            file.insert_column(column_index, "new".into());
            assert_eq!(String::from_utf8(file.encode().unwrap()).unwrap(), expected);
        }
    }

    #[test]
    fn rejects_quote_that_absorbs_later_rows() {
        for text in ["id,n\na,\"x\nb,y\n", "id,n\na,\"x\nb,\"y\"\n", "id,n\na,\""] {
            let error = parse_file(text).err().unwrap();
            assert_eq!(error.to_string(), "a quote in row 2 is never closed");
        }
    }
}
