//! Profiles: how to drive an outside compiler. An empty one means the course's conventions.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Mode, Suite};

const VERSION: u32 = 1;

/// The command and the flags that drive a compiler.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    version: Option<u32>,
    command: Vec<String>,
    readable: Vec<PathBuf>,
    suites: Option<Vec<Suite>>,
    symbols: Option<bool>,
    flags: BTreeMap<Suite, Flags>,
    #[serde(rename = "trace-flags")]
    pub(super) trace_flags: Vec<String>,
    /// Where the profile lies.
    #[serde(skip)]
    pub(super) folder: PathBuf,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a list of flags, or a list of such lists")]
enum Flags {
    Once(Vec<String>),
    Each(Vec<Vec<String>>),
}

impl Profile {
    /// The same, but for a semantic suite that passes these flags and compares all that is printed.
    pub fn with_dump_flags(mut self, flags: &[String]) -> Self {
        self.flags.insert(Suite::Semantic, Flags::Once(flags.to_vec()));
        Self { symbols: Some(true), ..self }
    }

    /// Returns the profile that drives `uscc` as an external compiler.
    pub(super) fn for_reference() -> Self {
        let parse_flags = Flags::Once(vec!["-a".to_owned(), "--parse-only".to_owned()]);
        let trace_flags = vec!["--print-regalloc".to_owned()];
        Self { flags: [(Suite::Parse, parse_flags)].into(), trace_flags, ..Self::default() }
    }

    /// Reads one from a TOML file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(path).with_context(|| format!("cannot use the profile {}", path.display()))
    }

    fn read(path: &Path) -> Result<Self> {
        let mut profile: Self = toml::from_str(&crate::files::read_text(path)?)?;
        crate::files::check_version(profile.version.unwrap_or(VERSION), VERSION)?;
        profile.folder = path::absolute(path)?;
        profile.folder.pop();
        Ok(profile)
    }

    pub(super) fn command(&self) -> Vec<String> {
        self.expand(&self.command)
    }

    /// Further folders that the compiler needs, such as its language's runtime.
    pub(crate) fn readable(&self) -> impl Iterator<Item = PathBuf> {
        self.readable.iter().map(|path| self.folder.join(path))
    }

    pub(super) fn suites(&self) -> Vec<Suite> {
        // A finished compiler cannot turn its checks off and knows no PIC, unless the profile says how.
        let applies = |suite: &Suite| {
            !matches!(suite, Suite::Parse | Suite::Pic) || self.flags.contains_key(suite)
        };
        let usual = || Suite::ALL.into_iter().filter(applies).collect();
        self.suites.clone().unwrap_or_else(usual)
    }

    pub(super) fn prints_symbols(&self) -> bool {
        self.symbols.unwrap_or_else(|| {
            let modes = self.modes(Suite::Semantic);
            let mut flags = modes.iter().flat_map(|mode| &mode.flags);
            flags.any(|flag| flag == "-l" || flag == "--print-symbols")
        })
    }

    pub(super) fn modes(&self, suite: Suite) -> Vec<Mode> {
        let product = suite.product();
        let given = |flags: &Vec<String>| Mode { flags: self.expand(flags), product };
        let usual = |flags: &&str| Mode::new(flags, product);
        match self.flags.get(&suite) {
            Some(Flags::Once(flags)) => vec![given(flags)],
            Some(Flags::Each(lists)) => lists.iter().map(given).collect(),
            None => self.course_flags(suite).iter().map(usual).collect(),
        }
    }

    fn course_flags(&self, suite: Suite) -> &'static [&'static str] {
        match suite {
            Suite::Semantic if self.symbols != Some(false) => &["-a -l"],
            Suite::Parse | Suite::Semantic => &["-a"],
            Suite::Emit => &[""],
            Suite::Opt => &["-O"],
            Suite::Pic => super::PIC_FLAGS,
            Suite::Asm => &["-s", "-O -s"],
        }
    }

    fn expand(&self, words: &[String]) -> Vec<String> {
        let folder = self.folder.to_string_lossy();
        let expand = |word: &String| word.replace("{dir}", &folder);
        words.iter().map(expand).collect()
    }
}
