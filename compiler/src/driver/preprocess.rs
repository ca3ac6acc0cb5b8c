//! Runs the C preprocessor, and maps positions in its output back to the files that it read.
//!
//! Its line markers (`# 12 "file"`) give the lines. It keeps no columns, so those are found by
//! laying a line of its output beside the original and matching their characters.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::error::Error;
use super::tool::Tool;
use super::{Host, MAX_INPUT_BYTES, paths};
use crate::syntax::{self, Excerpt, LineIndex, Location};

/// Longer lines keep the preprocessor's columns, since each look-up reads the whole line.
const LONGEST_MATCHED_LINE: usize = 4096;

#[derive(Debug, Args)]
#[command(next_help_heading = "Preprocessor")]
pub struct PreprocessOptions {
    /// Run the C preprocessor first
    #[arg(long)]
    pub cpp: bool,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", requires = "cpp")]
    macros: Vec<OsString>,
    /// Look for included files in DIR
    #[arg(short = 'I', value_name = "DIR", requires = "cpp")]
    folders: Vec<PathBuf>,
}

/// The preprocessor's output for the file at `path`. If the preprocessor cannot read the file's
/// encoding, `decoded_text` is its contents in UTF-8.
pub fn run(
    path: &Path,
    decoded_text: Option<&[u8]>,
    options: &PreprocessOptions,
    host: &mut dyn Host,
) -> Result<Vec<u8>, Error> {
    // C's headers are not USC, and `linux` and `unix` are names like any other.
    let mut args =
        ["-x", "c", "-undef", "-nostdinc", "-Wno-trigraphs"].map(OsString::from).to_vec();
    args.extend(options.macros.iter().flat_map(|it| ["-D".into(), it.clone()]));
    args.extend(options.folders.iter().flat_map(|it| ["-I".into(), paths::argument(it).into()]));
    if let Some(text) = decoded_text {
        let copy = host.scratch_folder().map_err(Error::Scratch)?.join("decoded-source");
        // Three-digit octal escapes are unambiguous whatever byte follows them.
        let bytes = path.as_os_str().as_encoded_bytes().iter();
        let name: String = bytes.map(|byte| format!("\\{byte:03o}")).collect();
        let contents = [format!("#line 1 \"{name}\"\n").as_bytes(), text].concat();
        host.write(&copy, contents).map_err(Error::Scratch)?;
        let directory = path.parent().filter(|it| !it.as_os_str().is_empty());
        let directory = paths::argument(directory.unwrap_or(Path::new(".")));
        args.extend(["-iquote".into(), directory.into(), copy.into()]);
    } else {
        args.push(paths::argument(path).into());
    }
    Tool::preprocessor(host)?.run("preprocess", args, host)
}

/// Where each line of preprocessed text came from.
#[derive(Default)]
pub struct LineMap {
    files: IndexMap<PathBuf, (Vec<u8>, LineIndex)>,
    markers: Vec<Marker>,
}

/// From line `from` of the text onwards, lines come from `file`, beginning with its line `line`.
struct Marker {
    from: u32,
    file: usize,
    line: u32,
}

impl LineMap {
    /// Takes the directives out of the preprocessor's output, and gives the rest with its map.
    pub fn new(
        output: &[u8],
        main_file: &Path,
        host: &mut dyn Host,
    ) -> Result<(Vec<u8>, LineMap), Error> {
        let (mut text, mut map, mut from) = (Vec::new(), LineMap::default(), 1);
        for line in output.split_inclusive(|&byte| byte == b'\n') {
            if let Some((line, path)) = marker(line) {
                let entry = map.files.entry(path);
                map.markers.push(Marker { from, file: entry.index(), line });
                if let Entry::Vacant(entry) = entry {
                    let path = entry.key();
                    let contents =
                        host.is_file(path).then(|| host.read(path, MAX_INPUT_BYTES).ok());
                    let contents = contents.flatten().unwrap_or_default();
                    if syntax::is_utf16(&contents) && path != main_file {
                        return Err(Error::Utf16Include(path.clone()));
                    }
                    let contents = syntax::decode_source(contents);
                    let lines = LineIndex::new(&contents);
                    entry.insert((contents, lines));
                }
            } else {
                text.extend(if line.starts_with(b"#pragma") { b"\n" } else { line });
                from += 1;
            }
        }
        Ok((text, map))
    }

    /// The files that the line markers name.
    pub fn list_files(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    /// The original of a place in the preprocessed text.
    pub fn original<'a>(&'a self, place: Excerpt<'a>) -> Excerpt<'a> {
        let Location { line, column } = place.location;
        let before = &self.markers[..self.markers.partition_point(|marker| marker.from <= line)];
        let Some(marker) = before.last() else { return place };
        let (path, (contents, lines)) = self.files.get_index(marker.file).expect("it was entered");
        let line = marker.line.saturating_add(line - marker.from);
        // `#line` can name a line or a file that is not there.
        let is_there = !contents.is_empty() && (1..=lines.count()).contains(&line);
        let (text, column) = match is_there.then(|| lines.text(contents, line)) {
            Some(text) if text == place.text => (text, column),
            Some(text) if text.len().max(place.text.len()) <= LONGEST_MATCHED_LINE => (
                text,
                matching_offset(place.text, column.saturating_sub(1) as usize, text) as u32 + 1,
            ),
            _ => (place.text, column),
        };
        Excerpt { path, location: Location { line, column }, text }
    }
}

/// The line and the file that a marker names.
fn marker(line: &[u8]) -> Option<(u32, PathBuf)> {
    let line = line.strip_prefix(b"# ")?;
    let (number, quoted) = line.split_at(memchr::memmem::find(line, b" \"")?);
    let (mut name, mut rest) = (Vec::new(), &quoted[2..]);
    loop {
        let (byte, length) = match *rest {
            [b'"', ..] => break,
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high & 7) << 6 | (middle & 7) << 3 | low & 7, 4)
            }
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return None,
        };
        name.push(byte);
        rest = &rest[length..];
    }
    Some((str::from_utf8(number).ok()?.parse().ok()?, paths::from_bytes(&name).into()))
}

/// The offset in `original` of what stands at `offset` in `expanded`. For what a macro made, it is
/// that of the macro's name.
fn matching_offset(expanded: &[u8], offset: usize, original: &[u8]) -> usize {
    let (made, written) = (words(expanded), words(original));
    let wanted = made.starts.partition_point(|&start| start <= offset).saturating_sub(1);
    if offset >= expanded.trim_ascii_end().len() || made.starts.is_empty() {
        return original.trim_ascii_end().len();
    }
    let changes =
        similar::capture_diff_slices(similar::Algorithm::Myers, &made.texts, &written.texts);
    let change = changes.iter().find(|change| change.old_range().contains(&wanted));
    let (word, within) = match change {
        Some(&similar::DiffOp::Equal { old_index, new_index, .. }) => {
            (new_index + wanted - old_index, offset.saturating_sub(made.starts[wanted]))
        }
        _ => (change.map_or(0, |change| change.new_range().start), 0),
    };
    written.starts.get(word).map_or(0, |start| (start + within).min(original.len()))
}

/// The names, numbers, strings and other single characters of a line, outside its comments.
#[derive(Default)]
struct Words<'a> {
    starts: Vec<usize>,
    texts: Vec<&'a [u8]>,
}

fn words(line: &[u8]) -> Words<'_> {
    let (mut words, mut start) = (Words::default(), 0);
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    while let rest @ [first, ..] = &line[start..] {
        let through = |from: usize, end: &[u8]| {
            memchr::memmem::find(&rest[from..], end).map_or(rest.len(), |at| from + at + end.len())
        };
        let (length, counts) = match rest {
            [b'/', b'/', ..] => break,
            [b'/', b'*', ..] => (through(2, b"*/"), false),
            [b'"', ..] => (through(1, b"\""), true),
            [b'\'', _, b'\'', ..] => (3, true),
            _ => (rest.iter().take_while(is_name).count().max(1), !first.is_ascii_whitespace()),
        };
        if counts {
            words.starts.push(start);
            words.texts.push(&rest[..length]);
        }
        start += length;
    }
    words
}
