//! The options of the PIC back end, and the step that runs it.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Host;
use super::error::Error;
use super::options::Options;
use super::source::read_input;
use crate::backend::pic::peephole::{Rule, parse_rules};
use crate::backend::pic::{self, Compiled};
use crate::ir::Module;
use crate::syntax::decode_source;

#[derive(Debug, Args)]
#[command(next_help_heading = "PIC code")]
pub struct PicOptions {
    /// Print the words and RAM that the program takes
    #[arg(long)]
    stats: bool,
    /// Print the calls, with each routine's frame and depth
    #[arg(long)]
    call_tree: bool,
    /// Try the peephole rules in FILE before the built-in ones
    #[arg(long, value_name = "FILE")]
    pub peep_file: Vec<PathBuf>,
}

impl PicOptions {
    pub fn prints_report(&self) -> bool {
        self.stats || self.call_tree
    }
}

/// Checks that the options suit the target, and reads the user's rules.
pub fn read_rules(options: &Options, host: &mut dyn Host) -> Result<Vec<Rule>, Error> {
    let (chosen, is_pic) = (&options.pic, options.native.device().is_some());
    if !is_pic && (chosen.prints_report() || !chosen.peep_file.is_empty()) {
        let message = "The options --stats, --call-tree and --peep-file need a PIC as --target";
        return Err(Error::Usage(message.into()));
    } else if is_pic && options.native.asks_for_native() {
        let message = "The options --num-colors, --print-regalloc, -g and -P are not for a PIC";
        return Err(Error::Usage(message.into()));
    }
    let files = chosen.peep_file.iter().map(|path| read_file(path, host));
    Ok(files.collect::<Result<Vec<_>, _>>()?.concat())
}

fn read_file(path: &Path, host: &mut dyn Host) -> Result<Vec<Rule>, Error> {
    let text = decode_source(read_input(path, host)?);
    // A comment must also end at a lone CR, or it would hide every rule after it.
    let text = String::from_utf8_lossy(&text).replace("\r\n", "\n").replace('\r', "\n");
    parse_rules(text.trim_start_matches('\u{feff}')).map_err(|error| {
        _ = writeln!(host.stderr(), "{}:{error}", path.display());
        Error::Reported
    })
}

/// Compiles for a PIC if some output needs that, and prints the reports that were asked for.
pub fn compile<'rules>(
    module: &Module,
    rules: &'rules [Rule],
    options: &Options,
    host: &mut dyn Host,
) -> Result<Option<Compiled<'rules>>, Error> {
    let is_needed = options.assembly || options.link || options.pic.prints_report();
    let Some(device) = options.native.device().filter(|_| is_needed) else { return Ok(None) };
    let compiled = pic::compile(module, device, rules)?;
    for (name, count) in compiled.fired_rules().filter(|_| options.remarks) {
        let times = if count == 1 { "time" } else { "times" };
        _ = writeln!(host.stderr(), "peephole: {name} fired {count} {times}");
    }
    if options.pic.call_tree {
        host.stdout().write_all(compiled.call_tree().as_bytes())?;
    }
    if options.pic.stats {
        write!(host.stdout(), "{}", compiled.statistics())?;
    }
    Ok(Some(compiled))
}
