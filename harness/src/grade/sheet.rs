//! A class's grades, which are saved as `grades.json` and `grades.csv`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::adjustment::Adjustment;
use super::answers::Answers;
use super::class_page;
use super::csv_file::format_csv;
use super::exam::Exam;
use super::origin::Origin;
use super::results::{Provenance, Roster, format_stage};
use super::score::{self, PartScore, rounded};
use super::submission::derive_identities;
use crate::digest::Digest;
use crate::files;
use crate::shard::Shard;

/// The file that marks a folder as holding grades.
pub const SHEET_FILE: &str = "grades.json";
pub(super) const CSV_FILE: &str = "grades.csv";
pub(super) const CLASS_PAGE_FILE: &str = "class.html";
const VERSION: u32 = 1;

/// The grades of a class, or of a shard of one. It is for staff alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sheet {
    pub(super) version: u32,
    /// The assignment.
    pub title: String,
    /// The rubric's stage, or `none`. 0.1.0 did not record it.
    #[serde(default)]
    pub(super) stage: Option<String>,
    pub(super) shard: Shard,
    /// The whole class, if this is one shard of several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) roster: Option<Roster>,
    /// Changes with the questions and their points.
    pub(super) exam: String,
    /// The points of a perfect submission.
    pub max_score: f64,
    /// The name and the points of each part.
    pub(super) parts: Vec<(String, f64)>,
    /// What the starter code scores.
    pub starter: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) starter_origin: Option<Origin>,
    /// What was not graded, and why.
    pub passed_over: Vec<String>,
    /// In order of name.
    #[serde(rename = "submissions")]
    pub entries: Vec<Entry>,
}

/// One submission's grade.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Its name.
    pub submission: String,
    /// The same for each attempt and each download. [`Sheet::load`] derives it for 0.1.0's results.
    #[serde(default)]
    pub identity: String,
    /// Adjustments included. `None` if it was not graded, or needs review.
    pub score: Option<f64>,
    /// The minimum and maximum score, if tests that could not be judged await a decision by staff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score_range: Option<(f64, f64)>,
    /// The points that depend on tests which could not be judged.
    #[serde(default)]
    unjudged_points: f64,
    /// What the name of each of its files begins with.
    pub file: String,
    pub(super) parts: Vec<f64>,
    pub(super) adjustments: Vec<Adjustment>,
    pub(super) build_failure: Option<String>,
    /// What staff should know or look at.
    pub notes: Vec<String>,
    /// For each failed case, its suite and name, and the kind of failure.
    pub(super) failures: BTreeMap<String, String>,
    /// The keys of `failures` that are inherited from an earlier stage.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) inherited: BTreeSet<String>,
    /// For each folder of cases, how many failed and how many there are.
    pub(super) topics: BTreeMap<String, (usize, usize)>,
    #[serde(flatten)]
    pub(super) provenance: Provenance,
}

impl Entry {
    /// Returns whether it has a score, or a range of scores that awaits review.
    pub fn has_results(&self) -> bool {
        self.score.is_some() || self.score_range.is_some()
    }

    /// Formats its score for display.
    pub fn format_score(&self) -> String {
        match (self.score, self.score_range) {
            (Some(score), _) => score.to_string(),
            (None, Some((min, max))) => format!("{min} to {max}"),
            (None, None) => "no score".to_owned(),
        }
    }

    pub(super) fn new(
        name: &str,
        scores: &[PartScore],
        answers: &Answers,
        adjustments: Vec<Adjustment>,
    ) -> Self {
        let (mut failures, mut inherited) = (BTreeMap::new(), BTreeSet::new());
        let mut topics = BTreeMap::<String, (usize, usize)>::new();
        for test in scores.iter().flat_map(PartScore::list_counted_tests) {
            let job = &test.outcome.job;
            let topic = job.case.name.split_once('/').map_or("other", |split| split.0);
            let (failed_count, test_count) = topics.entry(topic.to_owned()).or_default();
            *failed_count += usize::from(!test.has_passed() && test.get_review_reason().is_none());
            *test_count += 1;
            if let Some(failure) = test.outcome.failure() {
                let key = format!("{} {}", job.suite, job.case.name);
                inherited.extend(test.is_inherited.then(|| key.clone()));
                failures.insert(key, failure.fault.to_string());
            }
        }
        let (earned, upper_bound) = score::compute_score_range(scores);
        let mut entry = Self {
            submission: name.to_owned(),
            identity: String::new(),
            score: None,
            score_range: None,
            unjudged_points: rounded(upper_bound - earned),
            file: file_name(name),
            parts: scores.iter().map(|part| part.score).collect(),
            adjustments,
            build_failure: answers.build_failure.clone(),
            notes: Vec::new(),
            failures,
            inherited,
            topics,
            provenance: Provenance::default(),
        };
        entry.update_score(answers.not_graded.is_none());
        entry.notes.extend(match (&answers.not_graded, entry.score) {
            (Some(reason), Some(_)) => Some(format!("scored by staff: {reason}")),
            (Some(reason), None) => Some(format!("not graded: {reason}")),
            (None, Some(_)) => (upper_bound > earned).then(|| "reviewed by staff".to_owned()),
            (None, None) => Some(format!(
                "needs review: the score is from {}, until adjustments.csv has a row of 0 or more points for it",
                entry.format_score()
            )),
        });
        let max_score = rounded(scores.iter().map(|score| score.part.points).sum());
        if entry.score.is_some_and(|score| score > max_score) {
            entry.notes.push("adjustments raise the score above the maximum".to_owned());
        }
        entry.notes.extend(score::list_review_notes(scores));
        entry.notes.extend(answers.list_notes());
        entry.notes.extend(score::format_inherited_note(scores));
        entry
    }

    /// Recomputes the score from the parts and the adjustments. Unless the submission `is_graded`
    /// and has no unjudged points, it has no score until staff decide.
    pub(super) fn update_score(&mut self, is_graded: bool) {
        let adjustments = self.adjustments.iter().map(|adjustment| &adjustment.points);
        let total: f64 = self.parts.iter().chain(adjustments).sum();
        let [min, max] =
            [total, total + self.unjudged_points].map(|points| rounded(points.max(0.0)));
        // A penalty is not a decision, and neither is an extension, which returns a late penalty.
        // Nor is a bonus, if the submission was not graded at all.
        let awards = self.adjustments.iter().filter(|it| it.is_late_penalty || it.points > 0.0);
        let is_decided = self.adjustments.iter().any(|it| it.points == 0.0 && !it.is_late_penalty)
            || (is_graded && awards.map(|adjustment| adjustment.points).sum::<f64>() > 0.0);
        let has_score = is_decided || (is_graded && self.unjudged_points == 0.0);
        self.score = has_score.then_some(min);
        self.score_range = (is_graded && !has_score).then_some((min, max));
    }
}

/// A submission's name as part of a file's name and of a link. Different names stay different.
pub(super) fn file_name(submission: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " -_.,".contains(c);
    let plain: String =
        submission.chars().take(48).map(|c| if is_plain(c) { c } else { '_' }).collect();
    let mut digest = Digest::default();
    digest.add(submission);
    if plain == submission { plain } else { format!("{plain}-{}", &digest.finish()[..8]) }
}

impl Sheet {
    pub(super) fn new(exam: &Exam, shard: Shard) -> Self {
        let parts: Vec<_> =
            exam.parts.iter().map(|part| (part.name.clone(), rounded(part.points))).collect();
        let mut digest = Digest::default();
        digest.add(format!("{parts:?}"));
        for part in &exam.parts {
            digest.add(format!(
                "{:?}",
                (part.rules.fault_cap, part.rules.partial_credit, part.shape)
            ));
            for question in &part.questions {
                digest.add(format!("{} {}", question.key, question.job.advisory));
            }
        }
        exam.add_severity_rules(&mut digest);
        if exam.rubric.late != Default::default() {
            digest.add(format!("{:?}", exam.rubric.late));
        }
        let (title, max_score) =
            (exam.rubric.title(), rounded(parts.iter().map(|part| part.1).sum()));
        let (starter, passed_over, entries) = Default::default();
        Self {
            version: VERSION,
            title,
            stage: Some(format_stage(exam.rubric.stage)),
            shard,
            roster: None,
            exam: digest.finish(),
            max_score,
            parts,
            starter,
            starter_origin: None,
            passed_over,
            entries,
        }
    }

    /// Reads the grades in a results directory.
    pub fn load(folder: &Path) -> Result<Self> {
        let mut sheet: Self = files::load_json(&folder.join(SHEET_FILE), VERSION)?;
        if sheet.entries.iter().any(|entry| entry.identity.is_empty()) {
            let names: Vec<_> = sheet.entries.iter().map(|it| it.submission.as_str()).collect();
            for (index, identity) in derive_identities(&names).into_iter().enumerate() {
                sheet.entries[index].identity = identity;
            }
        }
        Ok(sheet)
    }

    /// Returns a copy that describes the assignment, and no submission.
    pub(super) fn clone_header(&self) -> Self {
        Self { roster: None, passed_over: Vec::new(), entries: Vec::new(), ..self.clone() }
    }

    /// Returns what the score of `entry` is out of, which an earlier rubric may have set.
    pub fn get_max_score(&self, entry: &Entry) -> f64 {
        entry.provenance.earlier_rubric.as_ref().map_or(self.max_score, |rubric| rubric.max_score)
    }

    /// If nobody's work builds, the machine or the rubric is at fault, and the zeros would be wrong.
    pub(super) fn check_someone_built(&self) -> Result<()> {
        let mut failures = self.entries.iter().map(|entry| entry.build_failure.as_ref());
        match failures.next() {
            Some(Some(log))
                if self.entries.len() > 1
                    && self.shard == Shard::WHOLE
                    && failures.all(|log| log.is_some()) =>
            {
                bail!(
                    "no submission builds, so no grade was written. For {} ({}): {log}",
                    self.entries[0].submission,
                    self.entries[0].notes.join("; ")
                )
            }
            _ => Ok(()),
        }
    }

    /// Returns the names and contents of the JSON file, the CSV file and the class page.
    pub(super) fn render_files(&self) -> Result<[(&'static str, Vec<u8>); 3]> {
        let parts = self.parts.iter().map(|part| part.0.as_str());
        let header = ["submission", "score", "max_score"]
            .into_iter()
            .chain(parts)
            .chain(["adjustment", "notes"]);
        let mut rows = vec![header.map(str::to_owned).collect()];
        for entry in &self.entries {
            let adjustment = rounded(entry.adjustments.iter().map(|each| each.points).sum());
            let has_parts = entry.score.is_some() && entry.provenance.earlier_rubric.is_none();
            let parts = (0..self.parts.len())
                .map(|index| entry.parts.get(index).copied().filter(|_| has_parts));
            let numbers = [entry.score, Some(self.get_max_score(entry))].into_iter().chain(parts);
            let numbers = numbers.chain([Some(adjustment)]);
            let notes = entry.notes.iter().chain(entry.adjustments.iter().map(|each| &each.reason));
            let notes = notes.chain(&entry.provenance.staff_notes);
            let mut row = vec![entry.submission.clone()];
            row.extend(numbers.map(|number| number.map_or_default(|number| number.to_string())));
            row.push(notes.cloned().collect::<Vec<_>>().join(". "));
            rows.push(row);
        }
        Ok([
            (SHEET_FILE, serde_json::to_vec_pretty(self)?),
            (CSV_FILE, format_csv(&rows)?),
            (CLASS_PAGE_FILE, class_page::render(self).into_bytes()),
        ])
    }
}
