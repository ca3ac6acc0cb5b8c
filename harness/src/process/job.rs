//! The complete description of one run of an external program.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::layers::Layers;
use super::limits::Limits;
use super::temp_directory::TempDirectory;
use super::view::{self, View};

/// A program, and everything that it is given.
pub struct Job<'a> {
    /// Its absolute path.
    pub program: PathBuf,
    /// Its arguments, without its name.
    pub args: Vec<OsString>,
    /// The only directory in which its writes persist. It is also `HOME` and `TMPDIR`.
    pub directory: &'a TempDirectory,
    /// Where it starts: `directory`, or a subdirectory.
    pub working_directory: PathBuf,
    /// The paths that it can read and execute, besides the system's and the toolchains'.
    pub readable: &'a [PathBuf],
    /// A readable directory that appears writable to it, where the sandbox has namespaces.
    pub overlay: Option<Overlay<'a>>,
    /// Its resource limits.
    pub limits: Limits,
}

/// A copy-on-write mount, which lets a compiler write caches without changing the user's files.
#[derive(Clone, Copy)]
pub struct Overlay<'a> {
    /// The canonical path of the directory that is overlaid.
    pub directory: &'a Path,
    /// The changes that earlier jobs saved.
    pub changes: &'a TempDirectory,
    /// Whether this job's changes are saved, which one job may do. Otherwise they are discarded.
    pub saves_changes: bool,
    /// Whether the job's directory is also mounted inside `directory`, and the job starts there.
    /// A launcher such as `cargo run` searches the ancestors of its working directory.
    pub starts_inside: bool,
}

impl Overlay<'_> {
    /// The subdirectory of `changes` that is the overlay's upper layer.
    pub(super) const UPPER_NAME: &'static str = "upper";

    /// The name under which a job's directory appears inside `directory`.
    pub(super) const NESTED_JOB_NAME: &'static str = ".uscheck-job";

    /// Returns where the job starts, if that is inside `directory`.
    pub(super) fn get_nested_directory(&self) -> Option<PathBuf> {
        self.starts_inside.then(|| self.directory.join(Self::NESTED_JOB_NAME))
    }

    /// Returns whether the job that saved its changes wrote anything, even a file that it removed.
    pub fn was_written(&self) -> bool {
        let upper_layer = self.changes.path().join(Self::UPPER_NAME);
        let modified = upper_layer.metadata().and_then(|metadata| metadata.modified());
        // Copying a subdirectory up preserves the time of its parent.
        modified.is_ok_and(|time| time != std::time::UNIX_EPOCH)
            || view::list_directory(&upper_layer).next().is_some()
    }
}

impl<'a> Job<'a> {
    /// Creates a job that can read only `program`, the system's directories and the toolchains.
    pub fn new<S: AsRef<OsStr>>(
        program: &Path,
        args: &[S],
        directory: &'a TempDirectory,
        limits: Limits,
    ) -> Self {
        Self {
            program: program.to_owned(),
            args: args.iter().map(|arg| arg.as_ref().to_owned()).collect(),
            directory,
            working_directory: directory.path().to_owned(),
            readable: &[],
            overlay: None,
            limits,
        }
    }

    /// Links the user's package caches into the job's `HOME`, for offline builds.
    pub fn link_package_caches(&self) -> io::Result<()> {
        let Some(home) = env::home_dir() else { return Ok(()) };
        for cache in view::PACKAGE_CACHES.iter().filter(|cache| home.join(cache).is_dir()) {
            let link = self.directory.path().join(cache);
            // A parent that exists already may be a symlink to the user's files.
            if link.parent().is_some_and(|parent| fs::create_dir(parent).is_ok()) {
                std::os::unix::fs::symlink(home.join(cache), link)?;
            }
        }
        Ok(())
    }

    /// Returns what it can read outside its own directory.
    pub(super) fn build_view(&self) -> View {
        let paths = self.readable.iter().chain([&self.program]).map(PathBuf::as_path);
        View::new(paths.filter(|path| !path.starts_with(self.directory.path())))
    }

    /// Returns its whole environment. Of ours, only the variables that locate toolchains are kept.
    pub(super) fn build_environment(&self, layers: Layers) -> BTreeMap<&'static str, OsString> {
        // A build tool rebuilds if the path of its package cache changes, so that path is fixed.
        let nested_directory = self.overlay.and_then(|overlay| overlay.get_nested_directory());
        let home = nested_directory.as_deref().filter(|_| layers.namespaces);
        let home = home.unwrap_or(self.directory.path());
        let mut environment = BTreeMap::from([
            ("HOME", home.into()),
            ("TMPDIR", home.into()),
            ("LC_ALL", "C.UTF-8".into()),
            ("USER", "uscheck".into()),
            // The JVM takes its home directory from the password database, not from HOME.
            ("GRADLE_USER_HOME", home.join(".gradle").into()),
            ("MAVEN_OPTS", format!("-Duser.home={}", home.display()).into()),
            // Otherwise a program built on LLVM spends up to a second describing its own crash.
            ("LLVM_DISABLE_SYMBOLIZATION", "1".into()),
        ]);
        environment.extend(view::get_toolchain_variables().iter().cloned());
        environment.extend(self.format_java_options(layers).map(|it| (JAVA_OPTIONS, it.into())));
        environment
    }

    /// Returns the options that keep a JVM, which ignores `TMPDIR`, out of a denied `/tmp`.
    fn format_java_options(&self, layers: Layers) -> Option<String> {
        let home = self.directory.path().display();
        layers.landlock.then(|| format!("'-Djava.io.tmpdir={home}' '-Duser.home={home}'"))
    }

    /// Removes from `output` the line with which a JVM announces our options.
    pub(super) fn remove_java_notice(&self, layers: Layers, output: &mut Vec<u8>) {
        let Some(options) = self.format_java_options(layers) else { return };
        let notice = format!("Picked up {JAVA_OPTIONS}: {options}\n");
        if memchr::memmem::find(output, notice.as_bytes()).is_some() {
            let lines = output.split_inclusive(|&byte| byte == b'\n');
            *output = lines.filter(|line| *line != notice.as_bytes()).flatten().copied().collect();
        }
    }

    /// Starts it on a system for which there is no sandbox.
    #[cfg(not(target_os = "linux"))]
    pub(super) fn spawn_unconfined(
        &self,
        layers: Layers,
        [stdout, stderr]: [io::PipeWriter; 2],
    ) -> io::Result<rustix::process::Pid> {
        use std::os::unix::process::CommandExt;
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.args).current_dir(&self.working_directory).process_group(0);
        command.env_clear().envs(self.build_environment(layers));
        command.stdin(std::process::Stdio::null()).stdout(stdout).stderr(stderr);
        let child =
            command.spawn().map_err(|cause| super::ExecError::wrap(&self.program, cause))?;
        Ok(rustix::process::Pid::from_child(&child))
    }
}

const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
