//! The module's table of types. It is filled first, so that functions can be written side by side.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::codes::{block, types};
use super::stream::Stream;
use crate::ir::{Function, Module, Op, Storage, Type};

/// A type, whose parts are known by their places in the table and so always come before it.
#[derive(PartialEq, Eq, Hash)]
enum Entry {
    Void,
    Int(u8),
    Pointer(u64),
    Array {
        length: u32,
        element: u64,
    },
    /// Whether it is variadic, the result, and then the parameters.
    Function(Vec<u64>),
}

pub struct Types(IndexSet<Entry, FxBuildHasher>);

impl Types {
    /// Each type that a module names, and a pointer to it.
    pub fn of(module: &Module) -> Types {
        let mut types = Types(IndexSet::default());
        types.0.insert(Entry::Void);
        // LLVM 15 turns to opaque pointers unless the table has a typed one.
        types.add(Storage::BYTE);
        types.add_scalar(Type::I32);
        module.globals.values().for_each(|global| types.add(global.storage()));
        for function in module.functions.values() {
            let mut last = Type::Void;
            for value in function.values.values() {
                if std::mem::replace(&mut last, value.ty) != value.ty {
                    types.add_scalar(value.ty);
                }
                if let Op::Alloca(storage)
                | Op::ElementPtr { storage, .. }
                | Op::Retype { pointee: storage, .. } = value.op
                {
                    types.add(storage);
                }
            }
            types.add_scalar(function.result);
            function.params.iter().for_each(|param| types.add(param.pointee));
            types.0.insert(types.function_entry(function));
        }
        types
    }

    fn add_scalar(&mut self, ty: Type) {
        let entry = self.value_entry(ty, Storage::BYTE);
        if entry != Entry::Void {
            self.add_with_pointer(entry);
        }
    }

    fn add(&mut self, storage: Storage) {
        self.add_scalar(storage.element);
        if let Some(length) = storage.length {
            self.add_with_pointer(Entry::Array { length, element: self.scalar(storage.element) });
        }
    }

    fn add_with_pointer(&mut self, entry: Entry) {
        let place = self.0.insert_full(entry).0;
        self.0.insert(Entry::Pointer(place as u64));
    }

    fn place(&self, entry: &Entry) -> u64 {
        self.0.get_index_of(entry).expect("every type of the module is in the table") as u64
    }

    fn value_entry(&self, ty: Type, pointee: Storage) -> Entry {
        match ty {
            Type::Int(bits) => Entry::Int(bits),
            Type::Ptr => Entry::Pointer(self.storage(pointee)),
            Type::Void | Type::Unknown => Entry::Void,
        }
    }

    fn function_entry(&self, function: &Function) -> Entry {
        let mut fields = vec![function.variadic.into(), self.scalar(function.result)];
        let params = function.params.iter();
        fields.extend(params.map(|param| self.value(function[param.value].ty, param.pointee)));
        Entry::Function(fields)
    }

    /// The type of a value; `pointee` matters only for a pointer.
    pub fn value(&self, ty: Type, pointee: Storage) -> u64 {
        self.place(&self.value_entry(ty, pointee))
    }

    pub fn scalar(&self, ty: Type) -> u64 {
        self.value(ty, Storage::BYTE)
    }

    pub fn storage(&self, storage: Storage) -> u64 {
        let element = self.scalar(storage.element);
        storage.length.map_or(element, |length| self.place(&Entry::Array { length, element }))
    }

    pub fn signature(&self, function: &Function) -> u64 {
        self.place(&self.function_entry(function))
    }

    pub fn write(&self, stream: &mut Stream) {
        stream.block(block::TYPES, |stream| {
            stream.record(types::COUNT, &[self.0.len() as u64]);
            for entry in &self.0 {
                match *entry {
                    Entry::Void => stream.record(types::VOID, &[]),
                    Entry::Int(bits) => stream.record(types::INTEGER, &[bits.into()]),
                    Entry::Pointer(pointee) => stream.record(types::POINTER, &[pointee, 0]),
                    Entry::Array { length, element } => {
                        stream.record(types::ARRAY, &[length.into(), element]);
                    }
                    Entry::Function(ref fields) => stream.record(types::FUNCTION, fields),
                }
            }
        });
    }
}
