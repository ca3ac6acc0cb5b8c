//! Debug and unwind information: source lines, and how to find each caller's frame.
//!
//! The assembler builds the tables from `.loc` and `.cfi` directives. A debugger finds the line
//! table through a DWARF compilation unit, which not every assembler supplies, so one is written here.

use std::path::Path;

use indexmap::IndexSet;

use super::text::Quoted;
use super::{Piece, Writer, emit};
use crate::backend::native::System;
use crate::ir::Origin;

/// The files that have been named so far, and the last line that was marked.
#[derive(Default)]
pub struct LineTable<'a> {
    files: IndexSet<&'a Path>,
    current: Option<(u32, u32)>,
    /// Until the first statement of a function is marked, the origin of its heading.
    heading: Option<Origin>,
}

/// Entry 1 is a unit with children (name, folder, language, lines, start, end), and entry 2 is a function
/// (name, start, end). Each attribute is followed by its form, by the numbers of DWARF 3.
const ABBREVIATIONS: [&str; 3] = [
    "1, 0x11, 1, 0x03, 0x08, 0x1b, 0x08, 0x13, 0x0b, 0x10, 0x06, 0x11, 0x01, 0x12, 0x01, 0, 0",
    "2, 0x2e, 0, 0x03, 0x08, 0x11, 0x01, 0x12, 0x01, 0, 0",
    "0",
];
/// The nearest language that debuggers know: C89.
const LANGUAGE: u32 = 1;

impl Writer<'_> {
    /// Writes a directive about the frame, if the module needs unwind tables.
    pub fn cfi(&mut self, directive: impl Piece) {
        if self.has_unwind_tables {
            emit!(self, (".cfi_", directive));
        }
    }

    /// Says that the next instructions come from an origin, unless that has just been said.
    pub(super) fn mark_line(&mut self, origin: Origin) {
        let Some(lines) = self.options.lines else { return };
        if self.line_table.heading == Some(origin) {
            return;
        }
        let (path, line) = lines.locate(origin);
        let (index, is_new) = self.line_table.files.insert_full(path);
        let file = index as u32 + 1;
        if is_new {
            emit!(self, ".file", (file, " ", Quoted(path.as_os_str().as_encoded_bytes())));
        }
        if self.line_table.current.replace((file, line)) != Some((file, line)) {
            let flag = self.line_table.heading.take().map(|_| " 0 prologue_end");
            emit!(self, ".loc", (file, " ", line, flag));
        }
    }

    /// Has the next line marked even if it is the same: at the start of a function, and again where
    /// a breakpoint on that function should go, which is after all that belongs to its `heading`.
    pub(super) fn restart_line(&mut self, heading: Option<Origin>) {
        self.line_table.current = None;
        self.line_table.heading = heading;
    }

    pub(super) fn compilation_unit(&mut self) {
        let Some(lines) = self.options.lines else { return };
        let functions = self.module.functions.iter().filter(|(_, it)| !it.is_declaration());
        let ids: Vec<_> = functions.map(|(id, _)| id).collect();
        let (Some(&first), Some(&last)) = (ids.first(), ids.last()) else { return };
        let [line_table, abbreviations] = ["line", "abbrev"].map(|name| self.debug_section(name));
        ABBREVIATIONS.into_iter().for_each(|entry| emit!(self, ".byte", entry));
        self.debug_section("info");
        let [start, end] = ["unit", "unit_end"].map(|name| self.symbols.private(name));
        emit!(self, ".long", (end, "-", start));
        (start, ":\n").write(&mut self.text);
        emit!(self, ".short", 3_u32);
        emit!(self, ".long", abbreviations.as_str());
        emit!(self, ".byte", "8, 1");
        for path in [lines.file(), lines.folder()] {
            emit!(self, ".asciz", Quoted(path.as_os_str().as_encoded_bytes()));
        }
        emit!(self, ".byte", LANGUAGE);
        emit!(self, ".long", line_table.as_str());
        emit!(self, ".quad", self.symbols.start(first), self.symbols.end(last));
        for id in ids {
            let function = &self.module.functions[id];
            let name = &self.module.names[function.name_in_source()];
            emit!(self, ".byte", 2_u32);
            emit!(self, ".asciz", Quoted(name.as_bytes()));
            emit!(self, ".quad", self.symbols.start(id), self.symbols.end(id));
        }
        emit!(self, ".byte", 0_u32);
        (end, ":\n").write(&mut self.text);
    }

    /// Opens a section, and gives the way to refer to this file's part of it.
    fn debug_section(&mut self, name: &str) -> String {
        let mut reference = String::new();
        match self.options.target.system {
            System::Linux => {
                emit!(self, ".section", (".debug_", name), "\"\"", "%progbits");
                self.symbols.private(name).write(&mut reference);
                (reference.as_str(), ":\n").write(&mut self.text);
            }
            // Mach-O's linker leaves these sections in the object file, so offsets stay as they are.
            System::MacOs => {
                emit!(self, ".section", ("__DWARF,__debug_", name, ",regular,debug"));
                reference.push('0');
            }
        }
        reference
    }
}
