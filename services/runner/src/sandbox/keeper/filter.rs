//! The system calls that a job is refused.

use std::collections::BTreeMap;

use interlock_protocol::runner::Confinement;
use libc::{c_int, c_long};
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
    sock_filter,
};

use crate::sandbox::Network;
use crate::sandbox::wire::Setup;

/// They reach into other processes, change the sandbox, or open much of the kernel for no need of an engine's.
#[rustfmt::skip]
const ALWAYS: &[c_long] = &[
    libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev, libc::SYS_pidfd_getfd,
    libc::SYS_unshare, libc::SYS_setns, libc::SYS_mount, libc::SYS_umount2, libc::SYS_pivot_root, libc::SYS_fsopen,
    libc::SYS_open_tree, libc::SYS_move_mount, libc::SYS_mount_setattr, libc::SYS_open_by_handle_at,
    libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_bpf, libc::SYS_perf_event_open,
    libc::SYS_userfaultfd, libc::SYS_io_uring_setup, libc::SYS_syslog,
];
/// Without namespaces, these objects are the host's.
#[rustfmt::skip]
const SHARED_OBJECTS: &[c_long] = &[
    libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv,
    libc::SYS_msgctl, libc::SYS_semget, libc::SYS_semop, libc::SYS_semtimedop, libc::SYS_semctl, libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];
const SOCKET_TYPE_MASK: u64 = 0xf;

/// An argument's position, and how it compares with a value.
type Condition = (u8, SeccompCmpOp, c_int);

pub fn programs(setup: &Setup) -> Result<[BpfProgram; 2], BackendError> {
    let is_on_host = setup.kind != Confinement::Namespaces;
    let whole = ALWAYS.iter().chain(SHARED_OBJECTS.iter().filter(|_| is_on_host));
    let mut rules: BTreeMap<i64, Vec<SeccompRule>> = whole.map(|call| (*call, Vec::new())).collect();
    for (call, conditions) in refused_uses(is_on_host, setup.network) {
        let condition =
            |(at, test, value): Condition| SeccompCondition::new(at, SeccompCmpArgLen::Dword, test, value as u64);
        let conditions = conditions.into_iter().map(condition).collect::<Result<_, _>>()?;
        rules.entry(call).or_default().push(SeccompRule::new(conditions)?);
    }
    let (refusal, processor) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into()?);
    Ok([SeccompFilter::new(rules, SeccompAction::Allow, refusal, processor)?.try_into()?, unknown_calls()])
}

/// Each is refused when all its conditions hold.
fn refused_uses(is_on_host: bool, network: Network) -> Vec<(c_long, Vec<Condition>)> {
    let has = |at, flag: c_int| vec![(at, MaskedEq(flag as u64), flag)];
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let mut uses =
        vec![(libc::SYS_clone, has(0, libc::CLONE_NEWUSER)), (libc::SYS_socket, families.map(|it| (0, Ne, it)).into())];
    if is_on_host {
        uses.push((libc::SYS_prlimit64, vec![(0, Ne, 0)]));
    }
    // Landlock judges plain TCP connections, so there must be no others.
    if is_on_host && network == Network::Proxy {
        for family in [libc::AF_INET, libc::AF_INET6].map(|family| (0, Eq, family)) {
            let of_type = |kind| vec![family.clone(), (1, MaskedEq(SOCKET_TYPE_MASK), kind)];
            uses.extend(
                [libc::SOCK_DGRAM, libc::SOCK_RAW, libc::SOCK_SEQPACKET].map(|it| (libc::SYS_socket, of_type(it))),
            );
            uses.push((libc::SYS_socket, vec![family, (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)]));
        }
        let sends = [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)];
        uses.extend(sends.map(|(call, at)| (call, has(at, libc::MSG_FASTOPEN))));
    }
    uses
}

/// Calls that would get around the first filter seem not to exist, so that programs use the older ones: `clone3`,
/// whose flags no filter can read, and the second set of numbers that x86-64 has for every call.
fn unknown_calls() -> BpfProgram {
    const X32_BIT: u32 = 0x4000_0000;
    let step = |code: u32, k, jt| sock_filter { code: code as u16, jt, jf: 0, k };
    vec![
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE, X32_BIT, 2),
        step(libc::BPF_JMP | libc::BPF_JEQ, libc::SYS_clone3 as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ]
}
