//! Which files a run will write, decided and checked before it writes any.

use std::path::{Path, PathBuf};

use super::error::Error;
use super::options::Options;
use super::{Host, overwrite, paths};

/// A kind of file that the command writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Bitcode,
    IrText,
    C,
    Header,
    Assembly,
    PicAssembly,
    Hex,
    Object,
    /// An executable, or with `-r` a relocatable object.
    Linked,
}

impl Output {
    /// Its place if no other is chosen.
    fn beside(self, input: &Path) -> PathBuf {
        input.with_extension(match self {
            Output::Bitcode => "bc",
            Output::IrText => "ll",
            Output::C => "c",
            Output::Header => "h",
            Output::Assembly => "s",
            Output::PicAssembly => "asm",
            Output::Hex => "hex",
            Output::Object => "o",
            Output::Linked => return "a.out".into(),
        })
    }
}

pub struct OutputFile {
    pub kind: Output,
    pub path: PathBuf,
    /// Whether `-o` named the path.
    pub is_explicit: bool,
}

pub struct Plan {
    pub files: Vec<OutputFile>,
    /// The path that the source's object has, or would have with `-c`. Imports are relative to it.
    pub object: PathBuf,
}

impl Plan {
    pub fn new(options: &Options, host: &mut dyn Host) -> Result<Plan, Error> {
        let mut plan =
            Plan { files: list_outputs(options), object: Output::Object.beside(options.input()) };
        if let Some(path) = plan.path(Output::Object) {
            plan.object = path.into();
        }
        if plan.builds() && options.output.as_deref() == Some(Path::new("-")) {
            return Err(Error::Usage("An object or an executable cannot go to stdout".into()));
        }
        if options.linking.export {
            // The header goes beside the file that `-o` named, unless that is a device.
            let sibling = (plan.path(Output::Object).or(plan.path(Output::C)))
                .filter(|path| paths::has_extension(path, &["o", "c"]));
            let path = Output::Header.beside(sibling.unwrap_or(options.input()));
            plan.files.push(OutputFile { kind: Output::Header, path, is_explicit: false });
        }
        let inputs = options.inputs.iter().chain(&options.pic.peep_file);
        plan.protect_inputs(inputs.map(PathBuf::as_path), host)?;
        for (index, file) in plan.files.iter().enumerate() {
            let real_path = paths::real(&file.path, host);
            if plan.files[..index].iter().any(|it| paths::real(&it.path, host) == real_path) {
                return Err(Error::DuplicateOutput(file.path.clone()));
            } else if host.is_file(&file.path) && options.linking.is_library(&real_path) {
                return Err(Error::OverwritesInput(file.path.clone()));
            } else if file.path != Path::new("-") {
                overwrite::check_replaceable(file, host)?;
            }
        }
        Ok(plan)
    }

    /// Fails if an output is one of `inputs`, under any spelling of its path or through any link.
    pub fn protect_inputs<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a Path>,
        host: &dyn Host,
    ) -> Result<(), Error> {
        for input in inputs {
            if let Some(file) = self.files.iter().find(|it| host.is_same_file(&it.path, input)) {
                return Err(Error::OverwritesInput(file.path.clone()));
            }
        }
        Ok(())
    }

    pub fn path(&self, kind: Output) -> Option<&Path> {
        self.files.iter().find(|file| file.kind == kind).map(|file| file.path.as_path())
    }

    /// Whether the C compiler has work to do.
    pub fn builds(&self) -> bool {
        self.path(Output::Object).or(self.path(Output::Linked)).is_some()
    }
}

fn list_outputs(options: &Options) -> Vec<OutputFile> {
    let is_pic = options.native.device().is_some();
    let candidates = [
        (Output::Bitcode, options.writes_bitcode()),
        (Output::IrText, options.ir_text),
        (Output::C, options.emit_c),
        (if is_pic { Output::PicAssembly } else { Output::Assembly }, options.assembly),
        (Output::Object, options.writes_object()),
        (if is_pic { Output::Hex } else { Output::Linked }, options.links()),
    ];
    let kinds: Vec<_> =
        candidates.into_iter().filter_map(|(kind, is_on)| is_on.then_some(kind)).collect();
    let choose_path = |&kind: &Output| {
        let accepts_path = kinds.len() == 1 || matches!(kind, Output::Linked | Output::Hex);
        let explicit_path = options.output.clone().filter(|_| accepts_path);
        let is_explicit = explicit_path.is_some();
        let path = explicit_path.unwrap_or_else(|| kind.beside(options.input()));
        OutputFile { kind, path, is_explicit }
    };
    kinds.iter().map(choose_path).collect()
}
