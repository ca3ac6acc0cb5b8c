//! Reads peephole rules, with a one-line assembler for their snippets.
//!
//! ```text
//! rule      = "replace" [NAME] "{" line+ "}" "by" "{" line* "}" ["if" "dead" location ("," location)*]
//! line      = WILDCARD ":" | WILDCARD | (MNEMONIC | WILDCARD) [operand ["," operand]]
//! location  = "w" | "c" | "z" | WILDCARD
//! ```

use super::rule::{Kind, Pattern, Rule, Slot, WILDCARDS};
use crate::backend::pic::code::{File, Form, Location, Mnemonic, Operand};
use crate::backend::pic::device::{Device, Special, bits};

/// A fault in a file of rules.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: error: {message}")]
pub struct RuleError {
    /// Its line, counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

type Parsed<T> = Result<T, RuleError>;

/// Reads a file of rules.
pub fn parse_rules(text: &str) -> Parsed<Vec<Rule>> {
    let mut parser =
        Parser { tokens: tokens(text), next: 0, kinds: [None; WILDCARDS], binds: true };
    let mut rules = Vec::new();
    while parser.peek_past_lines().is_some() {
        rules.push(parser.rule()?);
    }
    Ok(rules)
}

const END_OF_LINE: &str = "\n";

/// The words and punctuation, each with its line.
fn tokens(text: &str) -> Vec<(&str, usize)> {
    let is_in_word = |c: char| c.is_alphanumeric() || "%_-".contains(c);
    let mut tokens = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let mut rest = line.split(';').next().unwrap_or_default().trim();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(word.max(first.len_utf8()));
            tokens.push((token, number));
            rest = after.trim_start();
        }
        tokens.push((END_OF_LINE, number));
    }
    tokens
}

struct Parser<'a> {
    tokens: Vec<(&'a str, usize)>,
    next: usize,
    kinds: [Option<Kind>; WILDCARDS],
    /// Whether a new wildcard may appear, as it may only in a target.
    binds: bool,
}

impl<'a> Parser<'a> {
    fn rule(&mut self) -> Parsed<Rule> {
        (self.kinds, self.binds) = ([None; WILDCARDS], true);
        self.expect("replace")?;
        let name = match self.peek().filter(|word| word.starts_with(char::is_alphanumeric)) {
            Some(_) => self.take().to_owned(),
            None => format!("the rule on line {}", self.line_number()),
        };
        let target = self.snippet()?;
        if target.is_empty() {
            return self.fail("the target is empty");
        }
        self.binds = false;
        self.expect("by")?;
        let replacement = self.snippet()?;
        self.check_flow(&target, &replacement)?;
        let mut dead = Vec::new();
        if self.peek_past_lines() == Some("if") {
            self.take();
            self.expect("dead")?;
            dead.push(self.location()?);
            while self.eat(",") {
                dead.push(self.location()?);
            }
        }
        Ok(Rule { name, kinds: self.kinds, target, replacement, dead })
    }

    /// Code outside the snippet may jump to its labels, or be skipped by its last line.
    fn check_flow(&self, target: &[Pattern], replacement: &[Pattern]) -> Parsed<()> {
        let is_label = |line: &Pattern| line.mnemonic() == Some(Mnemonic::Label);
        let is_skip = |line: &Pattern| line.mnemonic().is_some_and(Mnemonic::is_skip);
        let labels = |side: &[Pattern]| side.iter().copied().filter(is_label).collect::<Vec<_>>();
        if labels(target) != labels(replacement) {
            self.fail("the replacement must place the same labels as the target")
        } else if target.last().is_some_and(is_skip) != replacement.last().is_some_and(is_skip) {
            self.fail("the target and the replacement must both end in a skip, or neither")
        } else if replacement.windows(2).any(|pair| is_skip(&pair[0]) && is_label(&pair[1])) {
            self.fail("a label cannot follow a skip")
        } else {
            Ok(())
        }
    }

    fn snippet(&mut self) -> Parsed<Vec<Pattern>> {
        self.expect("{")?;
        let mut lines = Vec::new();
        while self.peek_past_lines().is_some_and(|token| token != "}") {
            let line = self.line()?;
            if !self.is_at_end_of_line() && line.mnemonic() != Some(Mnemonic::Label) {
                let found = self.take();
                return self.unexpected("the end of the line", found);
            }
            lines.push(line);
        }
        self.expect("}").map(|()| lines)
    }

    fn line(&mut self) -> Parsed<Pattern> {
        const NONE: Slot<Operand> = Slot::Fixed(Operand::None);
        let word = self.take();
        let (mnemonic, form) = if !word.starts_with('%') {
            let mnemonic = self.mnemonic(word)?;
            (Slot::Fixed(mnemonic), mnemonic.form())
        } else if self.eat(":") {
            let label = Slot::Wild(self.wildcard(word, Kind::Label)?);
            return Ok(Pattern::Parts(Slot::Fixed(Mnemonic::Label), [label, NONE]));
        } else if self.is_at_end_of_line() {
            return Ok(Pattern::Any(self.wildcard(word, Kind::Instruction)?));
        } else {
            (Slot::Wild(self.wildcard(word, Kind::Mnemonic)?), Form::Directed)
        };
        let kinds: &[Kind] = match form {
            Form::Directed => &[Kind::Register, Kind::Destination],
            Form::Written => &[Kind::Register],
            Form::Bit => &[Kind::Register, Kind::Bit],
            Form::Literal => &[Kind::Literal],
            Form::Target if mnemonic == Slot::Fixed(Mnemonic::Call) => &[Kind::Routine],
            Form::Target => &[Kind::Label],
            Form::Indirect | Form::Bare => &[],
        };
        let mut operands = [NONE; 2];
        for (position, &kind) in kinds.iter().enumerate() {
            if position > 0 && !self.eat(",") {
                let found = self.take();
                return self.unexpected(&format!("',' and {}", describe(kind)), found);
            }
            operands[position] = self.operand(kind)?;
        }
        Ok(Pattern::Parts(mnemonic, operands))
    }

    fn mnemonic(&self, word: &str) -> Parsed<Mnemonic> {
        use Mnemonic::{Label, Moviw, Movlb, Movlp, Movwi};
        match Mnemonic::ALL.iter().find(|it| it.name().eq_ignore_ascii_case(word)) {
            Some(Movlb | Movlp | Moviw | Movwi) => self.fail(format!("a rule cannot use '{word}'")),
            Some(Label) | None => self.fail(format!("unknown mnemonic '{word}'")),
            Some(&mnemonic) => Ok(mnemonic),
        }
    }

    fn operand(&mut self, kind: Kind) -> Parsed<Slot<Operand>> {
        let word = self.take();
        if word.starts_with('%') {
            return self.wildcard(word, kind).map(Slot::Wild);
        }
        let is = |name: &str| name.eq_ignore_ascii_case(word);
        let number = match word.strip_prefix("0x") {
            Some(digits) => u8::from_str_radix(digits, 16).ok(),
            None => word.parse().ok().or(word.parse().ok().map(i8::cast_unsigned)),
        };
        let operand = match kind {
            Kind::Literal => number.map(Operand::Number),
            Kind::Bit => (number.filter(|&bit| bit < 8))
                .or(bits::NAMES.iter().find(|named| is(named.2)).map(|named| named.1))
                .map(Operand::Number),
            Kind::Destination if is("w") => Some(Operand::ToW),
            Kind::Destination if is("f") => Some(Operand::ToFile),
            Kind::Register => (Special::ALL.into_iter())
                .find(|special| Device::ALL.iter().any(|&device| is(special.locate(device).0)))
                .map(|special| Operand::File(File::Special(special))),
            _ => None,
        };
        operand.map_or_else(|| self.unexpected(describe(kind), word), |it| Ok(Slot::Fixed(it)))
    }

    fn location(&mut self) -> Parsed<Slot<Location>> {
        match self.take() {
            "w" | "W" => Ok(Slot::Fixed(Location::W)),
            "c" | "C" => Ok(Slot::Fixed(Location::Carry)),
            "z" | "Z" => Ok(Slot::Fixed(Location::Zero)),
            word if word.starts_with('%') => self.wildcard(word, Kind::Register).map(Slot::Wild),
            word => self.unexpected("w, c, z or a wildcard", word),
        }
    }

    fn wildcard(&mut self, word: &str, kind: Kind) -> Parsed<usize> {
        let Some(number) = word[1..].parse().ok().filter(|&number| number < WILDCARDS) else {
            return self.unexpected("a wildcard from %0 to %9", word);
        };
        match self.kinds[number] {
            None if !self.binds => self.fail(format!("{word} is not in the target")),
            Some(known) if known != kind => {
                self.fail(format!("{word} is {}, not {}", describe(known), describe(kind)))
            }
            _ => {
                self.kinds[number] = Some(kind);
                Ok(number)
            }
        }
    }

    fn peek(&self) -> Option<&'a str> {
        self.tokens.get(self.next).map(|&(token, _)| token)
    }

    fn peek_past_lines(&mut self) -> Option<&'a str> {
        while self.eat(END_OF_LINE) {}
        self.peek()
    }

    fn is_at_end_of_line(&self) -> bool {
        matches!(self.peek(), None | Some(END_OF_LINE | "}"))
    }

    /// The next token, which is empty at the end of the file.
    fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.next += usize::from(token.is_some());
        token.unwrap_or_default()
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == Some(token);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        self.peek_past_lines();
        let found = self.take();
        if found == token { Ok(()) } else { self.unexpected(&format!("'{token}'"), found) }
    }

    fn unexpected<T>(&self, wanted: &str, found: &str) -> Parsed<T> {
        match found {
            "" => self.fail(format!("expected {wanted} before the end of the file")),
            END_OF_LINE => self.fail(format!("expected {wanted} before the end of the line")),
            _ => self.fail(format!("expected {wanted}, not '{found}'")),
        }
    }

    /// The line of the last token taken.
    fn line_number(&self) -> usize {
        self.tokens[self.next.saturating_sub(1)].1
    }

    fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(RuleError { line: self.line_number(), message: message.into() })
    }
}

fn describe(kind: Kind) -> &'static str {
    match kind {
        Kind::Register => "a register",
        Kind::Literal => "a byte",
        Kind::Bit => "a bit",
        Kind::Destination => "a destination (w or f)",
        Kind::Label => "a wildcard for a label",
        Kind::Routine => "a wildcard for a routine",
        Kind::Mnemonic => "a mnemonic",
        Kind::Instruction => "an instruction",
    }
}
