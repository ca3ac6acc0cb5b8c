//! The abstract syntax tree: flat tables in a [`Program`], which every id and list indexes.
//!
//! ```text
//! program[expr].kind    program[variable].ty    program[name]    for &stmt in &program[block.stmts]
//! ```
//!
//! A tree exists only for a source with no errors. If it was checked, each use of a name is the id
//! of what the name means, each conversion is a node, and each function's body ends in a `return`.
//! If it was only parsed, each use of a name is a placeholder and it is good for dumping alone.
//!
//! A run of operators of one precedence is a single [`ExprKind::Chain`], so the tree is only as
//! deep as the source is nested, and a walker may recurse.

use std::fmt;
use std::ops::Index;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

pub use super::interner::Interner;
pub use super::list::List;
use super::list::Lists;
use super::{Mode, Pos};

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u32);
        entity_impl!($id);
    )*};
}

ids! {
    /// A [`Function`].
    FunctionId,
    /// An [`Import`].
    ImportId,
    /// A [`Variable`].
    VariableId,
    /// A [`Stmt`].
    StmtId,
    /// An [`Expr`].
    ExprId,
    /// The spelling of an identifier.
    Name,
    /// The decoded bytes of a string literal, without a terminating zero.
    StringId,
}

impl FunctionId {
    /// The predeclared `printf`. It has no body and lists no parameters.
    pub const PRINTF: Self = Self(0);
}

/// One source file.
#[derive(Debug, Default)]
pub struct Program {
    /// Whether it was checked or only parsed.
    pub mode: Mode,
    /// `printf`, then the functions that the source defines, declares or imports, in order.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The units that the source imports, in order.
    pub imports: PrimaryMap<ImportId, Import>,
    /// The parameters and local variables of all functions, in source order.
    pub variables: PrimaryMap<VariableId, Variable>,
    /// Every statement.
    pub stmts: PrimaryMap<StmtId, Stmt>,
    /// Every expression. Narrowing may leave a [`ExprKind::ToInt`] here that nothing refers to.
    pub exprs: PrimaryMap<ExprId, Expr>,
    /// The distinct identifiers.
    pub names: Interner<Name, str>,
    /// The distinct string literals.
    pub strings: Interner<StringId, [u8]>,
    pub(super) decl_lists: Lists<Decl>,
    pub(super) stmt_lists: Lists<StmtId>,
    pub(super) expr_lists: Lists<ExprId>,
    pub(super) link_lists: Lists<Link>,
}

impl Program {
    /// A program with nothing in it yet.
    pub(crate) fn new(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }

    /// The functions that have a body, in source order.
    pub fn definitions(&self) -> impl Iterator<Item = (FunctionId, &Function, Block)> {
        self.functions.iter().filter_map(|(id, function)| Some((id, function, function.body?)))
    }

    /// The function called `main`, if there is one.
    pub fn main(&self) -> Option<FunctionId> {
        self.definitions()
            .find(|(_, function, _)| &self[function.name] == "main")
            .map(|(id, ..)| id)
    }

    /// The type of an expression's value. It is `void` for a call of `printf`, although such a
    /// call yields an `int` as a condition, an index or a later argument of `printf`.
    pub fn type_of(&self, expr: ExprId) -> Type {
        use ExprKind::*;
        match self[expr].kind {
            Constant(_) | Chain { .. } | Not(_) | ToInt(_) => Type::Int,
            ToChar(_) => Type::Char,
            String(_) => Type::CharArray,
            Variable(variable) | Increment(variable) | Decrement(variable) => self[variable].ty,
            Element(subscript) => self[subscript.array].ty.element(),
            Address(subscript) => self[subscript.array].ty,
            Call { callee, .. } => self[callee].return_type,
        }
    }
}

/// The type of a name or an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Type {
    /// 32 bits, signed.
    Int,
    /// 8 bits, signed.
    Char,
    /// An array of `int`, of any length.
    IntArray,
    /// An array of `char`, of any length.
    CharArray,
    /// No value.
    Void,
    /// The type of a function's name. No variable or expression of a finished tree has it.
    Function,
}

impl Type {
    /// Whether this is one of the two array types.
    pub fn is_array(self) -> bool {
        matches!(self, Self::IntArray | Self::CharArray)
    }

    /// The type of an array of this type, which is `int` or `char`.
    pub fn array(self) -> Self {
        if self == Self::Int { Self::IntArray } else { Self::CharArray }
    }

    /// The type of `a[i]`, where `a` has this type.
    pub fn element(self) -> Self {
        if self == Self::IntArray { Self::Int } else { Self::Char }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Int => "int",
            Self::Char => "char",
            Self::IntArray => "int[]",
            Self::CharArray => "char[]",
            Self::Void => "void",
            Self::Function => "function",
        })
    }
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub name: Name,
    /// Where its name stands.
    pub pos: Pos,
    /// `int`, `char` or `void`.
    pub return_type: Type,
    /// Its parameters.
    pub params: Variables,
    /// Its parameters, followed by the variables of all its blocks.
    pub variables: Variables,
    /// Its outermost block; `None` for `printf` and for what `extern` brings in.
    pub body: Option<Block>,
    /// Where it is defined.
    pub home: Home,
}

/// Where a function is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In this file, or predeclared.
    Here,
    /// In C, under its own name.
    C,
    /// In an imported unit.
    Unit {
        /// The unit.
        import: ImportId,
        /// The function's name for the linker.
        symbol: Name,
    },
}

/// One string of an `extern { "name" }`.
#[derive(Clone, Debug)]
pub struct Import {
    /// The string's bytes.
    pub name: Vec<u8>,
    /// Where it stands.
    pub pos: Pos,
}

/// A parameter or a local variable.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// Its name.
    pub name: Name,
    /// Where its name stands in its declaration.
    pub pos: Pos,
    /// `int`, `char` or an array of either.
    pub ty: Type,
    /// The number of elements of a local array, from 1 up in a checked tree. `None` for a scalar
    /// and for an array parameter.
    pub length: Option<i32>,
}

/// Variables with consecutive ids.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variables {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Variables {
    /// The variables, in source order.
    pub fn iter(self) -> impl ExactSizeIterator<Item = VariableId> + DoubleEndedIterator + Clone {
        (self.start..self.end).map(VariableId)
    }

    /// The variable at `place`, counted from 0.
    pub fn get(self, place: usize) -> Option<VariableId> {
        (self.start..self.end).nth(place).map(VariableId)
    }

    /// The place of `variable` among these, counted from 0.
    pub fn index_of(self, variable: VariableId) -> usize {
        variable.index() - self.start as usize
    }
}

/// `{ decls stmts }`
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The declarations that open it.
    pub decls: List<Decl>,
    /// The statements that follow them.
    pub stmts: List<StmtId>,
}

/// The declaration of a local variable.
#[derive(Clone, Copy, Debug)]
pub struct Decl {
    /// The variable declared.
    pub variable: VariableId,
    /// Its initialiser. That of an array is an [`ExprKind::String`] that fits, with its zero.
    pub init: Option<ExprId>,
}

/// A statement.
#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    /// What it does.
    pub kind: StmtKind,
    /// Its first token; for the `return` appended to a void function, the closing brace.
    pub pos: Pos,
}

/// The forms of statement.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each variant's syntax names its fields")]
pub enum StmtKind {
    /// A nested block.
    Block(Block),
    /// `target = value;`
    Assign { target: VariableId, value: ExprId },
    /// `array[index] = value;`, which evaluates the value before the index.
    AssignElement { target: Subscript, value: ExprId },
    /// `if (cond) then else otherwise`
    If { cond: ExprId, then: StmtId, otherwise: Option<StmtId> },
    /// `while (cond) body`
    While { cond: ExprId, body: StmtId },
    /// `return value;` or `return;`
    Return(Option<ExprId>),
    /// `expr;`
    Expr(ExprId),
    /// `;`
    Null,
}

/// An expression.
#[derive(Clone, Copy, Debug)]
pub struct Expr {
    /// What it computes.
    pub kind: ExprKind,
    /// Its first token. Parentheses around the whole of it leave no trace.
    pub pos: Pos,
}

/// The forms of expression.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each variant's syntax names its fields")]
pub enum ExprKind {
    /// A number or a character constant. Where a `char` is wanted it stands with no
    /// [`ToChar`](Self::ToChar) around it, and means its low 8 bits.
    Constant(i32),
    /// A string literal.
    String(StringId),
    /// The value of a scalar, or the address of an array.
    Variable(VariableId),
    /// `array[index]`
    Element(Subscript),
    /// `&array[index]`
    Address(Subscript),
    /// `++variable`
    Increment(VariableId),
    /// `--variable`
    Decrement(VariableId),
    /// `callee(args)`
    Call { callee: FunctionId, args: List<ExprId> },
    /// `!operand`
    Not(ExprId),
    /// Widens a `char`.
    ToInt(ExprId),
    /// Narrows an `int`.
    ToChar(ExprId),
    /// `first op operand op operand ...`, grouped to the left. `rest` is never empty, and all its
    /// operators have one [`Precedence`].
    Chain { first: ExprId, rest: List<Link> },
}

/// `array[index]`
#[derive(Clone, Copy, Debug)]
pub struct Subscript {
    /// The array.
    pub array: VariableId,
    /// The index.
    pub index: ExprId,
}

/// One step of an [`ExprKind::Chain`].
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The operator.
    pub op: BinaryOp,
    /// Where the operator stands.
    pub pos: Pos,
    /// Its right operand.
    pub operand: ExprId,
}

/// A binary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "`spelling` shows each one")]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// `||`
    Or,
    /// `&&`
    And,
    /// `==`, `!=`, `<` and `>`, which share one level, unlike in C.
    Comparison,
    /// `+` and `-`
    Sum,
    /// `*`, `/` and `%`
    Product,
}

impl BinaryOp {
    /// The operator as it is written.
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::Greater => ">",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }

    /// How tightly the operator binds.
    pub fn precedence(self) -> Precedence {
        match self {
            Self::Or => Precedence::Or,
            Self::And => Precedence::And,
            Self::Equal | Self::NotEqual | Self::Less | Self::Greater => Precedence::Comparison,
            Self::Add | Self::Subtract => Precedence::Sum,
            Self::Multiply | Self::Divide | Self::Remainder => Precedence::Product,
        }
    }
}

macro_rules! index_by_id {
    ($($table:ident[$id:ty] -> $item:ty,)*) => {$(
        impl Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id]
            }
        }
    )*};
}

index_by_id! {
    functions[FunctionId] -> Function,
    variables[VariableId] -> Variable,
    stmts[StmtId] -> Stmt,
    exprs[ExprId] -> Expr,
    names[Name] -> str,
    strings[StringId] -> [u8],
}

macro_rules! index_by_list {
    ($($pool:ident: $item:ty,)*) => {$(
        impl Index<List<$item>> for Program {
            type Output = [$item];

            fn index(&self, list: List<$item>) -> &[$item] {
                self.$pool.get(list)
            }
        }
    )*};
}

index_by_list! {
    decl_lists: Decl,
    stmt_lists: StmtId,
    expr_lists: ExprId,
    link_lists: Link,
}
