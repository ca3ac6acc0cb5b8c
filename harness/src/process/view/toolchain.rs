//! The toolchains that the user has installed outside the system's directories.
//!
//! They are found through `PATH` and a fixed list of environment variables. Of an installation
//! prefix, only the subdirectories with conventional names are shared, since a directory such as
//! `~/course` may have both a `bin` and the course's solutions.

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError, RwLock};

use super::system::{self, is_system_path};
use super::{Access, View, is_our_program, list_directory};

/// The directories of downloaded packages, relative to a home directory.
pub const PACKAGE_CACHES: [&str; 2] = [".cargo/registry", ".m2/repository"];

const DEFAULT_SEARCH_DIRECTORIES: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const PROGRAM_DIRECTORY_NAMES: [&str; 3] = ["bin", "sbin", "shims"];

/// The entries that are shared of every installation prefix.
const LIBRARY_NAMES: [&str; 5] = ["include", "lib", "lib32", "lib64", "libexec"];

/// The entries that are also shared of a prefix other than `~` and `~/.local`.
const RESOURCE_NAMES: [&str; 13] = [
    "Cellar",
    "bin",
    "boot",
    "conf",
    "etc",
    "installs",
    "jmods",
    "jre",
    "opt",
    "plugins",
    "pyvenv.cfg",
    "release",
    "share",
];

/// Variables that locate a version manager's data, with their defaults in the home directory.
const DATA_VARIABLES: [(&str, &str); 5] = [
    ("ASDF_DATA_DIR", ".asdf"),
    ("OPAMROOT", ".opam"),
    ("PYENV_ROOT", ".pyenv"),
    ("RBENV_ROOT", ".rbenv"),
    ("RUSTUP_HOME", ".rustup"),
];

/// Variables whose values are lists of directories that a toolchain reads.
const DIRECTORY_VARIABLES: [&str; 20] = [
    "CAML_LD_LIBRARY_PATH",
    "CMAKE_PREFIX_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "DOTNET_ROOT",
    "GOROOT",
    "GRADLE_HOME",
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "LLVM_DIR",
    "MAVEN_HOME",
    "NODE_PATH",
    "OCAMLPATH",
    "OCAML_TOPLEVEL_PATH",
    "OPAM_SWITCH_PREFIX",
    "PERL5LIB",
    "PKG_CONFIG_PATH",
    "PYTHONPATH",
];

/// Variables that are passed unchanged. Most select one of a version manager's installations.
const VERBATIM_VARIABLES: [&str; 5] =
    ["CLASSPATH", "OPAMSWITCH", "PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN"];

/// The paths that every job can read, before anything is denied.
static SHARED_VIEW: LazyLock<RwLock<View>> = LazyLock::new(|| {
    let mut view = View::default();
    for directory in system::INSTALL_DIRECTORIES.iter().chain(&system::CONFIGURATION_DIRECTORIES) {
        view.allow(directory.as_ref(), Access::Shared);
    }
    for directory in list_search_directories() {
        allow_search_directory(&mut view, &directory);
    }
    for (_, directories) in list_directory_variables() {
        directories.iter().for_each(|directory| view.allow(directory, Access::Shared));
    }
    // An entry is a directory, a jar file, or `DIRECTORY/*` for all of its jar files.
    for entry in env::split_paths(&env::var_os("CLASSPATH").unwrap_or_default()) {
        let path = if entry.ends_with("*") { entry.with_file_name("") } else { entry };
        if path.is_absolute() && !contains_user_files(&path) {
            view.allow(&path, Access::Shared);
        }
    }
    if let Some(home) = env::home_dir() {
        PACKAGE_CACHES.iter().for_each(|cache| view.allow(&home.join(cache), Access::Shared));
    }
    view.remove_redundant_entries();
    RwLock::new(view)
});

pub(super) fn clone_shared_view() -> View {
    SHARED_VIEW.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Returns the paths outside the system's directories that every job can read.
pub fn list_toolchain_paths() -> Vec<PathBuf> {
    let view = View::new([]);
    let is_configuration = |path: &Path| {
        system::CONFIGURATION_DIRECTORIES.iter().any(|directory| path.starts_with(directory))
    };
    let is_toolchain = |path: &&PathBuf| !is_system_path(path) && !is_configuration(path);
    view.rules.keys().filter(is_toolchain).filter(|path| view.allows(path)).cloned().collect()
}

/// Lets every later job read the installation and the shared libraries of `program`, which must be
/// trusted: `ldd` may run it.
pub fn allow_tool(program: &Path) {
    static KNOWN_TOOLS: LazyLock<Mutex<HashSet<PathBuf>>> = LazyLock::new(Mutex::default);
    let mut known_tools = KNOWN_TOOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if !known_tools.insert(program.to_owned()) {
        return;
    }
    let Ok(canonical_path) = program.canonicalize() else { return };
    // A distribution's own programs use only the system's libraries.
    if ["/usr/bin", "/usr/lib", "/bin"].iter().any(|prefix| canonical_path.starts_with(prefix)) {
        return;
    }
    let libraries = list_shared_libraries(&canonical_path);
    let mut view = SHARED_VIEW.write().unwrap_or_else(PoisonError::into_inner);
    allow_program(&mut view, program);
    libraries.iter().for_each(|library| view.allow(library, Access::Shared));
}

/// Returns `PATH` and the other variables through which a job finds the shared toolchains.
pub fn get_toolchain_variables() -> &'static [(&'static str, OsString)] {
    static VARIABLES: LazyLock<Vec<(&str, OsString)>> = LazyLock::new(|| {
        let mut lists = list_directory_variables();
        lists.push(("PATH", list_search_directories()));
        lists.extend(env::home_dir().map(|home| ("PYTHONUSERBASE", vec![home.join(".local")])));
        let join = |(name, directories)| Some((name, env::join_paths(directories).ok()?));
        let verbatim = VERBATIM_VARIABLES.map(|name| Some((name, env::var_os(name)?)));
        lists.into_iter().map(join).chain(verbatim).flatten().collect()
    });
    &VARIABLES
}

/// Returns the absolute directories of `PATH`, followed by the default ones.
pub(super) fn list_search_directories() -> Vec<PathBuf> {
    let defaults = DEFAULT_SEARCH_DIRECTORIES.map(PathBuf::from);
    let mut seen = HashSet::new();
    let directories = split_variable("PATH").into_iter().chain(defaults);
    directories.filter(|directory| seen.insert(directory.clone())).collect()
}

/// Returns the existing absolute directories in the variable `name`.
fn split_variable(name: &str) -> Vec<PathBuf> {
    let value = env::var_os(name).unwrap_or_default();
    env::split_paths(&value).filter(|path| path.is_absolute() && path.is_dir()).collect()
}

/// Returns each directory variable that is set, with the directories that are safe to share.
fn list_directory_variables() -> Vec<(&'static str, Vec<PathBuf>)> {
    let data_variables = DATA_VARIABLES.map(|(name, default)| match env::var_os(name) {
        Some(_) => (name, split_variable(name)),
        None => (name, Vec::from_iter(env::home_dir().map(|home| home.join(default)))),
    });
    let mut variables = DIRECTORY_VARIABLES.map(|name| (name, split_variable(name))).to_vec();
    variables.extend(data_variables);
    // `cargo run` puts its target directory, which has the reference, on LD_LIBRARY_PATH.
    let is_cargo_output =
        |path: &Path| path.ancestors().any(|parent| parent.join(".rustc_info.json").exists());
    for (_, directories) in &mut variables {
        directories
            .retain(|path| path.is_dir() && !contains_user_files(path) && !is_cargo_output(path));
    }
    variables.retain(|(_, directories)| !directories.is_empty());
    variables
}

/// Returns whether `directory` contains the home directory or the current directory.
fn contains_user_files(directory: &Path) -> bool {
    let Ok(directory) = directory.canonicalize() else { return false };
    let user_directories = env::home_dir().into_iter().chain(env::current_dir());
    user_directories.flat_map(|path| path.canonicalize()).any(|path| path.starts_with(&directory))
}

fn allow_search_directory(view: &mut View, directory: &Path) {
    // A distribution's own symlinks stay inside the system's directories.
    if ["/usr/bin", "/usr/sbin", "/bin", "/sbin"].iter().any(|name| directory == Path::new(name)) {
        return;
    }
    let is_shared_whole = allow_program_directory(view, directory);
    if !is_shared_whole {
        allow_prefix(view, directory);
    }
    let is_executable = |path: &Path| {
        path.metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    for path in list_directory(directory).filter(|path| !is_our_program(path)) {
        if (!is_shared_whole || path.is_symlink()) && is_executable(&path) {
            allow_program(view, &path);
        }
    }
}

/// Allows `program`, and the installation that it belongs to once symlinks are resolved.
fn allow_program(view: &mut View, program: &Path) {
    if let Ok(canonical_path) = program.canonicalize()
        && let Some(directory) = canonical_path.parent()
        && !view.allows(directory)
    {
        allow_program_directory(view, directory);
    }
    view.allow(program, Access::Shared);
}

/// Allows `directory` and its prefix if it has a name such as `bin`. Returns whether it does.
fn allow_program_directory(view: &mut View, directory: &Path) -> bool {
    let is_conventional = PROGRAM_DIRECTORY_NAMES.iter().any(|name| directory.ends_with(name))
        && !contains_user_files(directory);
    if is_conventional && let Some(prefix) = directory.parent() {
        view.allow(directory, Access::Shared);
        allow_prefix(view, prefix);
    }
    is_conventional
}

fn allow_prefix(view: &mut View, prefix: &Path) {
    let is_personal =
        env::home_dir().is_some_and(|home| prefix == home || prefix == home.join(".local"));
    for path in list_directory(prefix) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // A cross compiler's sysroot is named after its target, such as `x86_64-conda-linux-gnu`.
        let is_resource = RESOURCE_NAMES.contains(&&*name) || name.contains("-linux-gnu");
        if (LIBRARY_NAMES.contains(&&*name) || (is_resource && !is_personal))
            && !contains_user_files(&path)
        {
            view.allow(&path, Access::Shared);
        }
    }
}

/// Returns the libraries that the dynamic loader resolves for `program`, and the loader itself.
fn list_shared_libraries(program: &Path) -> Vec<PathBuf> {
    let mut ldd = Command::new("ldd");
    ldd.arg(program).envs(get_toolchain_variables().iter().cloned());
    let Ok(output) = ldd.output() else { return Vec::new() };
    // A line is `NAME => PATH (ADDRESS)`, or `PATH (ADDRESS)` for the loader.
    let parse_line = |line: &str| {
        let (path, _address) = line.rsplit("=> ").next()?.trim().rsplit_once(" (")?;
        Some(PathBuf::from(path)).filter(|path| path.is_absolute())
    };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(parse_line).collect()
}
