//! The control-flow graphs of a module, in Graphviz's DOT language.

use std::fmt::{self, Display, Write};

use super::Printer;
use crate::ir::{Function, Module, Terminator};

/// One graph, with a box for each block and a frame around each function.
pub fn graphviz(module: &Module) -> impl Display {
    fmt::from_fn(move |f| {
        writeln!(f, "digraph program {{\n  node [shape=box, fontname=monospace];")?;
        for (id, function) in module.functions.iter().filter(|(_, body)| !body.is_declaration()) {
            writeln!(f, "  subgraph cluster_{id} {{")?;
            writeln!(f, "    label=\"{}\";", escaped(&module.names[function.name]))?;
            write_blocks(f, id, function, &Printer::new(module, function))?;
            writeln!(f, "  }}")?;
        }
        writeln!(f, "}}")
    })
}

fn write_blocks(
    f: &mut impl Write,
    id: impl Display,
    function: &Function,
    printer: &Printer,
) -> fmt::Result {
    for &block in &function.layout {
        // `\l` ends a line and aligns it to the left.
        write!(f, "    {id}_{block} [label=\"{}:\\l", escaped(printer.block(block)))?;
        for &value in &function[block].instructions {
            write!(f, "  {}\\l", escaped(printer.instruction(value)))?;
        }
        writeln!(f, "  {}\\l\"];", escaped(printer.terminator(block)))?;
        let terminator = &function[block].terminator;
        let is_branch = matches!(terminator, Terminator::Branch { .. });
        for (target, truth) in terminator.successors().into_iter().zip([true, false]) {
            write!(f, "    {id}_{block} -> {id}_{target}")?;
            if is_branch {
                write!(f, " [label={truth}]")?;
            }
            writeln!(f, ";")?;
        }
    }
    Ok(())
}

fn escaped(text: impl Display) -> String {
    text.to_string().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
