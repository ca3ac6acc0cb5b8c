//! Finds the features that show in a program's tree.

use cranelift_entity::SecondaryMap;
use uscc::ir::printf::{self, Piece};
use uscc::syntax::ast::{
    BinaryOp, Block, Decl, ExprId, ExprKind, FunctionId, Link, Name, Precedence, Program, StmtId,
    StmtKind, Type, VariableId,
};

use super::Feature::{self, *};
use super::Features;

/// More arguments than this do not all travel in registers.
pub const MANY_ARGUMENTS: usize = 6;
/// More variables than this do not all fit in registers.
pub const MANY_VARIABLES: usize = 12;
pub const EXTREME_DEPTH: usize = 100;
const EXTREME_CHAIN: usize = 200;

/// The names that C, GNU C or `<stdio.h>` reserves and USC does not.
#[rustfmt::skip]
pub const C_KEYWORDS: &[&str] = &[
    "alignas", "alignof", "asm", "auto", "bool", "break", "case", "const", "constexpr", "continue",
    "default", "do", "double", "enum", "extern", "false", "float", "for", "goto", "inline", "linux",
    "long", "nullptr", "register", "restrict", "short", "signed", "sizeof", "static",
    "static_assert", "struct", "switch", "thread_local", "true", "typedef", "typeof", "union",
    "unix", "unsigned", "volatile", "BUFSIZ", "EOF", "FILE", "NULL", "stderr", "stdin", "stdout",
];

/// The C library's functions that a program is likely to redefine, or a compiler to call or know.
#[rustfmt::skip]
pub const LIBRARY_NAMES: &[&str] = &[
    "abort", "abs", "access", "acos", "alarm", "alloca", "asin", "atan", "atexit", "atof", "atoi",
    "atol", "bcmp", "bcopy", "bsearch", "bzero", "calloc", "cbrt", "ceil", "clock", "close", "cos",
    "div", "dup", "exit", "exp", "exp2", "fabs", "fclose", "feof", "fflush", "ffs", "fgetc",
    "fgets", "floor", "fmax", "fmin", "fmod", "fopen", "fork", "fprintf", "fputc", "fputs", "fread",
    "free", "fscanf", "fwrite", "gamma", "getc", "getchar", "getenv", "getline", "gets", "getw",
    "hypot", "index", "isalnum", "isalpha", "isascii", "isblank", "iscntrl", "isdigit", "isgraph",
    "islower", "isprint", "ispunct", "isspace", "isupper", "isxdigit", "j0", "j1", "jn", "kill",
    "labs", "link", "log", "log10", "log2", "longjmp", "malloc", "memchr", "memcmp", "memcpy",
    "memmove", "memset", "mmap", "nan", "open", "pause", "perror", "pipe", "pow", "pow10", "putc",
    "putchar", "puts", "putw", "qsort", "raise", "rand", "random", "read", "realloc", "remainder",
    "remove", "rename", "rewind", "rindex", "round", "scanf", "select", "setjmp", "signal", "sin",
    "sleep", "snprintf", "sprintf", "sqrt", "srand", "sscanf", "stpcpy", "strcasecmp", "strcat",
    "strchr", "strcmp", "strcpy", "strcspn", "strdup", "strlen", "strncat", "strncmp", "strncpy",
    "strnlen", "strpbrk", "strrchr", "strspn", "strstr", "strtok", "strtol", "system", "tan",
    "time", "toascii", "tolower", "toupper", "trunc", "ungetc", "vprintf", "wait", "write", "y0",
    "y1", "yn",
];

/// What an expression's value is wanted for.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Nothing,
    /// The whole condition of a statement.
    Condition,
    /// An operand of `&&`, `||` or `!`.
    Truth,
    Value,
}

struct Survey<'a> {
    source: &'a [u8],
    program: &'a Program,
    found: Features,
    function: FunctionId,
    /// How many declarations of each name are in scope.
    visible: SecondaryMap<Name, u32>,
    loops: usize,
    depth: usize,
}

/// The features in the tree of a valid program.
pub fn features(source: &[u8], program: &Program) -> Features {
    let (found, function) = (Features::new(), FunctionId::PRINTF);
    let visible = SecondaryMap::with_capacity(program.names.iter().len());
    let mut survey = Survey { source, program, found, function, visible, loops: 0, depth: 0 };
    for id in program.functions.keys() {
        survey.function(id);
    }
    for (_, name) in program.names.iter() {
        let is_reserved = matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]);
        survey.note(CKeywords, is_reserved || C_KEYWORDS.contains(&name));
    }
    survey.found
}

impl Survey<'_> {
    fn note(&mut self, feature: Feature, is_present: bool) {
        if is_present {
            self.found |= feature;
        }
    }

    fn function(&mut self, id: FunctionId) {
        let program = self.program;
        let function = &program[id];
        self.visible[function.name] += 1;
        let Some(body) = function.body else { return };
        let name = &program[function.name];
        self.function = id;
        self.note(Functions, name != "main");
        self.note(LibraryNames, name.starts_with('_') || LIBRARY_NAMES.contains(&name));
        self.note(VoidFunctions, function.return_type == Type::Void);
        self.note(Chars, function.return_type == Type::Char);
        self.note(ManyArguments, function.params.iter().len() > MANY_ARGUMENTS);
        for param in function.params.iter() {
            self.note(ArrayParameters, program[param].ty.is_array());
            self.declare(param);
        }
        self.block(body);
        function.params.iter().for_each(|param| self.visible[program[param].name] -= 1);
    }

    fn declare(&mut self, variable: VariableId) {
        let variable = self.program[variable];
        self.note(Shadowing, self.visible[variable.name] > 0);
        self.note(Chars, matches!(variable.ty, Type::Char | Type::CharArray));
        self.note(Arrays, variable.ty.is_array());
        self.visible[variable.name] += 1;
    }

    fn block(&mut self, block: Block) {
        let program = self.program;
        let (decls, stmts) = (&program[block.decls], &program[block.stmts]);
        let scalars = decls.iter().filter(|decl| !program[decl.variable].ty.is_array());
        self.note(ManyVariables, scalars.count() > MANY_VARIABLES);
        self.note(InnerDeclarations, self.depth > 0 && !decls.is_empty());
        self.note(EmptyStatements, decls.is_empty() && stmts.is_empty());
        decls.iter().for_each(|&decl| self.decl(decl));
        for (index, &stmt) in stmts.iter().enumerate() {
            let is_last = index + 1 == stmts.len();
            self.note(DeadCode, !is_last && matches!(program[stmt].kind, StmtKind::Return(_)));
            self.stmt(stmt, is_last && self.depth == 0);
        }
        decls.iter().for_each(|decl| self.visible[program[decl.variable].name] -= 1);
    }

    fn decl(&mut self, Decl { variable, init }: Decl) {
        let program = self.program;
        self.declare(variable);
        let length = program[variable].length;
        let Some(init) = init else { return self.note(Uninitialised, length.is_none()) };
        if let (Some(length), ExprKind::String(text)) = (length, program[init].kind) {
            self.note(ShortInitialiser, length as usize > program[text].len() + 1);
        }
        self.assigned(init);
    }

    fn stmt(&mut self, id: StmtId, ends_function: bool) {
        let stmt = self.program[id];
        self.depth += 1;
        self.note(ExtremeNesting, self.depth > EXTREME_DEPTH);
        match stmt.kind {
            StmtKind::Block(block) => self.block(block),
            StmtKind::Assign { value, .. } => self.assigned(value),
            StmtKind::AssignElement { target, value } => {
                self.expr(value, Use::Value);
                self.expr(target.index, Use::Value);
            }
            StmtKind::If { cond, then, otherwise } => {
                self.found |= If;
                self.note(Else, otherwise.is_some());
                self.condition(cond);
                [then].into_iter().chain(otherwise).for_each(|branch| self.stmt(branch, false));
            }
            StmtKind::While { cond, body } => {
                self.found |= Loops;
                self.note(NestedLoops, self.loops > 0);
                self.condition(cond);
                self.loops += 1;
                self.stmt(body, false);
                self.loops -= 1;
            }
            StmtKind::Return(Some(value)) => {
                self.note(EarlyReturn, !ends_function);
                self.note(TailCalls, matches!(self.unconverted(value), ExprKind::Call { .. }));
                self.expr(value, Use::Value);
            }
            StmtKind::Return(None) => {
                self.note(EarlyReturn, !ends_function);
                self.note(VoidReturn, self.source[stmt.pos.offset()] != b'}');
            }
            StmtKind::Expr(expr) => _ = self.expr(expr, Use::Nothing),
            StmtKind::Null => self.found |= EmptyStatements,
        }
        self.depth -= 1;
    }

    fn assigned(&mut self, value: ExprId) {
        self.note(Copies, matches!(self.unconverted(value), ExprKind::Variable(_)));
        self.expr(value, Use::Value);
    }

    fn condition(&mut self, cond: ExprId) {
        let is_constant = self.expr(cond, Use::Condition);
        self.note(ConstantConditions, is_constant);
    }

    fn unconverted(&self, expr: ExprId) -> ExprKind {
        match self.program[expr].kind {
            ExprKind::ToInt(operand) | ExprKind::ToChar(operand) => self.unconverted(operand),
            kind => kind,
        }
    }

    /// Surveys an expression, and tells whether it is made of constants alone.
    fn expr(&mut self, id: ExprId, used: Use) -> bool {
        let program = self.program;
        let kind = self.unconverted(id);
        let is_tested = matches!(used, Use::Condition | Use::Truth);
        let is_number = !matches!(kind, ExprKind::Not(_) | ExprKind::Chain { .. });
        self.note(NumberConditions, is_tested && is_number);
        match kind {
            ExprKind::Constant(value) => {
                self.note(LargeConstants, i16::try_from(value).is_err());
                self.note(LeastInt, value == i32::MIN);
                return true;
            }
            ExprKind::Not(operand) => {
                self.found |= Not;
                self.note(ComparisonValues, used == Use::Value);
                let is_constant = self.expr(operand, Use::Truth);
                self.note(ConstantOperands, is_constant);
                return is_constant;
            }
            ExprKind::Chain { first, rest } => return self.chain(first, &program[rest], used),
            ExprKind::String(_) => self.found |= Strings,
            ExprKind::Element(subscript) => _ = self.expr(subscript.index, Use::Value),
            ExprKind::Address(subscript) => {
                self.found |= AddressOf;
                let is_literal = matches!(program[subscript.index].kind, ExprKind::Constant(_));
                self.note(ComputedAddress, !is_literal);
                self.expr(subscript.index, Use::Value);
            }
            ExprKind::Increment(_) | ExprKind::Decrement(_) => {
                self.found |= Increments;
                self.note(IncrementValues, used != Use::Nothing);
            }
            ExprKind::Call { callee, args } => self.call(callee, &program[args], used),
            ExprKind::Variable(_) | ExprKind::ToInt(_) | ExprKind::ToChar(_) => {}
        }
        false
    }

    fn chain(&mut self, first: ExprId, rest: &[Link], used: Use) -> bool {
        let is_tested = matches!(used, Use::Condition | Use::Truth);
        let mut operands = Use::Value;
        match rest[0].op.precedence() {
            Precedence::Or | Precedence::And => {
                self.found |= ShortCircuit;
                self.note(ShortCircuitValues, used != Use::Condition);
                operands = Use::Truth;
            }
            Precedence::Comparison => {
                let is_equality =
                    |link: &&Link| matches!(link.op, BinaryOp::Equal | BinaryOp::NotEqual);
                let mut from_equality = rest.iter().skip_while(|link| !is_equality(link));
                self.note(MixedComparisons, from_equality.any(|link| !is_equality(&link)));
                self.note(ComparisonValues, used == Use::Value || rest.len() > 1);
            }
            Precedence::Sum | Precedence::Product => self.note(NumberConditions, is_tested),
        }
        self.note(Chains, rest.len() > 1);
        self.note(ExtremeNesting, rest.len() >= EXTREME_CHAIN);
        let mut is_constant = self.expr(first, operands);
        for link in rest {
            self.note(Multiplication, link.op == BinaryOp::Multiply);
            self.note(Division, matches!(link.op, BinaryOp::Divide | BinaryOp::Remainder));
            is_constant &= self.expr(link.operand, operands);
            self.note(ConstantOperands, is_constant);
        }
        is_constant
    }

    fn call(&mut self, callee: FunctionId, mut args: &[ExprId], used: Use) {
        self.note(Recursion, callee == self.function);
        self.note(ManyArguments, args.len() > MANY_ARGUMENTS);
        if callee == FunctionId::PRINTF {
            self.note(PrintfValue, used != Use::Nothing);
            if let ExprKind::String(format) = self.program[args[0]].kind {
                self.note(Formats, !printf::pieces(&self.program[format]).all(is_plain));
                args = &args[1..];
            }
        }
        for &arg in args {
            self.expr(arg, Use::Value);
        }
    }
}

fn is_plain<Error>(piece: Result<Piece, Error>) -> bool {
    piece.is_ok_and(|piece| match piece {
        Piece::Text(_) => true,
        Piece::Conversion(printf::Conversion {
            flags,
            width,
            precision,
            argument_bits,
            letter,
        }) => {
            flags.is_empty()
                && argument_bits == i32::BITS
                && width.or(precision).is_none()
                && b"dcs".contains(&letter)
        }
    })
}
