//! The processes of one running job.

use std::io::{self, PipeWriter};
use std::path::{Path, PathBuf};

use rustix::process::{Pid, WaitStatus};

use super::cleanup::{self, Watchdog};
use super::job::Job;
use super::layers::Layers;
#[cfg(target_os = "linux")]
use super::sandbox::{self, Broker, Container};
use super::session;

/// A job's first process and all its descendants, killed when dropped.
pub(super) struct ProcessTree {
    pub(super) leader: Pid,
    /// The container whose PID namespace has the processes. Without one, they form a session.
    #[cfg(target_os = "linux")]
    container: Option<Container>,
    #[cfg(target_os = "linux")]
    pub(super) broker: Option<Broker>,
    watchdog: Option<Watchdog>,
}

impl ProcessTree {
    /// Starts `job` with `streams` as its standard output and standard error.
    pub(super) fn spawn(job: &Job, layers: Layers, streams: [PipeWriter; 2]) -> io::Result<Self> {
        let (_cleanup_blocker, _start_guard) = (cleanup::block_cleanup(), cleanup::begin_start());
        let tree = cfg_select! {
            target_os = "linux" => {{
                let (leader, container, broker) = sandbox::spawn_job(job, layers, streams)?;
                Self { leader, container, broker, watchdog: None }
            }}
            _ => Self { leader: job.spawn_unconfined(layers, streams)?, watchdog: None }
        };
        cleanup::lock_job_leaders().insert(tree.leader);
        Ok(tree)
    }

    /// Returns the directory in `/proc` of each process.
    pub(super) fn list_proc_directories(&self) -> Vec<PathBuf> {
        #[cfg(target_os = "linux")]
        if let Some(container) = &self.container {
            return container.list_proc_directories();
        }
        let members = session::list_session(self.leader).into_iter();
        members.map(|member| Path::new("/proc").join(member.to_string())).collect()
    }

    /// Arranges for the processes to be killed even if we receive `SIGKILL`.
    pub(super) fn start_watchdog(&mut self) {
        #[cfg(target_os = "linux")]
        if self.container.is_some() {
            return;
        }
        if self.watchdog.is_none() {
            self.watchdog = Watchdog::spawn(session::KILL_SCRIPT, self.leader.to_string().as_ref());
        }
    }

    /// Kills the remaining processes, and returns the status of the leader.
    pub(super) fn terminate(&mut self) -> io::Result<WaitStatus> {
        let _cleanup_blocker = cleanup::block_cleanup();
        if !cleanup::lock_job_leaders().remove(&self.leader) {
            return Err(io::ErrorKind::NotFound.into());
        }
        self.watchdog = None;
        #[cfg(target_os = "linux")]
        if let Some(container) = self.container.take() {
            session::kill_group(self.leader);
            let status = session::reap_process(self.leader);
            container.release();
            return status;
        }
        session::kill_session(self.leader)
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        _ = self.terminate();
    }
}
