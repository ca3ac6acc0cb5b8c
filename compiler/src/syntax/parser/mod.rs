//! A recursive-descent parser with one token of lookahead. Each function bears the name of its
//! grammar rule, and calls the [`Checker`] as it goes, because syntax errors and semantic errors
//! are reported in the order in which one pass finds them.
//!
//! This file holds the token cursor and error recovery. A syntax error is *raised*: it is
//! reported, and an `Err` abandons every construct up to the innermost [`Parser::region`], which
//! skips to a token where parsing can go on. The regions are an index, a call's arguments, a
//! declaration, a statement, a function's parameters and its body. Outside them all, parsing stops.

mod declaration;
mod expression;
mod external;
mod statement;

use super::ast::{Name, Program};
use super::import::NoUnits;
use super::scanner::{Scanner, Token};
use super::{Diagnostic, Importer, MAX_NESTING, MAX_SOURCE_BYTES, Message, Mode, Pos};
use crate::syntax::sema::Checker;

/// Parses one source file. The calling thread needs a stack of [`STACK_BYTES`](super::STACK_BYTES).
///
/// # Errors
///
/// If the source has any error, all that were found, in order of detection. Past 8 MiB of
/// messages, a final [`Message::Omitted`] counts the rest.
pub fn parse(source: &[u8], mode: Mode) -> Result<Program, Vec<Diagnostic>> {
    parse_importing(source, mode, &mut NoUnits)
}

/// Like [`parse`], for a source that may import units.
///
/// # Errors
///
/// As for [`parse`]. A unit that cannot be imported is the last error.
pub fn parse_importing(
    source: &[u8],
    mode: Mode,
    importer: &mut dyn Importer,
) -> Result<Program, Vec<Diagnostic>> {
    if source.len() > MAX_SOURCE_BYTES {
        let pos = Pos::start_of(source);
        return Err(vec![Diagnostic { pos, message: Message::SourceTooLarge }]);
    }
    let mut parser = Parser {
        scanner: Scanner::new(source),
        checker: Checker::new(mode),
        importer,
        depth: [0; 2],
    };
    // An error that reaches the top level has been reported, and ends the parse.
    let _ = parser.program();
    parser.checker.finish()
}

struct Parser<'src> {
    scanner: Scanner<'src>,
    checker: Checker,
    importer: &'src mut dyn Importer,
    /// How many constructs of each kind of [`Nesting`] are open.
    depth: [u32; 2],
}

/// What is given up after an error, which has been reported already.
enum Abandon {
    /// Everything up to the innermost region.
    Region,
    /// The rest of the file.
    File,
}

type Parsed<T> = Result<T, Abandon>;

/// The two ways to deepen the tree, each limited to [`MAX_NESTING`].
#[derive(Clone, Copy)]
enum Nesting {
    /// One construct inside another.
    Inner,
    /// A further rung of an `else if` ladder, which looks flat to whoever writes it.
    ElseIf,
}

impl Parser<'_> {
    fn token(&self) -> Token {
        self.scanner.token()
    }

    fn pos(&self) -> Pos {
        self.scanner.pos()
    }

    /// The current token, if it is a name.
    fn name(&mut self) -> Option<Name> {
        let spelling = (self.token() == Token::Name).then(|| self.scanner.spelling())?;
        Some(self.checker.program.names.intern(str::from_utf8(spelling).ok()?))
    }

    /// Consumes the current token. An invalid symbol after it is raised now, so it is the region
    /// of the consumed token that recovers.
    fn advance(&mut self) -> Parsed<()> {
        self.scanner.advance();
        if self.token() == Token::Invalid { Err(self.invalid_symbol()) } else { Ok(()) }
    }

    /// Consumes the current token if it is `token`.
    fn accept(&mut self, token: Token) -> Parsed<bool> {
        let found = self.token() == token;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    /// Consumes the punctuation mark that the grammar requires here.
    fn expect(&mut self, wanted: char) -> Parsed<()> {
        if self.scanner.spelling() == [wanted as u8] {
            self.advance()
        } else {
            Err(self.expected(wanted))
        }
    }

    #[cold]
    fn expected(&mut self, wanted: char) -> Abandon {
        let saw = if self.token() == Token::Eof { b"EOF" } else { self.scanner.spelling() };
        self.raise(Message::Expected { wanted, saw: saw.to_vec() })
    }

    #[cold]
    fn invalid_symbol(&mut self) -> Abandon {
        self.raise(Message::InvalidSymbol(self.scanner.spelling()[0]))
    }

    /// Reports a syntax error at the current token.
    fn report(&mut self, message: Message) {
        self.checker.syntax_error(self.pos(), message);
    }

    /// Reports a syntax error at the current token, and gives up the construct being parsed.
    #[cold]
    fn raise(&mut self, message: Message) -> Abandon {
        self.report(message);
        Abandon::Region
    }

    /// Parses with `rule`. If that raises an error, skips to `end` and gives `None`.
    fn region<T>(
        &mut self,
        end: Token,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        match rule(self) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(Abandon::Region) => self.skip_to(end).map(|()| None),
            Err(Abandon::File) => Err(Abandon::File),
        }
    }

    /// A [`region`](Self::region) whose `rule` consumes its own last token, so that recovery must
    /// consume `end` in its place.
    fn region_through<T>(
        &mut self,
        end: Token,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        let parsed = self.region(end, rule)?;
        if parsed.is_none() {
            self.advance()?;
        }
        Ok(parsed)
    }

    /// Discards tokens, with no regard to nesting, until the current one is `end`.
    #[cold]
    fn skip_to(&mut self, end: Token) -> Parsed<()> {
        while self.token() != end {
            if self.token() == Token::Eof {
                return Err(self.raise(Message::UnexpectedEof));
            }
            // An invalid symbol is reported here, but does not end the skip.
            let _ = self.advance();
        }
        Ok(())
    }

    /// Discards tokens up to and including the next `end`.
    fn skip_past(&mut self, end: Token) -> Parsed<()> {
        self.skip_to(end)?;
        self.advance()
    }

    /// Parses with `rule`, one level deeper. Every cycle of the grammar passes through here, which
    /// bounds the stack of the parser and of whatever walks the tree.
    fn nested<T>(
        &mut self,
        nesting: Nesting,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.depth[nesting as usize] == MAX_NESTING {
            self.report(Message::NestingTooDeep);
            return Err(Abandon::File);
        }
        self.depth[nesting as usize] += 1;
        let parsed = rule(self);
        self.depth[nesting as usize] -= 1;
        parsed
    }

    /// Parses with `rule` in a new scope, which ends even if an error is raised.
    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.checker.enter_scope();
        let parsed = rule(self);
        self.checker.leave_scope();
        parsed
    }
}
