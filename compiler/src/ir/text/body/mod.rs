//! Reads the blocks and instructions of one function.

mod call;
mod memory;
mod operands;

use super::Parsed;
use super::cursor::Cursor;
use super::lexer::{Kind, Token};
use super::locals::Locals;
use super::module::{PendingBody, Scope};
use crate::ir::{
    BinaryOp, Block, CastOp, Function, Module, Name, Op, Opaque, Predicate, Replacements,
    Terminator, Type, Value,
};

/// LLVM's instructions that we keep as opaque ones, and those of them that end a block.
const OTHER_INSTRUCTIONS: &str = "fneg fadd fsub fmul fdiv frem fcmp fptrunc fpext fptoui fptosi \
    uitofp sitofp ptrtoint ptrtoaddr inttoptr addrspacecast extractelement insertelement shufflevector \
    extractvalue insertvalue fence cmpxchg atomicrmw va_arg landingpad";
const OTHER_TERMINATORS: &str = "switch indirectbr resume";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

/// What an instruction's text turned out to be.
enum Reading {
    Computes(Op, Type),
    /// A `volatile` load or store.
    Volatile(Op, Type),
    /// Another name for a value, as a cast between pointers is.
    Renames(Value),
    /// A hint with no meaning for us.
    Nothing,
    Ends(Terminator),
    /// Outside our subset.
    Unknown,
}

/// Fills in the body of a function whose heading has been read.
pub fn read<'a>(module: &mut Module, scope: &Scope<'a>, pending: PendingBody<'a>) -> Parsed<()> {
    let mut reader = Reader {
        function: module.functions[pending.id].clone(),
        module,
        scope,
        cursor: pending.cursor,
        locals: Locals::default(),
        renamed: Replacements::default(),
        unknown_constants: Vec::new(),
        helper_instructions: Vec::new(),
        has_unsupported_syntax: false,
    };
    reader.body(&pending.param_names)?;
    let Reader { mut function, renamed, unknown_constants, .. } = reader;
    let entry = function.entry();
    function[entry].instructions.splice(0..0, unknown_constants);
    renamed.apply(&mut function);
    module.functions[pending.id] = function;
    Ok(())
}

struct Reader<'a, 'm> {
    module: &'m mut Module,
    scope: &'m Scope<'a>,
    cursor: Cursor<'a>,
    function: Function,
    locals: Locals<'a>,
    renamed: Replacements,
    /// Constants outside our subset. Each becomes an opaque instruction in the entry block, so that
    /// the instruction which uses it is still understood.
    unknown_constants: Vec<Value>,
    /// The instructions that go before the current one, if it expands to several.
    helper_instructions: Vec<Value>,
    /// Whether the current instruction has a flag or attribute that cannot be dropped.
    has_unsupported_syntax: bool,
}

impl<'a> Reader<'a, '_> {
    /// `body = "{" (LABEL instruction* terminator)+ "}"`, where the first label may be left out.
    fn body(&mut self, param_names: &[Option<Token<'a>>]) -> Parsed<()> {
        let numbered = self.name_params(param_names)?;
        self.cursor.expect("{")?;
        let mut layout = Vec::new();
        while layout.is_empty() || !self.cursor.eat("}") {
            let block = if layout.is_empty() && self.cursor.peek().kind != Kind::Label {
                let entry = self.function.add_block(Name::NONE);
                self.locals.number_block(numbered, entry);
                entry
            } else {
                self.label()?
            };
            layout.push(block);
            while !self.instruction(block)? {}
        }
        self.function.layout = layout;
        self.locals.check_all_defined()
    }

    /// Gives the parameters their names, and counts those that have only a number.
    fn name_params(&mut self, names: &[Option<Token<'a>>]) -> Parsed<usize> {
        let mut numbered = 0;
        for (position, &name) in names.iter().enumerate() {
            let value = self.function.params[position].value;
            match name {
                Some(name) => {
                    self.locals.define_param(name, value)?;
                    self.function[value].name = self.name_of(name);
                }
                None => self.locals.number_value(numbered, value),
            }
            numbered += usize::from(name.is_none_or(Token::is_numbered));
        }
        Ok(numbered)
    }

    fn name_of(&mut self, token: Token<'a>) -> Name {
        if token.is_numbered() { Name::NONE } else { self.module.names.intern(&token.name()) }
    }

    fn label(&mut self) -> Parsed<Block> {
        let label = self.cursor.expect_kind(Kind::Label, "a label or '}' after a terminator")?;
        let block = self.locals.block(&mut self.function, label)?;
        self.locals.define(label)?;
        self.function[block].name = self.name_of(label);
        Ok(block)
    }

    /// Reads one instruction into `block`, and tells whether it was the terminator.
    fn instruction(&mut self, block: Block) -> Parsed<bool> {
        let first = self.cursor.peek();
        if first.text.starts_with("#dbg") {
            self.cursor.next();
            return self.cursor.skip_line().map(|()| false);
        }
        let result = (first.kind == Kind::Local).then(|| self.cursor.next());
        if result.is_some() {
            self.cursor.expect("=")?;
        }
        let start = self.cursor;
        let reading = self.operation()?;
        let helper_instructions = std::mem::take(&mut self.helper_instructions);
        let reading = match (std::mem::take(&mut self.has_unsupported_syntax), reading) {
            (false, reading) => reading,
            (true, Reading::Ends(_)) => Reading::Ends(Terminator::Opaque(self.opaque(start)?)),
            (true, _) => Reading::Unknown,
        };
        if let Reading::Computes(..) = reading {
            helper_instructions.iter().for_each(|&it| self.function[it].origin = first.origin);
            self.function[block].instructions.extend(helper_instructions);
        }
        let is_volatile = matches!(reading, Reading::Volatile(..));
        let (op, ty, original) = match reading {
            Reading::Computes(op, ty) | Reading::Volatile(op, ty) => (op, ty, None),
            Reading::Renames(original) => (Op::Undef, self.function[original].ty, Some(original)),
            Reading::Nothing => return self.cursor.skip_line().map(|()| false),
            Reading::Unknown => {
                let ty = if result.is_some() { Type::Unknown } else { Type::Void };
                (Op::Opaque(self.opaque(start)?), ty, None)
            }
            Reading::Ends(_) if result.is_some() => {
                return first.error("this has no result to name");
            }
            Reading::Ends(terminator) => {
                self.function[block].terminator = terminator;
                self.function[block].origin = first.origin;
                return self.annotations().map(|()| true);
            }
        };
        self.annotations()?;
        let value = self.define(result, ty)?;
        (self.function[value].op, self.function[value].origin) = (op, first.origin);
        self.function.volatile_accesses.extend(is_volatile.then_some(value));
        match original {
            Some(original) if self.renamed.resolve(original) == value => {
                return first.error("this value is defined as itself");
            }
            Some(original) => self.renamed.insert(value, original),
            None => self.function[block].instructions.push(value),
        }
        Ok(false)
    }

    /// Adds an instruction before the one being read.
    fn emit_helper(&mut self, op: Op, ty: Type) -> Value {
        let value = self.function.add_value(op, ty, Name::NONE, self.function.origin);
        self.helper_instructions.push(value);
        value
    }

    fn define(&mut self, name: Option<Token<'a>>, ty: Type) -> Parsed<Value> {
        let Some(name) = name else {
            return Ok(self.function.add_value(Op::Undef, ty, Name::NONE, self.function.origin));
        };
        if ty == Type::Void {
            return name.error("this has no result to name");
        }
        let value = self.locals.value(&mut self.function, name, ty)?;
        self.locals.define(name)?;
        self.function[value].name = self.name_of(name);
        Ok(value)
    }

    /// Passes the alignment and metadata that may follow an instruction.
    fn annotations(&mut self) -> Parsed<()> {
        while self.cursor.eat(",") {
            if !self.at_annotation() {
                return self.cursor.expected("an alignment or metadata");
            }
            self.cursor.next();
            if self.cursor.next().text == "!" {
                self.cursor.skip_group()?;
            }
        }
        Ok(())
    }

    fn at_annotation(&self) -> bool {
        self.cursor.at("align") || self.cursor.peek().kind == Kind::Annotation
    }

    /// Consumes a comma if another operand follows it.
    fn more_operands(&mut self) -> bool {
        let before = self.cursor;
        let more = self.cursor.eat(",") && !self.at_annotation();
        if !more {
            self.cursor = before;
        }
        more
    }

    fn operation(&mut self) -> Parsed<Reading> {
        let start = self.cursor;
        let opcode = self.cursor.expect_kind(Kind::Word, "an instruction or a terminator")?;
        if let Some(op) = BinaryOp::from_keyword(opcode.text) {
            let (lhs, rhs) = self.operand_pair()?;
            return Ok(if_known(Op::Binary { op, lhs, rhs }, self.function[lhs].ty));
        }
        if let Some(op) = CastOp::from_keyword(opcode.text) {
            let (operand, ty) = self.conversion()?;
            let is_known = self.function[operand].ty != Type::Unknown;
            return Ok(if is_known {
                if_known(Op::Cast { op, operand }, ty)
            } else {
                Reading::Unknown
            });
        }
        Ok(match opcode.text {
            "icmp" => self.comparison()?,
            "select" => {
                let condition = self.operand()?;
                let (if_true, if_false) = (self.next_operand()?, self.next_operand()?);
                if_known(Op::Select { condition, if_true, if_false }, self.function[if_true].ty)
            }
            "bitcast" => match self.conversion()? {
                (operand, ty @ (Type::Ptr | Type::I32)) if self.function[operand].ty == ty => {
                    Reading::Renames(operand)
                }
                _ => Reading::Unknown,
            },
            "freeze" => self.read_freeze()?,
            "alloca" => self.read_alloca()?,
            "load" | "store" if self.cursor.at("atomic") => Reading::Unknown,
            "load" => self.read_access(Self::read_load)?,
            "store" => self.read_access(Self::read_store)?,
            "getelementptr" => self.read_element_pointer()?,
            "call" => self.read_call()?,
            "tail" | "notail" => self.cursor.expect("call").and_then(|()| self.read_call())?,
            "musttail" => Reading::Unknown,
            "phi" => self.phi()?,
            "br" => Reading::Ends(self.branch()?),
            "ret" if self.cursor.eat("void") => Reading::Ends(Terminator::Return(None)),
            "ret" => Reading::Ends(Terminator::Return(Some(self.operand()?))),
            "unreachable" => Reading::Ends(Terminator::Unreachable),
            other if is_among(OTHER_INSTRUCTIONS, other) => Reading::Unknown,
            other if is_among(OTHER_TERMINATORS, other) => {
                Reading::Ends(Terminator::Opaque(self.opaque(start)?))
            }
            other => return opcode.error(format!("'{other}' is not an instruction")),
        })
    }

    fn comparison(&mut self) -> Parsed<Reading> {
        self.cursor.eat("samesign");
        let Some(predicate) = Predicate::from_keyword(self.cursor.peek().text) else {
            return self.cursor.expected("a predicate such as 'slt'");
        };
        self.cursor.next();
        let (lhs, rhs) = self.operand_pair()?;
        let is_known = self.function[lhs].ty != Type::Unknown;
        let op = Op::Compare { predicate, lhs, rhs };
        Ok(if is_known { Reading::Computes(op, Type::I1) } else { Reading::Unknown })
    }

    fn conversion(&mut self) -> Parsed<(Value, Type)> {
        let operand = self.operand()?;
        self.cursor.expect("to")?;
        Ok((operand, self.cursor.written_type()?.value_type()))
    }

    /// No instruction of ours gives poison, so only an undefined operand needs a fixed value.
    fn read_freeze(&mut self) -> Parsed<Reading> {
        let operand = self.operand()?;
        let ty = self.function[operand].ty;
        // A forward reference is also `Undef` until its definition is read.
        let is_undefined = operand == self.function.undef(ty) && ty.is_int();
        Ok(Reading::Renames(if is_undefined { self.function.int(ty, 0) } else { operand }))
    }

    fn phi(&mut self) -> Parsed<Reading> {
        let ty = self.read_type()?.value_type();
        let mut incoming = Vec::new();
        while incoming.is_empty() || self.more_operands() {
            self.cursor.expect("[")?;
            let value = self.value(ty)?;
            self.cursor.expect(",")?;
            incoming.push((self.block()?, value));
            self.cursor.expect("]")?;
        }
        Ok(Reading::Computes(Op::Phi(incoming), ty))
    }

    fn branch(&mut self) -> Parsed<Terminator> {
        if self.cursor.eat("label") {
            return Ok(Terminator::Jump(self.block()?));
        }
        let condition = self.operand()?;
        let mut target = || {
            self.cursor.expect(",")?;
            self.cursor.expect("label")?;
            self.block()
        };
        Ok(Terminator::Branch { condition, if_true: target()?, if_false: target()? })
    }

    /// Reads the instruction at `start` again, noting only the values and blocks that it names.
    fn opaque(&mut self, start: Cursor<'a>) -> Parsed<Box<Opaque>> {
        self.cursor = start;
        self.cursor.next();
        self.cursor.skip_line()?;
        let text = self.cursor.text_since(start).to_owned();
        let mut opaque = Opaque { text, operands: Vec::new(), targets: Vec::new() };
        for pair in self.cursor.tokens_since(start).windows(2) {
            let (before, token) = (pair[0], pair[1]);
            if token.kind != Kind::Local || self.scope.types.contains(token.text) {
                continue;
            }
            if before.text == "label" {
                opaque.targets.push(self.locals.block(&mut self.function, token)?);
            } else {
                opaque.operands.push(self.locals.value(
                    &mut self.function,
                    token,
                    Type::Unknown,
                )?);
            }
        }
        Ok(Box::new(opaque))
    }

    fn block(&mut self) -> Parsed<Block> {
        let name = self.cursor.expect_kind(Kind::Local, "the name of a block")?;
        self.locals.block(&mut self.function, name)
    }
}

fn if_known(op: Op, ty: Type) -> Reading {
    if ty == Type::Unknown { Reading::Unknown } else { Reading::Computes(op, ty) }
}
