//! A syntax tree that is easy to build, edit and print, for the generator and the reducer.
//!
//! Unlike the compiler's tree it owns its nodes, refers to things by name, keeps spelling such as
//! parentheses, and may hold a program that is not valid.

mod print;
mod read;
mod sites;
mod walk;

use std::sync::Arc;

pub use read::read;
pub use sites::Sites;
pub use uscc::syntax::ast::{BinaryOp, Type};

pub type Name = Arc<str>;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub result: Type,
    pub name: Name,
    pub params: Vec<Decl>,
    pub body: Block,
}

/// A variable or a parameter.
#[derive(Clone, Debug)]
pub struct Decl {
    pub ty: Type,
    pub name: Name,
    /// The number between an array's brackets.
    pub length: Option<i32>,
    pub init: Option<Expr>,
}

/// A block, or the body of an `if` or a `while`.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub decls: Vec<Decl>,
    pub stmts: Vec<Stmt>,
    /// Whether a body has braces even where it could do without.
    pub is_braced: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Stmt {
    Block(Block),
    /// The target is an [`Expr::Variable`] or an [`Expr::Element`].
    Assign(Expr, Expr),
    If(Expr, Block, Option<Block>),
    While(Expr, Block),
    Return(Option<Expr>),
    Expr(Expr),
    #[default]
    Null,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(i32),
    Character(u8),
    String(Vec<u8>),
    Variable(Name),
    Element(Name, Box<Expr>),
    Address(Name, Box<Expr>),
    Increment(Name),
    Decrement(Name),
    Call(Name, Vec<Expr>),
    Not(Box<Expr>),
    /// Parentheses. Those that precedence demands are printed whether or not they have a node.
    Group(Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
}

impl Decl {
    pub fn scalar(ty: Type, name: Name, init: Option<Expr>) -> Decl {
        Decl { ty, name, length: None, init }
    }
}

impl Block {
    pub fn of(stmts: Vec<Stmt>) -> Block {
        Block { decls: Vec::new(), stmts, is_braced: false }
    }
}

impl Expr {
    pub fn binary(left: Expr, op: BinaryOp, right: Expr) -> Expr {
        Expr::Binary(op, Box::new([left, right]))
    }

    pub fn printf(format: impl Into<Vec<u8>>, args: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Call("printf".into(), [Expr::String(format.into())].into_iter().chain(args).collect())
    }
}
