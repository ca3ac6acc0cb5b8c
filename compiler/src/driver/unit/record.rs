//! What an object says about itself, in a section of its own.
//!
//! A record is one line: `uscc-unit VERSION CHECKSUM JSON`. `readelf -p .uscc_unit F.o` shows it.
//! A relocatable link joins the sections of its inputs, so a section may hold several.

use std::ffi::OsString;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::fault::Flaw;
use crate::backend::native::{System, Target};
use crate::syntax::Prototype;

/// The section's name in ELF. Mach-O spells it `__uscc_unit`.
pub const SECTION: &str = ".uscc_unit";
const MAGIC: &str = "uscc-unit";
/// Goes up with any change to the fields below, or to how units call each other.
pub const VERSION: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The functions that others may import, or `None` for a whole program.
    pub offers: Option<Vec<Offer>>,
    pub imports: Vec<Dependency>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Offer {
    pub prototype: Prototype,
    /// If it is small enough to inline, a module of IR text whose first function it is.
    pub body: Option<String>,
}

/// An imported unit, as it was when its importer was compiled.
#[derive(Debug, Serialize, Deserialize)]
pub struct Dependency {
    /// Its object, from the folder of the importer's.
    pub path: OsString,
    pub uses: Vec<Use>,
}

/// An imported function that is called.
#[derive(Debug, Serialize, Deserialize)]
pub struct Use {
    pub prototype: Prototype,
    /// The checksum of its body, if the importer holds a copy.
    pub inlined: Option<String>,
}

impl Record {
    pub fn offers(&self) -> &[Offer] {
        self.offers.as_deref().unwrap_or_default()
    }

    /// The directives that put the record into an object, but not into an executable.
    pub fn assembly(&self, target: Target) -> String {
        let json = serde_json::to_string(self).expect("a record has no map with odd keys");
        let line = format!("{MAGIC} {VERSION} {} {json}", checksum(&json));
        let mut text = match target.system {
            System::Linux => format!("\t.section\t{SECTION}, \"e\", %progbits\n"),
            System::MacOs => format!("\t.section\t__DATA,__{}\n", &SECTION[1..]),
        };
        for piece in line.as_bytes().chunks(80) {
            text.push_str("\t.ascii\t\"");
            for &byte in piece {
                _ = match byte {
                    b'"' | b'\\' => write!(text, "\\{}", byte as char),
                    b' '..=b'~' => text.write_char(byte as char),
                    _ => write!(text, "\\{byte:03o}"),
                };
            }
            text.push_str("\"\n");
        }
        text + "\t.byte\t10\n"
    }

    /// Every record of a section.
    pub fn decode(section: &[u8]) -> Result<Vec<Record>, Flaw> {
        str::from_utf8(section).map_err(|_| Flaw::Damaged)?.lines().map(Record::from_line).collect()
    }

    fn from_line(line: &str) -> Result<Record, Flaw> {
        let mut fields = line.splitn(4, ' ');
        let mut field = || fields.next().ok_or(Flaw::Damaged);
        let (MAGIC, Ok(version)) = (field()?, field()?.parse()) else { return Err(Flaw::Damaged) };
        if version != VERSION {
            return Err(Flaw::Version(version));
        }
        let (sum, json) = (field()?, field()?);
        let is_sound = |record: &Record| {
            sum == checksum(json) && record.offers().iter().all(|it| it.prototype.is_possible())
        };
        serde_json::from_str(json).ok().filter(is_sound).ok_or(Flaw::Damaged)
    }
}

pub fn checksum(text: &str) -> String {
    Sha256::digest(text).iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}
