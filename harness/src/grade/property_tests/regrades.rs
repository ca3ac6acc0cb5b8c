//! Grades random classes in shards and in partial downloads. Verdicts come from each attempt's
//! score file, so no compiler runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use fastrand::Rng;

use super::generator::Class;
use super::{download_class, read_score};
use crate::grade::answers::Answers;
use crate::grade::results::list_submission_files;
use crate::grade::{ClassRun, Exam, RegradeOptions, Rubric, Sheet, SubmissionSet, merge_shards};
use crate::shard::Shard;
use crate::suite::Verdict;

const SEED_COUNT: u64 = 16;
/// Generated scores are multiples of this, up to `TEST_COUNT` times it.
const POINTS_PER_TEST: f64 = 1.5;
const TEST_COUNT: u32 = 48;
/// Two random downloads may have no submission in common.
const OPTIONS: RegradeOptions = RegradeOptions { remove_absent: false, force: true };

/// The expected score of each identity.
type Scores = BTreeMap<String, f64>;

/// Returns an exam with a part for each test.
fn create_exam(directory: &Path) -> Exam {
    fs::create_dir(directory.join("cases")).unwrap();
    fs::write(directory.join("cases/test.usc"), "int main() { return 0; }").unwrap();
    fs::write(directory.join("cases/test.out"), "").unwrap();
    let format_part = |index| {
        format!(
            "[[part]]\nflags = ['-{index}']\ncases = 'cases'\nexpected = '.out'\n\
             points = {POINTS_PER_TEST}\n"
        )
    };
    let path = directory.join("rubric.toml");
    fs::write(&path, (0..TEST_COUNT).map(format_part).collect::<String>()).unwrap();
    Exam::new(Rubric::load(Some(&path), None).unwrap()).unwrap()
}

/// Downloads `class` at a random time: some students have not made all of their attempts yet.
fn download_partial_class(class: &Class, rng: &mut Rng, directory: &Path) -> SubmissionSet {
    let mut class = class.clone();
    for (index, student) in class.students.iter_mut().enumerate() {
        student.attempt_scores.truncate(rng.usize(usize::from(index == 0)..8));
    }
    download_class(&class, rng, directory).0
}

/// Grades `shard` of `class`, and updates `scores` with the submissions in that shard.
fn grade_shard(exam: &Exam, class: &SubmissionSet, shard: Shard, path: &Path, scores: &mut Scores) {
    let run = ClassRun { exam, class, output_directory: path, shard, options: OPTIONS };
    let results = run.grade_submissions(run.open_results().unwrap(), |directory, submission| {
        let pass_count = (read_score(submission) / POINTS_PER_TEST) as usize;
        let mut answers = Answers::new();
        for (index, part) in exam.parts.iter().enumerate() {
            let verdict =
                if index < pass_count { Verdict::Passed } else { Verdict::Skipped(String::new()) };
            answers.verdicts.insert(part.questions[0].key.clone(), verdict);
        }
        directory.stage_verdicts(&list_submission_files(&submission.name)[2], &answers)?;
        Ok(answers)
    });
    results.unwrap().commit().unwrap();
    // Each attempt scores more than the previous one, so the latest has the maximum score.
    for submission in run.list_submissions() {
        let score = scores.entry(submission.identity.clone()).or_default();
        *score = score.max(read_score(submission));
    }
}

/// Asserts that the report and the feedback pages in `directory` have exactly `expected`.
fn assert_results(directory: &Path, expected: &Scores, seed: u64) {
    let entries = Sheet::load(directory).unwrap().entries;
    let actual: Scores =
        entries.iter().map(|it| (it.identity.clone(), it.score.unwrap())).collect();
    assert_eq!((&actual, entries.len()), (expected, expected.len()), "seed {seed}");
    assert_eq!(fs::read_dir(directory.join("feedback")).unwrap().count(), expected.len());
    for entry in &entries {
        let [page_path, ..] = list_submission_files(&entry.submission);
        let page = fs::read_to_string(directory.join(page_path)).unwrap();
        assert!(page.contains(&format!(">{} / 72<", expected[&entry.identity])), "seed {seed}");
    }
}

#[test]
fn regrades_and_merges_keep_each_score_once() {
    let course = tempfile::tempdir().unwrap();
    let exam = create_exam(course.path());
    let mut refusal_count = 0;
    for seed in 0..SEED_COUNT {
        let (rng, directory) = (&mut Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let get_path = |name: &str| directory.path().join(name);
        let class = Class::generate(rng);
        let shard_count = rng.usize(2..4);
        let get_shard = |index: usize| format!("{}/{shard_count}", index + 1).parse().unwrap();
        let shard_paths =
            Vec::from_iter((0..shard_count).map(|it| get_path(&format!("shard{it}"))));
        let (mut whole_scores, mut shard_scores) = (Scores::new(), Scores::new());
        let mut downloads = Vec::new();
        for (index, shard_path) in shard_paths.iter().enumerate() {
            let download = download_partial_class(&class, rng, &get_path(&format!("class{index}")));
            grade_shard(&exam, &download, Shard::WHOLE, &get_path("whole"), &mut whole_scores);
            assert_results(&get_path("whole"), &whole_scores, seed);
            grade_shard(&exam, &download, get_shard(index), shard_path, &mut shard_scores);
            downloads.push(download);
        }

        let merge = || merge_shards(&shard_paths, &get_path("merged"), OPTIONS)?.commit();
        let last_download = &downloads[shard_count - 1];
        if let Err(error) = merge() {
            assert!(error.to_string().contains("is in no shard"), "seed {seed}: {error}");
            refusal_count += 1;
            for (index, shard_path) in shard_paths.iter().enumerate() {
                grade_shard(&exam, last_download, get_shard(index), shard_path, &mut shard_scores);
            }
            merge().unwrap();
        } else {
            assert!(shard_scores.keys().eq(whole_scores.keys()), "seed {seed}");
        }
        assert_results(&get_path("merged"), &shard_scores, seed);
        for submission in &last_download.submissions {
            assert!(shard_scores[&submission.identity] >= read_score(submission), "seed {seed}");
        }
    }
    assert!((1..SEED_COUNT).contains(&refusal_count), "{refusal_count} merges were refused");
}
