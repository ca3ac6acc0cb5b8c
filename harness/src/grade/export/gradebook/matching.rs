//! Assigns submissions to the students of a gradebook, and reports each one that has no single match.

use std::collections::{BTreeMap, BTreeSet};

use super::mapping::Mapping;
use super::roster::Roster;
use crate::grade::submission::{
    Author, SubmissionIndex, format_suggestions, normalize_name, resolve_author, split_words,
};

/// The result of matching.
#[derive(Default)]
pub(super) struct Matching<'a> {
    /// The submission index for each student index. It is `None` if several submissions conflict.
    pub(super) submission_by_student: BTreeMap<usize, Option<usize>>,
    /// The names of the submissions that need a mapping, each with the suggested students.
    pub(super) unmatched: Vec<(&'a str, Vec<&'a str>)>,
    pub(super) messages: Vec<String>,
}

/// A submission that matches a student.
struct Claim {
    submission_index: usize,
    /// `None` unless the submission matches by a plain name.
    copy: Option<NumberedName>,
}

/// The words of a plain name, and the N of its final ` (N)`, which is 0 if there is none.
type NumberedName = (Vec<String>, u8);

impl<'a> Matching<'a> {
    /// Matches `submissions`, each a name and an identity. `title` is that of the score column.
    pub(super) fn compute(
        roster: &'a Roster,
        submissions: &[(&'a str, &str)],
        mappings: &[Mapping],
        title: &str,
    ) -> Self {
        let mut matching = Self::default();
        let names: Vec<_> = submissions.iter().map(|&(name, _)| name).collect();
        let authors: Vec<_> =
            submissions.iter().map(|(name, identity)| resolve_author(name, identity)).collect();
        let mapped_students = matching.resolve_mappings(&names, mappings);
        let titles = find_blackboard_titles(&authors, title);
        let has_column_title = titles.iter().any(|prefix| is_same_title(prefix, title));
        let is_canvas = |author: &&Author| {
            matches!(author, Author::Canvas { .. } | Author::CanvasAnonymous { .. })
        };
        let non_canvas_count = authors.len() - authors.iter().filter(is_canvas).count();
        // If most other names are not Canvas's, a name such as `pa3_57_1_ann` only resembles one.
        let accepts_id_only = 2 * non_canvas_count < authors.len();
        let mut claims = BTreeMap::<_, Vec<_>>::new();
        for (submission_index, (&name, author)) in names.iter().zip(&authors).enumerate() {
            let (student_indices, copy) = match mapped_students.get(&submission_index) {
                Some(indices) => (indices.iter().copied().collect(), None),
                None => {
                    let (indices, copy) = find_students(roster, author, &titles, has_column_title);
                    let [student_index] = indices[..] else {
                        matching.add_unmatched(roster, name, author, &indices);
                        continue;
                    };
                    let student = &roster.students[student_index];
                    if let Author::Canvas { name: author_name, .. } = author
                        && !student.has_canvas_name(author_name)
                    {
                        if !accepts_id_only {
                            matching.add_unmatched(roster, name, author, &indices);
                            continue;
                        }
                        matching.messages.push(format!(
                            "note: {name} matches {} by ID only; if it is a group's, list every \
                             member in the mapping file",
                            student.label
                        ));
                    }
                    (indices, copy)
                }
            };
            for student_index in student_indices {
                let claim = Claim { submission_index, copy: copy.clone() };
                claims.entry(student_index).or_default().push(claim);
            }
        }
        for (student_index, claims) in claims {
            let label = &roster.students[student_index].label;
            let submission_index = matching.resolve_claims(&names, label, claims);
            matching.submission_by_student.insert(student_index, submission_index);
        }
        matching
    }

    /// Returns the student indices for each submission index that `mappings` mentions.
    fn resolve_mappings(
        &mut self,
        names: &[&str],
        mappings: &[Mapping],
    ) -> BTreeMap<usize, BTreeSet<usize>> {
        let index = SubmissionIndex::new(names.iter().copied());
        let mut students = BTreeMap::<_, BTreeSet<_>>::new();
        for mapping in mappings {
            match index.find_submission(&mapping.submission) {
                Ok(index) => students.entry(index).or_default().extend(mapping.student_index),
                Err(error) => self.messages.push(format!("unused mapping: {error}")),
            }
        }
        for (&index, _) in students.iter().filter(|(_, students)| students.is_empty()) {
            self.messages.push(format!("omitted: {} is mapped to no student", names[index]));
        }
        students
    }

    fn add_unmatched(
        &mut self,
        roster: &'a Roster,
        name: &'a str,
        author: &Author,
        indices: &[usize],
    ) {
        let suggestions = match author {
            _ if !indices.is_empty() => roster.list_labels(indices),
            Author::CanvasAnonymous { .. } => Vec::new(),
            Author::Canvas { name, .. }
            | Author::Moodle { name, .. }
            | Author::Blackboard { title_and_username: name }
            | Author::Brightspace { name, .. }
            | Author::Plain { name } => roster.suggest_students(name),
        };
        self.messages.push(format!(
            "unmatched: the submission {name} matches no single student{}",
            format_suggestions(&suggestions)
        ));
        self.unmatched.push((name, suggestions));
    }

    /// Returns the index of the submission that counts for the student `label`, if that is certain.
    fn resolve_claims(
        &mut self,
        names: &[&'a str],
        label: &'a str,
        mut claims: Vec<Claim>,
    ) -> Option<usize> {
        claims.sort_by(|left, right| left.copy.cmp(&right.copy));
        // With one such student on the roster, `NAME` and `NAME (2)` are that student's attempts.
        let are_copies =
            claims.array_windows().all(|[left, right]| match (&left.copy, &right.copy) {
                (Some(left), Some(right)) => left.0 == right.0 && left.1 < right.1,
                _ => false,
            });
        let last_index = claims.last()?.submission_index;
        for name in claims.iter().map(|claim| names[claim.submission_index]) {
            if !are_copies {
                self.messages.push(format!(
                    "unmatched: the submission {name} is one of {} that match {label}",
                    claims.len()
                ));
                self.unmatched.push((name, vec![label]));
            } else if name != names[last_index] {
                self.messages.push(format!(
                    "omitted: {name} is an earlier attempt than {}, since only {label} has that name",
                    names[last_index]
                ));
            }
        }
        are_copies.then_some(last_index)
    }
}

/// Returns the students that `author` denotes, and the value for [`Claim::copy`].
/// With `has_column_title`, a Blackboard name whose title is not in `titles` matches nobody.
fn find_students(
    roster: &Roster,
    author: &Author,
    titles: &BTreeSet<String>,
    has_column_title: bool,
) -> (Vec<usize>, Option<NumberedName>) {
    let has_one_separator = matches!(author, Author::Blackboard { title_and_username }
        if title_and_username.matches('_').count() == 1);
    let accepts_any_title = has_one_separator && !has_column_title;
    let indices =
        roster.find_by_author(author, |title| accepts_any_title || titles.contains(title));
    let Author::Plain { name } = author else { return (indices, None) };
    let suffix = name.strip_suffix(')').and_then(|name| name.rsplit_once(" ("));
    match suffix.and_then(|(base, number)| Some((base, number.parse().ok()?))) {
        Some((base, number @ 1..100)) if indices.is_empty() => {
            (roster.find_by_reference(base), Some((split_words(base), number)))
        }
        _ => (indices, Some((split_words(name), 0))),
    }
}

/// Returns the prefixes of Blackboard names that can be the assignment's title, rather than end
/// inside a username: the score column's title, or else those that all of several names share.
fn find_blackboard_titles(authors: &[Author], column_title: &str) -> BTreeSet<String> {
    let list_prefixes = |author: &Author| {
        let Author::Blackboard { title_and_username } = author else { return None };
        let text = normalize_name(title_and_username);
        Some(text.match_indices('_').map(|(offset, _)| text[..offset].to_owned()).collect())
    };
    let prefix_sets: Vec<BTreeSet<_>> = authors.iter().filter_map(list_prefixes).collect();
    let prefixes = prefix_sets.iter().flatten().cloned();
    let titles: BTreeSet<_> =
        prefixes.filter(|prefix| is_same_title(prefix, column_title)).collect();
    if !titles.is_empty() || prefix_sets.len() < 2 {
        return titles;
    }
    prefix_sets.into_iter().reduce(|left, right| &left & &right).unwrap_or_default()
}

fn is_same_title(left: &str, right: &str) -> bool {
    split_words(left).concat() == split_words(right).concat()
}
