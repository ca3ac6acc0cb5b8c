//! Untrusted bytes as text that is safe in a terminal, JSON and XML; line endings; lengths of time.

use std::fmt::Write;
use std::time::Duration;

const EXCERPT_LINES: usize = 8;
/// How much of one line is worth showing.
pub const LINE_BYTES: usize = 200;

/// Spells out control characters, invisible characters and bytes that are not UTF-8.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ' '..='~' => text.push(character),
                '\0'..='\x7f' => text.extend((character as u8).escape_ascii().map(char::from)),
                _ => text.extend(character.escape_debug()),
            }
        }
        _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}

/// Like [`escape`], but line breaks stay.
pub fn escape_lines(bytes: &[u8]) -> String {
    let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').map(escape).collect();
    lines.join("\n")
}

/// The first few lines of what a program printed, escaped.
pub fn excerpt(bytes: &[u8]) -> String {
    let mut lines = bytes.trim_ascii_end().split(|&byte| byte == b'\n');
    let first = lines.by_ref().take(EXCERPT_LINES);
    let mut shown: Vec<_> = first.map(|line| clip(line, escape)).collect();
    shown.extend(lines.next().map(|_| "…".to_owned()));
    shown.join("\n")
}

/// Shows the start of a line, marking the cut if there is one.
pub fn clip(line: &[u8], show: impl Fn(&[u8]) -> String) -> String {
    if line.len() > LINE_BYTES { show(&line[..LINE_BYTES]) + "…" } else { show(line) }
}

/// Joins words into a line that a POSIX shell splits into the same words.
pub fn shell_line<S: AsRef<str>>(words: &[S]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let line = quoter.join(words.iter().map(AsRef::as_ref));
    line.expect("only a NUL can be refused, and it is allowed")
}

/// Reads a length of time such as `8h` or `1m 30s`. A bare number counts seconds.
pub fn duration(text: &str) -> anyhow::Result<Duration> {
    let length = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    };
    let year = Duration::from_secs(365 * 24 * 3600);
    anyhow::ensure!(
        !length.is_zero() && length <= year,
        "it must be above zero and at most a year"
    );
    Ok(length)
}

/// Drops a leading UTF-8 byte order mark.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes)
}

/// Whether any line ends in CR LF.
pub fn has_crlf(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"\r\n").is_some()
}

/// Turns each CR LF into LF.
pub fn with_lf(bytes: &[u8]) -> Vec<u8> {
    let kept = |&(at, _): &(usize, &u8)| !bytes[at..].starts_with(b"\r\n");
    let bytes = bytes.iter().enumerate().filter(kept);
    bytes.map(|(_, &byte)| byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_whatever_could_steer_a_terminal_or_break_xml() {
        assert_eq!(escape(b"a\x1b[2J\r\0\xff\\\""), r#"a\x1b[2J\r\x00\xff\""#);
        assert_eq!(escape("é\u{202e}\u{ffff}\u{9b}".as_bytes()), r"é\u{202e}\u{ffff}\u{9b}");
    }

    #[test]
    fn an_excerpt_is_bounded_both_ways() {
        let flood = ("x".repeat(1000) + "\n").repeat(1000);
        let line = "x".repeat(LINE_BYTES) + "…\n";
        assert_eq!(excerpt(flood.as_bytes()), line.repeat(EXCERPT_LINES) + "…");
    }

    #[test]
    fn a_lone_carriage_return_is_not_a_line_ending() {
        assert_eq!(with_lf(b"a\r\nb\rc\r\n"), b"a\nb\rc\n");
    }
}
