//! A reusable set of namespaces, in which one job runs at a time.
//!
//! Creating namespaces and mounting a view takes longer than compiling a test, so idle containers
//! are pooled. A container's init process is `cat`, reading a pipe from us. When it exits, which it
//! does even if we are killed, the kernel kills every process in the container.

use std::collections::HashSet;
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{Pid, PidfdFlags, Signal, WaitOptions};
use rustix::thread::{CapabilitySet, ThreadNameSpaceType};

use super::identity::{register_spare_user, retain_capabilities};
use super::launch::{Command, Namespaces, check_result, to_c_string};
use super::mount::apply_operations;
use super::mount_plan::plan_container_mounts;
use crate::process::layers::Layers;
use crate::process::session::list_processes;
use crate::process::view::View;

/// How long to wait for a killed container's processes to exit.
const EXIT_TIMEOUT: Timespec = Timespec { tv_sec: 10, tv_nsec: 0 };

/// The idle containers, least recently used first.
static IDLE_CONTAINERS: Mutex<Vec<Container>> = Mutex::new(Vec::new());

/// The init process of every container.
static INIT_PROCESSES: LazyLock<Mutex<HashSet<Pid>>> = LazyLock::new(Mutex::default);

/// Namespaces that enforce one view. Dropping it kills the processes inside.
pub struct Container {
    view: View,
    namespace_types: ThreadNameSpaceType,
    init: Pid,
    init_pidfd: OwnedFd,
    _init_input: PipeWriter,
}

impl Container {
    /// Takes an idle container for `view`, or creates one.
    pub(super) fn acquire(view: &View, layers: Layers) -> io::Result<Self> {
        use ThreadNameSpaceType as Type;
        let mut types = Type::MOUNT | Type::PROCESS_ID | Type::NETWORK;
        types |= Type::INTER_PROCESS_COMMUNICATION | Type::HOST_NAME_AND_NIS_DOMAIN_NAME;
        // Root needs no user namespace, and a spare user would not be mapped in one.
        types.set(Type::USER, !layers.user);
        let account_files = if layers.user { register_spare_user()? } else { Vec::new() };
        let matches = |idle: &Self| idle.namespace_types == types && idle.view == *view;
        let idle_container = {
            let mut idle = lock(&IDLE_CONTAINERS);
            idle.iter().rposition(matches).map(|index| idle.remove(index))
        };
        idle_container.map_or_else(|| Self::create(view, types, &account_files), Ok)
    }

    /// Returns it to the pool, or destroys it if its job left a process behind.
    pub fn release(self) {
        // One listing could miss a process that forks just as the process ids wrap around.
        let is_idle = || list_processes(&self.get_proc_directory()).eq([Pid::INIT]);
        if !(is_idle() && is_idle()) {
            return;
        }
        static CAPACITY: LazyLock<usize> =
            LazyLock::new(|| 4 * std::thread::available_parallelism().map_or(1, usize::from));
        let _evicted = {
            let mut idle = lock(&IDLE_CONTAINERS);
            idle.push(self);
            (idle.len() > *CAPACITY).then(|| idle.remove(0))
        };
    }

    pub(super) fn get_namespaces(&self) -> Namespaces<'_> {
        Namespaces::Enter(self.init_pidfd.as_fd(), self.namespace_types)
    }

    /// Returns the directory in `/proc` of each process other than init.
    pub fn list_proc_directories(&self) -> Vec<PathBuf> {
        let proc_directory = self.get_proc_directory();
        let processes = list_processes(&proc_directory).filter(|process| !process.is_init());
        processes.map(|process| proc_directory.join(process.to_string())).collect()
    }

    fn get_proc_directory(&self) -> PathBuf {
        format!("/proc/{}/root/proc", self.init).into()
    }

    fn create(
        view: &View,
        namespace_types: ThreadNameSpaceType,
        account_files: &[(PathBuf, &str)],
    ) -> io::Result<Self> {
        static CAT: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
            let cat = which::which_in("cat", Some("/usr/bin:/bin"), "/");
            cat.or_else(|_| which::which("cat")).ok()
        });
        let mounts = plan_container_mounts(view, account_files)?;
        let [user_map, group_map] =
            [rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw()]
                .map(|id| format!("{id} {id} 1"));
        let (input, _init_input) = io::pipe()?;
        let output = OwnedFd::from(File::create("/dev/null")?);
        let command = Command {
            argv: vec![to_c_string(CAT.as_ref().ok_or(io::ErrorKind::NotFound)?)?],
            envp: Vec::new(),
            streams: [input.into(), output.try_clone()?, output],
            inherited: None,
        };
        let (init, _) = command.spawn(Namespaces::Create(namespace_types), &|| {
            rustix::process::setsid()?;
            if namespace_types.contains(ThreadNameSpaceType::USER) {
                write_file(c"/proc/self/setgroups", "deny")?;
                write_file(c"/proc/self/uid_map", &user_map)?;
                write_file(c"/proc/self/gid_map", &group_map)?;
            }
            rustix::process::umask(Mode::empty());
            apply_operations(&mounts)?;
            rustix::system::sethostname(b"localhost")?;
            enable_loopback()?;
            reap_orphans_automatically();
            // A capability that jobs lack keeps them from tracing init or entering its mounts.
            retain_capabilities(CapabilitySet::NET_ADMIN)?;
            Ok(None)
        })?;
        let init_pidfd = rustix::process::pidfd_open(init, PidfdFlags::empty())?;
        lock(&INIT_PROCESSES).insert(init);
        let container = Self { view: view.clone(), namespace_types, init, init_pidfd, _init_input };
        // The limits could not be enforced if its processes could not be listed.
        std::fs::read_dir(container.get_proc_directory())?;
        Ok(container)
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        lock(&INIT_PROCESSES).remove(&self.init);
        _ = rustix::process::kill_process(self.init, Signal::KILL);
        let mut polled = [PollFd::new(&self.init_pidfd, PollFlags::IN)];
        _ = rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, Some(&EXIT_TIMEOUT)));
        _ = rustix::process::waitpid(Some(self.init), WaitOptions::NOHANG);
    }
}

/// Kills the processes in every container.
pub fn kill_containers() {
    lock(&INIT_PROCESSES)
        .iter()
        .for_each(|&init| _ = rustix::process::kill_process(init, Signal::KILL));
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn write_file(path: &CStr, text: &str) -> io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, text.as_bytes())?;
    Ok(())
}

#[allow(unsafe_code, reason = "rustix cannot set an interface's flags")]
fn enable_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeros is a valid `ifreq`, and the command reads one.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request)
    };
    check_result(result.into()).map(drop)
}

/// Makes the kernel reap this process's children. The setting survives `execve`.
#[allow(unsafe_code, reason = "the OS offers no other way to set a disposition")]
fn reap_orphans_automatically() {
    // SAFETY: the call takes only numbers, and the child has its own dispositions.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
}
