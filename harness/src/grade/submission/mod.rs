//! Finds the submissions in a download, and creates the working copy in which each is built.
//!
//! The copy has the submission's names, modes, modification times and internal symlinks. It differs
//! only where a faithful copy would not build or would grade a stale compiler, and its notes list
//! what was removed or converted.

mod archive;
mod attempt;
mod download_name;
mod error;
mod extract;
mod fallback;
mod identity;
mod layout;
mod locate;
mod makefile;
mod outputs;
mod overlay;
mod scripts;
mod set;
mod timestamps;
mod tree;
mod unicode;

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::Context;

pub(super) use download_name::Author;
pub(super) use error::CopyError;
pub(super) use extract::{ExtractionQuota, ExtractionReport, extract_tree};
use fallback::{Fallback, FallbackCandidates};
pub(super) use identity::{
    SubmissionIndex, derive_identities, is_download_name, is_earlier_attempt, resolve_author,
};
pub use layout::DownloadLayout;
use locate::RootSearch;
use locate::format_relative_path;
use outputs::FileClassifier;
pub use set::{Submission, SubmissionSet};
use timestamps::Timestamps;
pub(super) use tree::is_binary;
pub(super) use unicode::{
    compile_regex, escape_name, format_suggestions, normalize_name, split_words, suggest_names,
};

use crate::process::{self, TempDirectory};

/// The location of the submission's tree in a working copy's directory. Two levels remain above it
/// for the toolchain's symlinks.
const TREE_PATH: &str = "work/copy";
/// How many paths one note lists.
const MAX_LISTED_PATHS: usize = 40;

/// The rubric's settings that affect a working copy.
pub(super) struct CopySettings<'a> {
    /// The compiler's path, relative to the project's root.
    pub(super) compiler: &'a Path,
    /// `None` selects the default, and an empty command means that there is no build.
    pub(super) build_command: Option<&'a str>,
    pub(super) overlay: Option<PathBuf>,
    pub(super) toolchain: &'a [PathBuf],
}

/// A private copy of a submission, ready to build.
pub(super) struct WorkingCopy<'a> {
    pub(super) directory: TempDirectory,
    /// The project's root, in which the build runs.
    pub(super) root: PathBuf,
    pub(super) build_command: Option<&'a str>,
    /// The whole submission, which contains `root`.
    tree: PathBuf,
    notes: Vec<String>,
    submission: &'a Path,
    settings: &'a CopySettings<'a>,
    fallback: Fallback,
    fallback_candidates: FallbackCandidates,
}

impl<'a> WorkingCopy<'a> {
    /// Copies `submission`, which is a directory or an archive.
    pub(super) fn create(
        submission: &'a Path,
        settings: &'a CopySettings,
    ) -> Result<Self, CopyError> {
        Self::create_with_fallback(submission, settings, Fallback::default())
    }

    /// After a failed build, creates a new copy that uses more of the committed generated files.
    /// Returns `None` if that cannot change the result.
    pub(super) fn create_fallback(self, build_log: &str) -> Option<Result<Self, CopyError>> {
        let fallback = self.fallback.select_next(&self.fallback_candidates, build_log)?;
        drop(self.directory);
        Some(Self::create_with_fallback(self.submission, self.settings, fallback))
    }

    /// Returns the notes for staff and the student, if there are any.
    pub(super) fn format_notes(&self) -> Option<String> {
        (!self.notes.is_empty()).then(|| self.notes.join("; "))
    }

    fn create_with_fallback(
        submission: &'a Path,
        settings: &'a CopySettings,
        fallback: Fallback,
    ) -> Result<Self, CopyError> {
        let directory = TempDirectory::new().map_err(CopyError::Host)?;
        let tree = directory.path().join(TREE_PATH);
        fs::create_dir_all(tree.parent().unwrap_or(&tree))?;
        let mut copy = Self {
            directory,
            root: tree.clone(),
            build_command: None,
            tree,
            notes: Vec::new(),
            submission,
            settings,
            fallback,
            fallback_candidates: FallbackCandidates::default(),
        };
        let mut quota = ExtractionQuota::SUBMISSION;
        let mut result = copy.extract_submission(&mut quota);
        if quota.is_exceeded() {
            tree::remove_path(&copy.tree)?;
            copy.notes.clear();
            quota = ExtractionQuota::SUBMISSION;
            quota.omits_caches = true;
            result = copy.extract_submission(&mut quota);
        }
        result?;
        copy.prepare_build()?;
        process::await_starts();
        Ok(copy)
    }

    /// Fills `tree` and sets `root`.
    fn extract_submission(&mut self, quota: &mut ExtractionQuota) -> Result<(), CopyError> {
        let CopySettings { compiler, build_command, overlay, .. } = self.settings;
        let mut report = extract_tree(self.submission, &self.tree, quota)?.require_complete()?;
        let rubric_supplies_build = build_command.is_some() || overlay.is_some();
        let search = RootSearch { compiler, rubric_supplies_build, quota, report: &mut report };
        let root_note;
        (self.root, root_note) = search.find_root(&self.tree)?;
        self.notes.extend(root_note);
        self.add_note(
            "not copied (special files, or paths outside the submission)",
            &report.skipped,
        );
        self.add_note("not copied (the submission exceeds the size limit)", &report.omitted_caches);
        Ok(self.rename_root_ancestors()?)
    }

    /// Removes spaces and shell metacharacters from the path of `root`. Platforms add directories
    /// such as `Ann Lee (2)`, and few Makefiles quote `$(CURDIR)`.
    fn rename_root_ancestors(&mut self) -> io::Result<()> {
        let mut renamed_root = self.tree.clone();
        for name in self.root.strip_prefix(&self.tree).into_iter().flatten() {
            let is_portable = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
            let original = renamed_root.join(name);
            renamed_root.push(name.to_string_lossy().replace(|c| !is_portable(c), "_"));
            if renamed_root != original {
                while renamed_root.symlink_metadata().is_ok() {
                    renamed_root.as_mut_os_string().push("_");
                }
                fs::rename(original, &renamed_root)?;
            }
        }
        self.root = renamed_root;
        Ok(())
    }

    fn prepare_build(&mut self) -> Result<(), CopyError> {
        let mut timestamps = Timestamps::read(&self.tree)?;
        let overlay_files = match &self.settings.overlay {
            Some(overlay) => {
                let staged = self.stage_overlay(overlay).map_err(CopyError::Host)?;
                overlay::apply_overlay(&staged, &self.root, &mut timestamps)?
            }
            None => BTreeSet::new(),
        };
        self.remove_external_symlinks()?;
        let converted_scripts = scripts::repair_scripts(&self.tree)?;
        self.add_note("converted to Unix line endings from CR LF", &converted_scripts);
        let compiler = self.root.join(self.settings.compiler);
        if let Some(path) =
            tree::resolve_in_tree(&self.tree, &compiler).filter(|path| path.is_file())
        {
            fs::set_permissions(path, Permissions::from_mode(0o755))?;
        }

        let make_absolute =
            |paths: &BTreeSet<PathBuf>| paths.iter().map(|path| self.tree.join(path)).collect();
        let current_files: BTreeSet<_> = make_absolute(&self.fallback.current_files);
        let frozen_files = make_absolute(&self.fallback.frozen_files);
        self.build_command = self.select_build_command();
        if self.build_command.is_some() {
            let files = FileClassifier::scan(&self.tree, &compiler, &overlay_files)?;
            let mut uncertain_outputs = files.find_uncertain_outputs();
            let has_uncertain_outputs = !uncertain_outputs.is_empty();
            uncertain_outputs.retain(|_| self.fallback.inverts_uncertain_outputs);
            let removed_paths =
                files.remove_build_outputs(&self.root, &current_files, &uncertain_outputs)?;
            self.add_note("build outputs removed before the build", &removed_paths);
            self.add_note(
                "used as committed, because a build that regenerates them failed",
                &current_files,
            );
            self.remove_external_symlinks()?;
            let ambiguous_files = timestamps.find_ambiguous_files(&files);
            timestamps.mark_outdated(&files, &ambiguous_files);
            self.fallback_candidates = FallbackCandidates::new(
                &self.tree,
                &files,
                &ambiguous_files,
                has_uncertain_outputs,
            );
        }
        timestamps.apply(&current_files, &frozen_files)?;
        Ok(self.link_toolchain()?)
    }

    /// Copies `overlay` beside the tree, and returns the path of that copy.
    fn stage_overlay(&self, overlay: &Path) -> anyhow::Result<PathBuf> {
        let staged = self.directory.path().join("overlay");
        extract_tree(overlay, &staged, &mut { ExtractionQuota::SUBMISSION })
            .and_then(ExtractionReport::require_complete)
            .with_context(|| format!("cannot copy the overlay {}", overlay.display()))?;
        Ok(staged)
    }

    /// Renaming, replacing or removing a path can change where a symlink leads.
    fn remove_external_symlinks(&mut self) -> io::Result<()> {
        let symlinks = tree::remove_external_symlinks(&self.tree)?;
        self.add_note("symlinks removed because they leave the submission", &symlinks);
        Ok(())
    }

    fn select_build_command(&self) -> Option<&'a str> {
        let default_command = if makefile::is_generated_by_cmake(&self.root.join("Makefile"))
            && self.root.join("CMakeLists.txt").is_file()
        {
            // That Makefile contains the student's absolute paths, and is removed with the cache.
            Some("cmake . && make")
        } else {
            makefile::has_makefile(&self.root).then_some("make")
        };
        self.settings.build_command.or(default_command).filter(|command| !command.is_empty())
    }

    /// Makes each toolchain directory appear as `../NAME` and `../../NAME`.
    fn link_toolchain(&self) -> io::Result<()> {
        for toolchain in self.settings.toolchain {
            for parent in self.root.ancestors().skip(1).take(2) {
                let link = parent.join(toolchain.file_name().unwrap_or_default());
                if !self.root.starts_with(&link) {
                    tree::remove_path(&link)?;
                    symlink(toolchain, link)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the note `heading: paths`, unless `paths` is empty.
    fn add_note<'p>(&mut self, heading: &str, paths: impl IntoIterator<Item = &'p PathBuf>) {
        let format_path = |path: &PathBuf| {
            format_relative_path(
                path,
                if path.starts_with(&self.root) { &self.root } else { &self.tree },
            )
        };
        let mut names: Vec<_> = paths.into_iter().map(format_path).collect();
        names.sort();
        if names.len() > MAX_LISTED_PATHS {
            let omitted_count = names.split_off(MAX_LISTED_PATHS).len();
            names.push(format!("and {omitted_count} more"));
        }
        self.notes.extend((!names.is_empty()).then(|| format!("{heading}: {}", names.join(", "))));
    }
}
