//! Reads diagnostics, and knows which wordings a student can be held to.

use std::str;

/// The messages that the course both fixes and shows in a case that students can run. A `*` stands
/// for a name, a type, a token or an operator.
const SHOWN: &[&str] = &[
    "Expected: * but saw: *",
    "Expected end of file",
    "Function name * is invalid",
    "Missing argument declaration for function *",
    "Unnamed function parameters are not allowed",
    "Additional function argument must follow a comma.",
    "Type must be followed by identifier",
    "Invalid expression after = in declaration",
    "Declarations are only allowed at the beginning of a scope block",
    "= must be followed by an expression",
    "Invalid condition for if statement",
    "Binary operation * requires two operands.",
    "! must be followed by an expression.",
    "Valid expression required inside [ ].",
    "Comma must be followed by expression in function call",
    "& must be followed by an identifier.",
    "Missing required subscript expression.",
    "Invalid redeclaration of function '*'",
    "Invalid redeclaration of identifier '*'",
    "Cannot assign an expression of type * to *",
    "Use of undeclared identifier '*'",
    "'*' is not an array",
    "'*' is not a function",
    "Cannot perform op between type * and *",
    "Expected type * in return statement",
    "Invalid empty return in non-void function",
    "USC requires non-void functions to end with a return",
];

/// The heading of one diagnostic.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Diagnostic<'a> {
    pub(crate) line: u32,
    pub(crate) message: &'a [u8],
}

/// Finds each `FILE:LINE:COLUMN: error: MESSAGE` that concerns a file. The column may be missing,
/// and the file may have a folder before it.
pub(crate) fn diagnostics<'a>(printed: &'a [u8], file_name: &str) -> Vec<Diagnostic<'a>> {
    let heading = |text: &'a [u8]| {
        let at = memchr::memmem::find(text, b": error: ")?;
        let (_, position) = str::from_utf8(&text[..at]).ok()?.rsplit_once(file_name)?;
        let line = position.strip_prefix(':')?.split(':').next()?.parse().ok()?;
        Some(Diagnostic { line, message: text[at + b": error: ".len()..].trim_ascii() })
    };
    printed.split(|&byte| byte == b'\n').filter_map(heading).collect()
}

impl Diagnostic<'_> {
    /// Whether students have been shown this wording.
    pub(super) fn is_shown(&self) -> bool {
        let message = String::from_utf8_lossy(self.message);
        SHOWN.iter().any(|pattern| fits(pattern, &message))
    }
}

fn fits(pattern: &str, message: &str) -> bool {
    let Some((fixed, pattern)) = pattern.split_once('*') else { return pattern == message };
    message.strip_prefix(fixed).is_some_and(|rest| {
        (1..=rest.len()).filter_map(|taken| rest.get(taken..)).any(|rest| fits(pattern, rest))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_headings_and_knows_which_are_shown() {
        let printed = b"noise\na.usc:3:7: error: 'x' is not an array\n\tx[1];\n\t ^\n\
            ./a.usc:9: error: Function f takes only 2 arguments\r\nuscc: error: Halted.\n";
        let found = diagnostics(printed, "a.usc");
        let summary: Vec<_> = found.iter().map(|found| (found.line, found.is_shown())).collect();
        assert_eq!(summary, [(3, true), (9, false)]);
    }
}
