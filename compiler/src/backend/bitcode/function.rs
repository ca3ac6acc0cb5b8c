//! Writes one function's constants, instructions and names.

use cranelift_entity::SecondaryMap;

use super::Tables;
use super::codes::{self, block, constant, instruction, names};
use super::stream::{Stream, signed};
use crate::ir::{Block, Function, Label, Labels, Op, Terminator, Type, Typed, Value};

pub fn write(stream: &mut Stream, tables: &Tables<'_>, function: &Function) {
    let typed = Typed::new(tables.module, function);
    let function = &*typed.function;
    let mut writer = Writer {
        next: tables.first_local_number(),
        tables,
        typed: &typed,
        function,
        numbers: SecondaryMap::with_capacity(function.values.len()),
        block_numbers: SecondaryMap::with_capacity(function.blocks.len()),
        zero: 0,
        one: 0,
        fields: Vec::new(),
    };
    stream.record(instruction::BLOCK_COUNT, &[function.layout.len() as u64]);
    for param in &function.params {
        writer.numbers[param.value] = writer.take_number();
    }
    stream.block(block::CONSTANTS, |stream| writer.constants(stream));
    writer.number_body();
    for &block in &function.layout {
        for &value in &function[block].instructions {
            let code = writer.instruction(value);
            writer.flush(stream, code);
            writer.next += u32::from(function[value].ty != Type::Void);
        }
        let code = writer.terminator(&function[block].terminator);
        writer.flush(stream, code);
    }
    stream.block(block::LOCAL_NAMES, |stream| writer.names(stream));
}

struct Writer<'a, 'm> {
    tables: &'a Tables<'m>,
    typed: &'a Typed<'a>,
    function: &'a Function,
    numbers: SecondaryMap<Value, u32>,
    block_numbers: SecondaryMap<Block, u64>,
    /// The number of the next value to be defined. Operands are written as distances from it.
    next: u32,
    /// The numbers of `i32 0` and `i32 1`, which some records need though our IR implies them.
    zero: u32,
    one: u32,
    /// The fields of the record being made.
    fields: Vec<u64>,
}

impl Writer<'_, '_> {
    fn take_number(&mut self) -> u32 {
        self.next += 1;
        self.next - 1
    }

    fn constants(&mut self, stream: &mut Stream) {
        // A block of constants begins with `i32` as its type.
        let mut current = Type::I32;
        let mut define = |writer: &mut Self, ty, code, fields: &[u64]| {
            if std::mem::replace(&mut current, ty) != ty {
                stream.record(constant::SET_TYPE, &[writer.tables.types.scalar(ty)]);
            }
            stream.record(code, fields);
            writer.take_number()
        };
        self.zero = define(self, Type::I32, constant::INTEGER, &[signed(0)]);
        self.one = define(self, Type::I32, constant::INTEGER, &[signed(1)]);
        for (value, data) in self.function.values.iter() {
            self.numbers[value] = match data.op {
                Op::Const(number) => define(self, data.ty, constant::INTEGER, &[signed(number)]),
                Op::Undef if !matches!(data.ty, Type::Unknown | Type::Void) => {
                    define(self, data.ty, constant::UNDEF, &[])
                }
                Op::Global { global, offset } => {
                    let offset =
                        define(self, Type::I32, constant::INTEGER, &[signed(offset.into())]);
                    let storage = self.tables.module.globals[global].storage();
                    let types = &self.tables.types;
                    let (array, int) = (types.storage(storage), types.scalar(Type::I32));
                    let (pointer, base) = (types.value(Type::Ptr, storage), global.as_u32().into());
                    let fields = [array, pointer, base, int, self.zero.into(), int, offset.into()];
                    define(self, Type::Ptr, constant::INBOUNDS_ELEMENT_PTR, &fields)
                }
                _ => continue,
            };
        }
    }

    /// Numbers blocks and instructions ahead of writing, since either may be used before it stands.
    fn number_body(&mut self) {
        for (number, &block) in self.function.layout.iter().enumerate() {
            self.block_numbers[block] = number as u64;
        }
        let results =
            self.function.instructions().filter(|&value| self.function[value].ty != Type::Void);
        for (number, value) in (self.next..).zip(results) {
            self.numbers[value] = number;
        }
    }

    fn flush(&mut self, stream: &mut Stream, code: u64) {
        stream.record(code, &self.fields);
        self.fields.clear();
    }

    fn type_of(&self, value: Value) -> u64 {
        self.tables.types.value(self.function[value].ty, self.typed.pointee(value))
    }

    fn push_number(&mut self, number: u32) {
        self.fields.push(self.next.wrapping_sub(number).into());
    }

    /// An operand whose type the reader can tell from the rest of the record.
    fn push_operand(&mut self, value: Value) {
        self.push_number(self.numbers[value]);
    }

    /// An operand of any type, which must be stated if the reader has not met the value yet.
    fn push_typed(&mut self, value: Value) {
        self.push_operand(value);
        if self.numbers[value] >= self.next {
            self.push_type(value);
        }
    }

    fn push_type(&mut self, value: Value) {
        let ty = self.type_of(value);
        self.fields.push(ty);
    }

    /// Gathers an instruction's fields, and gives its record's code.
    fn instruction(&mut self, value: Value) -> u64 {
        match self.function[value].op {
            Op::Binary { op, lhs, rhs } => {
                self.push_pair(lhs, rhs);
                self.fields.push(codes::binary(op));
                instruction::BINARY
            }
            Op::Compare { predicate, lhs, rhs } => {
                self.push_pair(lhs, rhs);
                self.fields.push(codes::predicate(predicate));
                instruction::COMPARE
            }
            Op::Cast { op, operand } => self.cast(codes::cast(op), operand, value),
            Op::Retype { pointer, .. } => self.cast(codes::BITCAST, pointer, value),
            Op::Select { condition, if_true, if_false } => {
                self.push_pair(if_true, if_false);
                self.push_typed(condition);
                instruction::SELECT
            }
            Op::Alloca(storage) => {
                let types = &self.tables.types;
                let flags = codes::alignment(storage.alignment()) | codes::ALLOCA_STATES_TYPE;
                self.fields.extend([
                    types.storage(storage),
                    types.scalar(Type::I32),
                    self.one.into(),
                    flags,
                ]);
                instruction::ALLOCA
            }
            Op::Load { address } => {
                self.push_typed(address);
                self.push_type(value);
                self.push_access(value, value);
                instruction::LOAD
            }
            Op::Store { value: stored, address } => {
                self.push_typed(address);
                self.push_typed(stored);
                self.push_access(value, stored);
                instruction::STORE
            }
            Op::ElementPtr { storage, base, index } => {
                let is_inbounds = !self.tables.module.has_out_of_bounds_addresses;
                self.fields.extend([is_inbounds.into(), self.tables.types.storage(storage)]);
                self.push_typed(base);
                if storage.length.is_some() {
                    self.push_number(self.zero);
                }
                self.push_typed(index);
                instruction::ELEMENT_PTR
            }
            Op::Call { callee, ref args } => {
                self.fields.extend([
                    self.tables.attributes.list_numbers[callee],
                    codes::CALL_STATES_TYPE,
                    self.tables.signatures[callee],
                ]);
                self.push_number(self.tables.function_number(callee));
                let (fixed, extra) =
                    args.split_at(self.tables.module.functions[callee].params.len());
                fixed.iter().for_each(|&arg| self.push_operand(arg));
                extra.iter().for_each(|&arg| self.push_typed(arg));
                instruction::CALL
            }
            Op::Phi(ref incoming) => {
                self.push_type(value);
                for &(block, value) in incoming {
                    let distance = i64::from(self.next) - i64::from(self.numbers[value]);
                    self.fields.extend([signed(distance), self.block_numbers[block]]);
                }
                instruction::PHI
            }
            ref other => {
                unreachable!("{other:?} stands in a block of a verified, supported module")
            }
        }
    }

    fn push_pair(&mut self, first: Value, second: Value) {
        self.push_typed(first);
        self.push_operand(second);
    }

    /// The alignment of the load or store `access`, which transfers `value`, and whether it is volatile.
    fn push_access(&mut self, access: Value, value: Value) {
        let alignment = self.tables.module.get_access_alignment(self.function[value].ty);
        self.fields.extend([
            codes::alignment(alignment),
            self.function.volatile_accesses.contains(access).into(),
        ]);
    }

    fn cast(&mut self, kind: u64, operand: Value, result: Value) -> u64 {
        self.push_typed(operand);
        self.push_type(result);
        self.fields.push(kind);
        instruction::CAST
    }

    fn terminator(&mut self, terminator: &Terminator) -> u64 {
        match *terminator {
            Terminator::Jump(target) => {
                self.fields.push(self.block_numbers[target]);
                instruction::BRANCH
            }
            Terminator::Branch { condition, if_true, if_false } => {
                self.fields.extend([self.block_numbers[if_true], self.block_numbers[if_false]]);
                self.push_operand(condition);
                instruction::BRANCH
            }
            Terminator::Return(result) => {
                result.into_iter().for_each(|result| self.push_typed(result));
                instruction::RETURN
            }
            Terminator::Unreachable | Terminator::Opaque(_) => instruction::UNREACHABLE,
        }
    }

    fn names(&self, stream: &mut Stream) {
        let function = self.function;
        let labels = Labels::new(function, &self.tables.module.names);
        let mut text = String::new();
        let mut write = |code, number: u64, label: Label| {
            if !label.is_numbered() {
                text.clear();
                label.push_to(&self.tables.module.names, &mut text);
                stream.record_with_text(code, &[number], text.as_bytes());
            }
        };
        for value in function.params.iter().map(|param| param.value).chain(function.instructions())
        {
            write(names::VALUE, self.numbers[value].into(), labels.values[value]);
        }
        for &block in &function.layout {
            write(names::BLOCK, self.block_numbers[block], labels.blocks[block]);
        }
    }
}
