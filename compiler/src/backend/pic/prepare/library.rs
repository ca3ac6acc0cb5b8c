//! Adds the functions of `library.usc` to a module.

use std::sync::LazyLock;

use cranelift_entity::EntityRef;

use crate::ir::{BinaryOp, Function, FunctionId, Linkage, Module, Op, Word};
use crate::lower::{Scalars, lower};
use crate::opt;
use crate::syntax::{self, Mode};

/// The library is optimised at this level, whatever the program's.
const LEVEL: usize = 2;

static COMPILED: LazyLock<Module> = LazyLock::new(|| {
    let program = syntax::parse(include_bytes!("library.usc"), Mode::Checked);
    let mut module = lower(&program.expect("the library is valid USC"), Scalars::Ssa);
    module.word = Word::Byte;
    for function in module.functions.values_mut() {
        function.linkage = Linkage::Exported;
        match &module.names[function.name] {
            "put" | "halt_program" => function.layout.clear(),
            "unsigned_quotient" => make_unsigned(function),
            _ => {}
        }
    }
    opt::run(&mut module, &opt::pipeline(LEVEL));
    module
});

fn make_unsigned(function: &mut Function) {
    for value in function.values.values_mut() {
        if let Op::Binary { op: op @ BinaryOp::SDiv, .. } = &mut value.op {
            *op = BinaryOp::UDiv;
        }
    }
}

/// Where the library's functions lie in a module: after all of the program's own.
#[derive(Clone, Copy, Debug)]
pub struct Library {
    first: usize,
}

impl Library {
    /// Only the functions' own names are carried over, as the back end reads no others.
    pub fn add_to(module: &mut Module) -> Library {
        let first = module.functions.len();
        for original in COMPILED.functions.values() {
            let mut function = original.clone();
            function.name = module.names.intern(&COMPILED.names[original.name]);
            for value in function.values.values_mut() {
                if let Op::Call { callee, .. } = &mut value.op {
                    *callee = FunctionId::new(first + callee.index());
                }
            }
            module.functions.push(function);
        }
        Library { first }
    }

    pub fn function(self, name: &str) -> FunctionId {
        let is_it = |function: &Function| &COMPILED.names[function.name] == name;
        let position = COMPILED.functions.values().position(is_it);
        FunctionId::new(self.first + position.expect("the library has the function"))
    }

    pub fn contains(self, id: FunctionId) -> bool {
        (self.first..self.first + COMPILED.functions.len()).contains(&id.index())
    }
}
