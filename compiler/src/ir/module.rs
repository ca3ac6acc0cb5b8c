//! A whole program: its strings and functions.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Function, Name, Names, Origin, Storage, Type};

/// A function of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A global of a module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// A constant array of bytes.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its symbol.
    pub name: Name,
    /// Its contents, any terminating zero included.
    pub bytes: Vec<u8>,
}

impl Global {
    /// Its type.
    pub fn storage(&self) -> Storage {
        Storage::array(Type::I8, self.bytes.len() as u32)
    }
}

/// A whole program.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The text of every name in it.
    pub names: Names,
    /// Its string constants.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// Its declarations and definitions, in the order of the text.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The kind of machine that it is meant for. This steers optimisation, never meaning.
    pub word: Word,
    /// Whether a load or store may be unaligned. If so, output claims no alignment for any.
    pub has_unaligned_accesses: bool,
    /// Whether an address may leave its object. If so, output marks no instruction `inbounds`.
    pub has_out_of_bounds_addresses: bool,
    /// The first construct outside a function body that is not in our subset. A module that has
    /// one can be analysed, but not run or compiled.
    pub unsupported_syntax: Option<UnsupportedSyntax>,
}

/// A linkage, attribute, global or directive that our IR cannot represent.
#[derive(Clone, Debug)]
pub struct UnsupportedSyntax {
    /// The function or global that it belongs to, or an empty string.
    pub symbol: String,
    /// Its position in the text.
    pub origin: Origin,
    /// Its keyword, or a description.
    pub text: String,
}

/// How much a machine computes in one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Word {
    /// 64 bits, with memory to spare.
    #[default]
    Wide,
    /// 8 bits, with little room for code.
    Byte,
}

impl Module {
    /// The definition of `main`, if there is one.
    pub fn main(&self) -> Option<FunctionId> {
        let is_main =
            |function: &Function| function.name == Name::MAIN && !function.is_declaration();
        self.functions.iter().find(|(_, function)| is_main(function)).map(|(id, _)| id)
    }

    /// The alignment that output states for a load or store of type `ty`.
    pub fn get_access_alignment(&self, ty: Type) -> u32 {
        if self.has_unaligned_accesses { 1 } else { ty.bytes() }
    }

    /// Which outside routine a function is, if it is one that compiled USC uses.
    pub fn builtin(&self, id: FunctionId) -> Option<Builtin> {
        let function = &self.functions[id];
        let name = &self.names[function.name];
        let is_it = |builtin: &Builtin| builtin.symbol() == name;
        function.is_declaration().then(|| Builtin::ALL.into_iter().find(is_it)).flatten()
    }

    /// Adds the declaration of an outside routine.
    pub fn declare(&mut self, builtin: Builtin) -> FunctionId {
        let (result, params) = builtin.signature();
        let mut function = Function::new(self.names.intern(builtin.symbol()), result);
        function.variadic = builtin == Builtin::Printf;
        for &ty in params {
            function.add_param(ty, Storage::BYTE, Name::NONE);
        }
        self.functions.push(function)
    }
}

/// An outside routine that compiled USC uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The C library's `printf`.
    Printf,
    /// Copies bytes: destination, source, count, and whether the access is volatile.
    Memcpy,
    /// Fills bytes: destination, byte, count, and whether the access is volatile.
    Memset,
}

impl Builtin {
    /// Every builtin.
    pub const ALL: [Builtin; 3] = [Builtin::Printf, Builtin::Memcpy, Builtin::Memset];

    /// Its name in the IR.
    pub fn symbol(self) -> &'static str {
        match self {
            Builtin::Printf => "printf",
            Builtin::Memcpy => "llvm.memcpy.p0i8.p0i8.i64",
            Builtin::Memset => "llvm.memset.p0i8.i64",
        }
    }

    /// The types of its result and of its fixed parameters.
    pub fn signature(self) -> (Type, &'static [Type]) {
        match self {
            Builtin::Printf => (Type::I32, &[Type::Ptr]),
            Builtin::Memcpy => (Type::Void, &[Type::Ptr, Type::Ptr, Type::I64, Type::I1]),
            Builtin::Memset => (Type::Void, &[Type::Ptr, Type::I8, Type::I64, Type::I1]),
        }
    }
}
