//! Decides whether an output may replace the file that is already at its path.
//!
//! Inputs and source files are never replaced. Any other file is replaced if `-o` names it, and
//! otherwise only if its contents show that it is an earlier output of the same kind.

use std::path::Path;

use super::error::Error;
use super::plan::{Output, OutputFile};
use super::{Host, paths, unit};
use crate::backend::{c, pic};
use crate::ir;

/// Extensions of source files. `.s`, `.asm` and `.ll` are absent because they are output formats.
#[rustfmt::skip]
const SOURCE_EXTENSIONS: &[&str] = &[
    "usc", "peep", "inc", "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "f", "for", "f90",
    "f95", "f03", "f08", "l", "y", "rs", "java", "py", "ml", "mli", "go", "sh", "mk",
];
const SOURCE_FILE_NAMES: [&str; 3] = ["Makefile", "makefile", "GNUmakefile"];

/// The number of leading bytes that identify a text output or an executable, and that contain the
/// whole of any HEX file of ours.
const PREFIX_BYTES: usize = 1 << 18;

/// Fails if writing `file` would destroy a source file, or an unnamed file of another origin.
pub fn check_replaceable(file: &OutputFile, host: &mut dyn Host) -> Result<(), Error> {
    let path = &file.path;
    if !host.is_file(path) || paths::is_file_descriptor(path) {
        return Ok(());
    }
    if is_source_file(path) || is_source_file(&paths::real(path, host)) {
        let is_generated = matches!(file.kind, Output::C | Output::Header)
            && has_prefix(path, c::MARK, host)
            && !paths::has_extension(path, &["usc"]);
        return if is_generated { Ok(()) } else { Err(Error::OverwritesSource(path.clone())) };
    }
    if file.is_explicit || host.file_size(path) == Some(0) || is_earlier_output(file, host) {
        Ok(())
    } else {
        Err(Error::OverwritesForeignFile(path.clone()))
    }
}

fn is_source_file(path: &Path) -> bool {
    paths::has_extension(path, SOURCE_EXTENSIONS)
        || path.file_name().is_some_and(|name| SOURCE_FILE_NAMES.iter().any(|it| name == *it))
}

fn is_earlier_output(OutputFile { kind, path, .. }: &OutputFile, host: &mut dyn Host) -> bool {
    match kind {
        // The course specifies that `-b` and `-s` replace `F.bc` and `F.s`.
        Output::Bitcode | Output::Assembly => true,
        Output::IrText => has_prefix(path, ir::MODULE_HEADER, host),
        Output::C | Output::Header => has_prefix(path, c::MARK, host),
        Output::PicAssembly => has_prefix(path, pic::LISTING_HEADER, host),
        Output::Hex => host.read(path, PREFIX_BYTES).is_ok_and(|it| pic::is_generated_hex(&it)),
        Output::Object => unit::is_generated_object(path, host),
        // Every compiler shares the name `a.out`, and an executable does not record its producer.
        Output::Linked => host.read(path, PREFIX_BYTES).is_ok_and(|it| unit::has_object_magic(&it)),
    }
}

fn has_prefix(path: &Path, prefix: &str, host: &mut dyn Host) -> bool {
    host.read(path, prefix.len()).is_ok_and(|start| start == prefix.as_bytes())
}
