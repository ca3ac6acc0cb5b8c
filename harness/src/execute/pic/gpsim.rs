//! Assembles with gpasm and runs on gpsim, to check the compiler's HEX and our simulator.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;

use super::{End, Image, Run, read_hex};
use crate::process::{self, Limits, TempDirectory};
use crate::tools;

/// Why there is no second opinion when [`Tools::find`] finds nothing.
pub const NO_TOOLS: &str = "gpasm and gpsim are not both on PATH";

/// gpsim keeps five bits of PCLATH on every device, so a jump to here or beyond goes astray. A
/// program that gets there is only assembled.
const REACH: u16 = 0x2000;

/// Whether a run stayed within the flash that gpsim can reach.
pub fn can_repeat(run: &Run) -> bool {
    run.highest < REACH
}

/// The installed gpasm and gpsim.
#[derive(Debug)]
pub struct Tools {
    gpasm: PathBuf,
    gpsim: PathBuf,
}

impl Tools {
    /// Both tools, if they are installed.
    pub fn find() -> Option<&'static Tools> {
        static FOUND: LazyLock<Option<Tools>> = LazyLock::new(|| {
            Some(Tools { gpasm: which::which("gpasm").ok()?, gpsim: which::which("gpsim").ok()? })
        });
        FOUND.as_ref()
    }

    /// Where gpsim is.
    pub fn simulator(&self) -> &Path {
        &self.gpsim
    }

    /// How the tools differ from us, if they do. gpasm must make `image` of `assembly` without a
    /// word, since it only warns of code that cannot work; gpsim must then repeat `run` exactly.
    pub fn disagreement(
        &self,
        assembly: &[u8],
        image: &Image,
        run: &Run,
    ) -> Result<Option<String>> {
        let folder = TempDirectory::new()?;
        folder.write("program.asm", assembly)?;
        let finished = tools::run(&self.gpasm, &["program.asm"], &folder)?;
        let said = [finished.stdout.as_slice(), &finished.stderr].concat();
        if !finished.succeeded() || !said.trim_ascii().is_empty() {
            return Ok(Some(format!("gpasm says: {}", String::from_utf8_lossy(&said))));
        }
        let theirs = read_hex(&folder.read("program.hex").unwrap_or_default()).unwrap_or_default();
        let mut addresses = image.keys().chain(theirs.keys());
        if let Some(address) = addresses.find(|&address| image.get(address) != theirs.get(address))
        {
            return Ok(Some(format!("gpasm's word at {address:#06x} is not that of the HEX file")));
        }
        let (End::Exited(status) | End::OutOfStack(status)) = run.end else { return Ok(None) };
        if !can_repeat(run) {
            return Ok(None);
        }
        let (end, output, cycles) = self.simulate(&folder, 2 * run.cycles + 100)?;
        Ok(if end != End::Exited(status) {
            Some(format!("gpsim ends with {end:?}, and our simulator with status {status}"))
        } else if output != run.output {
            Some(format!("gpsim prints other bytes: {}", output.escape_ascii()))
        } else {
            (cycles != run.cycles)
                .then(|| format!("gpsim counts {cycles} cycles, and we {}", run.cycles))
        })
    }

    /// Runs the assembled program up to `_exit`. Gives its end, its output and its cycles.
    fn simulate(&self, folder: &TempDirectory, most_cycles: u64) -> Result<(End, Vec<u8>, u64)> {
        let script = format!(
            "load s program.cod\nlog on program.log\nlog w txreg\nbreak e _exit\n\
             break c {most_cycles}\nrun\nW\ncycles\nlog off\nquit\n"
        );
        folder.write("program.stc", script.as_bytes())?;
        // If a script fails, gpsim reads its empty input for ever; the limit on output ends that.
        let limits = Limits { output_bytes: 1 << 20, ..Limits::TOOL };
        let args = ["-i", "-S", "disable", "-c", "program.stc"];
        let finished = process::run(&self.gpsim, &args, folder, limits)?;
        let said = String::from_utf8_lossy(&finished.stdout);
        let status = hex_after("W = 0x", &said).filter(|_| said.contains("Execution at"));
        let end = match status {
            Some(status) => End::Exited(status as u8),
            None if said.contains("cycle break") => End::OutOfCycles,
            None => End::Faulted(crate::text::excerpt(&finished.stdout)),
        };
        let cycles = said.rfind(" = 0x").and_then(|last| hex_after(" = 0x", &said[last..]));
        let log = folder.read("program.log").unwrap_or_default();
        Ok((end, printed(&String::from_utf8_lossy(&log)), cycles.unwrap_or(0)))
    }
}

fn hex_after(label: &str, text: &str) -> Option<u64> {
    let digits = text.split_once(label)?.1.split(|c: char| !c.is_ascii_hexdigit()).next()?;
    u64::from_str_radix(digits, 16).ok()
}

/// The bytes written to TXREG. A record starts with its cycle, and the last may be logged twice.
/// After a short run the log also shows the reset, which clears TXREG at cycle 0.
fn printed(log: &str) -> Vec<u8> {
    let (mut writes, mut cycle) = (Vec::new(), None);
    for line in log.lines() {
        if line.starts_with("0x") {
            cycle = hex_after("0x", line);
        } else if line.contains(" to txreg") && cycle > Some(0) {
            writes.extend(hex_after("Wrote: 0x", line).map(|byte| (cycle, byte as u8)));
        }
    }
    writes.dedup();
    writes.into_iter().map(|(_, byte)| byte).collect()
}
