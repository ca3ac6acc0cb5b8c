//! The rules for `extern`, which brings in units and functions of C.
//!
//! `extern` is no keyword. It has its meaning only at the top level, and only before the tokens
//! that these rules go on with, so every file of plain USC reads as it does without them.

use super::{Abandon, Parsed, Parser};
use crate::syntax::scanner::{self, Token};
use crate::syntax::{Message, Mode};

impl Parser<'_> {
    /// `external = "extern" (imports | prototype)`; tells whether there was one.
    pub(super) fn external(&mut self) -> Parsed<bool> {
        if self.token() != Token::Name || self.scanner.spelling() != b"extern" {
            return Ok(false);
        }
        let mut ahead = self.scanner.clone();
        let next = [(); 3].map(|()| {
            ahead.advance();
            ahead.token()
        });
        match next {
            [Token::OpenBrace, ..] => self.advance().and_then(|()| self.imports())?,
            [Token::Int | Token::Char | Token::Void, Token::Name, Token::OpenParen] => {
                self.advance().and_then(|()| self.prototype())?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `imports = "{" (STRING [","])+ "}" [";"]`
    fn imports(&mut self) -> Parsed<()> {
        self.expect('{')?;
        if self.token() != Token::String {
            return Err(self.raise(Message::MissingUnitName));
        }
        while self.token() == Token::String {
            self.import()?;
            self.accept(Token::Comma)?;
        }
        self.expect('}')?;
        self.accept(Token::Semicolon).map(drop)
    }

    fn import(&mut self) -> Parsed<()> {
        let (name, pos): (Vec<u8>, _) =
            (scanner::string_value(self.scanner.spelling()).collect(), self.pos());
        let is_checked = self.checker.program.mode == Mode::Checked;
        match if is_checked { self.importer.import(&name, pos) } else { Ok(Vec::new()) } {
            Ok(functions) => self.checker.import(name, pos, &functions),
            Err(reason) => {
                // Going on would report every call into the unit as well.
                self.report(Message::Import(reason));
                return Err(Abandon::File);
            }
        }
        self.advance()
    }

    /// `prototype = ("void" | type) NAME "(" params ")" ";"`
    fn prototype(&mut self) -> Parsed<()> {
        let return_type = self.return_type().expect("the type was seen ahead");
        self.advance()?;
        self.function_name(return_type)?;
        self.scoped(Self::parenthesised_params)?;
        self.checker.end_prototype();
        self.expect(';')
    }
}
