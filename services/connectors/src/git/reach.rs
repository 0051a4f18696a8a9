//! Decides, before each connection, whether a remote may be contacted at all.

use std::net::{IpAddr, ToSocketAddrs};

use url::Host;

use super::location::{Place, Protocol};
use super::{GitError, Remote};
use crate::address;

/// libgit2 resolves the name again, and may get another answer. A host at that second address still has to show a
/// certificate for the name, or the pinned key, before it is sent a request.
pub(super) fn check(remote: &Remote) -> Result<(), GitError> {
    permit(remote, resolve)
}

pub(super) fn permit(remote: &Remote, resolve: impl Fn(&Host) -> Vec<IpAddr>) -> Result<(), GitError> {
    let needs_allow_local = |what: String| if remote.allow_local { Ok(()) } else { Err(GitError::LocalRefused(what)) };
    let Place::Network { protocol, host } = &remote.location.place else {
        return needs_allow_local("A path on the server".to_owned());
    };
    if matches!(protocol, Protocol::Http | Protocol::Git) {
        needs_allow_local("An unencrypted http:// or git:// address".to_owned())?;
    }
    let addresses = resolve(host);
    if addresses.is_empty() {
        return Err(GitError::NameNotFound { host: host.to_string() });
    }
    if addresses.iter().copied().any(address::is_local) {
        needs_allow_local(format!("{host}, which is a local or private address,"))?;
    }
    let sends_token_in_clear = *protocol == Protocol::Http && remote.credentials.is_some();
    if sends_token_in_clear && !addresses.iter().copied().all(address::is_local) {
        return Err(GitError::TokenInClear { host: host.to_string() });
    }
    Ok(())
}

fn resolve(host: &Host) -> Vec<IpAddr> {
    match host {
        Host::Ipv4(address) => vec![(*address).into()],
        Host::Ipv6(address) => vec![(*address).into()],
        Host::Domain(name) => (name.as_str(), 0).to_socket_addrs().into_iter().flatten().map(|at| at.ip()).collect(),
    }
}
