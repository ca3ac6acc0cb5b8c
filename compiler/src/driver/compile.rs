//! One compilation, from the input file to each output.

use super::error::Error;
use super::options::Options;
use super::plan::{Output, OutputFile, Plan};
use super::source::Source;
use super::unit::{Graph, update_unit_list};
use super::{Host, front, link, native, optimise, pic};
use crate::backend::bitcode;
use crate::ir::{self, Limits};

/// Compiles, and gives the exit status.
pub fn run(options: &Options, host: &mut dyn Host) -> Result<u8, Error> {
    let passes = options.pipeline()?;
    let rules = pic::read_rules(options, host)?;
    let target = options.native.target().unwrap_or_default();
    let mut graph = Graph::new(target);
    if !options.has_source() {
        return link::build(None, graph, &Plan::new(options, host)?, options, host).map(|()| 0);
    }
    let source = Source::read(options, host)?;
    let plan = Plan::new(options, host)?;
    plan.protect_inputs(source.list_included_files(), host)?;
    // A profile would not credit a unit with the calls of a copy of its function.
    let inlines = !options.native.profile && passes.iter().any(|pass| pass.name == "inline");
    let Some(mut unit) = front::run(&source, &plan, inlines, &mut graph, options, host)? else {
        return Ok(0);
    };
    plan.protect_inputs(graph.list_paths(), host)?;
    let module = &mut unit.module;
    if options.native.device().is_some() {
        module.word = ir::Word::Byte;
    }
    optimise::run(module, &passes, options, &source, host)?;
    if options.print_bc {
        host.stdout().write_all(ir::print(module).as_bytes())?;
    }
    let for_pic = pic::compile(module, &rules, options, host)?;
    let for_pic = || for_pic.as_ref().expect("a PIC's outputs are planned only for a PIC");
    let mut assembly = Vec::new();
    if plan.builds() || plan.path(Output::Assembly).is_some() {
        assembly = native::assemble(module, options, &source, host)?;
        if plan.builds() || options.is_unit() {
            assembly.extend(unit.record.assembly(target).bytes());
        }
    }
    for OutputFile { kind, path, .. } in &plan.files {
        let contents = match kind {
            Output::Bitcode => bitcode::emit(module),
            Output::IrText => ir::print(module).into_bytes(),
            Output::C => std::mem::take(&mut unit.c).into_bytes(),
            Output::Header => std::mem::take(&mut unit.header).into_bytes(),
            Output::Assembly if plan.builds() => assembly.clone(),
            Output::Assembly => std::mem::take(&mut assembly),
            Output::PicAssembly => for_pic().assembly(&source.text).into_bytes(),
            Output::Hex => for_pic().hex().into_bytes(),
            Output::Object | Output::Linked => continue,
        };
        super::write(path, contents, host)?;
    }
    if plan.builds() {
        link::build(Some(assembly), graph, &plan, options, host)?;
    } else if !unit.record.imports.is_empty() && !options.linking.clean {
        update_unit_list(&graph, None, host)?;
    }
    if !options.run {
        return Ok(0);
    }
    let mut report = Vec::new();
    let finished = ir::interpret_with_stderr(module, Limits::default(), host.stdout(), &mut report);
    _ = host.stderr().write_all(&report);
    Ok(finished.map_err(Error::Run)?.status)
}
