//! Everything that the front end can say about a source, and how it is printed.
//!
//! The wording, with its irregular full stops, is the course's: its tests compare these bytes.

use std::ffi::OsStr;
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;

use super::ast::{BinaryOp, Type};
use super::{Excerpt, LineIndex, Location, Pos};

/// Each error quotes its line, so many errors on one long line could otherwise fill a disk.
const MAX_QUOTED_BYTES: usize = 8 << 20;

/// The limit on the total length of stored messages: about 490,000 of `Invalid symbol`.
const MAX_MESSAGE_BYTES: usize = 8 << 20;

/// One error in a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The token that it concerns.
    pub pos: Pos,
    /// What is wrong.
    pub message: Message,
}

/// The diagnostics of one source. Those past a limit are only counted, which bounds the memory.
#[derive(Default)]
pub(super) struct DiagnosticList {
    stored: Vec<Diagnostic>,
    message_bytes: usize,
    /// The position of the first diagnostic that was not stored, and the number of them.
    omitted: Option<(Pos, usize)>,
}

impl DiagnosticList {
    pub fn push(&mut self, pos: Pos, message: Message) {
        if self.message_bytes < MAX_MESSAGE_BYTES {
            self.message_bytes += message.text().len();
            self.stored.push(Diagnostic { pos, message });
        } else {
            self.omitted.get_or_insert((pos, 0)).1 += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stored.is_empty()
    }

    /// Returns the stored diagnostics, then a [`Message::Omitted`] if there were others.
    pub fn into_vec(mut self) -> Vec<Diagnostic> {
        if let Some((pos, count)) = self.omitted {
            self.stored.push(Diagnostic { pos, message: Message::Omitted(count) });
        }
        self.stored
    }
}

impl Diagnostic {
    /// The line and column that it points at.
    pub fn location(&self, lines: &LineIndex) -> Location {
        let token = lines.locate(self.pos);
        match self.message {
            // Found at the token after `[`, it points one column back, even from column 1.
            Message::ArrayReturnType => Location { column: token.column - 1, ..token },
            _ => token,
        }
    }
}

/// Prints each diagnostic with its source line and a caret, then their count.
pub fn render_diagnostics(
    diagnostics: &[Diagnostic],
    path: &[u8],
    source: &[u8],
    out: &mut dyn Write,
) -> io::Result<()> {
    let lines = LineIndex::new(source);
    let place = |diagnostic: &Diagnostic| {
        let (path, location) = (OsStr::from_bytes(path).as_ref(), diagnostic.location(&lines));
        Excerpt { path, location, text: lines.text(source, location.line) }
    };
    render_excerpts(diagnostics, place, out)
}

/// Like [`render_diagnostics`], for a source that was put together from several files.
///
/// # Errors
///
/// If `out` fails.
pub fn render_excerpts<'a>(
    diagnostics: &[Diagnostic],
    place: impl Fn(&Diagnostic) -> Excerpt<'a>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let mut quoted_bytes = 0;
    let error_count = match diagnostics {
        [stored @ .., Diagnostic { message: Message::Omitted(count), .. }] => stored.len() + count,
        _ => diagnostics.len(),
    };
    for (shown, diagnostic) in diagnostics.iter().enumerate() {
        if quoted_bytes > MAX_QUOTED_BYTES || matches!(diagnostic.message, Message::Omitted(_)) {
            out.write_all(b"uscc: note: ")?;
            out.write_all(&Message::Omitted(error_count - shown).text())?;
            writeln!(out, ".")?;
            break;
        }
        let excerpt @ Excerpt { location, text: line, .. } = place(diagnostic);
        quoted_bytes += line.len();
        let before_caret = &line[..location.column.saturating_sub(1) as usize];
        let indent: Vec<u8> =
            before_caret.iter().map(|&byte| if byte == b'\t' { byte } else { b' ' }).collect();
        out.write_all(&excerpt.to_bytes())?;
        write!(out, ": error: ")?;
        for part in [&diagnostic.message.text()[..], b"\n", line, b"\n", &indent, b"^\n"] {
            out.write_all(part)?;
        }
    }
    writeln!(out, "{error_count} Error(s)")?;
    out.flush()
}

/// What a [`Diagnostic`] says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`text` gives the wording of each")]
pub enum Message {
    // Limits.
    SourceTooLarge,
    NestingTooDeep,
    ConstantOutOfRange,
    Omitted(usize),

    // Syntax.
    Expected { wanted: char, saw: Vec<u8> },
    InvalidSymbol(u8),
    UnexpectedEof,
    ExpectedEof,
    InvalidFunctionName(Vec<u8>),
    MissingParameters(String),
    MissingBody,
    UnnamedParameter,
    MissingParameterAfterComma,
    UnnamedDeclaration,
    MissingInitialiser,
    LateDeclaration,
    MissingStatement,
    MissingAssignedValue,
    MissingIfCondition,
    MissingWhileCondition,
    MissingRightOperand(BinaryOp),
    MissingNotOperand,
    EmptyParentheses,
    MissingIndex,
    MissingArgumentAfterComma,
    MissingNameAfter(&'static str),
    MissingAddressIndex,

    // Scopes and types.
    ArrayReturnType,
    RedeclaredFunction(String),
    RedeclaredParameter(String),
    RedeclaredVariable(String),
    MainReturnType,
    MainParameters,
    UnsizedIntArray,
    UnsizedCharArray,
    ArraySizeOutOfRange,
    InitialisedIntArray,
    StringTooLong,
    CannotAssign { value: Type, target: Type },
    ArrayAssignment,
    Undeclared(String),
    NotAnArray(String),
    NotAFunction(String),
    TooManyArguments { function: String, wanted: usize },
    TooFewArguments { function: String, wanted: usize },
    ExpectedType(Type),
    FormatNotAString,
    MissingFormat,
    OperandTypes { left: Type, right: Type },
    ReturnType(Type),
    EmptyReturn,
    MissingReturn,
    FunctionAsValue(String),
    VoidAsValue,
    InitialiserNotALiteral,

    // Units.
    MissingUnitName,
    Import(String),
    Ambiguous { name: String, units: [String; 2] },
    HidesImported { name: String, unit: String },
}

impl Message {
    /// The wording. It is bytes, since it may quote the source.
    pub fn text(&self) -> Vec<u8> {
        use Message::*;
        match self {
            SourceTooLarge => "Source file is too large".into(),
            NestingTooDeep => "Nesting is too deep".into(),
            ConstantOutOfRange => "Integer constant is out of range".into(),
            Omitted(count) => format!("{count} further errors are not shown").into(),

            Expected { wanted, saw } => {
                [format!("Expected: {wanted} but saw: ").as_bytes(), saw].concat()
            }
            InvalidSymbol(byte) => [b"Invalid symbol: ", &[*byte][..]].concat(),
            UnexpectedEof => "Unexpected end of file".into(),
            ExpectedEof => "Expected end of file".into(),
            InvalidFunctionName(saw) => [b"Function name ", &saw[..], b" is invalid"].concat(),
            MissingParameters(name) => {
                format!("Missing argument declaration for function {name}").into()
            }
            MissingBody => "Function implementation missing".into(),
            UnnamedParameter => "Unnamed function parameters are not allowed".into(),
            MissingParameterAfterComma => {
                "Additional function argument must follow a comma.".into()
            }
            UnnamedDeclaration => "Type must be followed by identifier".into(),
            MissingInitialiser => "Invalid expression after = in declaration".into(),
            LateDeclaration => {
                "Declarations are only allowed at the beginning of a scope block".into()
            }
            MissingStatement => "Expected a statement".into(),
            MissingAssignedValue => "= must be followed by an expression".into(),
            MissingIfCondition => "Invalid condition for if statement".into(),
            MissingWhileCondition => "Invalid condition for while statement".into(),
            MissingRightOperand(op) => {
                format!("Binary operation {} requires two operands.", op.spelling()).into()
            }
            MissingNotOperand => "! must be followed by an expression.".into(),
            EmptyParentheses => "Not a valid expression inside parenthesis".into(),
            MissingIndex => "Valid expression required inside [ ].".into(),
            MissingArgumentAfterComma => {
                "Comma must be followed by expression in function call".into()
            }
            MissingNameAfter(op) => format!("{op} must be followed by an identifier.").into(),
            MissingAddressIndex => "Missing required subscript expression.".into(),

            ArrayReturnType => "USC does not allow return of array types".into(),
            RedeclaredFunction(name) => {
                format!("Invalid redeclaration of function '{name}'").into()
            }
            RedeclaredParameter(name) => {
                format!("Invalid redeclaration of argument '{name}'").into()
            }
            RedeclaredVariable(name) => {
                format!("Invalid redeclaration of identifier '{name}'").into()
            }
            MainReturnType => "Function 'main' must return an int".into(),
            MainParameters => "Function 'main' cannot take any arguments".into(),
            UnsizedIntArray => "Int arrays must have a defined constant size".into(),
            UnsizedCharArray => {
                "char array must have declared size if there's no assignment".into()
            }
            ArraySizeOutOfRange => "Arrays must have a min of 1 and a max of 65536 elements".into(),
            InitialisedIntArray => "USC does not allow assignment of int array declarations".into(),
            StringTooLong => "Declared array cannot fit string".into(),
            CannotAssign { value, target } => {
                format!("Cannot assign an expression of type {value} to {target}").into()
            }
            ArrayAssignment => "Reassignment of arrays is not allowed".into(),
            Undeclared(name) => format!("Use of undeclared identifier '{name}'").into(),
            NotAnArray(name) => format!("'{name}' is not an array").into(),
            NotAFunction(name) => format!("'{name}' is not a function").into(),
            TooManyArguments { function, wanted } => {
                format!("Function {function} takes only {wanted} arguments").into()
            }
            TooFewArguments { function, wanted } => {
                format!("Function {function} requires {wanted} arguments").into()
            }
            ExpectedType(ty) => format!("Expected expression of type {ty}").into(),
            FormatNotAString => "The first parameter to printf must be a char[]".into(),
            MissingFormat => "printf requires a minimum of one argument".into(),
            OperandTypes { left, right } => {
                format!("Cannot perform op between type {left} and {right}").into()
            }
            ReturnType(ty) => format!("Expected type {ty} in return statement").into(),
            EmptyReturn => "Invalid empty return in non-void function".into(),
            MissingReturn => "USC requires non-void functions to end with a return".into(),
            FunctionAsValue(name) => format!("Function '{name}' cannot be used as a value").into(),
            VoidAsValue => "A void result cannot be used as a value".into(),
            InitialiserNotALiteral => {
                "A char array can only be initialized by a string literal".into()
            }

            MissingUnitName => "extern { must be followed by the name of a unit, in quotes".into(),
            Import(reason) => reason.clone().into(),
            Ambiguous { name, units: [first, second] } => format!(
                "'{name}' is ambiguous: units \"{first}\" and \"{second}\" both define it; \
                 rename it in one, or import only one"
            )
            .into(),
            HidesImported { name, unit } => format!(
                "'{name}' is ambiguous: above, it means the function of unit \"{unit}\"; \
                 rename this one, or move it before that use"
            )
            .into(),
        }
    }
}
