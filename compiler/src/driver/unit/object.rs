//! Reads what the driver needs to know of an object file.

use std::path::Path;

use object::{BinaryFormat, Object as _, ObjectKind, ObjectSection, ObjectSymbol};

use super::fault::Flaw;
use super::record::{Offer, Record, SECTION};
use crate::backend::native::{Architecture, System, Target};
use crate::driver::Host;

const MAX_OBJECT_BYTES: usize = 1 << 30;
const MAGIC_NUMBERS: [&[u8]; 2] = [b"\x7fELF", b"\xcf\xfa\xed\xfe"];

/// Whether `bytes` start with the magic number of ELF or Mach-O, or are a truncated magic number.
pub fn has_object_magic(bytes: &[u8]) -> bool {
    MAGIC_NUMBERS.iter().any(|magic| magic.iter().zip(bytes).all(|(a, b)| a == b))
}

/// Whether the file at `path` has a unit record, for any target and format version. A truncated
/// object counts too, because recompiling is the way to repair it.
pub fn is_generated_object(path: &Path, host: &mut dyn Host) -> bool {
    host.read(path, MAX_OBJECT_BYTES).is_ok_and(|bytes| match object::File::parse(&*bytes) {
        Ok(file) => file.section_by_name(SECTION).is_some(),
        Err(_) => has_object_magic(&bytes),
    })
}

pub struct Object {
    /// None for another compiler's object, and several for the result of `-r`, its own first.
    pub records: Vec<Record>,
    /// The functions that it defines for others, spelt as in C.
    pub symbols: Vec<String>,
}

impl Object {
    pub fn read(path: &Path, target: Target, host: &mut dyn Host) -> Result<Object, Flaw> {
        if !host.is_file(path) {
            return Err(Flaw::Missing);
        }
        let bytes = host.read(path, MAX_OBJECT_BYTES).map_err(Flaw::Unreadable)?;
        if !has_object_magic(&bytes) {
            return Err(Flaw::NotAnObject);
        }
        let file = object::File::parse(&*bytes).map_err(|_| Flaw::Damaged)?;
        let architecture = match target.architecture {
            Architecture::X86_64 => object::Architecture::X86_64,
            Architecture::AArch64 => object::Architecture::Aarch64,
        };
        let (format, mark) = match target.system {
            System::Linux => (BinaryFormat::Elf, ""),
            System::MacOs => (BinaryFormat::MachO, "_"),
        };
        if file.kind() != ObjectKind::Relocatable {
            return Err(Flaw::NotAnObject);
        } else if (file.architecture(), file.format()) != (architecture, format) {
            return Err(Flaw::OtherTarget(target));
        }
        let records = match file.section_by_name(SECTION) {
            Some(section) => Record::decode(section.data().map_err(|_| Flaw::Damaged)?)?,
            None => Vec::new(),
        };
        let symbols = (file.symbols())
            .filter(|symbol| symbol.is_global() && symbol.is_definition())
            .filter(|symbol| !symbol.is_weak() || symbol.name() == Ok("main"))
            .filter_map(|symbol| Some(symbol.name().ok()?.strip_prefix(mark)?.to_owned()));
        Ok(Object { records, symbols: symbols.collect() })
    }

    /// What it offers to importers.
    pub fn offers(&self) -> Result<&[Offer], Flaw> {
        self.records.first().ok_or(Flaw::Foreign)?.offers.as_deref().ok_or(Flaw::Program)
    }

    /// The record whose imports must be linked with it. Those of `-r`'s result are inside it.
    pub fn open_record(&self) -> Option<&Record> {
        self.records.first().filter(|_| self.records.len() == 1)
    }
}
