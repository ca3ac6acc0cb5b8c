//! `uscheck doctor`: this machine's external tools, its sandbox's gaps, and a control run.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;

use super::Status;
use crate::control::ControlRun;
use crate::execute::pic::gpsim;
use crate::process::{self, TempDirectory};
use crate::subject::Suite;
use crate::tools::{self, Llvm};

pub(super) fn run() -> Result<Status> {
    crate::workers::pool(None).build_global()?;
    let out = &mut io::stdout().lock();
    writeln!(out, "uscheck {}", env!("CARGO_PKG_VERSION"))?;
    let without = "the asm suite is skipped; install gcc";
    tool(out, "C compiler", tools::c_compiler(), without)?;
    for llvm in Llvm::installed() {
        tool(out, &format!("lli {}", llvm.version), Some(&llvm.lli), "")?;
    }
    match Llvm::newest() {
        Some(llvm) => {
            for name in ["llvm-dis", "llvm-link"] {
                let without = "an outside compiler's IR cannot be inspected";
                tool(out, name, llvm.tool(name).as_deref(), without)?;
            }
        }
        None => {
            let without = "an outside compiler's bitcode cannot run; install LLVM 14 or later";
            tool(out, "lli", None, without)?;
        }
    }
    let gpsim = gpsim::Tools::find().map(gpsim::Tools::simulator);
    tool(
        out,
        "gpasm, gpsim",
        gpsim,
        "PIC code runs only on our simulator; install gputils and gpsim",
    )?;
    for path in process::list_toolchain_paths() {
        writeln!(out, "shared   {}", path.display())?;
    }
    let layers = process::get_active_layers();
    writeln!(out, "sandbox  {layers}")?;
    for gap in layers.list_gaps(&[]) {
        writeln!(out, "gap      a compiler under test is not confined: {gap}")?;
    }
    for limitation in layers.list_limitations() {
        writeln!(out, "gap      {limitation}")?;
    }
    ControlRun::start(&Suite::ALL.into())?;
    if has_address_randomization()? {
        writeln!(out, "gap      address randomization stays on, so a memory bug may not repeat")?;
    }
    writeln!(out, "control  the reference compiler passes in this sandbox")?;
    Ok(Status::AllIsWell)
}

/// Returns whether two identical jobs have their stacks at different addresses.
fn has_address_randomization() -> Result<bool> {
    let read_stack_mapping = || {
        let args = ["-c", "grep -F '[stack]' /proc/self/maps"];
        anyhow::Ok(tools::run("/bin/sh".as_ref(), &args, &TempDirectory::new()?)?.stdout)
    };
    let first_mapping = read_stack_mapping()?;
    Ok(first_mapping.is_empty() || first_mapping != read_stack_mapping()?)
}

/// One line of the report: where a tool is, or what is lost without it.
fn tool(out: &mut impl Write, name: &str, path: Option<&Path>, without: &str) -> io::Result<()> {
    match path {
        Some(path) => writeln!(out, "found    {name:<14}{}", path.display()),
        None => writeln!(out, "missing  {name:<14}{without}"),
    }
}
