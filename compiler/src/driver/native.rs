//! The options of the native back ends, and the step that runs one.

use std::path::Path;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Host;
use super::error::Error;
use super::options::Options;
use super::source::Source;
use crate::backend::native::{self, Lines, Target};
use crate::backend::pic::Device;
use crate::ir::{Module, Origin};

#[derive(Debug, Args)]
#[command(next_help_heading = "Native code")]
pub struct NativeOptions {
    /// The machine to write assembly for, if not this one
    #[arg(long, value_name = "T", value_parser = target_parser())]
    target: Option<Machine>,
    /// Allocate at most N registers; the default is all of them
    #[arg(long, value_name = "N")]
    num_colors: Option<usize>,
    /// Print each step of the register allocator's colouring
    #[arg(long)]
    print_regalloc: bool,
    /// Tell debuggers the source line of each instruction
    #[arg(short = 'g')]
    pub debug: bool,
    /// Count calls for gprof; give it to --link too, or -pg to cc
    #[arg(short = 'P')]
    pub profile: bool,
}

/// What `--target` names.
#[derive(Clone, Copy, Debug)]
enum Machine {
    Native(Target),
    Pic(Device),
}

fn target_parser() -> impl TypedValueParser<Value = Machine> {
    let names = Target::ALL.map(Target::name).into_iter().chain(Device::ALL.map(Device::name));
    PossibleValuesParser::new(names).try_map(|name| {
        let device = Device::ALL.into_iter().find(|device| device.name() == name);
        Target::named(&name)
            .map(Machine::Native)
            .or(device.map(Machine::Pic))
            .ok_or("no such target")
    })
}

impl NativeOptions {
    /// The target, if one was named and is no PIC.
    pub fn target(&self) -> Option<Target> {
        if let Some(Machine::Native(target)) = self.target { Some(target) } else { None }
    }

    /// The target, if it is a PIC.
    pub fn device(&self) -> Option<Device> {
        if let Some(Machine::Pic(device)) = self.target { Some(device) } else { None }
    }

    /// Whether an option was given that only a native back end has.
    pub fn asks_for_native(&self) -> bool {
        self.num_colors.is_some() || self.print_regalloc || self.debug || self.profile
    }
}

/// Gives a module's assembly, and prints the allocator's steps if they were asked for.
pub fn assemble(
    module: &Module,
    options: &Options,
    source: &Source<'_>,
    host: &mut dyn Host,
) -> Result<Vec<u8>, Error> {
    let chosen = &options.native;
    let options = native::Options {
        target: chosen.target().unwrap_or_default(),
        colors: chosen.num_colors,
        prefix: "",
        trace: chosen.print_regalloc,
        verify: options.verifies(),
        profile: chosen.profile,
        lines: chosen.debug.then_some(source),
    };
    let assembly = native::assemble(module, &options)?;
    host.stdout().write_all(assembly.trace.as_bytes())?;
    Ok(assembly.text.into_bytes())
}

impl Lines for Source<'_> {
    fn file(&self) -> &Path {
        self.path
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn locate(&self, origin: Origin) -> (&Path, u32) {
        let place = self.place(origin);
        (place.path, place.location.line)
    }
}
