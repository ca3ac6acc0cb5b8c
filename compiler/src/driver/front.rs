//! From the input's text to IR, with all else that needs the syntax tree.

use super::Host;
use super::error::Error;
use super::options::Options;
use super::plan::{Output, Plan};
use super::source::{Language, Source};
use super::unit::{self, Graph, Imports, Record};
use crate::backend::c;
use crate::ir::{self, Module};
use crate::lower::{self, Scalars, Settings};
use crate::syntax::ast::Program;
use crate::syntax::{self, Exports, Mode, Pos};

/// What the rest of a compilation needs of the input. The texts are empty unless they are wanted.
#[derive(Default)]
pub struct Translation {
    pub module: Module,
    pub record: Record,
    pub c: String,
    pub header: String,
}

/// Reads the input and prints its dumps. Gives a translation, if some output needs one.
pub fn run(
    source: &Source<'_>,
    plan: &Plan,
    inlines: bool,
    graph: &mut Graph,
    options: &Options,
    host: &mut dyn Host,
) -> Result<Option<Translation>, Error> {
    if source.language == Language::Ir {
        return Ok(Some(Translation {
            module: read_ir(source, options, host)?,
            ..Translation::default()
        }));
    }
    let mode = if options.parse_only { Mode::ParseOnly } else { Mode::Checked };
    let mut imports = Imports::new(source, &plan.object, graph, host);
    let parsed = syntax::parse_importing(&source.text, mode, &mut imports);
    let program = parsed.map_err(|diagnostics| source.report(&diagnostics, imports.host))?;
    let name = unit::name_of(source.path);
    let exports = match options.is_unit() {
        _ if options.linking.export => Exports::OwnNames,
        true => Exports::Unit(&name),
        false => Exports::Nothing,
    };
    if let Some((pos, problem)) = obstacle(&program, exports, options) {
        return Err(source.reject(pos.into(), problem, imports.host));
    }
    if options.print_ast {
        syntax::dump_ast(&program, imports.host.stdout())?;
    }
    if options.print_symbols {
        syntax::dump_symbols(&program, imports.host.stdout())?;
    }
    if !options.needs_ir() {
        return Ok(None);
    }
    let describe = |pos: Pos| source.place(pos.into()).to_bytes();
    let scalars = if options.slots { Scalars::Slots } else { Scalars::Ssa };
    let checks = options.checks.then_some(&describe as _);
    let mut module = lower::lower_with(&program, Settings { scalars, exports, checks });
    let record = imports.record(&program, exports, &mut module, inlines);
    if options.verifies() {
        ir::verify(&module).map_err(|cause| Error::BadIr { step: "lowering", cause })?;
    }
    let c = plan.path(Output::C).map(|_| c::emit(&program, exports)).unwrap_or_default();
    let header = plan.path(Output::Header).map(|_| c::header(&program)).unwrap_or_default();
    Ok(Some(Translation { module, record, c, header }))
}

/// What keeps a correct program from being compiled with these options.
fn obstacle(program: &Program, exports: Exports<'_>, options: &Options) -> Option<(Pos, String)> {
    let name = |id: syntax::ast::FunctionId| &program[program[id].name];
    if let Some(import) = program.imports.values().next() {
        if options.run {
            return Some((import.pos, "--run cannot call into units; use --link".into()));
        } else if options.native.device().is_some() {
            return Some((import.pos, "A program for a PIC cannot import units".into()));
        }
    }
    if let Err(id) = exports.fortran_symbols(program) {
        let problem = format!("-X needs the name '{}' for Fortran; rename this function", name(id));
        return Some((program[id].pos, problem));
    }
    let id =
        options.checks.then(|| lower::clash_with_checks(program, options.linking.export))??;
    let problem = format!("--checks needs the C library's '{}'; rename this function", name(id));
    Some((program[id].pos, problem))
}

fn read_ir(source: &Source<'_>, options: &Options, host: &mut dyn Host) -> Result<Module, Error> {
    let module =
        ir::parse(&source.text).map_err(|error| source.reject(error.origin, error, host))?;
    (ir::verify(&module).and_then(|()| ir::check_supported(&module)))
        .map_err(|error| source.reject(error.origin, error, host))?;
    if module.word == ir::Word::Byte && options.native.device().is_none() {
        let message = "the data layout has 16-bit pointers, which need a PIC as --target";
        return Err(source.reject(ir::Origin::default(), message, host));
    }
    Ok(module)
}
