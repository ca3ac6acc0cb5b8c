//! Rewrites calls of `printf`, `memcpy` and `memset` as calls of the library.
//!
//! A constant format is taken apart here, so a program links only the conversions that it uses.

use rustc_hash::FxHashMap;

use super::Library;
use crate::ir::printf::{self, Conversion, Count, Piece, UnsupportedFormat};
use crate::ir::{
    BinaryOp, Builtin, CastOp, Function, FunctionId, Global, GlobalId, Module, Name, Op, Origin,
    Storage, Type, Value,
};

/// Up to this many bytes of a string are stored one by one, which is smaller than a loop.
const SHORT_COPY: i64 = 12;

/// The pieces of text that have been given a global.
pub type Strings = FxHashMap<Vec<u8>, GlobalId>;

pub fn expand(
    module: &mut Module,
    id: FunctionId,
    library: Library,
    strings: &mut Strings,
) -> Result<(), UnsupportedFormat> {
    let function = module.functions[id].clone();
    let uses = function.use_counts();
    let (code, origin) = (Vec::new(), function.origin);
    let mut expander = Expander { module, library, strings, function, code, origin, scratch: None };
    for block in expander.function.layout.clone() {
        for value in std::mem::take(&mut expander.function[block].instructions) {
            expander.instruction(value, uses[value] > 0)?;
        }
        expander.function[block].instructions = std::mem::take(&mut expander.code);
    }
    let Expander { mut function, scratch, .. } = expander;
    let entry = function.entry();
    function[entry].instructions.splice(..0, scratch.into_iter().flatten());
    module.functions[id] = function;
    Ok(())
}

struct Expander<'a> {
    module: &'a mut Module,
    library: Library,
    strings: &'a mut Strings,
    function: Function,
    /// The new contents of the current block.
    code: Vec<Value>,
    origin: Origin,
    /// The two arrays in which the library keeps its place in a format.
    scratch: Option<[Value; 2]>,
}

impl Expander<'_> {
    fn instruction(&mut self, value: Value, is_used: bool) -> Result<(), UnsupportedFormat> {
        self.origin = self.function[value].origin;
        let call = match &self.function[value].op {
            Op::Call { callee, args } => self.module.builtin(*callee).map(|it| (it, args.clone())),
            _ => None,
        };
        match call {
            None => self.code.push(value),
            Some((Builtin::Memset, args)) => _ = self.call("fill", &args[..3]),
            Some((Builtin::Memcpy, args)) => self.copy(args[0], args[1], args[2]),
            Some((Builtin::Printf, args)) => {
                let count = match self.constant_bytes(args[0]) {
                    Some(bytes) => {
                        let format = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
                        self.known_format(format, &args[1..], is_used)?
                    }
                    None => self.unknown_format(args[0], &args[1..]),
                };
                self.function[value].op =
                    Op::Binary { op: BinaryOp::Or, lhs: count, rhs: self.int(0) };
                self.code.extend(is_used.then_some(value));
            }
        }
        Ok(())
    }

    fn copy(&mut self, to: Value, from: Value, count: Value) {
        let short = self.function.as_int(count).filter(|count| (0..=SHORT_COPY).contains(count));
        let Some((count, bytes)) = short.zip(self.constant_bytes(from)) else {
            self.call("copy", &[to, from, count]);
            return;
        };
        for (offset, byte) in (0..count).zip(bytes) {
            let index = self.int(offset);
            let address =
                self.emit(Op::ElementPtr { storage: Storage::BYTE, base: to, index }, Type::Ptr);
            let value = self.function.int(Type::I8, byte.into());
            self.emit(Op::Store { value, address }, Type::Void);
        }
    }

    /// Gives the number of bytes printed, which is right only if `is_counted`.
    fn known_format(
        &mut self,
        format: &[u8],
        mut args: &[Value],
        is_counted: bool,
    ) -> Result<Value, UnsupportedFormat> {
        let mut total = self.int(0);
        for piece in printf::pieces(format) {
            let count = match piece? {
                Piece::Text(text) => Some(self.text(text)),
                Piece::Conversion(Conversion { letter: b'%', width, precision, .. }) => {
                    for count in [width, precision] {
                        self.count(count, 0, &mut args);
                    }
                    Some(self.text(b"%"))
                }
                Piece::Conversion(conversion) => self.conversion(conversion, &mut args, is_counted),
            };
            if let Some(count) = count.filter(|_| is_counted) {
                total =
                    self.emit(Op::Binary { op: BinaryOp::Add, lhs: total, rhs: count }, Type::I32);
            }
        }
        Ok(total)
    }

    fn text(&mut self, text: &[u8]) -> Value {
        // A call for each of two bytes is as short as one for a string.
        if text.len() <= 2 {
            for &byte in text {
                let byte = self.function.int(Type::I8, byte.into());
                self.call("put", &[byte]);
            }
        } else {
            let global = *self.strings.entry(text.to_vec()).or_insert_with(|| {
                self.module.globals.push(Global { name: Name::NONE, bytes: [text, b"\0"].concat() })
            });
            let string = self.function.global(global, 0);
            self.call("string", &[string]);
        }
        self.int(text.len() as i64)
    }

    /// An argument that is missing or of the wrong type is undefined, and prints nothing.
    fn conversion(
        &mut self,
        conversion: Conversion,
        args: &mut &[Value],
        is_counted: bool,
    ) -> Option<Value> {
        let Conversion { flags, width, precision, argument_bits, letter } = conversion;
        let is_plain = !is_counted && flags.is_empty() && width.is_none() && precision.is_none();
        let width = self.count(width, 0, args)?;
        let precision = self.count(precision, -1, args)?;
        let mut argument = self.argument(args, letter == b's')?;
        if argument_bits < i32::BITS {
            let [code, modifier_count] =
                [letter.into(), if argument_bits == 8 { 2 } else { 1 }].map(|it| self.int(it));
            argument = self.call("apply_length_modifier", &[argument, code, modifier_count]);
        }
        let sign = b"+ ".iter().find(|flag| flags.contains(flag)).map_or(0, |&flag| flag);
        let [left, zero, mark] = b"-0#".map(|flag| self.int(flags.contains(&flag).into()));
        let [code, sign] = [letter, sign].map(|byte| self.int(byte.into()));
        Some(match letter {
            b'c' if is_plain => self.call("put", &[argument]),
            b's' if is_plain => self.call("string", &[argument]),
            b'd' | b'i' if is_plain => self.call("decimal", &[argument]),
            b'c' => self.call("padded_character", &[argument, left, width]),
            b's' => self.call("padded_string", &[argument, left, width, precision]),
            _ => self
                .call("padded_number", &[argument, code, left, zero, sign, mark, width, precision]),
        })
    }

    fn count(&mut self, count: Option<Count>, default: i64, args: &mut &[Value]) -> Option<Value> {
        match count {
            None => Some(self.int(default)),
            Some(Count::Fixed(number)) => Some(self.int(number.into())),
            Some(Count::Argument) => self.argument(args, false),
        }
    }

    fn argument(&self, args: &mut &[Value], is_pointer: bool) -> Option<Value> {
        let argument = *args.split_off_first()?;
        ((self.function[argument].ty == Type::Ptr) == is_pointer).then_some(argument)
    }

    fn unknown_format(&mut self, format: Value, args: &[Value]) -> Value {
        let [state, flags] = *self.scratch.get_or_insert_with(|| {
            [Storage::array(Type::I32, 4), Storage::array(Type::I8, 6)].map(|storage| {
                self.function.add_value(Op::Alloca(storage), Type::Ptr, Name::NONE, self.origin)
            })
        });
        let mut count = self.call("format_begin", &[format, state, flags]);
        for &argument in args {
            let is_pointer = self.function[argument].ty == Type::Ptr;
            let name = if is_pointer { "format_string" } else { "format_int" };
            count = self.call(name, &[format, state, flags, argument]);
        }
        count
    }

    fn constant_bytes(&self, pointer: Value) -> Option<Vec<u8>> {
        let Op::Global { global, offset } = self.function[pointer].op else { return None };
        self.module.globals[global].bytes.get(offset as usize..).map(<[u8]>::to_vec)
    }

    /// Calls a function of the library, casting integers to the types of its parameters.
    fn call(&mut self, name: &str, args: &[Value]) -> Value {
        let callee = self.library.function(name);
        let mut args: Box<[Value]> = args.into();
        for (position, argument) in args.iter_mut().enumerate() {
            let declared = &self.module.functions[callee];
            let (from, to) =
                (self.function[*argument].ty, declared[declared.params[position].value].ty);
            if from != to {
                let op = if from.bits() > to.bits() { CastOp::Trunc } else { CastOp::SExt };
                *argument = self.emit(Op::Cast { op, operand: *argument }, to);
            }
        }
        self.emit(Op::Call { callee, args }, self.module.functions[callee].result)
    }

    fn int(&mut self, number: i64) -> Value {
        self.function.int(Type::I32, number)
    }

    fn emit(&mut self, op: Op, ty: Type) -> Value {
        let value = self.function.add_value(op, ty, Name::NONE, self.origin);
        self.code.push(value);
        value
    }
}
