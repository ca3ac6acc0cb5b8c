//! The input file, and messages that point into it.

use std::cell::OnceCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::error::Error;
use super::options::Options;
use super::preprocess::{self, LineMap};
use super::{Host, paths};
use crate::ir::Origin;
use crate::syntax::{self, Diagnostic, Excerpt, LineIndex, Location, Pos};

/// The size of the largest input that is read.
pub const MAX_INPUT_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Usc,
    Ir,
}

impl Language {
    pub fn of(path: &Path) -> Language {
        if paths::has_extension(path, &["ll", "bc"]) { Language::Ir } else { Language::Usc }
    }
}

pub struct Source<'a> {
    pub path: &'a Path,
    /// The working folder, if a debugger is to be told.
    pub folder: PathBuf,
    pub language: Language,
    /// The file's bytes, or what the preprocessor or the disassembler made of them.
    pub text: Vec<u8>,
    lines: OnceCell<LineIndex>,
    originals: LineMap,
}

impl<'a> Source<'a> {
    pub fn read(options: &'a Options, host: &mut dyn Host) -> Result<Self, Error> {
        let path = options.input();
        let (mut text, mut originals) = (read_input(path, host)?, LineMap::default());
        let is_utf16 = syntax::is_utf16(&text);
        text = within_limit(syntax::decode_source(text), path)?;
        if paths::has_extension(path, &["bc"]) {
            let disassembly = host.disassemble(path);
            let disassembly =
                disassembly.map_err(|cause| Error::Bitcode { path: path.into(), cause });
            text = within_limit(disassembly?, path)?;
        } else if options.preprocess.cpp {
            if !host.is_file(path) {
                return Err(Error::Usage(
                    "The option --cpp needs an ordinary file as input".into(),
                ));
            }
            let decoded_text = is_utf16.then_some(&text[..]);
            let output = preprocess::run(path, decoded_text, &options.preprocess, host)?;
            (text, originals) = LineMap::new(&within_limit(output, path)?, path, host)?;
        }
        let folder =
            if options.native.debug { paths::real(Path::new("."), host) } else { PathBuf::new() };
        Ok(Source {
            path,
            folder,
            language: Language::of(path),
            text,
            lines: OnceCell::new(),
            originals,
        })
    }

    /// The files that the preprocessor read.
    pub fn list_included_files(&self) -> impl Iterator<Item = &Path> {
        self.originals.list_files()
    }

    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(&self.text))
    }

    /// The place of an origin in the file that the user wrote.
    pub fn place(&self, origin: Origin) -> Excerpt<'_> {
        self.excerpt(self.lines().locate(Pos(origin.0)))
    }

    fn excerpt(&self, location: Location) -> Excerpt<'_> {
        let text = self.lines().text(&self.text, location.line);
        self.originals.original(Excerpt { path: self.path, location, text })
    }

    /// Writes `PATH:LINE:COLUMN: message`.
    pub fn point_at(
        &self,
        origin: Origin,
        message: impl Display,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        out.write_all(&self.place(origin).to_bytes())?;
        writeln!(out, ": {message}")
    }

    /// Reports a fault in the input.
    pub fn reject(&self, origin: Origin, message: impl Display, host: &mut dyn Host) -> Error {
        _ = self.point_at(origin, format_args!("error: {message}"), host.stderr());
        Error::Reported
    }

    /// Reports the front end's errors.
    pub fn report(&self, diagnostics: &[Diagnostic], host: &mut dyn Host) -> Error {
        let place = |diagnostic: &Diagnostic| self.excerpt(diagnostic.location(self.lines()));
        _ = syntax::render_excerpts(diagnostics, place, host.stderr());
        Error::Reported
    }
}

/// The contents of a file that the command line names.
pub fn read_input(path: &Path, host: &mut dyn Host) -> Result<Vec<u8>, Error> {
    if host.file_size(path) > Some(MAX_INPUT_BYTES as u64) {
        return Err(Error::InputTooLarge(path.into()));
    }
    match host.read(path, MAX_INPUT_BYTES + 1) {
        Ok(contents) => within_limit(contents, path),
        Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => Err(Error::Memory(path.into())),
        Err(_) => Err(Error::InputNotFound(path.into())),
    }
}

fn within_limit(contents: Vec<u8>, path: &Path) -> Result<Vec<u8>, Error> {
    if contents.len() > MAX_INPUT_BYTES {
        Err(Error::InputTooLarge(path.into()))
    } else {
        Ok(contents)
    }
}
