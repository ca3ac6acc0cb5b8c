//! Starts a process that confines itself and then executes a program.
//!
//! As in `posix_spawn`, the child shares our memory until it calls `execve`, while the thread that
//! started it waits. A `fork` would copy the page tables of a large harness for every test. In
//! return, the child must not allocate, take a lock or unwind.
//!
//! The child reports through a socket and not through the shared memory, because an emulator such
//! as QEMU implements `vfork` as `fork`.

#![allow(unsafe_code, reason = "no library both shares memory and runs code before `execve`")]

use std::ffi::{CString, OsStr, c_char, c_int, c_long, c_void};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::ptr;

use rustix::io::{FdFlags, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use rustix::process::Pid;
use rustix::thread::ThreadNameSpaceType;

use crate::process::ExecError;
use crate::process::session::reap_process;

const STACK_BYTES: usize = 64 << 10;

/// The first byte of a message from the child. An error number follows it.
const SETUP_FAILED: u8 = 0;
const EXEC_FAILED: u8 = 1;
const DESCRIPTOR_ATTACHED: u8 = 2;

/// The namespaces in which a child starts.
#[derive(Clone, Copy)]
pub(super) enum Namespaces<'a> {
    /// New ones of these types, and otherwise ours.
    Create(ThreadNameSpaceType),
    /// Those of the process with this pidfd, with a private copy of its mounts.
    Enter(BorrowedFd<'a>, ThreadNameSpaceType),
}

/// Runs in the child before `execve`. It may return a descriptor to be sent to the parent.
pub(super) type Setup<'a> = &'a dyn Fn() -> io::Result<Option<OwnedFd>>;

/// The arguments of `execve`, and the descriptors that the program receives.
pub(super) struct Command {
    /// The program's path, followed by its arguments.
    pub(super) argv: Vec<CString>,
    pub(super) envp: Vec<CString>,
    /// Standard input, output and error.
    pub(super) streams: [OwnedFd; 3],
    /// A descriptor that stays open under its own number.
    pub(super) inherited: Option<OwnedFd>,
}

impl Command {
    /// Starts the program. Returns its process, and the descriptor that `setup` returned.
    pub(super) fn spawn(
        self,
        namespaces: Namespaces,
        setup: Setup,
    ) -> io::Result<(Pid, Option<OwnedFd>)> {
        let (receiver, sender) = UnixStream::pair()?;
        let (argv, envp) = (collect_pointers(&self.argv), collect_pointers(&self.envp));
        let child = clone_into(namespaces, &mut || {
            let (tag, error) = match self.prepare_child(setup, &sender) {
                Err(error) => (SETUP_FAILED, error),
                Ok(()) => {
                    // SAFETY: both arrays end in a null pointer, and `self` owns their strings.
                    unsafe { libc::execve(argv[0], argv.as_ptr(), envp.as_ptr()) };
                    (EXEC_FAILED, io::Error::last_os_error())
                }
            };
            _ = send_message(&sender, tag, error.raw_os_error().unwrap_or(libc::EINVAL), &[]);
        })?;
        drop(sender);
        let program = Path::new(OsStr::from_bytes(self.argv[0].as_bytes()));
        let descriptor = receive_messages(&receiver, program);
        Ok((child, descriptor.inspect_err(|_| _ = reap_process(child))?))
    }

    fn prepare_child(&self, setup: Setup, sender: &UnixStream) -> io::Result<()> {
        // SAFETY: the calls take only numbers, and the child has its own dispositions.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
        }
        if let Some(descriptor) = setup()? {
            send_message(sender, DESCRIPTOR_ATTACHED, 0, &[descriptor.as_fd()])?;
        }
        rustix::stdio::dup2_stdin(&self.streams[0])?;
        rustix::stdio::dup2_stdout(&self.streams[1])?;
        rustix::stdio::dup2_stderr(&self.streams[2])?;
        let mut kept = [sender.as_raw_fd(); 2];
        if let Some(inherited) = &self.inherited {
            rustix::io::fcntl_setfd(inherited, FdFlags::empty())?;
            kept[0] = inherited.as_raw_fd();
        }
        let (low, high) = (kept[0].min(kept[1]), kept[0].max(kept[1]));
        for (first, last) in [(3, low - 1), (low + 1, high - 1), (high + 1, c_int::MAX)] {
            // SAFETY: the descriptor table is the child's own, and none of these is used again.
            // `execve` would miss what our parent left open, and close the rest after waking us.
            unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) };
        }
        Ok(())
    }
}

fn clone_into(namespaces: Namespaces, body: &mut dyn FnMut()) -> io::Result<Pid> {
    let [mut stack, mut nested_stack] =
        [(); 2].map(|()| Box::new_uninit_slice(STACK_BYTES / size_of::<u128>()));
    match namespaces {
        Namespaces::Create(types) => clone_sharing_memory(types.bits() as c_int, &mut stack, body),
        // Entering a PID namespace affects only later children, so an intermediate process does it.
        Namespaces::Enter(pidfd, types) => {
            let mut result = Err(io::ErrorKind::Unsupported.into());
            let intermediate = clone_sharing_memory(0, &mut stack, &mut || {
                let flags = libc::CLONE_PARENT | libc::CLONE_NEWNS;
                result = rustix::thread::move_into_thread_name_spaces(pidfd, types)
                    .map_err(io::Error::from)
                    .and_then(|()| clone_sharing_memory(flags, &mut nested_stack, body));
            })?;
            reap_process(intermediate)?;
            result
        }
    }
}

/// Runs `body` in a child, and returns once the child has called `execve` or exited.
fn clone_sharing_memory(
    flags: c_int,
    stack: &mut [MaybeUninit<u128>],
    mut body: &mut dyn FnMut(),
) -> io::Result<Pid> {
    extern "C" fn run_body(body: *mut c_void) -> c_int {
        // SAFETY: the parent passes its `body`, and does not use it until we are done.
        unsafe { (*body.cast::<&mut dyn FnMut()>())() };
        0
    }
    let flags = flags | libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    let stack_top = stack.as_mut_ptr_range().end;
    // SAFETY: CLONE_VFORK suspends this thread until the child has called `execve` or exited, so
    // `stack` and `body` outlive its use of them and nothing else touches them meanwhile.
    let child = unsafe { libc::clone(run_body, stack_top.cast(), flags, (&raw mut body).cast()) };
    Ok(Pid::from_raw(check_result(child.into())? as i32).ok_or(io::ErrorKind::Other)?)
}

fn send_message(
    sender: &UnixStream,
    tag: u8,
    error_number: i32,
    descriptors: &[BorrowedFd],
) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    let message = [tag, error_number as u8];
    rustix::net::sendmsg(sender, &[IoSlice::new(&message)], &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

/// Reads the child's messages until `execve` closes its socket.
fn receive_messages(receiver: &UnixStream, program: &Path) -> io::Result<Option<OwnedFd>> {
    let mut descriptor = None;
    loop {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut control, mut message) = (RecvAncillaryBuffer::new(&mut space), [0; 2]);
        let received = retry_on_intr(|| {
            let buffers = &mut [IoSliceMut::new(&mut message)];
            rustix::net::recvmsg(receiver, buffers, &mut control, RecvFlags::CMSG_CLOEXEC)
        })?;
        if let Some(RecvAncillaryMessage::ScmRights(mut attached)) = control.drain().next() {
            descriptor = attached.next();
        }
        let error = io::Error::from_raw_os_error(message[1].into());
        match message[0] {
            _ if received.bytes == 0 => return Ok(descriptor),
            SETUP_FAILED => {
                return Err(io::Error::other(format!("cannot set up the sandbox: {error}")));
            }
            EXEC_FAILED => return Err(ExecError::wrap(program, error)),
            _ => {}
        }
    }
}

fn collect_pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}

/// Converts a path or an argument, which may contain a NUL byte, for a system call.
pub(super) fn to_c_string(text: impl AsRef<OsStr>) -> io::Result<CString> {
    Ok(CString::new(text.as_ref().as_bytes())?)
}

/// Converts the result of a system call, which is negative after an error.
pub(super) fn check_result(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
