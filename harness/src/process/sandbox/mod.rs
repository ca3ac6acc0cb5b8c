//! The sandbox on Linux: its possible layers, and starting a job inside them.
//!
//! Everything that allocates is prepared in the parent. The child then makes only system calls to
//! confine itself, and executes the program.

mod broker;
mod bubblewrap;
mod container;
mod filter;
mod identity;
mod landlock_rules;
mod launch;
mod mount;
mod mount_plan;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, PipeWriter, Write};
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::fs::Mode;
use rustix::process::{Pid, Resource, Rlimit, Signal};
use rustix::thread::ThreadNameSpaceType;

use super::job::Job;
use super::layers::Layers;
use super::limits::Limits;
use super::view::View;
pub(super) use broker::Broker;
pub(super) use container::{Container, kill_containers};
use filter::Filter;
use identity::Identity;
pub(super) use identity::get_spare_group;
pub(super) use landlock_rules::supports_landlock_right;
use launch::{Command, Namespaces, to_c_string};
use mount::MountOperation;

/// Returns the combinations of the `enabled` layers to try, the best first.
pub(super) fn list_candidates(enabled: Layers) -> impl Iterator<Item = Layers> {
    // Orphans become our children, so that we can wait for the last process of a job.
    _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    let allows_user = enabled.user && rustix::process::geteuid().is_root();
    let (none, user) = (Layers::NONE, Layers { user: true, ..Layers::NONE });
    let combinations = [
        (enabled.namespaces && allows_user, Layers { namespaces: true, ..user }),
        (enabled.namespaces, Layers { namespaces: true, ..none }),
        (enabled.bubblewrap, Layers { bubblewrap: true, ..none }),
        (enabled.landlock && allows_user, Layers { landlock: true, ..user }),
        (enabled.landlock && enabled.broker, Layers { landlock: true, broker: true, ..none }),
        (enabled.landlock, Layers { landlock: true, ..none }),
        (allows_user, user),
        (true, none),
    ];
    let combinations = combinations.into_iter().filter(|(is_enabled, _)| *is_enabled);
    combinations
        .flat_map(|(_, layers)| [true, false].map(|seccomp| Layers { seccomp, ..layers }))
        .filter(move |layers| if layers.seccomp { enabled.seccomp } else { !layers.broker })
}

/// Starts `job`. Returns its first process, and its container and broker if `layers` has them.
pub(super) fn spawn_job(
    job: &Job,
    layers: Layers,
    streams: [PipeWriter; 2],
) -> io::Result<(Pid, Option<Container>, Option<Broker>)> {
    let view = job.build_view();
    let filter = layers.seccomp.then(|| Filter::for_layers(layers)).transpose()?;
    let bubblewrap_filter = filter.as_deref().filter(|_| layers.bubblewrap);
    let command = build_command(job, &view, layers, bubblewrap_filter, streams)?;
    let container = layers.namespaces.then(|| Container::acquire(&view, layers)).transpose()?;
    let mounts = match layers.namespaces {
        true => mount_plan::plan_job_mounts(job, &view, layers)?,
        false => vec![MountOperation::ChangeDirectory(to_c_string(&job.working_directory)?)],
    };
    let create_ruleset = || landlock_rules::create_ruleset(&view, job.directory.path());
    let ruleset = layers.landlock.then(create_ruleset).transpose()?;
    let identity = Identity::prepare(job, &view, layers)?;
    let kernel_limits = compute_kernel_limits(job.limits, layers);

    let our_namespaces = Namespaces::Create(ThreadNameSpaceType::empty());
    let namespaces = container.as_ref().map_or(our_namespaces, Container::get_namespaces);
    let (leader, listener) = command.spawn(namespaces, &|| {
        match layers.namespaces {
            true => rustix::process::setpgid(None, None)?,
            false => _ = rustix::process::setsid()?,
        }
        disable_address_randomization();
        rustix::process::umask(Mode::empty());
        mount::apply_operations(&mounts)?;
        rustix::process::umask(Mode::WGRP | Mode::WOTH);
        // `bwrap` needs its privileges, and drops them and installs the filter itself.
        if !layers.bubblewrap {
            identity.assume()?;
        }
        for (resource, limit) in kernel_limits {
            // This fails only if a tighter limit is in force already.
            _ = rustix::process::setrlimit(resource, limit);
        }
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        ruleset.iter().try_for_each(landlock_rules::enforce_ruleset)?;
        filter.as_deref().filter(|_| !layers.bubblewrap).map_or(Ok(None), Filter::install)
    })?;
    let job_directory = job.directory.path().to_owned();
    Ok((leader, container, listener.map(|listener| Broker { listener, leader, job_directory })))
}

fn build_command(
    job: &Job,
    view: &View,
    layers: Layers,
    bubblewrap_filter: Option<&Filter>,
    [stdout, stderr]: [PipeWriter; 2],
) -> io::Result<Command> {
    let inherited = bubblewrap_filter.map(|filter| create_input_pipe(&filter.to_bytes()));
    let inherited = inherited.transpose()?;
    let mut words = Vec::new();
    if layers.bubblewrap {
        let filter_descriptor = inherited.as_ref().map(AsRawFd::as_raw_fd);
        words = bubblewrap::build_command_prefix(job, view, filter_descriptor)?;
    }
    words.extend([job.program.clone().into()].into_iter().chain(job.args.iter().cloned()));
    let format_assignment = |(name, value): (&str, OsString)| {
        to_c_string([name.as_ref(), value.as_os_str()].join(OsStr::new("=")))
    };
    let assignments = job.build_environment(layers).into_iter().map(format_assignment);
    // The input is not our /dev/null, whose mode a job that runs as root could change.
    let streams = [create_input_pipe(&[])?, stdout.into(), stderr.into()];
    for stream in &streams {
        // A script that writes to /dev/stderr reopens the pipe, perhaps as another user.
        _ = rustix::fs::fchmod(stream, Mode::from_raw_mode(0o666));
    }
    Ok(Command {
        argv: words.iter().map(to_c_string).collect::<io::Result<_>>()?,
        envp: assignments.collect::<io::Result<_>>()?,
        streams,
        inherited,
    })
}

/// Returns the read end of a closed pipe that contains `bytes`, which must fit its buffer.
fn create_input_pipe(bytes: &[u8]) -> io::Result<OwnedFd> {
    let (reader, mut writer) = io::pipe()?;
    writer.write_all(bytes)?;
    Ok(reader.into())
}

/// Makes a compiler that reads uninitialized memory fail in the same way each time. Some container
/// runtimes refuse the call, which `uscheck doctor` reports.
#[allow(unsafe_code, reason = "rustix has no personality")]
fn disable_address_randomization() {
    // SAFETY: the call takes only a number.
    unsafe { libc::personality(libc::ADDR_NO_RANDOMIZE as _) };
}

/// Returns the limits that apply between the supervisor's measurements.
fn compute_kernel_limits(limits: Limits, layers: Layers) -> [(Resource, Rlimit); 4] {
    // The kernel's limit is higher, so that the supervisor sees the excess and can name it.
    let mut process_count = u64::from(limits.processes) + 2;
    if !layers.user && !layers.namespaces {
        // The kernel then counts all of this user's processes, including those of other jobs.
        process_count = 2 * process_count + count_system_threads().unwrap_or(4096);
    }
    let create_limit = |soft, hard| Rlimit { current: Some(soft), maximum: Some(hard) };
    let cpu_seconds = limits.time.as_secs() + 2;
    [
        (Resource::Core, create_limit(0, 0)),
        (Resource::Fsize, create_limit(limits.disk_bytes, limits.disk_bytes)),
        // The signal at the soft limit names its cause, and the one at the hard limit is fatal.
        (Resource::Cpu, create_limit(cpu_seconds, cpu_seconds + 1)),
        (Resource::Nproc, create_limit(process_count, process_count)),
    ]
}

fn count_system_threads() -> Option<u64> {
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    load.split_once('/')?.1.split(' ').next()?.parse().ok()
}
