//! Reads the operands of instructions: local values and constants.

use super::{OTHER_INSTRUCTIONS, Reader, is_among};
use crate::ir::text::Parsed;
use crate::ir::text::attributes::INSTRUCTION_FLAGS;
use crate::ir::text::lexer::Kind;
use crate::ir::text::module::Symbol;
use crate::ir::text::types::WrittenType;
use crate::ir::{
    BinaryOp, CastOp, Extension, GlobalId, Name, Op, Opaque, Predicate, Storage, Type, Value,
};

/// The words, other than numbers and casts, that begin a constant.
const CONSTANT_WORDS: &str = "true false undef poison null none zeroinitializer getelementptr bitcast icmp select splat \
    blockaddress";

fn begins_constant(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || first == '-')
        || is_among(CONSTANT_WORDS, word)
        || is_among(OTHER_INSTRUCTIONS, word)
        || BinaryOp::from_keyword(word).is_some()
        || CastOp::from_keyword(word).is_some()
}

impl Reader<'_, '_> {
    /// Reads the flags of an instruction, and the type after them.
    pub(super) fn read_type(&mut self) -> Parsed<WrittenType> {
        let (ty, attributes) = self.cursor.read_attributed_type(|_| false)?;
        self.has_unsupported_syntax |= attributes.unsupported.is_some();
        Ok(ty)
    }

    /// `operand = flag* type value`
    pub(super) fn operand(&mut self) -> Parsed<Value> {
        let ty = self.read_type()?.value_type();
        self.value(ty)
    }

    /// `argument = type attribute* value`
    pub(super) fn read_argument(&mut self) -> Parsed<(Value, Extension)> {
        let ty = self.cursor.written_type()?.value_type();
        let attributes = self.cursor.read_value_attributes(begins_constant, |_| false)?;
        self.has_unsupported_syntax |= attributes.unsupported.is_some();
        Ok((self.value(ty)?, attributes.extension))
    }

    pub(super) fn next_operand(&mut self) -> Parsed<Value> {
        self.cursor.expect(",")?;
        self.operand()
    }

    /// Two operands that share one type.
    pub(super) fn operand_pair(&mut self) -> Parsed<(Value, Value)> {
        let first = self.operand()?;
        self.cursor.expect(",")?;
        Ok((first, self.value(self.function[first].ty)?))
    }

    pub(super) fn value(&mut self, ty: Type) -> Parsed<Value> {
        let (start, token) = (self.cursor, self.cursor.peek());
        if ty == Type::Void {
            return token.error("a value cannot be void");
        }
        if token.kind == Kind::Local {
            return self.locals.value(&mut self.function, self.cursor.next(), ty);
        }
        if let Some(constant) = self.known_constant(ty)? {
            return Ok(constant);
        }
        self.cursor = start;
        match token.kind {
            Kind::Word if begins_constant(token.text) => self.skip_constant()?,
            Kind::Global => self.cursor.skip_group()?,
            _ if matches!(token.text, "[" | "{" | "<") => self.cursor.skip_group()?,
            _ => return self.cursor.expected("a value"),
        }
        let text = self.cursor.text_since(start).to_owned();
        let op = Op::Opaque(Box::new(Opaque { text, operands: Vec::new(), targets: Vec::new() }));
        let value = self.function.add_value(op, ty, Name::NONE, token.origin);
        self.unknown_constants.push(value);
        Ok(value)
    }

    /// Passes a literal, or an operator with its flags and its operands in parentheses.
    fn skip_constant(&mut self) -> Parsed<()> {
        self.cursor.next();
        self.skip_flags();
        if self.cursor.at("(") { self.cursor.skip_group() } else { Ok(()) }
    }

    fn skip_flags(&mut self) {
        while INSTRUCTION_FLAGS.contains(&self.cursor.peek().text)
            || Predicate::from_keyword(self.cursor.peek().text).is_some()
        {
            self.cursor.next();
        }
    }

    fn known_constant(&mut self, ty: Type) -> Parsed<Option<Value>> {
        if self.cursor.eat("undef") || self.cursor.eat("poison") {
            return Ok(Some(self.function.undef(ty)));
        }
        if ty == Type::Ptr {
            let address = self.global_address()?;
            return Ok(address.map(|(global, offset)| self.function.global(global, offset)));
        }
        let number = self.cursor.integer().or_else(|| match self.cursor.next().text {
            "true" => Some(1),
            "false" | "zeroinitializer" => Some(0),
            _ => None,
        });
        Ok(number.filter(|_| ty.is_int()).map(|number| self.function.int(ty, number)))
    }

    /// `@name`, or a constant `getelementptr` or `bitcast` of it that stays within the global.
    fn global_address(&mut self) -> Parsed<Option<(GlobalId, u32)>> {
        let is_indexed = self.cursor.eat("getelementptr");
        let is_cast = !is_indexed && self.cursor.eat("bitcast");
        let mut storage = Storage::BYTE;
        if is_indexed || is_cast {
            self.skip_flags();
            self.cursor.expect("(")?;
            if is_indexed {
                storage = self.cursor.written_type()?.storage;
                self.cursor.expect(",")?;
            }
            self.cursor.written_type()?;
        }
        let name = self.cursor.next();
        let symbol =
            if name.kind == Kind::Global { self.scope.symbol(name)? } else { Symbol::Unknown };
        let Symbol::Global(global) = symbol else { return Ok(None) };
        let mut indices = Vec::new();
        while is_indexed && self.cursor.eat(",") {
            self.cursor.written_type()?;
            indices.push(self.cursor.integer());
        }
        if is_cast && self.cursor.eat("to") {
            self.cursor.written_type()?;
        }
        let offset = match (storage.element, storage.length, &indices[..]) {
            (_, _, []) => Some(0),
            (Type::I8, None, &[offset]) | (Type::I8, Some(_), &[Some(0), offset]) => offset,
            _ => None,
        };
        let is_closed = !(is_indexed || is_cast) || self.cursor.eat(")");
        let length = self.module.globals[global].bytes.len() as i64;
        let offset = offset.filter(|offset| is_closed && (0..=length).contains(offset));
        Ok(offset.map(|offset| (global, offset as u32)))
    }
}
