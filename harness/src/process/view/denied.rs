//! The paths that no job can read, even inside a directory that it is allowed.

use std::collections::BTreeSet;
use std::env;
use std::ops::Bound;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::{list_directory, system, toolchain};

/// A submission that could run one of these would need to do no work of its own.
const OUR_PROGRAMS: [&str; 2] = ["uscc", "uscheck"];

/// Files and directories that contain credentials, relative to a home directory.
const CREDENTIALS: [&str; 22] = [
    ".aws",
    ".azure",
    ".bash_history",
    ".cargo/config.toml",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".condarc",
    ".config",
    ".docker",
    ".git-credentials",
    ".gnupg",
    ".gradle/gradle.properties",
    ".kube",
    ".local/share/keyrings",
    ".m2/settings-security.xml",
    ".m2/settings.xml",
    ".mozilla",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".ssh",
    ".zsh_history",
];

/// How far below a shared directory modes are read. Reading every file's would take seconds.
const MAX_PRIVATE_ENTRY_DEPTH: usize = 3;

/// Sets of canonical paths.
pub(super) struct DeniedPaths {
    /// Goldens, rubrics, submissions and results.
    secrets: BTreeSet<PathBuf>,
    credentials: BTreeSet<PathBuf>,
    /// The copies of our programs that are on `PATH` or beside this executable.
    programs: BTreeSet<PathBuf>,
    /// The entries of shared directories that other users cannot read.
    private_entries: BTreeSet<PathBuf>,
}

static DENIED: LazyLock<RwLock<DeniedPaths>> = LazyLock::new(|| {
    let executable = env::current_exe().ok();
    let executable_directory = executable.as_deref().and_then(Path::parent).map(Path::to_owned);
    let directories = toolchain::list_search_directories().into_iter().chain(executable_directory);
    let programs = directories.flat_map(|directory| OUR_PROGRAMS.map(|name| directory.join(name)));
    let programs = programs.chain(executable).filter(|path| path.is_file());

    let mut credentials = system::find_private_configuration();
    let mut secrets = Vec::new();
    if let Some(home) = env::home_dir() {
        credentials.extend(CREDENTIALS.map(|path| home.join(path)));
        secrets.extend(find_our_crates(&home.join(".cargo/registry")));
    }
    if let Some(cargo_home) = env::var_os("CARGO_HOME").map(PathBuf::from) {
        let names = CREDENTIALS.iter().filter_map(|path| path.strip_prefix(".cargo/"));
        credentials.extend(names.map(|name| cargo_home.join(name)));
    }
    RwLock::new(DeniedPaths {
        private_entries: BTreeSet::new(),
        secrets: secrets.iter().flat_map(|path| path.canonicalize()).collect(),
        credentials: credentials.iter().flat_map(|path| path.canonicalize()).collect(),
        programs: programs.flat_map(|path| path.canonicalize()).collect(),
    })
});

impl DeniedPaths {
    /// Returns whether the canonical `path` is denied, or lies in a denied directory.
    pub(super) fn contains(&self, path: &Path) -> bool {
        let sets = [&self.secrets, &self.credentials, &self.programs];
        path.ancestors().any(|ancestor| sets.iter().any(|set| set.contains(ancestor)))
    }

    /// Returns the secrets and credentials strictly below `root`.
    pub(super) fn list_secrets_below(&self, root: &Path) -> impl Iterator<Item = &PathBuf> {
        list_below(&self.secrets, root).chain(list_below(&self.credentials, root))
    }

    /// Returns the paths strictly below `root` that are denied unless a job names their tree.
    pub(super) fn list_unshared_below(&self, root: &Path) -> impl Iterator<Item = &PathBuf> {
        list_below(&self.programs, root).chain(list_below(&self.private_entries, root))
    }
}

fn list_below<'a>(set: &'a BTreeSet<PathBuf>, root: &Path) -> impl Iterator<Item = &'a PathBuf> {
    let following = set.range::<Path, _>((Bound::Excluded(root), Bound::Unbounded));
    following.take_while(move |path| path.starts_with(root))
}

pub(super) fn read_denied_paths() -> RwLockReadGuard<'static, DeniedPaths> {
    DENIED.read().unwrap_or_else(PoisonError::into_inner)
}

/// Denies every later job access to a file or directory.
pub fn deny_path(path: &Path) {
    DENIED.write().unwrap_or_else(PoisonError::into_inner).secrets.extend(path.canonicalize());
}

/// Searches every shared directory and `toolchain_directories` for copies of `uscc` and
/// `uscheck`, and denies them. Also denies the credentials in `toolchain_directories`, and the
/// private entries of shared directories.
pub fn deny_installed_copies(toolchain_directories: &[PathBuf]) {
    let shared_view = super::View::new([]);
    let shared_roots = shared_view.rules.keys().filter(|path| shared_view.allows(path));
    shared_roots.par_bridge().for_each(|root| {
        // In a tree that is private as a whole, or that a package manager unpacked, modes say nothing.
        let is_cache = toolchain::PACKAGE_CACHES.iter().any(|cache| root.ends_with(cache));
        scan_tree(root, !is_cache && !is_private(root));
    });
    toolchain_directories.iter().for_each(|root| scan_tree(root, false));
    // Each may be a home directory, or a directory such as `.m2` inside one.
    for directory in toolchain_directories.iter().flat_map(|path| path.canonicalize()) {
        for home in directory.ancestors().take(2) {
            let credentials = CREDENTIALS.iter().map(|path| home.join(path));
            credentials
                .filter(|path| path.starts_with(&directory))
                .for_each(|path| deny_path(&path));
        }
    }
}

fn scan_tree(root: &Path, denies_private_entries: bool) {
    // These have a hundred thousand files, and no program.
    let is_bulk_data = |entry: &walkdir::DirEntry| {
        entry.file_type().is_dir()
            && (entry.file_name() == "__pycache__" || entry.path().ends_with("share/doc/rust"))
    };
    for entry in WalkDir::new(root).into_iter().filter_entry(|it| !is_bulk_data(it)).flatten() {
        let path = entry.path();
        if is_our_program(entry.file_name().as_ref()) && path.is_file() {
            deny_path(path);
        } else if denies_private_entries
            && entry.depth() <= MAX_PRIVATE_ENTRY_DEPTH
            && !entry.path_is_symlink()
            && is_private(path)
        {
            let mut denied = DENIED.write().unwrap_or_else(PoisonError::into_inner);
            denied.private_entries.insert(path.to_owned());
        }
    }
}

fn is_private(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o005 == 0)
}

/// Returns whether the last component of `path` is the name of one of our programs.
pub fn is_our_program(path: &Path) -> bool {
    path.file_name().is_some_and(|name| OUR_PROGRAMS.iter().any(|ours| name == *ours))
}

/// Returns whether the canonical `path` is denied to every job.
pub fn is_denied(path: &Path) -> bool {
    read_denied_paths().contains(path)
}

/// Returns the paths whose contents would let a submission earn points that it does not deserve.
pub fn list_secrets() -> Vec<PathBuf> {
    let denied = read_denied_paths();
    denied.secrets.union(&denied.programs).cloned().collect()
}

/// Returns the archives and sources of our own crates in a Cargo registry cache.
fn find_our_crates(registry: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let indexes = ["cache", "src"].map(|kind| list_directory(&registry.join(kind)));
    let crates = indexes.into_iter().flatten().flat_map(|index| list_directory(&index));
    crates.filter(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.split_once('-').is_some_and(|(name, _)| OUR_PROGRAMS.contains(&name))
    })
}
