//! Determines whether a directory is one submission or a class of them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::archive::strip_archive_suffix;
use super::attempt::format_file_name;
use super::download_name::is_platform_name;
use super::locate::{contains_source_files, is_backup_name, list_visible_entries};
use super::makefile::MAKEFILE_NAMES;
use super::tree;
use crate::grade::{Rubric, SHEET_FILE};

/// Files other than a Makefile that mark the root of a project.
const PROJECT_FILES: &str = "CMakeLists.txt Cargo.toml build.gradle build.gradle.kts build.sbt \
    build.zig dune-project go.mod meson.build pom.xml stack.yaml";
/// Directories that belong to a project, and are not named after a student.
const PROJECT_DIRECTORIES: &str = "app bin build cmake deps doc docs examples external include lib \
    llvm obj opt parse runtime scripts src target test tests third_party tools uscc vendor";
/// Scripts are omitted, because staff keep theirs beside a class's submissions.
const SOURCE_EXTENSIONS: &str = "c cc cpp cxx go h hpp hs java l ml rs y zig";
/// How deep in a student's directory the project may be.
const MAX_PROJECT_DEPTH: usize = 4;

/// What the argument of `uscheck grade` contains.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum DownloadLayout {
    /// A directory or an archive for each student
    Class,
    /// One submission
    Single,
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn is_build_file(name: &str) -> bool {
    MAKEFILE_NAMES.contains(&name) || is_listed(PROJECT_FILES, name)
}

/// Returns whether the child `path` of a directory could be a student's submission.
fn may_be_submission(path: &Path) -> bool {
    let name = format_file_name(path).to_lowercase();
    if path.is_dir() {
        !is_listed(PROJECT_DIRECTORIES, &name) && !path.join(SHEET_FILE).is_file()
    } else {
        strip_archive_suffix(&name).is_some()
    }
}

fn is_backup(path: &Path) -> bool {
    is_backup_name(&format_file_name(path))
}

fn contains_project(path: &Path, compiler: &Path) -> bool {
    WalkDir::new(path).max_depth(MAX_PROJECT_DEPTH).into_iter().flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy();
        is_build_file(&name)
            || strip_archive_suffix(&name).is_some()
            || entry.path().join(compiler).is_file()
    })
}

/// Fails if `directory` could be either. `is_extracted` means that it came from an archive, which
/// often wraps its contents in further directories.
pub(super) fn detect_layout(
    directory: &Path,
    rubric: &Rubric,
    is_extracted: bool,
) -> Result<DownloadLayout> {
    let build = &rubric.build;
    let compiler = build.compiler.as_deref().unwrap_or("bin/uscc".as_ref());
    if directory.join(compiler).is_file() {
        return Ok(DownloadLayout::Single);
    }
    let entries = list_visible_entries(directory)?;
    let mut candidates: Vec<_> = entries.iter().filter(|path| may_be_submission(path)).collect();
    if candidates.iter().any(|path| is_platform_name(&format_file_name(path))) {
        return Ok(DownloadLayout::Class);
    }
    let has_sources = directory.join("src").is_dir()
        || entries.iter().any(|path| is_listed(SOURCE_EXTENSIONS, tree::get_extension(path)));
    let build_files =
        entries.iter().filter(|path| path.is_file() && is_build_file(&format_file_name(path)));
    let build_files: Vec<_> = build_files.flat_map(fs::read).collect();
    if build_files.is_empty() {
        if let ([only], true) = (&entries[..], is_extracted)
            && only.is_dir()
            && !candidates.is_empty()
        {
            return detect_layout(only, rubric, true);
        }
        let has_project_directory = |name: &&str| directory.join(name).is_dir();
        let is_single = if candidates.is_empty() {
            let is_source = |path: &PathBuf| path.is_file() && contains_source_files(path);
            (build.command.is_some() || build.overlay.is_some())
                && (has_sources || entries.iter().any(is_source) || directory.join("uscc").is_dir())
        } else if has_sources {
            !candidates.iter().any(|path| contains_project(path, compiler))
                && ["src", "include"].iter().any(has_project_directory)
        } else {
            // One project beside its backup or its documentation.
            is_extracted
                && candidates.iter().filter(|path| !is_backup(path)).count() == 1
                && (candidates.len() > 1
                    || ["doc", "docs", "tests"].iter().any(has_project_directory))
        };
        return Ok(if is_single { DownloadLayout::Single } else { DownloadLayout::Class });
    }

    // The build file is either the project's or a helper that staff keep beside the class.
    let build_text = String::from_utf8_lossy(&build_files.join(&b'\n')).into_owned();
    let is_separator = |c: char| !c.is_alphanumeric() && !"_-.".contains(c);
    let is_mentioned = |path: &Path| {
        let name = format_file_name(path);
        build_text.split(is_separator).any(|word| word == name)
    };
    let builds_compiler = has_sources || is_mentioned(compiler);
    candidates.retain(|path| !is_mentioned(path) && !is_backup(path));
    let project_count = candidates.iter().filter(|path| contains_project(path, compiler)).count();
    match (project_count, builds_compiler) {
        (0, false) if candidates.len() > 1 && build.command.is_some() => {}
        (0, _) | (1, true) => return Ok(DownloadLayout::Single),
        (_, false) => return Ok(DownloadLayout::Class),
        (_, true) => {}
    }
    bail!(
        "it has a build file, and also {} entries that could be submissions; pass --layout single \
         or --layout class",
        candidates.len()
    )
}

#[cfg(test)]
mod tests {
    use super::DownloadLayout::{Class, Single};
    use super::*;

    #[test]
    fn distinguishes_submission_from_class() {
        for (paths, makefile, expected) in [
            ("bin/uscc", "", Some(Single)),
            ("Makefile main.cpp tests/Makefile", "all:", Some(Single)),
            ("Makefile front/Makefile back/Makefile", "make -C front; make -C back", Some(Single)),
            ("Makefile src/a.cpp pa2.zip results/grades.json", "all:", Some(Single)),
            ("Cargo.toml src/main.rs", "", Some(Single)),
            ("ann/Makefile", "", Some(Class)),
            ("ann/Makefile bob.zip example.c", "", Some(Class)),
            ("Makefile ann/pa3/Makefile bob.zip", "uscheck grade .", Some(Class)),
            ("Makefile lee_41_902_pa3.zip", "bin/uscc:", Some(Class)),
            ("Makefile ann/Makefile bob/Makefile", "bin/uscc:", None),
        ] {
            let directory = tempfile::tempdir().unwrap();
            for path in paths.split(' ').map(|path| directory.path().join(path)) {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, makefile).unwrap();
            }
            let layout = detect_layout(directory.path(), &Rubric::default(), false);
            assert_eq!(layout.ok(), expected, "{paths}");
        }
    }
}
