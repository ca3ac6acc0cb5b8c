//! The user and the capabilities with which a job runs.
//!
//! Root runs each job as a spare user, which owns only the job's directory and has its own count
//! of processes.

use std::collections::HashSet;
use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{fs, io};

use rustix::process::{Gid, Uid};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets};

use crate::process::cleanup::get_root_directory;
use crate::process::job::Job;
use crate::process::layers::Layers;
use crate::process::view::{Access, View, is_world_readable};

pub(super) struct Identity {
    /// The spare user and group, or `None` to keep ours.
    spare_ids: Option<(Uid, Gid)>,
    capabilities: CapabilitySet,
}

impl Identity {
    /// Chooses the identity of `job`, and gives the job's directory to it.
    pub(super) fn prepare(job: &Job, view: &View, layers: Layers) -> io::Result<Self> {
        let root_directory = get_root_directory()?;
        let needs_our_rights = || {
            let mut own_paths = view.rules.iter().filter(|(_, access)| **access == Access::Own);
            own_paths.any(|(path, _)| !path.starts_with(root_directory) && !is_world_readable(path))
        };
        // The second case is for `run` and `fuzz` only: grading reports it as a gap.
        if !layers.user || (!layers.confines_files() && needs_our_rights()) {
            return Ok(Self { spare_ids: None, capabilities: CapabilitySet::empty() });
        }
        // Where another layer confines files, overriding permissions reaches only the view. That
        // lets the job run a compiler or a toolchain that only root can read.
        let mut capabilities = CapabilitySet::empty();
        capabilities.set(CapabilitySet::DAC_OVERRIDE, layers.confines_files());
        capabilities.set(CapabilitySet::FOWNER, layers.namespaces && job.overlay.is_some());
        let (user_id, group_id) = (get_spare_user(), get_spare_group());
        job.directory.change_owner(user_id, group_id)?;
        Ok(Self {
            spare_ids: Some((Uid::from_raw(user_id), Gid::from_raw(group_id))),
            capabilities,
        })
    }

    /// Switches to this identity. It runs in the child, so it makes only system calls.
    pub(super) fn assume(&self) -> io::Result<()> {
        if let Some((user_id, group_id)) = self.spare_ids {
            if !self.capabilities.is_empty() {
                // This also makes `access` answer as `open` would.
                thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_SETUID_FIXUP)
                    .or_else(|_| thread::set_keep_capabilities(true))?;
            }
            thread::set_thread_groups(&[])?;
            thread::set_thread_res_gid(group_id, group_id, group_id)?;
            thread::set_thread_res_uid(user_id, user_id, user_id)?;
        } else {
            // For root, `execve` would otherwise turn address randomization back on.
            _ = thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_ROOT);
        }
        retain_capabilities(self.capabilities)
    }
}

/// Drops every capability except `retained`, which also survive `execve`.
pub(super) fn retain_capabilities(retained: CapabilitySet) -> io::Result<()> {
    let sets = CapabilitySets { effective: retained, permitted: retained, inheritable: retained };
    thread::set_capabilities(None, sets)?;
    for capability in retained.iter() {
        thread::configure_capability_in_ambient_set(capability, true)?;
    }
    Ok(thread::set_no_new_privs(true)?)
}

/// Adds the calling thread's spare user to our copies of `/etc/passwd` and `/etc/group`, for programs
/// such as `whoami`. Returns the path of each copy and of its original.
pub(super) fn register_spare_user() -> io::Result<Vec<(PathBuf, &'static str)>> {
    static WRITTEN_LINES: LazyLock<Mutex<HashSet<String>>> = LazyLock::new(Mutex::default);
    let mut written_lines = WRITTEN_LINES.lock().unwrap_or_else(PoisonError::into_inner);
    let (user_id, group_id) = (get_spare_user(), get_spare_group());
    let accounts = [
        ("/etc/passwd", format!("uscheck:x:{user_id}:{group_id}::/tmp:/bin/sh\n")),
        ("/etc/group", format!("uscheck:x:{group_id}:\n")),
    ];
    let mut copies = Vec::new();
    for (original, line) in accounts {
        let copy = get_root_directory()?.join(original.trim_start_matches("/etc/"));
        if written_lines.insert(line.clone()) {
            let mut file = File::options().create(true).append(true).open(&copy)?;
            if file.metadata()?.len() == 0 {
                file.set_permissions(Permissions::from_mode(0o644))?;
                file.write_all(&fs::read(original).unwrap_or_default())?;
            }
            file.write_all(line.as_bytes())?;
        }
        copies.push((copy, original));
    }
    Ok(copies)
}

fn get_spare_user() -> u32 {
    map_to_spare_id(thread::gettid().as_raw_pid())
}

/// Returns the group of all spare users of this process.
pub fn get_spare_group() -> u32 {
    map_to_spare_id(rustix::process::getpid().as_raw_pid())
}

/// Returns an id that no account has, and that no other thread on this machine maps to.
fn map_to_spare_id(thread_id: i32) -> u32 {
    static ALL_IDS_EXIST: LazyLock<bool> = LazyLock::new(|| {
        let map = fs::read_to_string("/proc/self/uid_map");
        map.map_or(true, |map| map.split_whitespace().eq(["0", "0", "4294967295"]))
    });
    // A container without real root has only the first 65,536 ids.
    if *ALL_IDS_EXIST { 0x7000_0000 + thread_id as u32 } else { 40_000 + thread_id as u32 % 20_000 }
}
