//! Rewrites a program so that no scalar variable is live across statements, and so none needs a phi.
//!
//! Each scalar `x` gets a one-element array that carries its value. The scalar remains as a temporary,
//! so that initializers, assignments and increments exercise the same conversions as before.
//!
//! | Original | Rewritten |
//! |---|---|
//! | `int x = 1;` | `int x = 1; int x_slot[1]; x_slot[0] = x;` |
//! | `x = x + 1;` | `{ x = x_slot[0] + 1; x_slot[0] = x; }` |
//! | `++x` | `increment_int_slot(x_slot)` |

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex_lite::Regex;
use uscc::syntax;

use crate::text;
use crate::workers::with_stack;

/// Captures the whitespace and comments before a token, and then the token.
static TOKEN_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"((?:\s|//[^\n]*)*)("(?:\\.|[^"\\])*"|'(?:\\.|[^\\])'|\w+|\+\+|--|==|.|\z)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Returns the rewritten `source`, or `None` if that is not a valid program.
pub(super) fn move_variables_to_memory(source: &[u8]) -> Option<Vec<u8>> {
    // Decoding as Latin-1 preserves every byte of a literal.
    let source: String = text::without_bom(source).iter().copied().map(char::from).collect();
    let captures = TOKEN_PATTERN.captures_iter(&source);
    let mut tokens: Vec<_> = captures.map(|capture| capture.extract::<2>().1).collect();
    tokens.reverse();
    let mut rewriter = Rewriter { tokens, ..Rewriter::default() };
    with_stack(|| {
        rewriter.rewrite_program()?;
        let text = String::from_iter(rewriter.helpers) + &rewriter.output;
        let program: Vec<_> = text.chars().map(|character| character as u8).collect();
        let is_valid = syntax::parse(&program, syntax::Mode::Checked).is_ok();
        is_valid.then_some(program)
    })
}

struct Scalar<'a> {
    type_name: &'a str,
    name: &'a str,
    is_initialized: bool,
}

/// Each method returns `None` at an unexpected end of input.
#[derive(Default)]
struct Rewriter<'a> {
    /// The remaining tokens in reverse order, each after its leading whitespace and comments.
    tokens: Vec<[&'a str; 2]>,
    /// For each name in each open block, its type if its value is in a slot.
    scopes: Vec<HashMap<&'a str, Option<&'a str>>>,
    /// The definitions of the increment and decrement functions that are used.
    helpers: BTreeSet<String>,
    output: String,
}

impl<'a> Rewriter<'a> {
    fn peek_token(&self, offset: usize) -> Option<&'a str> {
        self.tokens.iter().rev().nth(offset).map(|[_, token]| *token)
    }

    fn copy_token(&mut self) -> Option<&'a str> {
        let [trivia, token] = self.tokens.pop()?;
        self.output.extend([trivia, token]);
        Some(token)
    }

    fn find_slot_type(&self, name: &str) -> Option<&'a str> {
        *self.scopes.iter().rev().find_map(|scope| scope.get(name))?
    }

    fn rewrite_program(&mut self) -> Option<()> {
        let mut parameters = Vec::new();
        while let Some(token) = self.copy_token() {
            match token {
                "(" => parameters.clear(),
                "int" | "char" if matches!(self.peek_token(1)?, "," | ")") => {
                    let name = self.copy_token()?;
                    parameters.push(Scalar { type_name: token, name, is_initialized: true });
                }
                "{" => self.rewrite_block(std::mem::take(&mut parameters))?,
                _ => {}
            }
        }
        Some(())
    }

    /// Rewrites from after `{` through the matching `}`. `scalars` are the function's parameters.
    fn rewrite_block(&mut self, mut scalars: Vec<Scalar<'a>>) -> Option<()> {
        self.scopes.push(HashMap::new());
        while let type_name @ ("int" | "char") = self.peek_token(0)? {
            self.copy_token()?;
            let (name, next_token) = (self.copy_token()?, self.peek_token(0)?);
            self.rewrite_through_semicolon()?;
            self.scopes.last_mut()?.insert(name, None);
            if next_token != "[" {
                scalars.push(Scalar { type_name, name, is_initialized: next_token == "=" });
            }
        }
        for &Scalar { type_name, name, .. } in &scalars {
            self.output += &format!(" {type_name} {name}_slot[1];");
            self.scopes.last_mut()?.insert(name, Some(type_name));
        }
        for Scalar { name, .. } in scalars.iter().filter(|scalar| scalar.is_initialized) {
            self.output += &format!(" {name}_slot[0] = {name};");
        }
        loop {
            let name = self.peek_token(0)?;
            if self.peek_token(1) == Some("=") && self.find_slot_type(name).is_some() {
                self.output += " {";
                self.copy_token()?;
                self.rewrite_through_semicolon()?;
                self.output += &format!(" {name}_slot[0] = {name}; }}");
                continue;
            }
            match self.rewrite_token()? {
                "{" => self.rewrite_block(Vec::new())?,
                "}" => return self.scopes.pop().map(drop),
                _ => {}
            }
        }
    }

    fn rewrite_through_semicolon(&mut self) -> Option<()> {
        while self.rewrite_token()? != ";" {}
        Some(())
    }

    /// Copies a token, and redirects a read, an increment or a decrement of a scalar to its slot.
    fn rewrite_token(&mut self) -> Option<&'a str> {
        if let operator @ ("++" | "--") = self.peek_token(0)?
            && let name = self.peek_token(1)?
            && let Some(type_name) = self.find_slot_type(name)
        {
            let verb = if operator == "++" { "increment" } else { "decrement" };
            let helper = format!("{verb}_{type_name}_slot");
            self.helpers.insert(format!(
                "{type_name} {helper}({type_name} slot[]) {{ {type_name} value = slot[0]; \
                 {operator}value; slot[0] = value; return value; }}\n"
            ));
            let ([trivia, _], _) = (self.tokens.pop()?, self.tokens.pop()?);
            self.output += &format!("{trivia} {helper}({name}_slot)");
            return Some(name);
        }
        let token = self.copy_token()?;
        if self.find_slot_type(token).is_some() {
            self.output += "_slot[0]";
        }
        Some(token)
    }
}

#[cfg(test)]
mod tests {
    use uscc::ir::Op;
    use uscc::lower::{Scalars, lower};

    use super::*;
    use crate::corpus::Corpus;
    use crate::oracle;
    use crate::subject::Suite;

    #[test]
    fn corpus_programs_keep_their_behavior_and_need_no_phi() {
        let corpus = Corpus::built_in().unwrap();
        let cases = corpus.cases.iter().filter(|case| case.is_in(Suite::Emit) && case.is_brief());
        for case in cases.filter(|case| !case.lists_tag("extension")) {
            let name = &case.name;
            let variant = move_variables_to_memory(&case.source.text).expect(name);
            let run_program = |source: &[u8]| {
                let run = oracle::examine(source, oracle::Limits::NONE).expect(name).run;
                (run.output, run.status)
            };
            with_stack(|| {
                assert_eq!(run_program(&variant), run_program(&case.source.text), "{name}")
            });

            // A logical operator's value is a phi at stage 3 too.
            let has_operator = variant.windows(2).any(|pair| matches!(pair, b"&&" | b"||"));
            let module =
                lower(&syntax::parse(&variant, syntax::Mode::Checked).ok().unwrap(), Scalars::Ssa);
            let has_phi = module.functions.values().any(|function| {
                function.instructions().any(|value| matches!(function[value].op, Op::Phi(_)))
            });
            assert!(has_operator || !has_phi, "{name}");
        }
    }
}
