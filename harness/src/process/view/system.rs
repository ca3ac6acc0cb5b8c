//! The operating system's programs, libraries and configuration.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

/// Where programs and libraries are installed.
pub(super) const INSTALL_DIRECTORIES: [&str; 11] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/opt",
    "/snap",
    "/nix/store",
    "/gnu/store",
];

/// Configuration and package databases that installed tools read.
pub(super) const CONFIGURATION_DIRECTORIES: [&str; 6] = [
    "/etc",
    "/sys/devices/system/cpu",
    "/sys/kernel/mm",
    "/var/lib/gems",
    "/var/lib/ghc",
    "/var/lib/ocaml",
];

/// Entries of `/etc` that are often world-readable although they contain tokens.
const CREDENTIAL_NAMES: [&str; 14] = [
    "apt",
    "cloud",
    "docker",
    "environment",
    "gitlab-runner",
    "kubernetes",
    "ldap",
    "npmrc",
    "pip.conf",
    "profile.d",
    "rancher",
    "secrets",
    "ssh",
    "yum.repos.d",
];

/// Returns whether `path` lies in one of the system's installation directories.
pub fn is_system_path(path: &Path) -> bool {
    INSTALL_DIRECTORIES.iter().any(|directory| path.starts_with(directory))
}

/// Returns the entries of `/etc` that are credentials, or that are not world-readable.
pub(super) fn find_private_configuration() -> Vec<PathBuf> {
    let mut private_paths = CREDENTIAL_NAMES.map(|name| Path::new("/etc").join(name)).to_vec();
    let entries = WalkDir::new("/etc").into_iter().flatten();
    for entry in entries.filter(|entry| !entry.path_is_symlink()) {
        if entry.metadata().is_ok_and(|metadata| metadata.mode() & 0o004 == 0) {
            private_paths.push(entry.into_path());
        }
    }
    private_paths
}
