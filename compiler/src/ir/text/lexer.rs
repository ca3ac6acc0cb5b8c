//! Splits IR text into tokens.

use std::borrow::Cow;

use super::{ParseError, Parsed, is_name_byte};
use crate::ir::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a type or a number.
    Word,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `name:`
    Label,
    /// `"text"`
    String,
    /// `!name`, `#0` or `^0`: a reference to metadata, attributes or a summary.
    Annotation,
    Punctuation,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// The token as written, less the colon of a label.
    pub text: &'a str,
    pub origin: Origin,
    pub starts_line: bool,
}

impl<'a> Token<'a> {
    pub fn error<T>(self, message: impl Into<String>) -> Parsed<T> {
        Err(ParseError { origin: self.origin, message: message.into() })
    }

    /// A name without its `%` or `@`, or a string, as written.
    fn body(self) -> &'a str {
        if matches!(self.kind, Kind::Local | Kind::Global) { &self.text[1..] } else { self.text }
    }

    /// Whether this names a value or block by its position alone.
    pub fn is_numbered(self) -> bool {
        self.body().bytes().all(|byte| byte.is_ascii_digit())
    }

    /// The name that the token spells.
    pub fn name(self) -> Cow<'a, str> {
        if self.body().starts_with('"') {
            Cow::Owned(String::from_utf8_lossy(&self.bytes()).into_owned())
        } else {
            Cow::Borrowed(self.body())
        }
    }

    /// The bytes between the token's quotes, with escapes decoded.
    pub fn bytes(self) -> Vec<u8> {
        let mut rest = self.body().trim_matches('"');
        let mut bytes = Vec::with_capacity(rest.len());
        while let Some((plain, escape)) = rest.split_once('\\') {
            let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.extend(plain.bytes().chain([code.unwrap_or(b'\\')]));
            rest = match code {
                Some(_) => &escape[2..],
                None => escape.strip_prefix('\\').unwrap_or(escape),
            };
        }
        bytes.extend(rest.bytes());
        bytes
    }
}

/// Every token of `text`, then one of kind `End`.
pub fn tokenize(text: &str) -> Parsed<Vec<Token<'_>>> {
    let bytes = text.as_bytes();
    let mut tokens = Vec::new();
    let mut at = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut starts_line = true;
    while let Some(&first) = bytes.get(at) {
        let origin = Origin(at as u32);
        let (kind, end) = match first {
            b' ' | b'\t' | b'\r' | b'\n' => {
                starts_line |= matches!(first, b'\r' | b'\n');
                at += 1;
                continue;
            }
            b';' => {
                at += memchr::memchr2(b'\r', b'\n', &bytes[at..]).unwrap_or(bytes.len() - at);
                continue;
            }
            b'%' => (Kind::Local, name_end(bytes, at + 1)?),
            b'@' => (Kind::Global, name_end(bytes, at + 1)?),
            b'!' => (Kind::Annotation, word_end(bytes, at + 1)),
            b'#' | b'^' => (Kind::Annotation, name_end(bytes, at + 1)?),
            b'"' => (Kind::String, name_end(bytes, at)?),
            _ if is_name_byte(first) => (Kind::Word, word_end(bytes, at)),
            _ if first.is_ascii_punctuation() => (Kind::Punctuation, at + 1),
            _ => {
                return Err(ParseError {
                    origin,
                    message: format!("unexpected byte {first:#04x}"),
                });
            }
        };
        let is_label = matches!(kind, Kind::Word | Kind::String) && bytes.get(end) == Some(&b':');
        let kind = if is_label { Kind::Label } else { kind };
        if tokens.try_reserve(2).is_err() {
            return Err(ParseError { origin, message: "there is not enough memory".into() });
        }
        tokens.push(Token { kind, text: &text[at..end], origin, starts_line });
        at = end + usize::from(is_label);
        starts_line = false;
    }
    tokens.push(Token { kind: Kind::End, text: "", origin: Origin(at as u32), starts_line: true });
    Ok(tokens)
}

fn word_end(bytes: &[u8], start: usize) -> usize {
    // The plus sign is that of an exponent.
    start + bytes[start..].iter().take_while(|&&byte| is_name_byte(byte) || byte == b'+').count()
}

fn name_end(bytes: &[u8], start: usize) -> Parsed<usize> {
    let (end, message) = if bytes.get(start) == Some(&b'"') {
        let length = memchr::memchr(b'"', &bytes[start + 1..]);
        (length.map(|length| start + length + 2), "this quote is never closed")
    } else {
        (Some(word_end(bytes, start)).filter(|&end| end > start), "expected a name")
    };
    end.ok_or_else(|| ParseError { origin: Origin(start as u32), message: message.into() })
}
