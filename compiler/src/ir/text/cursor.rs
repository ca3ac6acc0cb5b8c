//! A position in the tokens, with ways to demand some and pass over others.

use super::Parsed;
use super::lexer::{Kind, Token};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    source: &'a str,
    /// The tokens not yet read. The last, of kind `End`, is never passed.
    rest: &'a [Token<'a>],
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str, tokens: &'a [Token<'a>]) -> Self {
        Cursor { source, rest: tokens }
    }

    pub fn peek(&self) -> Token<'a> {
        self.rest[0]
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        if token.kind != Kind::End {
            self.rest = &self.rest[1..];
        }
        token
    }

    /// Whether the next token is this keyword or punctuation.
    pub fn at(&self, text: &str) -> bool {
        self.peek().text == text && self.peek().kind != Kind::Label
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.next();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("'{text}'")) }
    }

    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        if self.peek().kind == kind { Ok(self.next()) } else { self.expected(what) }
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let token = self.peek();
        match token.kind {
            Kind::End => token.error(format!("expected {what}, but the file ends")),
            _ => token.error(format!("expected {what}, not '{}'", token.text.escape_debug())),
        }
    }

    /// Reads an integer, if one comes next. LLVM takes one of either sign at any width.
    pub fn integer(&mut self) -> Option<i64> {
        let number: i128 =
            self.peek().text.parse().ok().filter(|_| self.peek().kind == Kind::Word)?;
        self.next();
        Some(number as i64)
    }

    /// Passes one token or, at an opening bracket, everything up to its partner.
    pub fn skip_group(&mut self) -> Parsed<()> {
        let first = self.peek();
        let mut depth = 0_u32;
        loop {
            let token = self.next();
            match token.text {
                "(" | "[" | "{" | "<" => depth += 1,
                ")" | "]" | "}" | ">" if depth == 0 => return token.error("this closes nothing"),
                ")" | "]" | "}" | ">" => depth -= 1,
                "" if depth == 0 => return token.error("the file ends too soon"),
                "" => return first.error(format!("this '{}' is never closed", first.text)),
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Whether the current instruction or declaration has no more tokens.
    pub fn at_line_end(&self) -> bool {
        self.peek().starts_line || self.at("}")
    }

    /// Passes the rest of the line, and of any brackets that open on it.
    pub fn skip_line(&mut self) -> Parsed<()> {
        while !self.at_line_end() {
            self.skip_group()?;
        }
        Ok(())
    }

    /// The tokens read since `start`.
    pub fn tokens_since(&self, start: Cursor<'a>) -> &'a [Token<'a>] {
        &start.rest[..start.rest.len() - self.rest.len()]
    }

    /// The text read since `start`.
    pub fn text_since(&self, start: Cursor<'a>) -> &'a str {
        let from = start.peek().origin.0 as usize;
        let last = self.tokens_since(start).last();
        &self.source[from..last.map_or(from, |last| last.origin.0 as usize + last.text.len())]
    }
}
