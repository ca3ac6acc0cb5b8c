//! The layers of the sandbox, and what is left open when some are missing.

use std::path::PathBuf;
use std::{env, fmt};

use super::view;

/// The mechanisms that confine a job. At most one of the first three is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layers {
    /// Linux namespaces give the job its own file system, processes and network.
    pub namespaces: bool,
    /// Where we cannot create namespaces but `bwrap` can, it does the same.
    pub bubblewrap: bool,
    /// Without namespaces, Landlock restricts the files that the job can open.
    pub landlock: bool,
    /// A seccomp filter refuses the system calls that would escape the other layers.
    pub seccomp: bool,
    /// Root runs each job as a separate user.
    pub user: bool,
    /// Under Landlock with no separate user, we check each signal and each change of metadata.
    pub broker: bool,
}

impl Layers {
    /// No confinement except the resource limits.
    pub const NONE: Self = Self {
        namespaces: false,
        bubblewrap: false,
        landlock: false,
        seccomp: false,
        user: false,
        broker: false,
    };

    /// Returns the layers that `USCHECK_SANDBOX_WITHOUT` does not name.
    pub(super) fn read_enabled() -> Self {
        Self::exclude_names(&env::var("USCHECK_SANDBOX_WITHOUT").unwrap_or_default())
    }

    /// Returns the layers that are not in a comma-separated list, in which `all` names every one.
    pub(super) fn exclude_names(list: &str) -> Self {
        let is_kept = |layer| !list.split(',').any(|name| [layer, "all"].contains(&name.trim()));
        Self {
            namespaces: is_kept("namespaces"),
            bubblewrap: is_kept("bubblewrap"),
            landlock: is_kept("landlock"),
            seccomp: is_kept("seccomp"),
            user: is_kept("user"),
            broker: is_kept("broker"),
        }
    }

    /// Returns whether concurrent jobs can neither read each other's files nor exhaust each
    /// other's process limit.
    pub fn isolates_jobs(self) -> bool {
        self.has_namespaces() || (self.landlock && self.user)
    }

    /// Returns whether a job has a private `/tmp`, `/dev/shm` and loopback interface.
    pub(super) fn has_namespaces(self) -> bool {
        self.namespaces || self.bubblewrap
    }

    pub(super) fn confines_files(self) -> bool {
        self.has_namespaces() || self.landlock
    }

    /// Describes each way in which a job that is given `readable` could cheat or do harm.
    pub fn list_gaps(self, readable: &[PathBuf]) -> Vec<String> {
        const NO_FILE_LAYER: &str = "there are no namespaces, no Landlock and no bubblewrap";
        let mut gaps = Vec::new();
        if !self.seccomp && !self.has_namespaces() {
            let gap = "it could use the network and leave processes behind: \
                       there are no namespaces, no seccomp and no bubblewrap";
            gaps.push(gap.to_owned());
        }
        if self.landlock && !self.user && !self.broker {
            let gap = "it could change the modes and times of your files, and signal your \
                       processes: there are no namespaces and no seccomp notifications";
            gaps.push(gap.to_owned());
        }
        if self.confines_files() {
            return gaps;
        } else if !self.user {
            gaps.push(format!("it could read and change your files: {NO_FILE_LAYER}"));
            return gaps;
        }
        for path in view::list_secrets().iter().filter(|path| view::is_world_readable(path)) {
            let path = path.display();
            gaps.push(format!("it could read {path}: {NO_FILE_LAYER}, so try chmod o-rwx on it"));
        }
        for path in readable.iter().filter(|path| !view::is_world_readable(path)) {
            let path = path.display();
            gaps.push(format!(
                "it would need root's rights to read {path}: open that to all users"
            ));
        }
        gaps
    }

    /// Describes each difference from an ordinary environment, and each leak, that is too small to
    /// stop grading.
    pub fn list_limitations(self) -> Vec<&'static str> {
        let is_shared = !self.has_namespaces();
        let limitations = [
            (self.landlock, "a job has no private /tmp or /dev/shm, and can write only to $TMPDIR"),
            (self.landlock, "a job can test whether any path exists, and read its metadata"),
            (
                self.landlock && !supports_landlock_rename(),
                "a job cannot rename or link a file into another directory (Landlock ABI 1)",
            ),
            (!self.confines_files(), "jobs share /tmp and /dev/shm, and read world-readable files"),
            (self.landlock && self.user, "a job can set the times of any file to the present"),
            (!self.namespaces && self.seccomp, "setsid has no effect in a job"),
            (is_shared && self.seccomp, "a job has no loopback interface, which Gradle needs"),
            (is_shared, "a job can list this machine's processes and their arguments"),
            (!self.namespaces, "a compiler cannot write in its own directory while it is tested"),
            (self.bubblewrap, "a crash is reported as an exit status of 128 plus the signal"),
            (!self.seccomp, "a job can hold memory that is not measured: there is no seccomp"),
        ];
        limitations.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect()
    }
}

fn supports_landlock_rename() -> bool {
    cfg_select! {
        target_os = "linux" => super::sandbox::supports_landlock_right(landlock::AccessFs::Refer),
        _ => false,
    }
}

impl fmt::Display for Layers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layers = [
            (self.namespaces, "namespaces"),
            (self.bubblewrap, "bubblewrap"),
            (self.landlock, "Landlock"),
            (self.seccomp, "seccomp"),
            (self.user, "a separate user"),
            (self.broker, "a system call broker"),
            (true, "resource limits"),
        ];
        let names = layers.into_iter().filter_map(|(is_used, name)| is_used.then_some(name));
        f.write_str(&names.collect::<Vec<_>>().join(", "))
    }
}
