//! Writes LLVM bitcode with typed pointers, which LLVM 14 and later read.
//!
//! Records name a value by its number. The module numbers its globals, its functions and then the
//! globals' contents; each function goes on with its parameters, constants and instructions.

mod attributes;
mod codes;
mod function;
mod stream;
mod types;

use std::convert::Infallible;

use cranelift_entity::PrimaryMap;

use crate::ir::{Function, FunctionId, Linkage, Module, Name};
use crate::workers;
use attributes::AttributeTable;
use codes::{block, constant, identification, module, names};
use stream::Stream;
use types::Types;

/// The version in which operands are relative and symbols stand in a string table.
const MODULE_VERSION: u64 = 2;

/// The bitcode of a verified module with nothing opaque in it.
pub fn emit(module: &Module) -> Vec<u8> {
    let types = Types::of(module);
    let signatures = module.functions.values().map(|function| types.signature(function)).collect();
    let global_types: Vec<u64> =
        module.globals.values().map(|global| types.storage(global.storage())).collect();
    let tables = Tables { module, types, signatures, attributes: AttributeTable::new(module) };
    let mut stream = Stream::file();
    stream.block(block::IDENTIFICATION, |stream| {
        stream.record_with_text(identification::PRODUCER, &[], b"uscc");
        stream.record(identification::EPOCH, &[0]);
    });
    let mut symbols = Vec::new();
    stream.block(block::MODULE, |stream| {
        stream.record(module::VERSION, &[MODULE_VERSION]);
        tables.attributes.write_blocks(stream);
        tables.types.write(stream);
        stream.record_with_text(module::SOURCE_FILENAME, &[], b"main");
        write_symbols(stream, &tables, &global_types, &mut symbols);
        stream.block(block::CONSTANTS, |stream| write_strings(stream, module, &global_types));
        write_bodies(stream, &tables);
    });
    stream.block(block::STRING_TABLE, |stream| stream.blob(names::TABLE, &symbols));
    stream.into_bytes()
}

/// What every function's records refer to.
struct Tables<'a> {
    module: &'a Module,
    types: Types,
    signatures: PrimaryMap<FunctionId, u64>,
    attributes: AttributeTable,
}

impl Tables<'_> {
    fn function_number(&self, function: FunctionId) -> u32 {
        self.module.globals.len() as u32 + function.as_u32()
    }

    fn first_string_number(&self) -> u32 {
        (self.module.globals.len() + self.module.functions.len()) as u32
    }

    fn first_local_number(&self) -> u32 {
        self.first_string_number() + self.module.globals.len() as u32
    }
}

fn write_bodies(stream: &mut Stream, tables: &Tables<'_>) {
    let functions = tables.module.functions.values();
    let defined: Vec<_> = functions.filter(|function| !function.is_declaration()).collect();
    let body = |function: &&Function| {
        let mut body = Stream::fragment();
        body.block(block::FUNCTION, |stream| function::write(stream, tables, function));
        body
    };
    let Ok(()) = workers::in_order(&defined, body, |body| {
        stream.append(body);
        Ok::<_, Infallible>(())
    });
}

fn write_symbols(
    stream: &mut Stream,
    tables: &Tables<'_>,
    global_types: &[u64],
    symbols: &mut Vec<u8>,
) {
    let mut write = |code, name: Name, fields: &[u64]| {
        let text = &tables.module.names[name];
        stream.record(code, &[&[symbols.len() as u64, text.len() as u64], fields].concat());
        symbols.extend(text.bytes());
    };
    for ((id, global), &ty) in tables.module.globals.iter().zip(global_types) {
        let flags = codes::GLOBAL_IS_CONSTANT | codes::GLOBAL_STATES_TYPE;
        let contents = u64::from(tables.first_string_number() + id.as_u32()) + 1;
        // The zeros leave alignment, section, visibility and thread-locality at their defaults.
        let fields =
            [ty, flags, contents, codes::PRIVATE_LINKAGE, 0, 0, 0, 0, codes::LOCAL_UNNAMED_ADDRESS];
        write(module::GLOBAL, global.name, &fields);
    }
    for (id, function) in tables.module.functions.iter() {
        let is_defined_as = |linkage| !function.is_declaration() && function.linkage == linkage;
        let linkage = if is_defined_as(Linkage::Private) { codes::INTERNAL_LINKAGE } else { 0 };
        // The zeros mean C's calling convention, and the default for every other field.
        let mut fields = [0; 16];
        fields[..5].copy_from_slice(&[
            tables.signatures[id],
            0,
            function.is_declaration().into(),
            linkage,
            tables.attributes.list_numbers[id],
        ]);
        fields[codes::FUNCTION_IS_DSO_LOCAL] = is_defined_as(Linkage::Exported).into();
        write(module::FUNCTION, function.name, &fields);
    }
}

fn write_strings(stream: &mut Stream, module: &Module, global_types: &[u64]) {
    for (global, &ty) in module.globals.values().zip(global_types) {
        stream.record(constant::SET_TYPE, &[ty]);
        let code = if global.bytes.is_empty() { constant::NULL } else { constant::STRING };
        stream.record_with_text(code, &[], &global.bytes);
    }
}
