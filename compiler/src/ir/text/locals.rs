//! The values and blocks of the function being read, which may be used before they are defined.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Parsed;
use super::lexer::Token;
use crate::ir::{Block, Function, Name, Op, Type, Value};

#[derive(Clone, Copy)]
enum Local {
    Value(Value),
    Block(Block),
}

/// `%1` and `%"1"` are different, so a key says whether its name is a number.
type Key<'a> = (bool, Cow<'a, str>);

#[derive(Default)]
pub struct Locals<'a> {
    /// Each local, with its first use for as long as it has no definition.
    table: FxHashMap<Key<'a>, (Local, Option<Token<'a>>)>,
}

impl<'a> Locals<'a> {
    /// Gives a parameter or the entry block the number that the text left out.
    pub fn number_value(&mut self, number: usize, value: Value) {
        self.table.insert((true, number.to_string().into()), (Local::Value(value), None));
    }

    pub fn number_block(&mut self, number: usize, block: Block) {
        self.table.insert((true, number.to_string().into()), (Local::Block(block), None));
    }

    pub fn define_param(&mut self, name: Token<'a>, value: Value) -> Parsed<()> {
        self.use_or(name, || Local::Value(value));
        self.define(name)
    }

    /// The value with this name, which must have type `ty` unless one of the two is unknown.
    pub fn value(&mut self, function: &mut Function, name: Token<'a>, ty: Type) -> Parsed<Value> {
        let new = || Local::Value(function.add_value(Op::Undef, ty, Name::NONE, name.origin));
        let Local::Value(value) = self.use_or(name, new) else {
            return name.error(format!("{} is a block, not a value", name.text));
        };
        let known = &mut function[value].ty;
        if *known == Type::Unknown {
            *known = ty;
        } else if *known != ty && ty != Type::Unknown {
            return name.error(format!("{} is {ty} here, but {known} elsewhere", name.text));
        }
        Ok(value)
    }

    pub fn block(&mut self, function: &mut Function, name: Token<'a>) -> Parsed<Block> {
        match self.use_or(name, || Local::Block(function.add_block(Name::NONE))) {
            Local::Block(block) => Ok(block),
            Local::Value(_) => name.error(format!("{} is a value, not a block", name.text)),
        }
    }

    /// Notes that the local just looked up by this name is defined here.
    pub fn define(&mut self, name: Token<'a>) -> Parsed<()> {
        match self.table.get_mut(&key(name)).and_then(|(_, first_use)| first_use.take()) {
            Some(_) => Ok(()),
            None => name.error(format!("{} is defined twice", name.text)),
        }
    }

    pub fn check_all_defined(&self) -> Parsed<()> {
        let undefined = self.table.values().filter_map(|&(_, first_use)| first_use);
        match undefined.min_by_key(|token| token.origin) {
            Some(token) => token.error(format!("{} is never defined", token.text)),
            None => Ok(()),
        }
    }

    fn use_or(&mut self, name: Token<'a>, new: impl FnOnce() -> Local) -> Local {
        match self.table.entry(key(name)) {
            Entry::Occupied(entry) => entry.get().0,
            Entry::Vacant(entry) => entry.insert((new(), Some(name))).0,
        }
    }
}

fn key(name: Token<'_>) -> Key<'_> {
    (name.is_numbered(), name.name())
}
