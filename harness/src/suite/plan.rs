//! Which cases run in which suites, and which of them count.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::corpus::{Case, Corpus, Layout, Stage};
use crate::feature::{Feature, Features};
use crate::subject::{Subject, Suite};

/// Cases with these tags check the reference alone: the course does not ask for what they check,
/// or correct compilers differ on it.
pub const UNFAIR_TAGS: [&str; 2] = ["extension", "unsettled"];

/// Cases with these tags cost an outside compiler nothing, but its author will want to know.
pub const ADVISORY_TAGS: [&str; 3] = ["dead-region", "early-return", "string-padding"];

/// What a user asks for. The default is everything that is fair to ask of a finished compiler.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Names of cases, as [`Corpus::matching`] takes them.
    pub filters: Vec<String>,
    /// If empty, the stage's suite, or with no stage the compiler's usual ones.
    pub suites: Vec<Suite>,
    /// The assignment being judged.
    pub stage: Option<Stage>,
    /// Tags whose cases count, though by default they would not.
    pub with: Vec<String>,
    /// Tags, test names or directories whose cases are left out.
    pub without: Vec<String>,
    /// Tags, test names or directories whose cases run but do not count.
    pub advisory: Vec<String>,
    /// Whether every diagnostic must be exact, even one that the course does not show.
    pub exact_diagnostics: bool,
    /// Whether only what programs do is judged, and nothing of their shape.
    pub behaviour_only: bool,
    /// Whether a brief program gets only about the time that it should need. No verdict may rest on that.
    pub is_hurried: bool,
    /// How long a compilation, or the run of a brief program, may take.
    pub time_limit: Option<Duration>,
    /// How many bytes of memory either may use.
    pub memory_limit: Option<u64>,
}

/// One case in one suite.
#[derive(Clone, Debug)]
pub struct Job {
    /// The case.
    pub case: Arc<Case>,
    /// The suite.
    pub suite: Suite,
    /// Whether a failure is only reported, and costs nothing.
    pub advisory: bool,
}

/// What a plan picks from a corpus.
#[derive(Debug, Default)]
pub struct Selection {
    /// By suite, then by name.
    pub jobs: Vec<Job>,
    /// The cases that a tag switched off, each with that tag.
    pub left_out: Vec<(Arc<Case>, String)>,
}

enum Standing<'a> {
    Counts,
    Advisory,
    Off(&'a str),
}

impl Plan {
    /// The suites that it runs.
    pub fn suites_for(&self, subject: &Subject) -> BTreeSet<Suite> {
        match self.stage {
            _ if !self.suites.is_empty() => self.suites.iter().copied().collect(),
            Some(stage) => [stage.suite()].into(),
            None => subject.default_suites().into_iter().collect(),
        }
    }

    /// Picks the jobs. It is an error to pick none, or a case that was never blessed.
    pub fn select(&self, corpus: &Corpus, subject: &Subject) -> Result<Selection> {
        let selection = self.resolve_selectors(corpus)?.collect_jobs(corpus, subject)?;
        match selection.left_out.first() {
            _ if !selection.jobs.is_empty() => Ok(selection),
            Some((_, tag)) => bail!("every chosen case is switched off, by tags such as '{tag}'"),
            None => {
                let names: Vec<_> = self.suites_for(subject).into_iter().map(Suite::name).collect();
                bail!("no chosen case has a golden for the suites {}", names.join(", "))
            }
        }
    }

    /// Returns the jobs, if any, of a plan whose selectors are already resolved.
    pub(crate) fn collect_jobs(&self, corpus: &Corpus, subject: &Subject) -> Result<Selection> {
        let suites = self.suites_for(subject);
        let mut selection = Selection::default();
        for case in corpus.matching(&self.filters)? {
            // The course's folders hold programs that its scripts never use.
            ensure!(
                case.layout == Layout::Course || !case.lacks_goldens(),
                "the case {} lacks a golden: `uscheck bless` writes it",
                case.name
            );
            let mut suites = suites.iter().copied().filter(|&suite| case.is_in(suite)).peekable();
            match self.standing(case, subject) {
                _ if suites.peek().is_none() => {}
                Standing::Off(tag) => selection.left_out.push((case.clone(), tag.to_owned())),
                standing => {
                    let advisory = matches!(standing, Standing::Advisory);
                    let job = |suite| Job { case: case.clone(), suite, advisory };
                    selection.jobs.extend(suites.map(job));
                }
            }
        }
        selection.jobs.sort_by_key(|job| job.suite);
        Ok(selection)
    }

    /// Whether the checks that a stage brings in apply.
    pub(super) fn reaches(&self, stage: Stage) -> bool {
        !self.behaviour_only && self.stage.is_none_or(|judged| judged >= stage)
    }

    fn standing<'a>(&'a self, case: &Case, subject: &Subject) -> Standing<'a> {
        if let Some(tag) = self.without.iter().find(|word| matches_selector(case, word)) {
            return Standing::Off(tag);
        }
        if self.advisory.iter().any(|word| matches_selector(case, word)) {
            return Standing::Advisory;
        }
        if matches!(subject, Subject::Reference) {
            return Standing::Counts;
        }
        let in_force = |tag: &&str| case.lists_tag(tag) && !self.with.iter().any(|on| on == tag);
        // Each advisory tag names one extension, and so takes the place of the general tag.
        let is_named = ADVISORY_TAGS.iter().any(|tag| case.lists_tag(tag));
        let mut unfair = UNFAIR_TAGS.into_iter().filter(|&tag| !(is_named && tag == "extension"));
        match unfair.find(in_force) {
            Some(tag) => Standing::Off(tag),
            None if ADVISORY_TAGS.iter().any(in_force) => Standing::Advisory,
            None => Standing::Counts,
        }
    }

    /// A misspelt tag would silently change what is graded.
    fn resolve_selectors(&self, corpus: &Corpus) -> Result<Self> {
        self.with.iter().try_for_each(|tag| Self::check_tag(tag, corpus))?;
        let resolve_all = |words: &[String]| -> Result<_> {
            words.iter().map(|word| resolve_selector(word, corpus)).collect()
        };
        let (without, advisory) = (resolve_all(&self.without)?, resolve_all(&self.advisory)?);
        Ok(Self { without, advisory, ..self.clone() })
    }

    /// Makes sure that a tag is a feature, or one that some case has.
    pub fn check_tag(tag: &str, corpus: &Corpus) -> Result<()> {
        let listed = corpus.cases.iter().flat_map(|case| &case.header.tags).map(String::as_str);
        let features = Features::all().iter().map(Feature::name).map(|name| -> &str { name });
        let known: BTreeSet<_> =
            listed.chain(features).chain(UNFAIR_TAGS).chain(ADVISORY_TAGS).collect();
        match uscc::spelling::nearest(tag, known, |name| name) {
            Some((nearest, _)) if nearest != tag => {
                bail!("no case has the tag '{tag}'; did you mean '{nearest}'?")
            }
            _ => Ok(()),
        }
    }
}

/// Returns the unambiguous form of `word`: a lowercase tag, a test as `NAME.usc`, or a directory of
/// tests as `NAME/`. A word that could be several of those is the first.
pub(crate) fn resolve_selector(word: &str, corpus: &Corpus) -> Result<String> {
    let tag = word.to_lowercase();
    let Err(unknown_tag) = Plan::check_tag(&tag, corpus) else { return Ok(tag) };
    let mut paths = [word.to_owned(), format!("{word}.usc"), format!("{word}/")].into_iter();
    if let Some(path) = paths.find(|path| corpus.cases.iter().any(|case| matches_path(case, path)))
    {
        return Ok(path);
    }
    let names = corpus.cases.iter().map(|case| case.name.as_str());
    match uscc::spelling::nearest(word, names, |name| name) {
        Some((nearest, _)) if word.contains('/') => {
            bail!("no test or directory is named '{word}'; did you mean '{nearest}'?")
        }
        _ => Err(unknown_tag),
    }
}

/// Whether `selector`, as [`resolve_selector`] returns it, selects `case`.
pub(crate) fn matches_selector(case: &Case, selector: &str) -> bool {
    matches_path(case, selector) || case.has_tag(selector)
}

fn matches_path(case: &Case, path: &str) -> bool {
    path.strip_suffix(".usc") == Some(&case.name)
        || path.ends_with('/') && case.name.starts_with(path)
}
