//! The seccomp filter, which closes what the other layers leave open.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use landlock::AccessFs;
use libc::c_long;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

use super::broker;
use super::landlock_rules::supports_landlock_right;
use super::launch::check_result;
use crate::process::layers::Layers;

/// Calls that a filter cannot inspect, or whose memory we cannot measure. Libraries fall back to
/// older calls when these fail with `ENOSYS`.
const UNIMPLEMENTED_CALLS: [c_long; 3] =
    [libc::SYS_io_uring_setup, libc::SYS_clone3, libc::SYS_memfd_create];

const REFUSED_CALLS: [c_long; 10] = [
    // Kernel state that no namespace isolates.
    libc::SYS_bpf,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    // Storage that we could not measure in time, or that would outlive the job.
    libc::SYS_fallocate,
    libc::SYS_shmget,
    libc::SYS_msgget,
    libc::SYS_semget,
    libc::SYS_mq_open,
    libc::SYS_mount,
    libc::SYS_fsopen,
];

/// Changes to files that Landlock does not control.
const EXTENDED_ATTRIBUTE_CALLS: [c_long; 8] = [
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    SYS_SETXATTRAT,
    SYS_REMOVEXATTRAT,
];

/// Calls that are too new for the `libc` crate. Their numbers are the same on every architecture.
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;

/// x86-64 also accepts each call with this bit set in its number.
const X32_BIT: u32 = 0x4000_0000;

/// A call matches if any of its rules does, or if it has none.
type CallRules = BTreeMap<c_long, Vec<SeccompRule>>;

/// A compiled BPF program.
pub(super) struct Filter {
    program: BpfProgram,
    has_listener: bool,
}

impl Filter {
    /// Returns the filter that complements `layers`.
    pub(super) fn for_layers(layers: Layers) -> io::Result<Arc<Self>> {
        static CACHE: LazyLock<Mutex<HashMap<Layers, Arc<Filter>>>> = LazyLock::new(Mutex::default);
        let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(filter) = cache.get(&layers) {
            return Ok(filter.clone());
        }
        let program = compile_program(layers).map_err(io::Error::other)?;
        let filter = Arc::new(Self { program, has_listener: layers.broker });
        cache.insert(layers, filter.clone());
        Ok(filter)
    }

    /// Installs the filter, and returns the broker's descriptor if it has one. It runs in the
    /// child, so it makes only a system call.
    #[allow(unsafe_code, reason = "seccompiler cannot request a notification descriptor")]
    pub(super) fn install(&self) -> io::Result<Option<OwnedFd>> {
        let filter = self.program.as_ptr().cast_mut().cast();
        let program = libc::sock_fprog { len: self.program.len() as u16, filter };
        let flags = if self.has_listener { libc::SECCOMP_FILTER_FLAG_NEW_LISTENER } else { 0 };
        // SAFETY: the kernel only reads `program`. With that flag it returns a new descriptor.
        unsafe {
            let result =
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program);
            let descriptor = check_result(result)? as i32;
            Ok(self.has_listener.then(|| OwnedFd::from_raw_fd(descriptor)))
        }
    }

    /// Serializes the program as an array of `struct sock_filter`.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let serialize = |instruction: &sock_filter| {
            let sock_filter { code, jt, jf, k } = *instruction;
            [&code.to_ne_bytes()[..], &[jt, jf], &k.to_ne_bytes()].concat()
        };
        self.program.iter().flat_map(serialize).collect()
    }
}

fn compile_program(layers: Layers) -> Result<BpfProgram, BackendError> {
    let (mut unimplemented, mut ignored) = (UNIMPLEMENTED_CALLS.to_vec(), Vec::new());
    if !layers.namespaces {
        // The session is how we find the job's processes.
        ignored.push(libc::SYS_setsid);
    }
    if layers.landlock {
        unimplemented.push(libc::SYS_openat2);
    }
    if layers.broker {
        unimplemented.extend(broker::UNIMPLEMENTED_CALLS);
        ignored.extend(broker::IGNORED_CALLS);
    }
    let brokered = if layers.broker { broker::list_handled_calls() } else { Vec::new() };
    let return_error = |number: i32| libc::SECCOMP_RET_ERRNO | number as u32;
    chain_filters([
        (match_always(&unimplemented), return_error(libc::ENOSYS)),
        (list_refused_calls(layers)?, return_error(libc::EOPNOTSUPP)),
        (match_always(&ignored), return_error(0)),
        (match_always(&brokered), libc::SECCOMP_RET_USER_NOTIF),
    ])
}

fn list_refused_calls(layers: Layers) -> Result<CallRules, BackendError> {
    let mut calls = match_always(&REFUSED_CALLS);
    // A sibling of the leader would be our child, and nothing would reap it.
    calls.insert(libc::SYS_clone, vec![match_bits(0, libc::CLONE_PARENT, libc::CLONE_PARENT)?]);
    if layers.has_namespaces() {
        // A network namespace isolates these families, but not others such as `AF_VSOCK`.
        let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let conditions = families.map(|family| compare_argument(0, SeccompCmpOp::Ne, family));
        let rule = SeccompRule::new(conditions.into_iter().collect::<Result<_, _>>()?)?;
        calls.insert(libc::SYS_socket, vec![rule]);
        return Ok(calls);
    }
    calls.extend(match_always(&[libc::SYS_socket]));
    calls.extend(match_always(&EXTENDED_ATTRIBUTE_CALLS));
    // A pair of datagram sockets can send to any address, and a pair of streams only to each other.
    let datagrams =
        vec![match_bits(1, 0xf, libc::SOCK_DGRAM)?, match_bits(1, 0xf, libc::SOCK_RAW)?];
    calls.insert(libc::SYS_socketpair, datagrams);
    let other_process = SeccompRule::new(vec![compare_argument(0, SeccompCmpOp::Ne, 0)?])?;
    calls.insert(libc::SYS_prlimit64, vec![other_process]);
    if layers.broker {
        for (call, commands) in broker::SIGNAL_OWNER_COMMANDS {
            let rules = commands.map(|command| match_bits(1, -1, command));
            calls.insert(call, rules.into_iter().collect::<Result<_, _>>()?);
        }
    }
    // Before Linux 6.2, Landlock let a job truncate a file that it could only read.
    if layers.landlock && !supports_landlock_right(AccessFs::Truncate) {
        let truncates = |index| match_bits(index, libc::O_ACCMODE | libc::O_TRUNC, libc::O_TRUNC);
        calls.extend([(libc::SYS_truncate, Vec::new()), (libc::SYS_openat, vec![truncates(2)?])]);
        #[cfg(target_arch = "x86_64")]
        calls.insert(libc::SYS_open, vec![truncates(1)?]);
    }
    Ok(calls)
}

fn match_always(calls: &[c_long]) -> CallRules {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

fn match_bits(index: u8, mask: i32, value: i32) -> Result<SeccompRule, BackendError> {
    let operator = SeccompCmpOp::MaskedEq(u64::from(mask as u32));
    SeccompRule::new(vec![compare_argument(index, operator, value)?])
}

fn compare_argument(
    index: u8,
    operator: SeccompCmpOp,
    value: i32,
) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(index, SeccompCmpArgLen::Dword, operator, u64::from(value as u32))
}

/// Compiles sets of calls, each with its return value, into one program. seccompiler supports one
/// action per program, and installing several programs would take longer for every job.
fn chain_filters(filters: [(CallRules, u32); 4]) -> Result<BpfProgram, BackendError> {
    const RETURN: u32 = libc::BPF_RET | libc::BPF_K;
    let encode = |code: u32, jf: u8, k: u32| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut program = vec![
        encode(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        encode(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32_BIT),
        encode(RETURN, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ];
    for (calls, return_value) in filters.into_iter().filter(|(calls, _)| !calls.is_empty()) {
        let architecture = std::env::consts::ARCH.try_into()?;
        let filter =
            SeccompFilter::new(calls, SeccompAction::Allow, SeccompAction::Trap, architecture)?;
        let instructions: BpfProgram = filter.try_into()?;
        let distances_to_end = (0..instructions.len() as u32).rev();
        for (instruction, distance_to_end) in instructions.into_iter().zip(distances_to_end) {
            program.push(match (u32::from(instruction.code), instruction.k) {
                (RETURN, libc::SECCOMP_RET_TRAP) => encode(RETURN, 0, return_value),
                (RETURN, libc::SECCOMP_RET_ALLOW) => {
                    encode(libc::BPF_JMP | libc::BPF_JA, 0, distance_to_end)
                }
                _ => instruction,
            });
        }
    }
    program.push(encode(RETURN, 0, libc::SECCOMP_RET_ALLOW));
    Ok(program)
}
