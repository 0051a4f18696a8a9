//! The one rule for every address that an organization can choose: nothing local, and nothing unencrypted, unless
//! the installation allows it. It is applied before each connection, to what the name resolves to then.

use std::net::{IpAddr, ToSocketAddrs};

pub use interlock_rules::installation::addresses::{Allowed, is_local};
use url::Host;

#[derive(Debug, Clone, Copy)]
pub enum Destination<'a> {
    Path,
    Network { host: &'a Host, is_encrypted: bool, carries_secret: bool },
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Barred {
    #[error(
        "{0} is not allowed on this server. Use a public, encrypted address, or ask an administrator of the \
         installation to allow this one with `interlock admin address allow`, or all with --allow-local."
    )]
    Local(String),
    #[error(
        "A path on the server is allowed only on a server started with --allow-local. Use a public, encrypted \
         address, or ask the server's operator to set that flag."
    )]
    Path,
    #[error("The host name {0} was not found. Check its spelling, and that the server's DNS can resolve it.")]
    NotFound(String),
    #[error("This would cross the internet unencrypted on its way to {0}. Use an https:// address.")]
    InClear(String),
}

/// Returns the network addresses that were judged. One local address among them bars the name.
pub fn permit(
    destination: Destination<'_>,
    allowed: &Allowed,
    resolve: impl Fn(&Host) -> Vec<IpAddr>,
) -> Result<Vec<IpAddr>, Barred> {
    let Destination::Network { host, is_encrypted, carries_secret } = destination else {
        return if allowed.is_everything() { Ok(Vec::new()) } else { Err(Barred::Path) };
    };
    let unencrypted = || Barred::Local("An unencrypted http:// or git:// address".to_owned());
    if !is_encrypted && allowed.is_only_public() {
        return Err(unencrypted());
    }
    let (name, addresses) = (host.to_string(), resolve(host));
    if addresses.is_empty() {
        return Err(Barred::NotFound(name));
    }
    if !addresses.iter().all(|address| allowed.admits(&name, *address)) {
        return Err(Barred::Local(format!("{host}, which is a local or private address,")));
    }
    if !is_encrypted && !addresses.iter().all(|address| allowed.lists(&name, *address)) {
        return Err(unencrypted());
    }
    if carries_secret && !is_encrypted && !addresses.iter().copied().all(is_local) {
        return Err(Barred::InClear(host.to_string()));
    }
    Ok(addresses)
}

pub fn resolve(host: &Host) -> Vec<IpAddr> {
    match host {
        Host::Ipv4(address) => vec![(*address).into()],
        Host::Ipv6(address) => vec![(*address).into()],
        Host::Domain(name) => (name.as_str(), 0).to_socket_addrs().into_iter().flatten().map(|at| at.ip()).collect(),
    }
}
