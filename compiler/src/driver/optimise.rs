//! Runs the passes, and shows their work to whoever asked.

use indexmap::IndexMap;
use similar::TextDiff;

use super::Host;
use super::error::Error;
use super::options::Options;
use super::source::Source;
use crate::ir::{self, Module, Printer};
use crate::opt::{self, Pass, Remarks};

pub fn run(
    module: &mut Module,
    passes: &[&'static Pass],
    options: &Options,
    source: &Source<'_>,
    host: &mut dyn Host,
) -> Result<(), Error> {
    if options.remarks || options.print_changed || options.verifies() {
        run_watched(module, passes, options, source, host)?;
    } else {
        opt::run(module, passes);
    }
    if options.print_cfg {
        write!(host.stdout(), "{}", ir::graphviz(module))?;
    }
    Ok(())
}

fn run_watched(
    module: &mut Module,
    passes: &[&'static Pass],
    options: &Options,
    source: &Source<'_>,
    host: &mut dyn Host,
) -> Result<(), Error> {
    let mut remarks = if options.remarks { Remarks::enabled() } else { Remarks::default() };
    let mut texts = options.print_changed.then(|| function_texts(module));
    for (done, pass) in passes.iter().enumerate() {
        let changed = pass.run(module, &mut remarks);
        for remark in remarks.take() {
            _ = source.point_at(
                remark.origin,
                format_args!("{}: {}", pass.name, remark.message),
                host.stderr(),
            );
        }
        if options.verifies() {
            ir::verify(module).map_err(|cause| Error::BadIr { step: pass.name, cause })?;
        }
        if let Some(before) = texts.as_mut().filter(|_| changed) {
            let out = host.stdout();
            writeln!(out, "*** pass {} of {}: {} ***", done + 1, passes.len(), pass.name)?;
            let after = function_texts(module);
            for (name, old) in &*before {
                let new = after.get(name).map_or("", String::as_str);
                let [from, to] =
                    ["before", "after"].map(|when| format!("@{name} {when} {}", pass.name));
                let diff = TextDiff::from_lines(old.as_str(), new);
                write!(out, "{}", diff.unified_diff().header(&from, &to))?;
            }
            *before = after;
        }
    }
    Ok(())
}

fn function_texts(module: &Module) -> IndexMap<String, String> {
    let text = |function| Printer::new(module, function).to_string();
    (module.functions.values())
        .map(|function| (module.names[function.name].to_owned(), text(function)))
        .collect()
}
