//! Test programs and their expected results, built in or read from a folder.

mod case;
mod golden;
mod header;
mod layout;
pub mod rules;
mod stage;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use include_dir::{Dir, include_dir};

pub use case::Case;
pub use golden::{Golden, Goldens};
pub use header::Header;
use layout::Files;
pub use layout::{Folders, Layout};
pub use stage::{Stage, UnknownStage};

use crate::text;

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpus");
static GOLDENS: Dir = include_dir!("$CARGO_MANIFEST_DIR/golden");

/// The file among the goldens that holds [`FORMAT`].
pub const FORMAT_FILE: &str = "FORMAT";

/// The version of the form of headers and goldens.
pub const FORMAT: &str = "1";

/// A set of cases.
#[derive(Debug)]
pub struct Corpus {
    /// In order of name.
    pub cases: Vec<Arc<Case>>,
    /// The goldens that belong to no case, by their paths in the folder of goldens.
    pub orphans: Vec<String>,
    /// How it is arranged.
    pub layout: Layout,
    /// Where it lies, unless it was read from inside this executable.
    pub folders: Option<Folders>,
}

impl Corpus {
    /// The project's own: from the checkout that this executable was built in, so that edits show
    /// at once, or else the copy inside the executable.
    pub fn built_in() -> Result<Self> {
        match Folders::of_checkout() {
            Some(folders) => Self::read(folders, Layout::BuiltIn),
            None => Self::embedded(),
        }
    }

    /// The project's own, as it was when this executable was built.
    fn embedded() -> Result<Self> {
        Self::assemble(layout::unpack(&CASES), layout::unpack(&GOLDENS), Layout::BuiltIn, None)
    }

    /// The cases in a folder, in any [`Layout`].
    pub fn open(folder: &Path) -> Result<Self> {
        let read = || {
            let (folders, layout) = Folders::find(folder)?;
            let corpus = Self::read(folders, layout)?;
            ensure!(!corpus.cases.is_empty(), "it holds no .usc file");
            Ok(corpus)
        };
        read().with_context(|| format!("cannot use the corpus {}", folder.display()))
    }

    /// The cases in a folder if one is given, and otherwise the built-in ones.
    pub fn open_or_built_in(folder: Option<&Path>) -> Result<Self> {
        folder.map_or_else(Self::built_in, Self::open)
    }

    fn read(folders: Folders, layout: Layout) -> Result<Self> {
        let sources = layout::read(&folders.cases, |path| {
            case_name(path).is_some() || path.ends_with(case::TWIN_SUFFIX)
        })?;
        let goldens = layout::read(&folders.goldens, |path| {
            path == FORMAT_FILE || Golden::ALL.iter().any(|golden| golden.owner(path).is_some())
        })?;
        Self::assemble(sources, goldens, layout, Some(folders))
    }

    fn assemble(
        sources: Files,
        mut goldens: Files,
        layout: Layout,
        folders: Option<Folders>,
    ) -> Result<Self> {
        if let Some(format) = goldens.remove(FORMAT_FILE) {
            let format = text::escape(text::without_bom(&format).trim_ascii());
            ensure!(format == FORMAT, "it has format {format}, and this uscheck reads {FORMAT}");
        }
        let mut cases = Vec::new();
        for (path, source) in &sources {
            let Some(name) = case_name(path) else { continue };
            let case = Case::new(name, source.clone(), Goldens::take(name, &mut goldens), layout);
            let mut case = case.with_context(|| text::escape(path.as_bytes()))?;
            case.twin = sources.get(&case.get_twin_path()).cloned();
            cases.push(Arc::new(case));
        }
        Ok(Self { cases, orphans: goldens.into_keys().collect(), layout, folders })
    }

    /// Adds another corpus's cases. Where names clash, the other's stay.
    pub fn extend(&mut self, other: Self) {
        self.cases.retain(|ours| other.cases.iter().all(|theirs| theirs.name != ours.name));
        self.cases.extend(other.cases);
        self.cases.sort_by(|first, second| first.name.cmp(&second.name));
    }

    /// The cases that any of the filters names, or all if there is no filter. A filter is a case's
    /// whole name or the path of its file, or failing that any part of a name.
    pub fn matching(&self, filters: &[String]) -> Result<Vec<&Arc<Case>>> {
        let mut chosen = vec![filters.is_empty(); self.cases.len()];
        for filter in filters {
            let part = self.name_of_path(filter).unwrap_or_else(|| filter.clone());
            let part = case_name(&part).unwrap_or(&part);
            let is_whole = self.cases.iter().any(|case| case.name == part);
            let matches =
                |case: &Case| if is_whole { case.name == part } else { case.name.contains(part) };
            ensure!(self.cases.iter().any(|case| matches(case)), "no case matches '{filter}'");
            chosen.iter_mut().zip(&self.cases).for_each(|(chosen, case)| *chosen |= matches(case));
        }
        Ok(self.cases.iter().zip(chosen).filter_map(|(case, yes)| yes.then_some(case)).collect())
    }

    fn name_of_path(&self, path: &str) -> Option<String> {
        let path = PathBuf::from(path).canonicalize().ok()?;
        let inside = path.strip_prefix(&self.folders.as_ref()?.cases).ok()?.to_str()?;
        Some(if path.is_dir() && !inside.is_empty() { format!("{inside}/") } else { inside.into() })
    }
}

/// The path without its extension, if that is `.usc`.
fn case_name(path: &str) -> Option<&str> {
    let (name, extension) = path.rsplit_once('.')?;
    extension.eq_ignore_ascii_case("usc").then_some(name)
}
