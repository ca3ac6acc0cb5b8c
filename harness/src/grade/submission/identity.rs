//! Identity keys, and lookup of the submission that a row of a staff-written file refers to.

use anyhow::{Result, bail};

use super::archive::strip_archive_suffix;
use super::download_name::{Author, DownloadName};
use super::unicode::{format_suggestions, normalize_name, suggest_names};

/// Returns a unique identity key for each pair of a submission name and its author.
///
/// Authors that share a key, such as those of `ann/` and `ann.zip`, get their name appended.
pub(super) fn assign_identities(submissions: &[(&str, &Author)]) -> Vec<String> {
    let keys: Vec<_> = submissions.iter().map(|(_, author)| author.format_identity()).collect();
    let make_unique = |(key, (name, _)): (&String, &(&str, _))| {
        let is_unique = keys.iter().filter(|other| *other == key).count() == 1;
        if is_unique { key.clone() } else { format!("{key}/{name}") }
    };
    keys.iter().zip(submissions).map(make_unique).collect()
}

/// Returns the identity of each of `names`, for results that were saved without identities.
pub(in crate::grade) fn derive_identities(names: &[&str]) -> Vec<String> {
    let authors = parse_authors(names);
    assign_identities(&names.iter().copied().zip(&authors).collect::<Vec<_>>())
}

/// Returns whether `name` is a platform's name for one attempt.
pub(in crate::grade) fn is_download_name(name: &str) -> bool {
    !matches!(parse_authors(&[name])[0], Author::Plain { .. })
}

/// Returns the author of the submission that has `name` and `identity`.
pub(in crate::grade) fn resolve_author(name: &str, identity: &str) -> Author {
    let author = parse_name(name, identity).map(|parsed| parsed.author);
    author.unwrap_or_else(|| Author::Plain { name: name.to_owned() })
}

/// Returns whether `name` is an earlier attempt than `other_name` by the author with `identity`.
/// Returns `false` if the names do not determine the order.
pub(in crate::grade) fn is_earlier_attempt(name: &str, other_name: &str, identity: &str) -> bool {
    let get_attempt = |name| {
        let DownloadName { author, attempt, submitted_at, .. } = parse_name(name, identity)?;
        let is_unordered = matches!(author, Author::Brightspace { .. }) && submitted_at.is_none();
        (!is_unordered && !attempt.is_empty()).then_some(attempt)
    };
    let attempts = get_attempt(name).zip(get_attempt(other_name));
    attempts.is_some_and(|(attempt, other)| natord::compare(&attempt, &other).is_lt())
}

/// Returns the reading of `name` whose author has `identity`.
fn parse_name(name: &str, identity: &str) -> Option<DownloadName> {
    let key = identity.split('/').next().unwrap_or_default();
    let mut candidates = DownloadName::list_candidates(get_stem(name)).into_iter();
    candidates.find(|candidate| candidate.author.format_identity() == key)
}

fn get_stem(name: &str) -> &str {
    strip_archive_suffix(name).unwrap_or(name)
}

fn parse_authors(names: &[&str]) -> Vec<Author> {
    let parsed = DownloadName::parse_all(names.iter().map(|name| get_stem(name)));
    parsed.into_iter().map(|name| name.author).collect()
}

/// The submission names of a class.
pub(in crate::grade) struct SubmissionIndex<'a> {
    names: Vec<&'a str>,
    authors: Vec<Author>,
}

impl<'a> SubmissionIndex<'a> {
    pub(in crate::grade) fn new(names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = names.collect();
        Self { authors: parse_authors(&names), names }
    }

    /// Returns the index of the one submission whose name is `reference` when written in ASCII.
    pub(in crate::grade) fn find_transliterated(&self, reference: &str) -> Option<usize> {
        let mut indices = (0..self.names.len()).filter(|&index| {
            deunicode::deunicode(&normalize_name(self.names[index])).eq_ignore_ascii_case(reference)
        });
        indices.next().filter(|_| indices.next().is_none())
    }

    /// Returns the index of the one submission that `reference` denotes: by its name, its identity,
    /// or the name of another file or attempt of its author.
    pub(in crate::grade) fn find_submission(&self, reference: &str) -> Result<usize> {
        // An apostrophe is how CSV outputs escape a name that starts like a formula.
        let unescaped = reference.strip_prefix('\'').unwrap_or(reference);
        let normalized = normalize_name(unescaped);
        let author = DownloadName::list_candidates(get_stem(unescaped)).remove(0).author;
        let identities = [author.format_identity(), reference.to_owned()];
        let comparisons: [&dyn Fn(usize) -> bool; 3] = [
            &|index| self.names[index] == reference,
            &|index| normalize_name(self.names[index]) == normalized,
            &|index| identities.contains(&self.authors[index].format_identity()),
        ];
        let matches = comparisons
            .iter()
            .map(|is_match| (0..self.names.len()).filter(|&index| is_match(index)).collect())
            .find(|indices: &Vec<_>| !indices.is_empty());
        match matches.as_deref() {
            Some(&[index]) => Ok(index),
            Some(indices) => {
                let names: Vec<_> = indices.iter().map(|&index| self.names[index]).collect();
                bail!("{reference:?} denotes several submissions{}", format_suggestions(&names))
            }
            None => {
                let names = suggest_names(reference, self.names.iter().map(|&name| (name, name)));
                bail!("no submission is called {reference:?}{}", format_suggestions(&names))
            }
        }
    }
}
