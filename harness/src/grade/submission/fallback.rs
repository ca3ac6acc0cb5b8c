//! Decides, after a failed build, which committed generated files to use as they are.
//!
//! The first build regenerates whatever may be stale. Each fallback marks more files as up to date:
//! those whose generator could not be started, and then those whose times were ambiguous. The last
//! one reverses the uncertain decisions about which files are build outputs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::outputs::{FileClassifier, FileKind};

const MAX_FALLBACK_COUNT: usize = 8;

/// The committed files that a fallback may use. Paths are relative to the submission's tree.
#[derive(Default)]
pub(super) struct FallbackCandidates {
    /// Every file but the compiler and programs, with the index of its rule if one is known.
    rule_indices: BTreeMap<PathBuf, Option<usize>>,
    ambiguous_files: BTreeSet<PathBuf>,
    has_uncertain_outputs: bool,
}

impl FallbackCandidates {
    pub(super) fn new(
        tree: &Path,
        files: &FileClassifier,
        ambiguous_files: &BTreeSet<PathBuf>,
        has_uncertain_outputs: bool,
    ) -> Self {
        let make_relative = |path: &PathBuf| path.strip_prefix(tree).unwrap_or(path).to_owned();
        let get_rule_index = |path| files.rules.targets.get(path)?.rule_index;
        let candidates = files
            .kinds
            .iter()
            .filter(|(_, kind)| !matches!(kind, FileKind::Compiler | FileKind::Program));
        Self {
            rule_indices: candidates
                .map(|(path, _)| (make_relative(path), get_rule_index(path)))
                .collect(),
            ambiguous_files: ambiguous_files.iter().map(make_relative).collect(),
            has_uncertain_outputs,
        }
    }

    /// Returns the files whose recipe, according to `build_log`, names a program that cannot run.
    fn find_files_without_generator(&self, build_log: &str) -> BTreeSet<PathBuf> {
        static RECIPE_ERROR: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\*\*\* \[(?:.*?: )?(.+)\] Error (\d+)").expect("the pattern is valid")
        });
        let has_missing_command = build_log
            .lines()
            .any(|line| line.ends_with(": not found") || line.ends_with(": command not found"));
        let mut files = BTreeSet::new();
        for captures in RECIPE_ERROR.captures_iter(build_log) {
            if !has_missing_command && !matches!(&captures[2], "126" | "127") {
                continue;
            }
            // The target is absolute, or relative to the directory of a recursive `make`.
            let components = Path::new(&captures[1]).components();
            let target: PathBuf =
                components.filter(|component| matches!(component, Component::Normal(_))).collect();
            let is_target = |path: &Path| {
                path.ends_with(&target) || Path::new(super::TREE_PATH).join(path).ends_with(&target)
            };
            files.extend(self.rule_indices.keys().filter(|path| is_target(path)).cloned());
        }
        let failed_rules: BTreeSet<_> =
            files.iter().filter_map(|path| self.rule_indices[path]).collect();
        let siblings = self.rule_indices.iter().filter(|(_, rule_index)| {
            rule_index.is_some_and(|rule_index| failed_rules.contains(&rule_index))
        });
        files.extend(siblings.map(|(path, _)| path.clone()));
        files
    }
}

/// The generated files that one build must not regenerate. Paths are relative to the tree.
#[derive(Clone, Default)]
pub(super) struct Fallback {
    /// These are newer than every submitted file.
    pub(super) current_files: BTreeSet<PathBuf>,
    /// These are also newer than any file that the build creates.
    pub(super) frozen_files: BTreeSet<PathBuf>,
    /// Whether the outputs that might be inputs are kept, and the reverse.
    pub(super) inverts_uncertain_outputs: bool,
    fallback_count: usize,
}

impl Fallback {
    /// Returns the fallback to try after a build failed with `build_log`, if one could help.
    pub(super) fn select_next(
        &self,
        candidates: &FallbackCandidates,
        build_log: &str,
    ) -> Option<Self> {
        // A build that exceeded a limit has no error line from `make`, and is not repeated.
        if self.fallback_count == MAX_FALLBACK_COUNT || !build_log.contains(": *** ") {
            return None;
        }
        let mut next = Self { fallback_count: self.fallback_count + 1, ..self.clone() };
        let files = candidates.find_files_without_generator(build_log);
        if !files.is_subset(&self.current_files) {
            next.current_files.extend(files);
        } else if !files.is_subset(&self.frozen_files) {
            next.frozen_files.extend(files);
        } else if !candidates.ambiguous_files.is_subset(&self.current_files) {
            next.current_files.extend(candidates.ambiguous_files.iter().cloned());
        } else if candidates.has_uncertain_outputs && !self.inverts_uncertain_outputs {
            next.inverts_uncertain_outputs = true;
        } else {
            return None;
        }
        Some(next)
    }
}
