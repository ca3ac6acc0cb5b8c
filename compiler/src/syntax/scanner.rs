//! Cuts the source into tokens, taking the longest match at each position.
//!
//! The scanner never fails: a byte that begins no token is a token of its own,
//! [`Token::Invalid`], and the parser decides what follows from it.

use super::Pos;
use super::ast::BinaryOp;

/// The kinds of token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Name,
    Number,
    Character,
    String,
    Char,
    Else,
    If,
    Int,
    Return,
    Void,
    While,
    Operator(BinaryOp),
    Assign,
    Increment,
    Decrement,
    Not,
    Ampersand,
    Comma,
    Semicolon,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Invalid,
    Eof,
}

/// A position in the source, and the token that stands there.
#[derive(Clone)]
pub struct Scanner<'src> {
    source: &'src [u8],
    token: Token,
    start: usize,
    end: usize,
}

impl<'src> Scanner<'src> {
    /// Starts before the first token.
    pub fn new(source: &'src [u8]) -> Self {
        let start = Pos::start_of(source).offset();
        Self { source, token: Token::Eof, start, end: start }
    }

    pub fn token(&self) -> Token {
        self.token
    }

    pub fn pos(&self) -> Pos {
        Pos(self.start as u32)
    }

    /// The token as it is written.
    pub fn spelling(&self) -> &'src [u8] {
        &self.source[self.start..self.end]
    }

    /// Moves on to the next token.
    pub fn advance(&mut self) {
        let is_first_token = self.start == self.end;
        let rest = skip_blanks(&self.source[self.end..], is_first_token);
        let (token, length) = first_token(rest);
        self.token = token;
        self.start = self.source.len() - rest.len();
        self.end = self.start + length;
    }
}

/// Skips blanks and comments. Spaces are by far the commonest, so they have a loop of their own.
fn skip_blanks(mut text: &[u8], is_first_token: bool) -> &[u8] {
    loop {
        while let [b' ', rest @ ..] = text {
            text = rest;
        }
        text = match text {
            [b'\t' | b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] => rest,
            [b'/', b'/', rest @ ..] => &rest[find_comment_end(rest, is_first_token)..],
            _ => return text,
        };
    }
}

/// Returns the length of the comment at the start of `text`, which normally ends at the next LF.
///
/// In a file with CR-only line endings, such a comment would silently hide the rest of the program.
/// So a comment that has no LF, or that would leave the file without any token, ends at a CR that
/// has text after it. That CR is then reported as an invalid symbol.
fn find_comment_end(text: &[u8], is_first_token: bool) -> usize {
    let line_end = memchr::memchr(b'\n', text).unwrap_or(text.len());
    let (comment, rest) = text.split_at(line_end);
    if rest.is_empty() || (is_first_token && rest.trim_ascii_start().is_empty()) {
        return memchr::memchr(b'\r', comment.trim_ascii_end()).unwrap_or(line_end);
    }
    line_end
}

/// The token that `text` begins with, and its length.
fn first_token(text: &[u8]) -> (Token, usize) {
    match text {
        [] => (Token::Eof, 0),
        [b'0'..=b'9', ..] => (Token::Number, digits(text)),
        [b'-', b'0'..=b'9', ..] => (Token::Number, 1 + digits(&text[1..])),
        [b'\'', b'\\', b'n' | b't', b'\'', ..] => (Token::Character, 4),
        [b'\'', byte, b'\'', ..] if *byte != b'\n' => (Token::Character, 3),
        [b'"', ..] => string(text),
        [b'+', b'+', ..] => (Token::Increment, 2),
        [b'-', b'-', ..] => (Token::Decrement, 2),
        [b'|', b'|', ..] => (Token::Operator(BinaryOp::Or), 2),
        [b'&', b'&', ..] => (Token::Operator(BinaryOp::And), 2),
        [b'=', b'=', ..] => (Token::Operator(BinaryOp::Equal), 2),
        [b'!', b'=', ..] => (Token::Operator(BinaryOp::NotEqual), 2),
        [b'<', ..] => (Token::Operator(BinaryOp::Less), 1),
        [b'>', ..] => (Token::Operator(BinaryOp::Greater), 1),
        [b'+', ..] => (Token::Operator(BinaryOp::Add), 1),
        [b'-', ..] => (Token::Operator(BinaryOp::Subtract), 1),
        [b'*', ..] => (Token::Operator(BinaryOp::Multiply), 1),
        [b'/', ..] => (Token::Operator(BinaryOp::Divide), 1),
        [b'%', ..] => (Token::Operator(BinaryOp::Remainder), 1),
        [b'=', ..] => (Token::Assign, 1),
        [b'!', ..] => (Token::Not, 1),
        [b'&', ..] => (Token::Ampersand, 1),
        [b',', ..] => (Token::Comma, 1),
        [b';', ..] => (Token::Semicolon, 1),
        [b'(', ..] => (Token::OpenParen, 1),
        [b')', ..] => (Token::CloseParen, 1),
        [b'[', ..] => (Token::OpenBracket, 1),
        [b']', ..] => (Token::CloseBracket, 1),
        [b'{', ..] => (Token::OpenBrace, 1),
        [b'}', ..] => (Token::CloseBrace, 1),
        [byte, ..] if IS_WORD_BYTE[*byte as usize] => word(text),
        _ => (Token::Invalid, 1),
    }
}

/// For each byte, whether it can stand in a name or a keyword.
const IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

fn word(text: &[u8]) -> (Token, usize) {
    let length = text.iter().position(|&byte| !IS_WORD_BYTE[byte as usize]).unwrap_or(text.len());
    let token = match &text[..length] {
        b"char" => Token::Char,
        b"else" => Token::Else,
        b"if" => Token::If,
        b"int" => Token::Int,
        b"return" => Token::Return,
        b"void" => Token::Void,
        b"while" => Token::While,
        _ => Token::Name,
    };
    (token, length)
}

/// How many digits belong to a number. A leading zero is a number by itself.
fn digits(text: &[u8]) -> usize {
    if text[0] == b'0' { 1 } else { text.iter().take_while(|byte| byte.is_ascii_digit()).count() }
}

/// A string; or just its opening quote, as an invalid symbol, if it is malformed.
fn string(text: &[u8]) -> (Token, usize) {
    let mut rest = &text[1..];
    loop {
        rest = match rest {
            [b'"', rest @ ..] => return (Token::String, text.len() - rest.len()),
            [b'\\', b'n' | b't', rest @ ..] => rest,
            [] | [b'\\', ..] => return (Token::Invalid, 1),
            [_, rest @ ..] => rest,
        };
    }
}

/// The value of a [`Token::Number`], if an `int` can hold it.
pub fn number_value(spelling: &[u8]) -> Option<i32> {
    str::from_utf8(spelling).ok()?.parse().ok()
}

/// The value of a [`Token::Character`].
pub fn character_value(spelling: &[u8]) -> i32 {
    let byte = if spelling.len() == 4 { unescape(spelling[2]) } else { spelling[1] };
    byte.cast_signed().into()
}

/// The bytes that a [`Token::String`] stands for.
pub fn string_value(spelling: &[u8]) -> impl Iterator<Item = u8> {
    let mut bytes = spelling[1..spelling.len() - 1].iter().copied();
    std::iter::from_fn(move || match bytes.next()? {
        b'\\' => bytes.next().map(unescape),
        byte => Some(byte),
    })
}

/// The byte meant by `\n` or `\t`, given its letter.
fn unescape(letter: u8) -> u8 {
    if letter == b'n' { b'\n' } else { b'\t' }
}
