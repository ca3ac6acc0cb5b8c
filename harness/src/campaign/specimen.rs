//! A program, together with what any correct compiler must make of it.

use std::sync::Arc;

use anyhow::Result;
use uscc::syntax::{self, Mode};

use crate::corpus::{Case, Golden, Goldens, Layout};
use crate::feature::{self, Features};
use crate::generate::Generated;
use crate::oracle::{self, Examined, Limits, Unusable};
use crate::subject::{Compilation, Subject, Suite};
use crate::suite::Job;
use crate::{bless, process, text};

/// A program to test with.
#[derive(Debug)]
pub struct Specimen {
    /// Its place in its campaign, over all shards.
    pub number: u64,
    /// Its text.
    pub source: Vec<u8>,
    /// What must come of it.
    pub expected: Expected,
}

/// What must come of a specimen.
#[derive(Debug)]
pub enum Expected {
    /// It runs as it did on the oracle.
    Run(Box<Examined>),
    /// It is rejected, and the first message holds these words.
    Rejection(String),
}

impl Specimen {
    /// Finds out what is expected of a source. An error says why nothing can be.
    pub fn of(source: &[u8], limits: Limits) -> Result<Self, String> {
        let expected = match oracle::examine(source, limits) {
            Ok(examined) => Expected::Run(examined.into()),
            Err(Unusable::Rejected(errors)) => {
                Expected::Rejection(text::escape(&errors[0].message.text()))
            }
            Err(stopped) => return Err(stopped.describe(source)),
        };
        Ok(Self { number: 0, source: source.to_vec(), expected })
    }

    /// What the oracle saw, if it is a valid program.
    pub fn examined(&self) -> Option<&Examined> {
        match &self.expected {
            Expected::Run(examined) => Some(examined),
            Expected::Rejection(_) => None,
        }
    }

    /// Its features. An invalid program has only those of its spelling.
    pub fn features(&self) -> Features {
        self.examined().map_or_else(|| feature::of_spelling(&self.source), |run| run.features)
    }

    /// The messages of the reference's errors in it.
    pub fn errors(&self) -> Vec<String> {
        let errors = syntax::parse(&self.source, Mode::Checked).err().unwrap_or_default();
        errors.iter().map(|error| text::escape(&error.message.text())).collect()
    }

    /// As a job of a suite, under the name that it has in a finding's folder.
    pub(super) fn job(&self, suite: Suite) -> Result<Job> {
        self.job_named("reduced", suite)
    }

    /// As a job of a suite.
    pub fn job_named(&self, name: &str, suite: Suite) -> Result<Job> {
        let mut goldens = Goldens::default();
        if let Some(Examined { run, .. }) = self.examined() {
            goldens.insert(Golden::Output, run.output.clone());
            goldens.insert(Golden::Status, run.status.to_string().into());
        }
        let mut case = Case::new(name, Vec::new(), goldens, Layout::BuiltIn)?;
        case.source.text.clone_from(&self.source);
        if let Some((dump, errors)) = Golden::of_front_end(suite) {
            let mode = &Subject::Reference.modes(suite)[0];
            match Subject::Reference.compile(&case.source, mode, process::Limits::TOOL)? {
                Compilation::Accepted(printed, _) => case.goldens.insert(dump, printed.stdout),
                Compilation::Rejected(printed) => case.goldens.insert(errors, printed.stderr),
                other => return Err(bless::reference_failed(other)),
            }
        }
        Ok(Job { case: Arc::new(case), suite, advisory: false })
    }
}

impl From<Generated> for Specimen {
    fn from(Generated { source, examined }: Generated) -> Self {
        Self { number: 0, source, expected: Expected::Run(examined.into()) }
    }
}
