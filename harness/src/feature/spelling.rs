//! Finds the features that the tree does not keep: parentheses, quotes, comments and odd bytes.

use uscc::syntax::ast::Precedence;

use super::{Feature, Features};

/// The features in the spelling of a valid program.
pub fn features(source: &[u8]) -> Features {
    let mut found = Features::new();
    if source.starts_with(b"\xEF\xBB\xBF") || source.contains(&0) {
        found |= Feature::OddFile;
    }
    let mut levels = Levels::default();
    let mut rest = source;
    while !rest.is_empty() {
        let length = match rest {
            [b'/', b'/', ..] => comment(rest, &mut found),
            [b'"', ..] => string(rest, &mut found),
            [b'\'', ..] => character(rest, &mut found),
            _ => levels.token(rest),
        };
        rest = &rest[length.min(rest.len())..];
    }
    if levels.were_mixed {
        found |= Feature::MixedPrecedence;
    }
    if levels.deepest > super::structure::EXTREME_DEPTH {
        found |= Feature::ExtremeNesting;
    }
    found
}

fn comment(rest: &[u8], found: &mut Features) -> usize {
    let Some(length) = memchr::memchr(b'\n', rest) else {
        *found |= Feature::OddFile;
        return rest.len();
    };
    let text = rest[..length].trim_ascii_end();
    if text.ends_with(b"\\") || text.ends_with(b"??/") || text.contains(&b'\r') {
        *found |= Feature::OddCharacters;
    }
    length
}

fn string(rest: &[u8], found: &mut Features) -> usize {
    let text = rest[1..].split(|&byte| byte == b'"').next().unwrap_or_default();
    if text.contains(&b'\n') {
        *found |= Feature::OddFile;
    }
    let is_trigraph = |run: &[u8]| run.starts_with(b"??") && b"=/'()!<>-".contains(&run[2]);
    if text.contains(&b'\r') || text.windows(3).any(is_trigraph) {
        *found |= Feature::OddCharacters;
    }
    text.len() + 2
}

fn character(rest: &[u8], found: &mut Features) -> usize {
    *found |= Feature::CharConstants;
    match rest {
        [_, b'\\', b'n' | b't', b'\'', ..] => return 4,
        [_, b'\\' | b'\'' | b'\r' | 128.., ..] => *found |= Feature::OddCharacters,
        _ => {}
    }
    3
}

/// The levels of precedence met in the present expression, and in those that enclose it.
#[derive(Default)]
struct Levels {
    present: u8,
    enclosing: Vec<u8>,
    were_mixed: bool,
    deepest: usize,
}

impl Levels {
    const NOT: u8 = Precedence::Product as u8 + 1;

    /// Takes in one operator, or else one byte, and gives its length.
    fn token(&mut self, rest: &[u8]) -> usize {
        let (level, length) = match rest {
            [b'+', b'+', ..] | [b'-', b'-' | b'0'..=b'9', ..] => return 2,
            [b'|', b'|', ..] => (Precedence::Or as u8, 2),
            [b'&', b'&', ..] => (Precedence::And as u8, 2),
            [b'=' | b'!', b'=', ..] => (Precedence::Comparison as u8, 2),
            [b'<' | b'>', ..] => (Precedence::Comparison as u8, 1),
            [b'+' | b'-', ..] => (Precedence::Sum as u8, 1),
            [b'*' | b'/' | b'%', ..] => (Precedence::Product as u8, 1),
            [b'!', ..] => (Self::NOT, 1),
            _ => {
                self.delimit(rest[0]);
                return 1;
            }
        };
        self.present |= 1 << level;
        self.were_mixed |= !self.present.is_power_of_two();
        length
    }

    fn delimit(&mut self, byte: u8) {
        match byte {
            b'(' | b'[' => {
                self.enclosing.push(std::mem::take(&mut self.present));
                self.deepest = self.deepest.max(self.enclosing.len());
            }
            b')' | b']' => self.present = self.enclosing.pop().unwrap_or(0),
            b',' | b';' => self.present = 0,
            _ => {}
        }
    }
}
