//! The program as commented assembly for gpasm. This is the only place where pCode becomes text.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;

use crate::backend::pic::Compiled;
use crate::backend::pic::code::{File, Instruction, Label, Operand, RoutineId};
use crate::backend::pic::device::{PAGE_WORDS, bits};
use crate::ir::analysis::set_of;
use crate::syntax::{LineIndex, Pos};

/// The start of every listing.
pub const LISTING_HEADER: &str = "; Written by uscc for the";

const BYTES_PER_LINE: usize = 8;
/// A quotation of the source is cut to this many bytes.
const LONGEST_QUOTE: usize = 90;

impl Compiled<'_> {
    /// The program as assembly, with the lines of `source` as comments.
    pub fn assembly(&self, source: &[u8]) -> String {
        let mut entries = SecondaryMap::new();
        self.linked
            .order
            .iter()
            .for_each(|&id| entries[self.program.routines[id].entry] = Some(id));
        Listing { compiled: self, source, entries }.to_string()
    }
}

struct Listing<'a> {
    compiled: &'a Compiled<'a>,
    source: &'a [u8],
    /// The routine that each label begins.
    entries: SecondaryMap<Label, Option<RoutineId>>,
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.heading(f)?;
        self.memory_map(f)?;
        self.code(f)?;
        self.strings(f)?;
        writeln!(f, "\n        end")
    }
}

impl Listing<'_> {
    fn heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let device = self.compiled.linked.device;
        writeln!(f, "{LISTING_HEADER} {device}. It prints through TXREG, and ends at _exit.\n")?;
        writeln!(f, "        processor {}", device.processor())?;
        writeln!(f, "        include \"p{}.inc\"", device.processor())?;
        writeln!(f, "        radix   dec")?;
        writeln!(
            f,
            "        errorlevel -302, -306   ; banks and pages are selected where they must be"
        )?;
        for word in device.configuration() {
            writeln!(f, "        __config {}, {}", word.name, word.settings)?;
        }
        Ok(())
    }

    fn memory_map(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Compiled { plan, linked, .. } = self.compiled;
        writeln!(f, "\n; Scalars share these registers, by call tree and by live range.")?;
        for (number, address) in linked.registers.iter().enumerate() {
            writeln!(f, "r{number:<6} equ     {address:#05x}")?;
        }
        let mut arrays: Vec<_> = plan.memory.arrays.iter().collect();
        arrays.sort_by_key(|&(key, _)| key);
        for (&(id, array), span) in arrays {
            let (module, function) = (&plan.whole.module, &plan.whole.module.functions[id]);
            // The library's values are named in a table of its own.
            let name = if plan.whole.library.contains(id) {
                ""
            } else {
                &module.names[function[array].name]
            };
            let [name, owner] = [name, &module.names[function.name]].map(|it| quote(it.as_bytes()));
            let name =
                if name.is_empty() { "An array".into() } else { format!("The array {name}") };
            writeln!(
                f,
                "; {name} of {owner} takes {} bytes from {:#05x}.",
                span.len(),
                span.start
            )?;
        }
        if plan.memory.has_stack {
            writeln!(
                f,
                "\n; The software stack grows downwards, through {} bytes.",
                linked.stack_bytes
            )?;
            for (label, name) in self.stack_bounds() {
                writeln!(f, "{name:18} equ {:#05x}", linked.values[label])?;
            }
        }
        Ok(())
    }

    fn stack_bounds(&self) -> impl Iterator<Item = (Label, &'static str)> {
        let bounds = self.compiled.program.stack;
        let all = [
            (bounds.top, "_stack_top"),
            (bounds.floor, "_stack_floor"),
            (bounds.upper_floor, "_stack_upper_floor"),
            (bounds.lower_top, "_stack_lower_top"),
        ];
        all.into_iter().take(self.compiled.linked.device.either(2, 4))
    }

    fn code(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let pages = &self.compiled.linked.pages;
        let uses = pages.iter().flatten().filter(|instruction| instruction.label().is_none());
        let used = set_of(uses.filter_map(Instruction::mentioned_label));
        let (lines, mut last_line) = (LineIndex::new(self.source), 0);
        for (page, code) in pages.iter().enumerate() {
            writeln!(f, "\n        org     {:#06x}", page * PAGE_WORDS)?;
            for instruction in code {
                if let Some(label) = instruction.label() {
                    if let Some(id) = self.entries[label] {
                        writeln!(f, "\n; {}", self.compiled.describe(id))?;
                    }
                    if used.contains(label) || self.entries[label].is_some() {
                        writeln!(f, "{}:", self.label(label))?;
                    }
                    continue;
                }
                let origin =
                    instruction.origin.filter(|origin| (origin.0 as usize) < self.source.len());
                let line = origin.map(|origin| lines.locate(Pos(origin.0)).line);
                if let Some(line) =
                    line.filter(|&line| std::mem::replace(&mut last_line, line) != line)
                {
                    writeln!(f, "        ; {line}: {}", quote(lines.text(self.source, line)))?;
                }
                self.instruction(instruction, f)?;
            }
        }
        Ok(())
    }

    fn instruction(&self, instruction: &Instruction, f: &mut Formatter<'_>) -> fmt::Result {
        let name = instruction.mnemonic.name();
        let named_bit = bits::NAMES.iter().find(|&&(register, bit, _)| {
            instruction.operands == [Operand::File(File::Special(register)), Operand::Number(bit)]
        });
        let [first, second] = instruction.operands.map(|operand| self.operand(operand));
        match (instruction.operands, named_bit) {
            ([Operand::None, _], _) => writeln!(f, "        {name}"),
            ([_, Operand::None], _) => writeln!(f, "        {name:8}{first}"),
            (_, Some((.., bit))) => writeln!(f, "        {name:8}{first},{bit}"),
            _ => writeln!(f, "        {name:8}{first},{second}"),
        }
    }

    fn operand(&self, operand: Operand) -> String {
        let sum = |label, offset| match offset {
            0 => self.label(label),
            _ => format!("({} + {offset})", self.label(label)),
        };
        match operand {
            Operand::File(File::Register(number)) => format!("r{number}"),
            Operand::File(File::Special(special)) => {
                special.locate(self.compiled.linked.device).0.into()
            }
            Operand::File(file) => format!("{:#05x}", self.compiled.linked.address(file)),
            Operand::Number(number) => number.to_string(),
            Operand::Low(label, offset) => format!("{} & 0xff", sum(label, offset)),
            // gpasm's `high` would set bit 7 for a label of the enhanced core.
            Operand::High(label, offset) => format!("{} >> 8", sum(label, offset)),
            Operand::Label(label) => self.label(label),
            Operand::Routine(id) => self.compiled.program.routines[id].name.clone(),
            Operand::ToW => "w".into(),
            Operand::ToFile => "f".into(),
            Operand::Indexed(offset) => format!("{offset}[FSR0]"),
            Operand::Push => "--FSR1".into(),
            Operand::Pop => "FSR1++".into(),
            Operand::None => String::new(),
        }
    }

    fn label(&self, label: Label) -> String {
        match (self.entries[label], self.stack_bounds().find(|bound| bound.0 == label)) {
            (Some(id), _) => self.operand(Operand::Routine(id)),
            (_, Some((_, name))) => name.into(),
            _ => label.to_string(),
        }
    }

    fn strings(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (address, bytes) in self.compiled.strings() {
            let text = bytes.strip_suffix(&[0]).unwrap_or(bytes).escape_ascii().to_string();
            writeln!(
                f,
                "\n        org     {address:#06x}          ; \"{}\"",
                quote(text.as_bytes())
            )?;
            for line in bytes.chunks(BYTES_PER_LINE) {
                let numbers: Vec<_> = line.iter().map(u8::to_string).collect();
                writeln!(f, "        dt      {}", numbers.join(", "))?;
            }
        }
        Ok(())
    }
}

/// Text made fit for a comment.
fn quote(text: &[u8]) -> String {
    let printable = |&byte: &u8| if byte.is_ascii_graphic() { char::from(byte) } else { ' ' };
    text.trim_ascii_start()
        .iter()
        .take(LONGEST_QUOTE)
        .map(printable)
        .collect::<String>()
        .trim_end()
        .into()
}
