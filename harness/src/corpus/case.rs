//! One program, what it says of itself, and what is expected of it.

use std::borrow::Cow;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use uscc::syntax;

use super::{Golden, Goldens, Header, Layout};
use crate::feature::{self, Features};
use crate::oracle;
use crate::subject::{Source, Suite};
use crate::text;
use crate::workers::with_stack;

/// A program that the oracle ends within these limits runs in an instant once compiled.
const BRIEF: oracle::Limits = oracle::Limits { steps: 20_000_000, ..oracle::Limits::NONE };

/// The twin of `NAME.usc` is `NAME.twin`.
pub(super) const TWIN_SUFFIX: &str = ".twin";

/// One program of a corpus.
#[derive(Debug)]
pub struct Case {
    /// Its path in the corpus, without `.usc`.
    pub name: String,
    /// What a compiler is given.
    pub source: Source,
    /// Its opening comment.
    pub header: Header,
    /// Its expected results, as they were saved.
    pub goldens: Goldens,
    /// The layout of its corpus.
    pub layout: Layout,
    /// For an invalid program, a similar valid one that a compiler must also accept.
    pub twin: Option<Vec<u8>>,
    saved_status: Option<u8>,
    features: OnceLock<Features>,
    brief_status: OnceLock<Option<u8>>,
}

impl Case {
    /// An error means that the header or the saved status cannot be read.
    pub fn new(name: &str, text: Vec<u8>, goldens: Goldens, layout: Layout) -> Result<Self> {
        let header = match Header::parse(&text) {
            // The course's comments are free text, which may happen to look like a key.
            Err(_) if layout == Layout::Course => Header::default(),
            header => header?,
        };
        let number = |saved| text::escape(text::without_bom(saved).trim_ascii()).parse();
        let saved_status = goldens.get(Golden::Status).map(number).transpose();
        let file_name = format!("{}.usc", name.rsplit('/').next().unwrap_or(name));
        Ok(Self {
            name: name.to_owned(),
            source: Source { file_name, text },
            header,
            saved_status: saved_status.context("its .status is not a number from 0 to 255")?,
            goldens,
            layout,
            twin: None,
            features: OnceLock::new(),
            brief_status: OnceLock::new(),
        })
    }

    /// Returns the path of its twin, relative to the directory of cases.
    pub fn get_twin_path(&self) -> String {
        format!("{}{TWIN_SUFFIX}", self.name)
    }

    /// Returns an error if its twin is not a valid program. The course's layout is exempt, because
    /// its goldens need not come from the reference.
    pub fn validate_twin(&self) -> Result<()> {
        let Some(twin) = self.twin.as_deref().filter(|_| self.layout != Layout::Course) else {
            return Ok(());
        };
        let is_valid = with_stack(|| syntax::parse(twin, syntax::Mode::Checked).is_ok());
        ensure!(is_valid, "the twin {} is not a valid program", self.get_twin_path());
        Ok(())
    }

    /// Returns a source with this case's file name and header, followed by `code`, so that a compiler
    /// cannot distinguish the two by anything but their code.
    pub fn replace_code(&self, code: &[u8]) -> Source {
        let lines = text::without_bom(&self.source.text).split_inclusive(|&byte| byte == b'\n');
        let header = lines.take_while(|line| {
            let content = line.trim_ascii();
            line.ends_with(b"\n") && (content.is_empty() || content.starts_with(b"//"))
        });
        let text = header.chain([text::without_bom(code)]).flatten().copied().collect();
        Source { file_name: self.source.file_name.clone(), text }
    }

    /// Whether a suite runs it.
    pub fn is_in(&self, suite: Suite) -> bool {
        self.goldens.cover(suite) && self.header.asks_for(suite) != Some(false)
    }

    /// Whether it has no golden, or none for a suite that its header asks for.
    pub fn lacks_goldens(&self) -> bool {
        let lacks = |suite| self.header.asks_for(suite) == Some(true) && !self.goldens.cover(suite);
        self.goldens.is_empty() || Suite::ALL.into_iter().any(lacks)
    }

    /// Whether its header lists a tag.
    pub fn lists_tag(&self, tag: &str) -> bool {
        self.header.tags.iter().any(|listed| listed == tag)
    }

    /// Whether its header lists a tag, or its text has the feature of that name.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.lists_tag(tag) || self.features().iter().any(|feature| feature.name() == tag)
    }

    /// The features that show in its text. An invalid program has none.
    pub fn features(&self) -> Features {
        let find = || match syntax::parse(&self.source.text, syntax::Mode::Checked) {
            Ok(program) => feature::of_text(&self.source.text, &program),
            Err(_) => Features::new(),
        };
        *self.features.get_or_init(|| with_stack(find))
    }

    /// The exit status that its run should have. The course saves none, so there the oracle says.
    pub fn status(&self) -> u8 {
        let unsaved = || (self.layout == Layout::Course).then(|| self.brief_status())?;
        self.saved_status.or_else(unsaved).unwrap_or(0)
    }

    /// Whether its run is known to take no time to speak of.
    pub fn is_brief(&self) -> bool {
        self.brief_status().is_some()
    }

    fn brief_status(&self) -> Option<u8> {
        let run = || Some(oracle::examine(&self.source.text, BRIEF).ok()?.run.status);
        *self.brief_status.get_or_init(|| with_stack(run))
    }

    /// A golden, in the form in which it is compared.
    pub fn expected(&self, golden: Golden) -> Option<Cow<'_, [u8]>> {
        let saved = self.goldens.get(golden)?;
        let is_exact = self.layout == Layout::BuiltIn;
        Some(self.comparable(if is_exact { saved } else { text::without_bom(saved) }))
    }

    /// Text in the form in which it is compared: with LF line endings, if a user's files for this
    /// case have passed through an editor or an archive that uses CR LF.
    pub fn comparable<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let goldens = Golden::ALL.into_iter().filter_map(|golden| self.goldens.get(golden));
        let mut files = goldens.chain([self.source.text.as_slice()]);
        if self.layout != Layout::BuiltIn && files.any(text::has_crlf) {
            Cow::Owned(text::with_lf(bytes))
        } else {
            Cow::Borrowed(bytes)
        }
    }
}
