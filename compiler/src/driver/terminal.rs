//! Keeps control sequences in quoted source text, file names and tool output off a terminal.

use std::io::{self, IsTerminal, Write};

/// The start of Unicode's Control Pictures block, which has a glyph for each C0 control character.
const CONTROL_PICTURES: u32 = 0x2400;

/// A writer that replaces control characters if its stream is a terminal. Any other stream gets
/// the original bytes, because the course's tests compare diagnostics byte for byte.
pub struct TerminalFilter<W: Write> {
    stream: W,
    is_terminal: bool,
    /// The incomplete last line, which may end inside a character or a CR LF pair.
    pending_line: Vec<u8>,
}

impl<W: Write + IsTerminal> TerminalFilter<W> {
    /// Wraps `stream`.
    pub fn new(stream: W) -> Self {
        TerminalFilter { is_terminal: stream.is_terminal(), stream, pending_line: Vec::new() }
    }
}

impl<W: Write> TerminalFilter<W> {
    fn write_pending(&mut self, byte_count: usize) -> io::Result<()> {
        let text = replace_control_characters(self.pending_line.drain(..byte_count).as_slice());
        self.stream.write_all(text.as_bytes())
    }
}

impl<W: Write> Write for TerminalFilter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_terminal {
            return self.stream.write(bytes);
        }
        let start = self.pending_line.len();
        self.pending_line.extend(bytes);
        if let Some(line_end) = memchr::memrchr(b'\n', bytes) {
            self.write_pending(start + line_end + 1)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_pending(self.pending_line.len())?;
        self.stream.flush()
    }
}

/// Each replacement is one column wide, so a caret stays under its token.
fn replace_control_characters(bytes: &[u8]) -> String {
    let replace = |character: char| match character {
        '\t' | '\n' => character,
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + u32::from(character)).unwrap_or('?'),
        // DEL, the C1 controls, and the bidirectional overrides and isolates.
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            char::REPLACEMENT_CHARACTER
        }
        _ => character,
    };
    String::from_utf8_lossy(bytes).replace("\r\n", "\n").chars().map(replace).collect()
}
