//! Writes a checked tree as C11 that means exactly what the USC means.
//!
//! This back end starts from the tree, not the IR, so that its output keeps the source's shape and
//! so that it shares nothing with lowering, which makes it a second opinion for the fuzzer. Where C
//! differs from USC, the difference is spelt out: arithmetic that may overflow calls a wrapping
//! helper, and an operand whose place in the order matters is computed first, into a temporary.

mod expression;
mod facts;
mod names;
mod prelude;
mod statement;
mod text;

use std::fmt::Write;

use crate::syntax::Exports;
use crate::syntax::ast::{FunctionId, Home, Program, Type};
use names::Names;
use prelude::Needs;
use statement::Writer;

/// The first line of every file, by which the driver knows that it may replace one.
pub const MARK: &str = "/* Written by uscc, which will overwrite any change. */\n";

/// The C for a program or a unit.
pub fn emit(program: &Program, exports: Exports<'_>) -> String {
    let (names, mut needs) = (Names::new(program, exports, "usc_"), Needs::default());
    let mut functions = Writer::new(program, &names, &mut needs).all_functions();
    for (id, symbol) in exports.fortran_symbols(program).unwrap_or_default() {
        functions += &fortran_entry(program, &names, id, &symbol);
    }
    format!("{MARK}{needs}{functions}")
}

/// Many whole programs in one file, so that a test can check them in one run of a C compiler. The
/// `main` of the program at position `N` becomes `int usc_N_main(void)`, and the file has no `main` of its own.
pub fn emit_batch<'a>(programs: impl IntoIterator<Item = &'a Program>) -> String {
    let (mut needs, mut functions) = (Needs::default(), String::new());
    for (position, program) in programs.into_iter().enumerate() {
        let names = Names::in_batch(program, &format!("usc_{position}_"));
        functions += &Writer::new(program, &names, &mut needs).all_functions();
    }
    format!("{MARK}{needs}{functions}")
}

/// The header, for C and C++, of a unit whose functions are exported under their own names.
pub fn header(program: &Program) -> String {
    let names = Names::new(program, Exports::OwnNames, "usc_");
    let mut text = format!("{MARK}\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n");
    for (id, ..) in program.definitions().filter(|&(id, ..)| Some(id) != program.main()) {
        _ = writeln!(text, "{};", declaration(program, &names, id));
    }
    text + "\n#ifdef __cplusplus\n}\n#endif\n"
}

/// A function's heading, with its symbol if C cannot spell that as a name.
fn declaration(program: &Program, names: &Names, id: FunctionId) -> String {
    let heading = heading(program, names, id);
    match names.label(id) {
        Some(symbol) => format!("{heading} __asm__(\"{symbol}\")"),
        None => heading,
    }
}

fn heading(program: &Program, names: &Names, id: FunctionId) -> String {
    let is_named = !matches!(program[id].home, Home::Unit { .. });
    let params = program[id].params.iter().map(|param| {
        let name = if is_named { names.variable(program[param].name) } else { "" };
        typed(program[param].ty, name)
    });
    signature(program[id].return_type, names.function(id), params)
}

fn signature(result: Type, name: &str, params: impl Iterator<Item = String>) -> String {
    let params = params.collect::<Vec<_>>().join(", ");
    format!("{}({})", typed(result, name), if params.is_empty() { "void" } else { &params })
}

/// A name with its type. Arrays hold plain `char`, as C's strings do, and are converted when read.
fn typed(ty: Type, name: &str) -> String {
    let text = match ty {
        Type::Int => format!("int {name}"),
        Type::Char => format!("signed char {name}"),
        Type::IntArray => format!("int *{name}"),
        Type::CharArray => format!("char *{name}"),
        Type::Void | Type::Function => format!("void {name}"),
    };
    text.trim_end().to_owned()
}

/// A function called `symbol` that takes the scalars of `id` by their addresses.
fn fortran_entry(program: &Program, names: &Names, id: FunctionId, symbol: &str) -> String {
    let function = &program[id];
    let (params, args): (Vec<_>, Vec<_>) = (function.params.iter())
        .map(|param| {
            let (ty, name) = (program[param].ty, names.variable(program[param].name));
            let value = format!("{}{name}", if ty.is_array() { "" } else { "*" });
            (typed(ty, &value), value)
        })
        .unzip();
    let heading = signature(function.return_type, symbol, params.into_iter());
    let verb = if function.return_type == Type::Void { "" } else { "return " };
    format!("\n{heading} {{\n    {verb}{}({});\n}}\n", names.function(id), args.join(", "))
}
