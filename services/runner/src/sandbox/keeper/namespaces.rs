//! Makes a job's namespaces, which needs no privilege.

use std::{fs, io};

use nix::sched::{CloneFlags, unshare};
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketType};
use rustix::thread::CapabilitySet;

use super::cannot;
use crate::sandbox::Network;

/// The caller must be the only thread. Its next child is process 1, and can mount.
pub fn create(network: Network) -> io::Result<()> {
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    let mut flags = CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS;
    flags |= CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWIPC;
    flags.set(CloneFlags::CLONE_NEWNET, network == Network::Proxy);
    unshare(flags).map_err(cannot("create namespaces"))?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{user} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{group} {group} 1")))
        .map_err(cannot("keep its user in a namespace"))?;
    if network == Network::Proxy {
        raise_loopback().map_err(cannot("bring up loopback"))?;
    }
    pass_on_capabilities().map_err(cannot("use its namespaces"))
}

/// Only root's would outlast the start of a program.
fn pass_on_capabilities() -> io::Result<()> {
    let mut sets = rustix::thread::capabilities(None)?;
    sets.inheritable = CapabilitySet::SYS_ADMIN | CapabilitySet::NET_BIND_SERVICE;
    rustix::thread::set_capabilities(None, sets)?;
    Ok(sets.inheritable.iter().try_for_each(|one| rustix::thread::configure_capability_in_ambient_set(one, true))?)
}

/// One `RTM_NEWLINK` message: a `nlmsghdr`, then an `ifinfomsg`.
fn raise_loopback() -> io::Result<()> {
    const LENGTH: u32 = 32;
    const LOOPBACK_INDEX: u32 = 1;
    let (up, flags) = (libc::IFF_UP as u32, (libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16);
    let header = [&LENGTH.to_ne_bytes()[..], &libc::RTM_NEWLINK.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8]].concat();
    let link = [0, LOOPBACK_INDEX, up, up].map(u32::to_ne_bytes).concat();
    let socket = rustix::net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    rustix::net::send(&socket, &[header, link].concat(), SendFlags::empty())?;
    let mut reply = [0; 20];
    rustix::net::recv(&socket, &mut reply, RecvFlags::empty())?;
    let [.., a, b, c, d] = reply;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}
