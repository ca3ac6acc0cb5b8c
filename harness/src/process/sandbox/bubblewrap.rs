//! Enforces a view with bubblewrap, where we may not create namespaces but `bwrap` may.

use std::ffi::OsString;
use std::io;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::mount_plan::list_private_directories;
use crate::process::job::Job;
use crate::process::view::{Access, PathComponent, View};

/// Returns the command line that precedes the program of `job`. `bwrap` reads the seccomp filter
/// from `filter_descriptor`.
pub(super) fn build_command_prefix(
    job: &Job,
    view: &View,
    filter_descriptor: Option<RawFd>,
) -> io::Result<Vec<OsString>> {
    static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| which::which("bwrap").ok());
    let mut words = vec![PROGRAM.clone().ok_or(io::ErrorKind::NotFound)?.into_os_string()];
    let mut add_option = |option: &str, paths: &[&Path]| {
        words.extend(option.split(' ').map(OsString::from));
        words.extend(paths.iter().map(OsString::from));
    };
    add_option("--unshare-all --hostname localhost --die-with-parent --cap-drop ALL", &[]);
    add_option("--proc /proc --remount-ro /proc --dev /dev", &[]);
    if let Some(descriptor) = filter_descriptor {
        add_option(&format!("--seccomp {descriptor}"), &[]);
    }
    // These are in the job's directory so that they count toward its disk limit.
    for directory in list_private_directories(view) {
        let source = tempfile::Builder::new().prefix(".mount-").tempdir_in(job.directory.path())?;
        add_option("--bind", &[&source.keep(), &directory]);
    }
    let mut masked_directories = Vec::new();
    for (path, access) in view.rules.iter().filter(|(path, _)| path.exists()) {
        match access {
            Access::Shared | Access::Own => add_option("--ro-bind", &[path, path]),
            Access::Denied if path.is_dir() => {
                add_option("--tmpfs", &[path]);
                masked_directories.push(path);
            }
            Access::Denied => add_option("--ro-bind /dev/null", &[path]),
        }
    }
    for (path, component) in &view.components {
        match component {
            PathComponent::Directory => add_option("--dir", &[path]),
            PathComponent::Symlink(target) => add_option("--symlink", &[target, path]),
        }
    }
    add_option("--bind", &[job.directory.path(), job.directory.path()]);
    masked_directories.iter().for_each(|directory| add_option("--remount-ro", &[directory]));
    add_option("--remount-ro / --remount-ro /dev --chdir", &[&job.working_directory]);
    add_option("--", &[]);
    Ok(words)
}
