//! Chooses the course files of a package.
//!
//! Tests are written from the grading plan, not copied from their directories, so a package has only
//! the cases that the rubric runs and their goldens. The rubric is rewritten to refer to them.
//!
//! | In the package | Contents |
//! |---|---|
//! | `course/` | the rubric, and its profile, setup script, overlay and toolchains |
//! | `cases/` | the cases of the instructor's corpus |
//! | `suites/N/` | the cases of part N, if that part defines its own suite |

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

use super::contents::{PackageContents, SourceTree};
use crate::corpus::{self, Corpus, Golden, Layout};
use crate::grade::exam::is_named;
use crate::grade::{Exam, Rubric};
use crate::process::TempDirectory;
use crate::subject::Profile;
use crate::suite::Plan;

pub(super) const RUBRIC_PATH: &str = "course/rubric.toml";

/// Adds the rubric at `rubric_path` and the files that it needs. Returns the directories that a
/// submission must be able to read, as paths in the package.
pub(super) fn add_course(
    exam: &Exam,
    rubric_path: &Path,
    contents: &mut PackageContents,
) -> Result<Vec<PathBuf>> {
    let readable_directories = add_build_files(&exam.rubric, rubric_path, contents)?;
    // Parsing drops the comments, which may contain a seed or describe a later assignment.
    let mut table: Table = exam.rubric.text.parse()?;
    table.remove("adjustments");
    table.remove("late");
    if let Some(Value::Table(build)) = table.get_mut("build") {
        build.retain(|key, _| key != "starter" && key != "package-include");
    }
    add_corpus(exam, &mut table, contents)?;
    add_custom_suites(exam, &mut table, contents);
    contents.add_file(RUBRIC_PATH, table.to_string());
    check_same_tests(exam, contents).context("the packaged rubric would grade differently")?;
    Ok(readable_directories)
}

fn add_build_files(
    rubric: &Rubric,
    rubric_path: &Path,
    contents: &mut PackageContents,
) -> Result<Vec<PathBuf>> {
    let (build, rubric_directory) = (&rubric.build, rubric_path.with_file_name(""));
    let canonical_rubric = rubric_path.canonicalize()?;
    let contains_rubric = |path: &Path| {
        rubric.resolve(path).canonicalize().is_ok_and(|path| canonical_rubric.starts_with(path))
    };
    // An absolute toolchain belongs to the platform's image.
    let mut readable: Vec<_> =
        build.toolchain.iter().filter(|path| path.is_relative()).cloned().collect();
    if let Some(profile) = &build.profile {
        let directories: Vec<_> = Profile::load(&rubric.resolve(profile))?.readable().collect();
        let relative = directories.iter().flat_map(|path| path.strip_prefix(&rubric_directory));
        let relative = relative.filter(|path| is_descendant(path) && !contains_rubric(path));
        readable.extend(relative.map(Path::to_owned));
    }
    let suite_directories = rubric.parts.iter().flat_map(|part| &part.get_ref().cases);
    let private = rubric.corpus.iter().chain(&rubric.adjustments).chain(suite_directories);
    let private_paths: Vec<_> =
        private.flat_map(|path| rubric.resolve(path).canonicalize()).collect();

    // A readable directory that does not exist yet is created by the setup script.
    let existing = readable.iter().filter(|path| rubric.resolve(path).exists());
    let filtered = [&build.profile, &build.setup, &build.overlay].into_iter().flatten();
    let filtered = filtered.chain(existing).map(|path| (path, false));
    let unfiltered = build.package_include.iter().map(|path| (path, true));
    for (path, is_unfiltered) in filtered.chain(unfiltered).collect::<BTreeSet<_>>() {
        ensure!(
            is_descendant(path) && !contains_rubric(path),
            "cannot package {}: it must be a relative path inside the rubric's directory, \
             and not that directory itself",
            path.display()
        );
        contents.add_tree(&SourceTree {
            source: &rubric.resolve(path),
            destination: &Path::new("course").join(path),
            private_paths: &private_paths,
            is_unfiltered,
            // `make` compares the overlay's times with those of the submission.
            restores_times: build.overlay.iter().any(|overlay| path.starts_with(overlay)),
        })?;
    }
    readable.retain(|path| is_descendant(path));
    Ok(readable.iter().map(|path| Path::new("course").join(path).components().collect()).collect())
}

fn is_descendant(path: &Path) -> bool {
    path.components().all(|component| matches!(component, Component::Normal(_) | Component::CurDir))
}

fn add_corpus(exam: &Exam, table: &mut Table, contents: &mut PackageContents) -> Result<()> {
    let rubric = &exam.rubric;
    let Some(directory) = &rubric.corpus else { return Ok(()) };
    let (mut own, mut packaged) = (Corpus::open(&rubric.resolve(directory))?, Corpus::built_in()?);
    if rubric.built_in == Some(false) {
        packaged.cases.clear();
    }
    let tests = exam.parts.iter().filter(|part| part.flags.is_none());
    let graded_cases = tests.flat_map(|part| &part.questions).map(|test| &test.job.case);
    // A case that replaces a built-in one is needed even if it is not run.
    let needed: HashSet<_> = graded_cases.chain(&packaged.cases).map(|case| &case.name).collect();
    own.cases.retain(|case| needed.contains(&case.name));

    let (case_directory, golden_directory) = match own.layout {
        Layout::Course => ("cases", "cases/expected"),
        _ => ("cases/corpus", "cases/corpus/golden"),
    };
    for case in &own.cases {
        contents.add_file(format!("{case_directory}/{}.usc", case.name), &*case.source.text);
        for golden in Golden::ALL {
            if let Some(bytes) = case.goldens.get(golden) {
                contents.add_file(format!("{golden_directory}/{}", golden.path(&case.name)), bytes);
            }
        }
    }
    table.remove("corpus");
    if !own.cases.is_empty() {
        contents.add_file(format!("{golden_directory}/{}", corpus::FORMAT_FILE), corpus::FORMAT);
        table.insert("corpus".into(), "../cases".into());
    }
    packaged.extend(own);
    remove_unused_tags(table, &packaged);
    Ok(())
}

/// A tag or name that matches no case is an error, and may have matched only unpackaged cases.
fn remove_unused_tags(table: &mut Table, corpus: &Corpus) {
    let retain = |list: Option<&mut Value>, is_used: &dyn Fn(&str) -> bool| {
        if let Some(Value::Array(words)) = list {
            words.retain(|word| word.as_str().is_some_and(is_used));
        }
    };
    let is_known_tag = |tag: &str| Plan::check_tag(&tag.to_lowercase(), corpus).is_ok();
    for key in ["with", "without", "advisory"] {
        retain(table.get_mut(key), &is_known_tag);
    }
    retain(table.get_mut("hidden"), &|word| corpus.cases.iter().any(|case| is_named(case, word)));
    get_part_tables(table).for_each(|part| retain(part.get_mut("tags"), &is_known_tag));
}

fn get_part_tables(table: &mut Table) -> impl Iterator<Item = &mut Table> {
    let parts = table.get_mut("part").and_then(Value::as_array_mut);
    parts.into_iter().flatten().filter_map(Value::as_table_mut)
}

fn add_custom_suites(exam: &Exam, table: &mut Table, contents: &mut PackageContents) {
    for ((part_table, part), number) in get_part_tables(table).zip(&exam.parts).zip(1..) {
        let Some(suffix) = part_table.get("expected").and_then(Value::as_str) else { continue };
        let suffix = suffix.trim_start_matches('.');
        for case in part.questions.iter().map(|test| &test.job.case) {
            let expected = case.goldens.get(Golden::SemanticDump).unwrap_or_default();
            contents.add_file(format!("suites/{number}/{}.usc", case.name), &*case.source.text);
            contents.add_file(format!("suites/{number}/expected/{}.{suffix}", case.name), expected);
        }
        part_table.insert("cases".into(), format!("../suites/{number}").into());
    }
}

/// Loads the packaged rubric, and checks that it selects the same tests for the same points.
fn check_same_tests(exam: &Exam, contents: &PackageContents) -> Result<()> {
    let directory = TempDirectory::new()?;
    contents.write_to(directory.path())?;
    // The restore commands create an empty overlay on the platform.
    if let Some(overlay) = &exam.rubric.build.overlay {
        std::fs::create_dir_all(directory.path().join("course").join(overlay))?;
    }
    let rubric = Rubric::load(Some(&directory.path().join(RUBRIC_PATH)), exam.rubric.stage)?;
    let list_tests = |exam: &Exam| -> Vec<_> {
        let tests = exam.parts.iter().flat_map(|part| {
            let tests = part.questions.iter();
            tests.map(|test| (test.key.clone(), test.is_hidden, test.job.advisory, part.points))
        });
        tests.collect()
    };
    ensure!(list_tests(&Exam::new(rubric)?) == list_tests(exam), "it selects other tests");
    Ok(())
}
