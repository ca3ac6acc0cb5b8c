//! Plans the mounts that enforce a view.
//!
//! A container's file system is built once: a read-only tree that has the view's paths and nothing
//! else. Each job then copies it, and adds its own directory and fresh private ones.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fs, io};

use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use rustix::fs::Mode;
use rustix::mount::MountPropagationFlags;

use super::launch::to_c_string;
use super::mount::MountOperation;
use crate::process::cleanup::get_root_directory;
use crate::process::job::{Job, Overlay};
use crate::process::layers::Layers;
use crate::process::view::{Access, PathComponent, View};

/// Contains the next three. It is covered before the job starts.
const SETUP_DIRECTORY: &str = "/.sandbox";
/// Where the host's directory of all job directories is mounted.
const JOBS_DIRECTORY: &str = "/.sandbox/jobs";
/// Where each job mounts the tmpfs that holds its private directories.
const PRIVATE_DIRECTORY: &str = "/.sandbox/private";
const EMPTY_DIRECTORY: &str = "/.sandbox/empty";

const TERMINALS_DIRECTORY: &str = "/dev/pts";
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const DEVICE_SYMLINKS: [(&str, &str); 5] = [
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// Returns the directories that are empty and writable for each job, parents first. The home
/// directory is one because some runtimes find it in the password database.
pub(super) fn list_private_directories(view: &View) -> BTreeSet<PathBuf> {
    let home = env::home_dir().filter(|_| !rustix::process::geteuid().is_root());
    let home = home.and_then(|path| path.canonicalize().ok()).filter(|path| path != "/");
    let directories = ["/dev/shm", "/tmp", "/var/tmp"].map(PathBuf::from).into_iter().chain(home);
    directories.filter(|directory| !view.allows(directory)).collect()
}

/// Returns the operations that replace a new mount namespace's root with `view`. Each pair in
/// `replaced_files` is a file, and the path at which it is mounted.
pub(super) fn plan_container_mounts(
    view: &View,
    replaced_files: &[(PathBuf, &str)],
) -> io::Result<Vec<MountOperation>> {
    let root_directory = get_root_directory()?;
    let new_root = root_directory.join("container");
    fs::create_dir_all(&new_root)?;
    let in_new_root = |path: &Path| new_root.join(path.strip_prefix("/").unwrap_or(path));
    // A path inside an allowed tree exists already, and creating one there would change the host.
    let create_directories = |plan: &mut Plan, path: &Path| {
        let missing: Vec<_> = path.ancestors().filter(|ancestor| !view.allows(ancestor)).collect();
        missing.iter().rev().try_for_each(|path| plan.create_directory(in_new_root(path), 0o755))
    };
    let create_parents = |plan: &mut Plan, path: &Path| {
        path.parent().map_or(Ok(()), |parent| create_directories(plan, parent))
    };

    let mut plan = Plan::default();
    plan.set_propagation("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    plan.mount(c"tmpfs", &new_root, "mode=755")?;
    // An allowed directory may contain the new root, which must not be copied into itself.
    plan.set_propagation(&new_root, MountPropagationFlags::UNBINDABLE)?;
    for (path, access) in view.rules.iter().filter(|(path, _)| path.exists()) {
        create_parents(&mut plan, path)?;
        match access {
            Access::Shared | Access::Own => plan.attach(path, in_new_root(path), path.is_dir())?,
            Access::Denied if path.is_dir() => {
                plan.mount(c"tmpfs", in_new_root(path), "mode=755")?
            }
            // On a `nodev` mount, opening a device fails with `EACCES`.
            Access::Denied => plan.bind("/dev/null", in_new_root(path))?,
        }
    }
    for (source, target) in replaced_files {
        if let Ok(target) = Path::new(target).canonicalize()
            && view.allows(&target)
        {
            plan.bind(source, in_new_root(&target))?;
        }
    }
    let fixed = ["/proc", TERMINALS_DIRECTORY, JOBS_DIRECTORY, PRIVATE_DIRECTORY, EMPTY_DIRECTORY]
        .map(PathBuf::from);
    for path in list_private_directories(view).into_iter().chain(fixed) {
        create_directories(&mut plan, &path)?;
    }
    create_directories(&mut plan, root_directory)?;
    for (path, component) in &view.components {
        create_parents(&mut plan, path)?;
        match component {
            PathComponent::Directory => plan.create_directory(in_new_root(path), 0o755)?,
            PathComponent::Symlink(target) => plan.create_symlink(target, in_new_root(path))?,
        }
    }
    for (path, target) in DEVICE_SYMLINKS {
        plan.create_symlink(target, in_new_root(path.as_ref()))?;
    }
    for device in DEVICES {
        plan.attach(device, in_new_root(device.as_ref()), false)?;
    }
    plan.mount(
        c"devpts",
        in_new_root(TERMINALS_DIRECTORY.as_ref()),
        "newinstance,ptmxmode=666,max=16",
    )?;
    plan.mount(c"proc", in_new_root("/proc".as_ref()), "")?;
    plan.change_attributes(&new_root, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV, 0)?;
    for device in DEVICES.into_iter().chain([TERMINALS_DIRECTORY]) {
        plan.change_attributes(in_new_root(device.as_ref()), 0, MOUNT_ATTR_NODEV)?;
    }
    plan.bind(root_directory, in_new_root(JOBS_DIRECTORY.as_ref()))?;
    plan.0.push(MountOperation::PivotRoot(to_c_string(&new_root)?));
    plan.set_propagation("/", MountPropagationFlags::PRIVATE)?;
    Ok(plan.0)
}

/// Returns the operations that turn a copy of the container's mounts into those of `job`, and
/// enter its working directory.
pub(super) fn plan_job_mounts(
    job: &Job,
    view: &View,
    layers: Layers,
) -> io::Result<Vec<MountOperation>> {
    let mut plan = Plan::default();
    let size = job.limits.disk_bytes.min(job.limits.memory_bytes);
    let options = format!("mode=755,size={size},nr_inodes={}", size / 4096 + 64);
    plan.mount(c"tmpfs", PRIVATE_DIRECTORY, options)?;
    if let Some(overlay) = &job.overlay {
        plan.0.push(MountOperation::Attempt(plan_overlay(job, overlay, view, layers)?.0));
    }
    let mut private_directories = list_private_directories(view);
    private_directories.insert(get_root_directory()?.to_owned());
    for (index, directory) in private_directories.iter().enumerate() {
        let replacement = Path::new(PRIVATE_DIRECTORY).join(index.to_string());
        plan.create_directory(&replacement, 0o1777)?;
        let paths = view.rules.keys().chain(view.components.keys()).chain(&private_directories);
        let names = paths.filter_map(|path| path.strip_prefix(directory).ok()?.iter().next());
        for name in names.collect::<BTreeSet<_>>() {
            let (path, new_path) = (directory.join(name), replacement.join(name));
            match view.components.get(&path) {
                Some(PathComponent::Symlink(target)) => plan.create_symlink(target, new_path)?,
                _ => plan.attach(&path, new_path, path.is_dir())?,
            }
        }
        plan.bind(&replacement, directory)?;
    }
    plan.attach(locate_in_jobs_directory(job.directory.path()), job.directory.path(), true)?;
    plan.bind(EMPTY_DIRECTORY, SETUP_DIRECTORY)?;
    plan.0.push(MountOperation::ChangeDirectory(to_c_string(&job.working_directory)?));
    if let Some(directory) = job.overlay.and_then(|overlay| overlay.get_nested_directory()) {
        let change_directory = MountOperation::ChangeDirectory(to_c_string(directory)?);
        plan.0.push(MountOperation::Attempt(vec![change_directory]));
    }
    Ok(plan.0)
}

/// Plans an overlay. Only its last operation makes it visible, so that a kernel which refuses it
/// leaves the directory read-only.
fn plan_overlay(job: &Job, overlay: &Overlay, view: &View, layers: Layers) -> io::Result<Plan> {
    let mut plan = Plan::default();
    let saved_changes = locate_in_jobs_directory(overlay.changes.path());
    let mut lower_layers = vec![escape_overlay_path(overlay.directory)];
    let upper_parent = if overlay.saves_changes {
        let upper_layer = overlay.changes.path().join(Overlay::UPPER_NAME);
        fs::create_dir(&upper_layer)?;
        fs::File::open(&upper_layer)?.set_modified(UNIX_EPOCH)?;
        saved_changes
    } else {
        lower_layers.insert(0, escape_overlay_path(&saved_changes.join(Overlay::UPPER_NAME)));
        PathBuf::from(PRIVATE_DIRECTORY)
    };
    let (upper, work) = (upper_parent.join(Overlay::UPPER_NAME), upper_parent.join("work"));
    let merged = Path::new(PRIVATE_DIRECTORY).join("merged");
    for directory in [&upper, &work, &merged] {
        plan.create_directory(directory, 0o755)?;
    }
    // Without `volatile`, unmounting would synchronize the upper layer's whole file system.
    let attributes = if layers.user { "" } else { "userxattr," };
    let (upper, work) = (upper.display(), work.display());
    let prefix = format!("{attributes}volatile,upperdir={upper},workdir={work},lowerdir=");
    let options = [prefix.into_bytes(), lower_layers.join(&b':')].concat();
    plan.mount(c"overlay", &merged, OsStr::from_bytes(&options))?;
    // An overlay does not include the mounts below its lower layer, which mask the denied paths.
    for (path, _) in view.rules.iter().filter(|(path, _)| path.exists()) {
        if let Ok(relative_path) = path.strip_prefix(overlay.directory)
            && path != overlay.directory
        {
            plan.bind(path, merged.join(relative_path))?;
        }
    }
    if overlay.starts_inside {
        let job_directory = locate_in_jobs_directory(job.directory.path());
        plan.attach(job_directory, merged.join(Overlay::NESTED_JOB_NAME), true)?;
    }
    plan.bind(&merged, overlay.directory)?;
    Ok(plan)
}

fn locate_in_jobs_directory(temp_directory: &Path) -> PathBuf {
    Path::new(JOBS_DIRECTORY).join(temp_directory.file_name().unwrap_or_default())
}

fn escape_overlay_path(path: &Path) -> Vec<u8> {
    let escape = |&byte: &u8| b"\\,:".contains(&byte).then_some(b'\\').into_iter().chain([byte]);
    path.as_os_str().as_bytes().iter().flat_map(escape).collect()
}

/// A list of operations under construction.
#[derive(Default)]
struct Plan(Vec<MountOperation>);

impl Plan {
    fn create_directory(&mut self, path: impl AsRef<OsStr>, mode: u32) -> io::Result<()> {
        self.0.push(MountOperation::CreateDirectory(to_c_string(path)?, Mode::from_raw_mode(mode)));
        Ok(())
    }

    fn create_symlink(&mut self, target: impl AsRef<OsStr>, path: PathBuf) -> io::Result<()> {
        let (target, path) = (to_c_string(target)?, to_c_string(path)?);
        self.0.push(MountOperation::CreateSymlink { target, path });
        Ok(())
    }

    fn bind(&mut self, source: impl AsRef<OsStr>, target: impl AsRef<OsStr>) -> io::Result<()> {
        let (source, target) = (to_c_string(source)?, to_c_string(target)?);
        self.0.push(MountOperation::Bind { source, target });
        Ok(())
    }

    /// Creates a mount point at `target`, and binds `source` to it.
    fn attach(
        &mut self,
        source: impl AsRef<OsStr>,
        target: impl AsRef<OsStr>,
        is_directory: bool,
    ) -> io::Result<()> {
        match is_directory {
            true => self.create_directory(&target, 0o755)?,
            false => self.0.push(MountOperation::CreateFile(to_c_string(&target)?)),
        }
        self.bind(source, target)
    }

    fn mount(
        &mut self,
        kind: &'static CStr,
        target: impl AsRef<OsStr>,
        options: impl AsRef<OsStr>,
    ) -> io::Result<()> {
        let (target, options): (CString, _) = (to_c_string(target)?, to_c_string(options)?);
        self.0.push(MountOperation::Mount { kind, target, options });
        Ok(())
    }

    fn set_propagation(
        &mut self,
        target: impl AsRef<OsStr>,
        flags: MountPropagationFlags,
    ) -> io::Result<()> {
        self.0.push(MountOperation::SetPropagation(to_c_string(target)?, flags));
        Ok(())
    }

    fn change_attributes(
        &mut self,
        target: impl AsRef<OsStr>,
        set: u64,
        clear: u64,
    ) -> io::Result<()> {
        self.0.push(MountOperation::ChangeAttributes { target: to_c_string(target)?, set, clear });
        Ok(())
    }
}
