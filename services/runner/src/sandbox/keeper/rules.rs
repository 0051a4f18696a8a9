//! A job's Landlock rules.

use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use rustix::fs::{FileType, Mode, OFlags};

use crate::disk;
use crate::sandbox::Network;
use crate::sandbox::view::{Access, View};
use crate::sandbox::wire::Setup;
use crate::site::WRITABLE;

pub const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// The rest of `/proc` shows other processes.
const MACHINE_FACTS: [&str; 4] = ["/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"];
/// Before it, a job could truncate any file.
const OLDEST: ABI = ABI::V3;
const NEWEST: ABI = ABI::V9;

/// Abstract sockets belong to the network, which may be the host's. A kernel without this does without.
pub fn beside_namespaces() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default().scope(Scope::AbstractUnixSocket)?.create()
}

pub fn instead_of_namespaces(setup: &Setup, ports: impl Iterator<Item = u16>) -> Result<RulesetCreated, RulesetError> {
    let mut handled = required().handle_access(AccessFs::from_all(OLDEST))?.set_compatibility(CompatLevel::BestEffort);
    handled = handled.handle_access(AccessFs::from_all(NEWEST))?.scope(Scope::from_all(NEWEST))?;
    if setup.network == Network::Proxy {
        handled = handled.handle_access(AccessNet::ConnectTcp | AccessNet::BindTcp)?;
    }
    let mut rules = handled.create()?;
    // A job listens only where the kernel chooses, so it cannot take the place of a server that restarts.
    let ports = ports.map(|port| (port, AccessNet::ConnectTcp)).chain([(0, AccessNet::BindTcp)]);
    for (port, access) in ports.filter(|_| setup.network == Network::Proxy) {
        rules = rules.add_rule(NetPort::new(port, access))?;
    }

    let sight = &setup.sight;
    allow(&mut rules, &sight.slot, Access::Read)?;
    WRITABLE.iter().try_for_each(|name| allow(&mut rules, &sight.slot.join(name), Access::Write))?;
    DEVICES.iter().try_for_each(|device| allow(&mut rules, Path::new(device), Access::Write))?;
    MACHINE_FACTS.iter().try_for_each(|path| allow(&mut rules, Path::new(path), Access::Read))?;
    for (path, access) in sight.view.changes() {
        for level in [Access::Read, Access::Write].into_iter().filter(|level| *level <= access) {
            allow_around(&mut rules, &sight.view, path, level)?;
        }
    }
    Ok(rules)
}

/// What this kernel's Landlock cannot forbid.
pub fn gaps(network: Network) -> Vec<String> {
    let has_open_tcp = network == Network::Proxy && required().handle_access(AccessNet::ConnectTcp).is_err();
    let gaps = [
        (has_open_tcp, "6.7, jobs can make any TCP connection"),
        (required().scope(Scope::Signal).is_err(), "6.12, jobs can signal the processes of the runner's user"),
        (required().handle_access(AccessFs::ResolveUnix).is_err(), "7.1, jobs can connect to the host's Unix sockets"),
    ];
    gaps.into_iter().filter(|(is_open, _)| *is_open).map(|(_, gap)| format!("before Linux {gap}")).collect()
}

fn required() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

/// Landlock has no exceptions. A directory that holds one is allowed entry by entry, and not itself.
fn allow_around(rules: &mut RulesetCreated, view: &View, path: &Path, access: Access) -> Result<(), RulesetError> {
    if view.holds_throughout(path, access) {
        allow(rules, path, access)
    } else if view.access(path) >= access {
        disk::list(path).unwrap_or_default().iter().try_for_each(|entry| allow_around(rules, view, entry, access))
    } else {
        Ok(())
    }
}

/// What cannot be opened stays forbidden. A link is judged by where it leads, when it is used.
fn allow(rules: &mut RulesetCreated, path: &Path, access: Access) -> Result<(), RulesetError> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let Ok(file) = rustix::fs::open(path, flags, Mode::empty()) else { return Ok(()) };
    let rights = if access == Access::Write { AccessFs::from_all(NEWEST) } else { AccessFs::from_read(NEWEST) };
    let rights = match rustix::fs::fstat(&file).map(|found| FileType::from_raw_mode(found.st_mode)) {
        Ok(FileType::Symlink) | Err(_) => return Ok(()),
        Ok(FileType::Directory) => rights,
        Ok(_) => rights & AccessFs::from_file(NEWEST),
    };
    rules.add_rule(PathBeneath::new(file, rights)).map(drop)
}
