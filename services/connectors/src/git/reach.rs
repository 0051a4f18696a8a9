//! Decides, before each connection, whether a remote may be contacted at all.

use std::net::IpAddr;

use url::Host;

use super::location::{Place, Protocol};
use super::{GitError, Remote};
use crate::address::{self, Barred, Destination};

/// libgit2 resolves the name again, and may get another answer. A host at that second address still has to show a
/// certificate for the name, or the pinned key, before it is sent a request.
pub(super) fn check(remote: &Remote) -> Result<(), GitError> {
    permit(remote, address::resolve)
}

pub(super) fn permit(remote: &Remote, resolve: impl Fn(&Host) -> Vec<IpAddr>) -> Result<(), GitError> {
    let destination = match &remote.location.place {
        Place::Path(_) => Destination::Path,
        Place::Network { protocol, host } => Destination::Network {
            host,
            is_encrypted: !matches!(protocol, Protocol::Http | Protocol::Git),
            carries_secret: *protocol == Protocol::Http && remote.credentials.is_some(),
        },
    };
    address::permit(destination, &remote.allowed, resolve).map(drop).map_err(|barred| match barred {
        Barred::Local(_) | Barred::Path => GitError::LocalRefused(barred.to_string()),
        Barred::NotFound(host) => GitError::NameNotFound { host },
        Barred::InClear(host) => GitError::TokenInClear { host },
    })
}
