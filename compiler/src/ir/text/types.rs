//! Reads LLVM's types, and reduces them to ours.

use super::Parsed;
use super::attributes::Attributes;
use super::cursor::Cursor;
use super::lexer::{Kind, Token};
use crate::ir::{Storage, Type};

const UNKNOWN: Storage = Storage::scalar(Type::Unknown);

/// A type as it was written.
#[derive(Clone, Copy)]
pub struct WrittenType {
    /// The type, as something in memory.
    pub storage: Storage,
    /// What it points at, if it is a pointer and says.
    pub pointee: Storage,
}

impl WrittenType {
    /// The type, as that of a value.
    pub fn value_type(self) -> Type {
        if self.storage.length.is_some() { Type::Unknown } else { self.storage.element }
    }
}

/// The type that a single word names.
fn named_type(word: &str) -> Option<Type> {
    match word {
        "void" => Some(Type::Void),
        "ptr" => Some(Type::Ptr),
        "half" | "bfloat" | "float" | "double" | "fp128" | "x86_fp80" | "ppc_fp128"
        | "metadata" | "token" => Some(Type::Unknown),
        _ => match word.strip_prefix('i')?.parse::<u32>().ok()? {
            0 => None,
            bits @ 1..=64 => Some(Type::Int(bits as u8)),
            _ => Some(Type::Unknown),
        },
    }
}

impl<'a> Cursor<'a> {
    /// Reads any attributes and flags, and the type after them. `accept` is offered each keyword
    /// that is not an attribute of values.
    pub fn read_attributed_type(
        &mut self,
        accept: impl FnMut(Token<'a>) -> bool,
    ) -> Parsed<(WrittenType, Attributes<'a>)> {
        let attributes = self.read_value_attributes(|word| named_type(word).is_some(), accept)?;
        Ok((self.written_type()?, attributes))
    }

    /// `type = (WORD | "[" N "x" type "]" | aggregate) ("*" | "(" … ")")*`
    ///
    /// A function type, as a call has, reads as its result type.
    pub fn written_type(&mut self) -> Parsed<WrittenType> {
        let storage = if self.at("[") { self.array_type()? } else { self.plain_type()? };
        self.type_suffixes(storage)
    }

    fn plain_type(&mut self) -> Parsed<Storage> {
        let token = self.peek();
        let element = match named_type(token.text) {
            Some(ty) if token.kind == Kind::Word => ty,
            _ if token.kind == Kind::Local || matches!(token.text, "[" | "{" | "<") => {
                Type::Unknown
            }
            _ => return self.expected("a type"),
        };
        self.skip_group()?;
        Ok(Storage::scalar(element))
    }

    fn array_type(&mut self) -> Parsed<Storage> {
        self.expect("[")?;
        let Some(length) = self.integer() else { return self.expected("the array's length") };
        self.expect("x")?;
        let element = self.plain_type()?;
        let element = self.type_suffixes(element)?.value_type();
        self.expect("]")?;
        Ok(match (u32::try_from(length), element) {
            (Ok(length), Type::Int(_) | Type::Ptr) => Storage::array(element, length),
            _ => UNKNOWN,
        })
    }

    fn type_suffixes(&mut self, storage: Storage) -> Parsed<WrittenType> {
        let mut ty = WrittenType { storage, pointee: Storage::BYTE };
        loop {
            if self.at("(") {
                self.skip_group()?;
            } else if self.eat("addrspace") {
                // A pointer into another address space, in either the typed or the opaque form.
                self.skip_group()?;
                self.eat("*");
                ty.storage = UNKNOWN;
            } else if self.eat("*") {
                let is_known = matches!(ty.storage.element, Type::Int(_) | Type::Ptr);
                ty.pointee = if is_known { ty.storage } else { Storage::BYTE };
                ty.storage = Storage::scalar(Type::Ptr);
            } else {
                return Ok(ty);
            }
        }
    }
}
