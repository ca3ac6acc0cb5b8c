//! Enforces a view with Landlock.
//!
//! A Landlock rule can only allow. A directory that contains a denied path is therefore replaced
//! by its other entries, level by level, down to the denied path.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

use super::launch::check_result;
use crate::process::view::{Access, View, list_directory};

/// The ABI whose rights we request. An older kernel enforces those that it knows.
const REQUESTED_ABI: ABI = ABI::V6;

/// Landlock itself keeps a job from reading another process's memory or environment in `/proc`.
const SPECIAL_FILES: [&str; 4] = ["/proc", "/dev/zero", "/dev/random", "/dev/urandom"];

/// Returns whether this kernel's Landlock can control `right`.
pub fn supports_landlock_right(right: AccessFs) -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(right).is_ok()
}

/// Creates a ruleset that allows reading `view` and writing `job_directory`.
pub(super) fn create_ruleset(view: &View, job_directory: &Path) -> io::Result<OwnedFd> {
    let ruleset = build_ruleset(view, job_directory).map_err(io::Error::other)?;
    Ok(ruleset.ok_or(io::ErrorKind::Unsupported)?)
}

/// Restricts the calling process. It runs in the child, so it makes only a system call.
#[allow(unsafe_code, reason = "the crate's own function would free the ruleset in the child")]
pub(super) fn enforce_ruleset(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: the call takes only numbers.
    check_result(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })
        .map(drop)
}

fn build_ruleset(view: &View, job_directory: &Path) -> Result<Option<OwnedFd>, RulesetError> {
    let mut readable = SPECIAL_FILES.map(PathBuf::from).to_vec();
    let mut listable = Vec::new();
    for (root, &access) in view.rules.iter().filter(|(_, access)| **access != Access::Denied) {
        let denied_paths = view.rules.keys().filter(|path| path.starts_with(root) && *path != root);
        let denied_paths: Vec<_> = denied_paths.map(PathBuf::as_path).collect();
        push_paths_around(root, &denied_paths, &mut readable);
        // An interpreter lists its script's directory to find modules.
        listable.extend((access == Access::Own && !denied_paths.is_empty()).then_some(root));
    }
    let writable = [job_directory, "/dev/null".as_ref()];
    let ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(REQUESTED_ABI))?
        .handle_access(AccessNet::from_all(REQUESTED_ABI))?
        .scope(Scope::from_all(REQUESTED_ABI))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(REQUESTED_ABI)))?
        .add_rules(path_beneath_rules(listable, BitFlags::from(AccessFs::ReadDir)))?
        .add_rules(path_beneath_rules(writable, AccessFs::from_all(REQUESTED_ABI)))?;
    Ok(ruleset.into())
}

/// Appends to `allowed` the fewest paths that cover `path` except `denied_paths`, which lie in it.
fn push_paths_around(path: &Path, denied_paths: &[&Path], allowed: &mut Vec<PathBuf>) {
    if denied_paths.is_empty() {
        allowed.push(path.to_owned());
    } else if !denied_paths.contains(&path) {
        // A rule on a symlink would allow its target, wherever that is.
        for child in list_directory(path).filter(|child| !child.is_symlink()) {
            let denied_in_child =
                denied_paths.iter().copied().filter(|denied| denied.starts_with(&child));
            push_paths_around(&child, &denied_in_child.collect::<Vec<_>>(), allowed);
        }
    }
}
