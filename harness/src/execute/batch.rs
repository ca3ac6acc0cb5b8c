//! Links and runs many of the reference's programs at once, since starting the assembler and the
//! linker costs far more than a program does.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;

use super::Execution;
use crate::process::{self, Limits, TempDirectory};
use crate::tools;

/// What the driver prints after each program, before its exit status.
const END: &str = "\x01\x02end ";

/// A machine that assembly can be linked for and run on.
#[derive(Debug)]
pub struct Machine {
    compiler: PathBuf,
    emulator: Option<PathBuf>,
}

/// One program of a batch.
pub struct Member<'a> {
    /// Its assembly, with [`prefix`] of its place before each symbol.
    pub assembly: String,
    /// What it should print.
    pub output: &'a [u8],
    /// What `main` should return.
    pub status: u8,
}

/// What makes the symbols of the member at this place its own.
pub fn prefix(place: usize) -> String {
    format!("p{place}_")
}

impl Machine {
    /// This machine, if it has a C compiler.
    pub fn host() -> Option<&'static Self> {
        static HOST: LazyLock<Option<Machine>> = LazyLock::new(|| {
            Some(Machine { compiler: tools::c_compiler()?.to_owned(), emulator: None })
        });
        HOST.as_ref()
    }

    /// AArch64 under qemu, if that and a cross compiler are installed.
    pub fn emulated_aarch64() -> Option<&'static Self> {
        static EMULATED: LazyLock<Option<Machine>> = LazyLock::new(|| {
            let compiler = which::which("aarch64-linux-gnu-gcc").ok()?;
            Some(Machine { compiler, emulator: Some(which::which("qemu-aarch64").ok()?) })
        });
        EMULATED.as_ref()
    }

    /// Links and runs one program.
    pub fn run(&self, assembly: &[u8], limits: Limits) -> Result<Execution> {
        let folder = TempDirectory::new()?;
        folder.write("program.s", assembly)?;
        Ok(match self.link(&["program.s"], &folder)? {
            Err(complaint) => Execution::Refused(complaint),
            Ok(()) => Execution::Ran(self.start(&[], &folder, limits)?),
        })
    }

    /// The places of the members that did not do as they should. Each needs a run of its own to
    /// confirm that, since one member can spoil the next.
    pub fn suspects(&self, members: &[Member]) -> Result<Vec<usize>> {
        if members.is_empty() {
            return Ok(Vec::new());
        }
        let folder = TempDirectory::new()?;
        let assembly: String = members.iter().map(|member| member.assembly.as_str()).collect();
        folder.write("programs.s", assembly.as_bytes())?;
        folder.write("driver.c", driver(members.len()).as_bytes())?;
        if self.link(&["programs.s", "driver.c"], &folder)?.is_err() {
            return Ok((0..members.len()).collect());
        }
        let (mut suspects, mut next) = (Vec::new(), 0);
        let limits = Limits { time: Duration::from_secs(10), ..Limits::TOOL };
        while next < members.len() {
            let finished = self.start(&[&next.to_string()], &folder, limits)?;
            let mut rest = finished.stdout.as_slice();
            for member in &members[next..] {
                next += 1;
                let end = format!("{END}{}\n", member.status);
                match rest.strip_prefix(member.output).and_then(|r| r.strip_prefix(end.as_bytes()))
                {
                    Some(after) => rest = after,
                    None => {
                        suspects.push(next - 1);
                        break;
                    }
                }
            }
        }
        Ok(suspects)
    }

    fn link(&self, files: &[&str], folder: &TempDirectory) -> Result<Result<(), Vec<u8>>> {
        let mut args = [files, &["-pipe", "-o", "program"]].concat();
        args.extend(self.emulator.as_ref().map(|_| "-static"));
        let linked = tools::run(&self.compiler, &args, folder)?;
        Ok(if linked.succeeded() { Ok(()) } else { Err(linked.stderr) })
    }

    fn start(
        &self,
        args: &[&str],
        folder: &TempDirectory,
        limits: Limits,
    ) -> Result<process::ProcessOutput> {
        let program = folder.path().join("program");
        match self.emulator.as_deref() {
            Some(emulator) => {
                process::run(emulator, &[&["program"], args].concat(), folder, limits)
            }
            None => process::run(Path::new(&program), args, folder, limits),
        }
    }
}

/// A C program that runs the members, from the one that its argument names.
fn driver(count: usize) -> String {
    let (mut declarations, mut table) = (String::new(), String::new());
    for prefix in (0..count).map(prefix) {
        _ = write!(declarations, "int {prefix}main(void);");
        _ = write!(table, "{prefix}main,");
    }
    format!(
        "int printf(const char *, ...), fflush(void *), atoi(const char *);
        {declarations}
        static int (*const mains[])(void) = {{{table}}};
        int main(int count, char **args) {{
            for (int next = atoi(args[1]); next < {count}; next++) {{
                printf(\"{END}%d\\n\", mains[next]() & 255);
                fflush(0);
            }}
            return 0;
        }}"
    )
}
