//! Checks on random classes that no score is lost, duplicated or given to another student.

mod generator;
mod regrades;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use walkdir::WalkDir;

use super::export::{Gradebook, GradebookScore};
use super::submission::derive_identities;
use super::{Rubric, Submission, SubmissionSet};
use generator::{Class, SCORE_FILE, Student, TITLE};

const SEED_COUNT: u64 = 80;

/// Returns the score that the generator stored in `submission`, which must have exactly one.
fn read_score(submission: &Submission) -> f64 {
    let entries = WalkDir::new(&submission.path).into_iter().flatten();
    let files: Vec<_> = entries.filter(|entry| entry.file_name() == SCORE_FILE).collect();
    assert_eq!(files.len(), 1, "{submission:?}");
    fs::read_to_string(files[0].path()).unwrap().parse().unwrap()
}

/// Reads a new download of `class`, and checks that it has each student's last attempt once.
/// Returns it with the identity for each student ID.
fn download_class(
    class: &Class,
    rng: &mut Rng,
    directory: &Path,
) -> (SubmissionSet, BTreeMap<u32, String>) {
    class.write_download(rng, directory);
    let set = SubmissionSet::read(directory, &Rubric::default(), None).unwrap();
    let mut identities = BTreeMap::new();
    for submission in &set.submissions {
        let score = read_score(submission);
        let author = class.students.iter().find(|it| it.attempt_scores.last() == Some(&score));
        let author = author.unwrap_or_else(|| panic!("{submission:?} is not a last attempt"));
        assert_eq!(identities.insert(author.id, submission.identity.clone()), None);
    }
    let authors = class.students.iter().filter(|student| !student.attempt_scores.is_empty());
    assert_eq!(identities.len(), authors.count(), "{class:?}");
    (set, identities)
}

#[test]
fn each_score_reaches_its_author_or_is_reported() {
    for seed in 0..SEED_COUNT {
        let (rng, directory) = (&mut Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let class = Class::generate(rng);
        let (set, identities) = download_class(&class, rng, &directory.path().join("class"));
        let export_path = directory.path().join("export.csv");
        fs::write(&export_path, class.format_gradebook(|_| None)).unwrap();
        let scores: Vec<_> = (set.submissions.iter())
            .map(|it| GradebookScore {
                name: &it.name,
                identity: &it.identity,
                score: Some(read_score(it)),
            })
            .collect();
        let gradebook = Gradebook::read(&export_path, None, TITLE).unwrap();
        let filled = gradebook.fill_scores(&scores, 100.0).unwrap();

        let get_expected_score = |student: &Student| {
            let is_matched = student.is_enrolled && class.is_identifiable(student);
            student.attempt_scores.last().copied().filter(|_| is_matched)
        };
        let (csv, messages) = (String::from_utf8(filled.csv).unwrap(), filled.messages.join("\n"));
        assert_eq!(csv, class.format_gradebook(get_expected_score), "seed {seed}: {messages}");
        for student in &class.students {
            let Some(identity) = identities.get(&student.id) else { continue };
            let name = scores.iter().find(|score| score.identity == identity).unwrap().name;
            let is_reported = messages.contains(&format!("unmatched: the submission {name} "));
            assert_eq!(is_reported, get_expected_score(student).is_none(), "seed {seed}: {name}");
        }
    }
}

#[test]
fn identities_are_stable_across_attempts_and_downloads() {
    for seed in 0..SEED_COUNT {
        let (rng, directory) = (&mut Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let mut class = Class::generate(rng);
        let (set, identities) = download_class(&class, rng, &directory.path().join("last"));
        let (names, expected): (Vec<_>, Vec<_>) =
            set.submissions.iter().map(|it| (it.name.as_str(), it.identity.as_str())).unzip();
        assert_eq!(derive_identities(&names), expected, "seed {seed}");

        class.students.iter_mut().for_each(|student| student.attempt_scores.truncate(1));
        let (_, first_identities) = download_class(&class, rng, &directory.path().join("first"));
        assert_eq!(first_identities, identities, "seed {seed}");
    }
}
