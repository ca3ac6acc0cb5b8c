//! Compares a run with the previous results in its directory.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{ResultsDirectory, is_in_shard};
use crate::corpus::Stage;
use crate::grade::origin::Origin;
use crate::grade::submission::{Author, is_earlier_attempt, resolve_author};
use crate::grade::{Entry, SHEET_FILE, Sheet, Submission};
use crate::shard::Shard;

/// The names of the default parts of stages 1 to 6 in 0.1.0, which did not record the stage.
const LEGACY_PART_NAMES: [&str; 6] = [
    "Parsing",
    "Scopes and types, Parsing",
    "Programs, Front end",
    "SSA form, Other programs, Front end",
    "Constant folding, Constant branches and dead blocks, Hoisting, What passes must leave alone, \
     Other programs with -O, SSA form, Scopes and types",
    "Register allocation, Other programs as assembly, Passes",
];

/// How a run treats the previous results.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct RegradeOptions {
    /// Delete the results of submissions that are absent from this run, instead of keeping them
    #[arg(long)]
    pub remove_absent: bool,
    /// Update the results even if they have no submission in common with this run, or if most
    /// submissions that worked now fail
    #[arg(long)]
    pub force: bool,
}

/// What an [`Entry`] was computed from. Students see none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    #[serde(flatten)]
    pub(in crate::grade) origin: Origin,
    /// The file name of the attempt that the graded one replaces.
    pub(in crate::grade) previous_attempt: Option<String>,
    /// Whether the graded attempt has no source file.
    pub(in crate::grade) has_only_documents: bool,
    /// Whether the last run did not have the submission.
    pub(in crate::grade) is_absent: bool,
    /// The rubric of the score, if that is not the report's.
    pub(in crate::grade) earlier_rubric: Option<EarlierRubric>,
    pub(in crate::grade) staff_notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::grade) struct EarlierRubric {
    digest: String,
    pub(in crate::grade) max_score: f64,
}

impl Provenance {
    /// Returns the note for an absent submission.
    pub(in crate::grade) fn describe_absence(&self) -> Option<&'static str> {
        self.is_absent.then_some(match self.earlier_rubric {
            Some(_) => "absent from the last run; its score is from an earlier rubric",
            None => "absent from the last run; its results were kept",
        })
    }
}

impl Entry {
    /// Returns its notes, followed by those that only staff may see.
    pub fn list_all_notes(&self) -> Vec<String> {
        [&self.notes[..], &self.provenance.staff_notes].concat()
    }
}

/// A message for each identity whose attempt in this run does not replace its previous entry.
pub(in crate::grade) type SupersededAttempts = BTreeMap<String, String>;

/// Identifies a submission across runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::grade) struct SubmissionKey {
    pub(in crate::grade) name: String,
    pub(in crate::grade) identity: String,
}

impl SubmissionKey {
    /// Returns the identity without the suffix that separates several submissions of one author.
    pub(super) fn get_author(&self) -> &str {
        self.identity.split('/').next().unwrap_or_default()
    }

    /// Returns whether this is `earlier`, or another attempt that takes its row.
    pub(in crate::grade) fn replaces(&self, earlier: &Self) -> bool {
        self.name == earlier.name
            || self.identity == earlier.identity
            || self.get_author() == earlier.identity
    }
}

impl From<&Entry> for SubmissionKey {
    fn from(entry: &Entry) -> Self {
        Self { name: entry.submission.clone(), identity: entry.identity.clone() }
    }
}

impl From<&Submission> for SubmissionKey {
    fn from(submission: &Submission) -> Self {
        Self { name: submission.name.clone(), identity: submission.identity.clone() }
    }
}

/// Formats `stage` as a report records it.
pub(in crate::grade) fn format_stage(stage: Option<Stage>) -> String {
    stage.map_or("none".to_owned(), |stage| stage.to_string())
}

/// Returns `None` for a report of 0.1.0 whose rubric had its own parts.
fn infer_stage(report: &Sheet) -> Option<String> {
    report.stage.clone().or_else(|| {
        let names = Vec::from_iter(report.parts.iter().map(|part| part.0.as_str())).join(", ");
        let index = LEGACY_PART_NAMES.iter().position(|legacy_names| *legacy_names == names)?;
        Some((index + 1).to_string())
    })
}

pub(super) fn check_same_assignment(previous: &Sheet, report: &Sheet, path: &Path) -> Result<()> {
    let refusal = format!("{} has the results of another assignment", path.display());
    if let (Some(previous_stage), Some(stage)) = (infer_stage(previous), infer_stage(report))
        && previous_stage != stage
    {
        bail!("{refusal}: stage {previous_stage}, not {stage}; pass a new directory to --out");
    }
    ensure!(
        previous.title == report.title,
        "{refusal}: {:?}, not {:?}; pass a new directory to --out, or to rename the assignment, \
         edit \"title\" in its {SHEET_FILE}",
        previous.title,
        report.title
    );
    Ok(())
}

impl ResultsDirectory {
    /// Returns a message if the previous entry of the same author takes precedence over the attempt
    /// `key`, by the rules that select an attempt within one download.
    pub(in crate::grade) fn describe_superseded_attempt(
        &self,
        key: &SubmissionKey,
        has_only_documents: impl Fn() -> bool,
        options: RegradeOptions,
    ) -> Option<String> {
        let SubmissionKey { name, identity } = key;
        let previous = self.previous.entries.iter().find(|entry| entry.identity == *identity);
        let previous = previous.filter(|_| !options.remove_absent)?;
        let (previous_name, author) = (&previous.submission, resolve_author(name, identity));
        // Only Moodle gives several attempts the same name.
        let may_be_other_attempt = name != previous_name
            || matches!(author, Author::Moodle { .. }) && is_working(previous);
        if !may_be_other_attempt {
            return None;
        }
        if !matches!(author, Author::Plain { .. }) {
            match (previous.provenance.has_only_documents, has_only_documents()) {
                (true, false) => return None,
                (false, true) => {
                    return Some(format!(
                        "{name} has only documents, and does not replace {previous_name}"
                    ));
                }
                _ => {}
            }
        }
        is_earlier_attempt(name, previous_name, identity)
            .then(|| format!("{name} is an earlier attempt than {previous_name}"))
    }

    /// Returns the previous entries to keep, which none of `class` replaces, marked as absent.
    /// `class` has the submissions of every shard. Those whose identities are in `superseded`
    /// replace no entry.
    pub(in crate::grade) fn list_absent_entries(
        &self,
        class: &[SubmissionKey],
        superseded: &SupersededAttempts,
        report: &Sheet,
        options: RegradeOptions,
    ) -> Result<Vec<Entry>> {
        let previous = &self.previous;
        let is_present = |earlier: &SubmissionKey| class.iter().any(|key| key.replaces(earlier));
        let mut entries = previous.entries.clone();
        entries.retain(|entry| !is_present(&entry.into()));
        let is_same_class = previous.entries.is_empty()
            || entries.len() < previous.entries.len()
            || previous.roster.iter().flat_map(|roster| &roster.present).any(is_present);
        ensure!(
            is_same_class || options.force,
            "{} has the results of another class: none of its submissions is in this run; pass a \
             new directory to --out, or --force to add these submissions to it",
            self.path.display()
        );
        let is_kept = |entry: &&Entry| superseded.contains_key(&entry.identity);
        entries.extend(previous.entries.iter().filter(is_kept).cloned());
        entries.retain(|_| !options.remove_absent);
        for Entry { provenance, .. } in &mut entries {
            let rubric = provenance.earlier_rubric.take().unwrap_or_else(|| EarlierRubric {
                digest: previous.exam.clone(),
                max_score: previous.max_score,
            });
            provenance.earlier_rubric = (rubric.digest != report.exam).then_some(rubric);
            provenance.is_absent = true;
        }
        Ok(entries)
    }

    /// Fails if the failures in `report` point to the rubric or the machine, not to the submissions.
    pub(in crate::grade) fn check_regressions(
        &self,
        report: &Sheet,
        options: RegradeOptions,
    ) -> Result<()> {
        if options.force {
            return Ok(());
        }
        let pairs = report.entries.iter().filter_map(|entry| {
            find_previous_entry(&self.previous, entry).map(|previous| (previous, entry))
        });
        let mut pairs: Vec<_> = pairs.collect();
        let known_failures = pairs.iter().filter(|pair| pair.0.build_failure.is_some());
        if known_failures.count() < report.entries.len() {
            report.check_someone_built()?;
        }
        pairs.retain(|(previous, _)| is_working(previous));
        let is_unchanged = |(previous, entry): &&(&Entry, &Entry)| {
            let digest = &previous.provenance.origin.upload_digest;
            digest.is_none() || *digest == entry.provenance.origin.upload_digest
        };
        let regressions: Vec<_> = pairs.iter().filter(|pair| !is_working(pair.1)).collect();
        let Some((_, example)) = regressions.first() else { return Ok(()) };
        let affects_most_unchanged = 2 * regressions.iter().copied().filter(is_unchanged).count()
            > pairs.iter().filter(is_unchanged).count();
        // A student's own new attempt may fail, but that gives a score of 0, not an empty one.
        let affects_all =
            regressions.len() == pairs.len() && (pairs.len() > 1 || example.score.is_none());
        ensure!(
            !affects_most_unchanged && !affects_all,
            "{} of {} submissions that worked now fail to build or pass no test, so the previous \
             results were kept; check the rubric and the toolchain, or pass --force. For {}: {}",
            regressions.len(),
            pairs.len(),
            example.submission,
            example.build_failure.clone().unwrap_or_else(|| example.notes.join("; "))
        );
        Ok(())
    }
}

fn is_working(entry: &Entry) -> bool {
    entry.provenance.origin.is_working.unwrap_or_else(|| {
        entry.score.is_some() && entry.parts.iter().any(|&part_score| part_score > 0.0)
    })
}

fn find_previous_entry<'a>(previous: &'a Sheet, entry: &Entry) -> Option<&'a Entry> {
    let key = SubmissionKey::from(entry);
    let exact_match = previous.entries.iter().find(|earlier| earlier.identity == key.identity);
    exact_match.or_else(|| previous.entries.iter().find(|&earlier| key.replaces(&earlier.into())))
}

/// Returns a line for each difference between the entries of `previous` and those of `report`.
pub(super) fn list_changes(previous: &Sheet, report: &Sheet) -> Vec<String> {
    let format_score = |entry: &Entry, report: &Sheet| match entry.score {
        Some(score) => format!("{score} / {}", report.get_max_score(entry)),
        None => entry.format_score(),
    };
    let mut changes = Vec::new();
    for entry in &report.entries {
        let (name, score) = (&entry.submission, format_score(entry, report));
        match find_previous_entry(previous, entry) {
            Some(earlier) if format_score(earlier, previous) != score => {
                let earlier_score = format_score(earlier, previous);
                changes.push(format!("changed: {name}: {earlier_score} -> {score}"));
            }
            None if !previous.entries.is_empty() => changes.push(format!("new: {name}: {score}")),
            _ => {}
        }
        if entry.provenance.earlier_rubric.is_some() {
            changes.push(format!(
                "absent: {name} keeps {score} from an earlier rubric; regrading needs its submission"
            ));
        } else if entry.provenance.is_absent {
            changes.push(format!("absent: {name} was kept, with {score}"));
        }
    }
    let keys: Vec<_> = report.entries.iter().map(SubmissionKey::from).collect();
    for entry in &previous.entries {
        let earlier = SubmissionKey::from(entry);
        if !keys.iter().any(|key| key.replaces(&earlier)) {
            let is_moved = report.shard != Shard::WHOLE && !is_in_shard(&earlier, report.shard);
            let reason = if is_moved { ", and belongs to another shard" } else { "" };
            let score = format_score(entry, previous);
            changes.push(format!("removed: {} had {score}{reason}", earlier.name));
        }
    }
    changes
}
