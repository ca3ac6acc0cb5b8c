//! Positions in a source file. The tree keeps byte offsets; lines are worked out only when shown.

use std::fmt;
use std::path::Path;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The offset of a byte in the source, or of the source's end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pos(pub u32);

impl Pos {
    /// Where the text of `source` begins: after its byte order mark, if it has one.
    pub(super) fn start_of(source: &[u8]) -> Self {
        Self(if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() as u32 } else { 0 })
    }

    /// The offset, as an index into the source.
    pub fn offset(self) -> usize {
        self.0 as usize
    }
}

/// A line and a column, both counted from 1. Every byte is one column. Shown as `LINE:COLUMN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// A place in a file, with the line that it is on.
#[derive(Clone, Copy, Debug)]
pub struct Excerpt<'a> {
    /// The file.
    pub path: &'a Path,
    /// The place.
    pub location: Location,
    /// The line, without its LF.
    pub text: &'a [u8],
}

impl Excerpt<'_> {
    /// `PATH:LINE:COLUMN`.
    pub fn to_bytes(self) -> Vec<u8> {
        [self.path.as_os_str().as_encoded_bytes(), format!(":{}", self.location).as_bytes()]
            .concat()
    }
}

/// Turns the positions of one source into lines and columns.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<Pos>,
}

impl LineIndex {
    /// Finds the lines of `source`.
    pub fn new(source: &[u8]) -> Self {
        let later_starts =
            memchr::memchr_iter(b'\n', source).map_while(|at| u32::try_from(at + 1).ok().map(Pos));
        Self { starts: std::iter::once(Pos::start_of(source)).chain(later_starts).collect() }
    }

    /// The line and column of `pos`.
    pub fn locate(&self, pos: Pos) -> Location {
        let line = self.starts[1..].partition_point(|&start| start <= pos);
        Location { line: line as u32 + 1, column: pos.0.saturating_sub(self.starts[line].0) + 1 }
    }

    /// How many lines there are, counting what follows the last LF.
    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// The text of a line of `source`, without its LF.
    pub fn text<'src>(&self, source: &'src [u8], line: u32) -> &'src [u8] {
        let start = self.starts[line as usize - 1].offset();
        let end = self.starts.get(line as usize).map_or(source.len(), |next| next.offset() - 1);
        &source[start..end]
    }
}
