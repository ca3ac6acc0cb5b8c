//! The part of the file system that a job can read.
//!
//! A [`View`] allows the system's directories, the user's toolchains and the job's own paths. It
//! denies secrets, credentials and installed copies of our programs inside them. Each sandbox
//! layer that confines files enforces the same view.

mod denied;
mod system;
mod toolchain;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use denied::{deny_installed_copies, deny_path};
pub(super) use denied::{is_denied, is_our_program, list_secrets};
pub(super) use system::is_system_path;
pub(super) use toolchain::{PACKAGE_CACHES, get_toolchain_variables};
pub use toolchain::{allow_tool, list_toolchain_paths};

/// What a rule of a [`View`] says about a path and everything below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// Readable by every job.
    Shared,
    /// Readable because this job names it.
    Own,
    Denied,
}

/// A path outside the allowed trees through which an allowed path is reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum PathComponent {
    /// A directory that is followed by `..`.
    Directory,
    /// A symlink, with its canonical target.
    Symlink(PathBuf),
}

/// A set of canonical paths, and the components through which they were named.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct View {
    /// The rule on a path's nearest ancestor applies. With no such rule, the path is denied.
    pub(super) rules: BTreeMap<PathBuf, Access>,
    pub(super) components: BTreeMap<PathBuf, PathComponent>,
}

impl View {
    /// Builds the view of a job that may also read `own_paths`.
    pub(super) fn new<'a>(own_paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut view = toolchain::clone_shared_view();
        let denied = denied::read_denied_paths();
        view.rules.retain(|path, _| !denied.contains(path));
        for path in own_paths {
            view.allow(path, Access::Own);
        }
        let mut denied_paths = Vec::new();
        for root in view.rules.keys() {
            denied_paths.extend(denied.list_secrets_below(root));
            // A compiler that the user names may lie beside ours, or be ours.
            let is_in_own_tree = |path: &Path| {
                path.ancestors().any(|ancestor| view.rules.get(ancestor) == Some(&Access::Own))
            };
            denied_paths
                .extend(denied.list_unshared_below(root).filter(|path| !is_in_own_tree(path)));
        }
        for path in denied_paths {
            view.rules.entry(path.clone()).or_insert(Access::Denied);
        }
        view.remove_redundant_entries();
        view
    }

    /// Returns whether the canonical `path` is readable.
    pub(super) fn allows(&self, path: &Path) -> bool {
        let rule = path.ancestors().find_map(|ancestor| self.rules.get(ancestor));
        rule.is_some_and(|&access| access != Access::Denied)
    }

    /// Allows `path` if it exists.
    fn allow(&mut self, path: &Path, access: Access) {
        let Ok(canonical_path) = path.canonicalize() else { return };
        if canonical_path != path {
            self.add_components(path);
        }
        if canonical_path.parent().is_some() {
            self.rules.insert(canonical_path, access);
            return;
        }
        // The root itself cannot be replaced by a mount, and the sandbox supplies these two.
        for child in list_directory(&canonical_path) {
            if !child.ends_with("dev") && !child.ends_with("proc") {
                self.allow(&child, access);
            }
        }
    }

    fn add_components(&mut self, path: &Path) {
        for ancestor in path.ancestors() {
            let Some(Ok(parent)) = ancestor.parent().map(Path::canonicalize) else { continue };
            let Some(name) = ancestor.file_name() else {
                self.components.insert(parent, PathComponent::Directory);
                continue;
            };
            if let (Ok(target), Ok(canonical_target)) =
                (ancestor.read_link(), ancestor.canonicalize())
                && let symlink = PathComponent::Symlink(canonical_target)
                && self.components.insert(parent.join(name), symlink).is_none()
            {
                self.add_components(&parent.join(target));
            }
        }
    }

    /// Keeps only the rules that change the access that their parent directory has.
    fn remove_redundant_entries(&mut self) {
        for (path, access) in std::mem::take(&mut self.rules) {
            if self.allows(&path) == (access == Access::Denied) {
                self.rules.insert(path, access);
            }
        }
        let mut components = std::mem::take(&mut self.components);
        components.retain(|path, _| !self.allows(path));
        self.components = components;
    }
}

/// Returns whether every user can read the file, or enter the directory, at `path`.
pub(super) fn is_world_readable(path: &Path) -> bool {
    let has_any_bit = |path: &Path, bits| {
        path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & bits != 0)
    };
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    has_any_bit(&path, 0o005) && path.ancestors().skip(1).all(|parent| has_any_bit(parent, 0o001))
}

/// Returns the directories that belong to a compiler: the one that contains it, or that one's
/// parent if it is named `bin`. If `program` is a symlink, its target's directory is included.
pub fn find_own_directories(program: &Path) -> Vec<PathBuf> {
    let named_parent = program.parent().and_then(|parent| parent.canonicalize().ok());
    let real_parent = program.canonicalize().ok().and_then(|path| Some(path.parent()?.to_owned()));
    let skip_bin = |directory: PathBuf| {
        let mut ancestors = directory.ancestors().take_while(|path| path.parent().is_some());
        ancestors.find(|ancestor| !ancestor.ends_with("bin")).map(Path::to_owned)
    };
    let parents = named_parent.into_iter().chain(real_parent);
    parents.filter(|parent| !is_system_path(parent)).filter_map(skip_bin).collect()
}

/// Returns the paths of a directory's entries, or nothing if it cannot be read.
pub(super) fn list_directory(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}
