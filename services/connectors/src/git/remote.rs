//! A repository that someone else hosts, with all that is needed to reach it.

use git2::{Odb, Repository};

use super::session::Session;
use super::{Credentials, GitError, Location, is_branch_name};
use crate::address::Allowed;

/// The directory of branches, which cannot itself be a reference.
const MATCHES_NOTHING: &str = "refs/heads";

#[derive(Debug, Clone)]
pub struct Remote {
    pub location: Location,
    pub credentials: Option<Credentials>,
    /// Required for SSH: public keys, `known_hosts` lines or `SHA256:` fingerprints, any of which may match.
    pub host_key: Option<String>,
    pub allowed: Allowed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Probe {
    /// None if the repository is empty, or its `HEAD` names no branch that exists.
    pub default_branch: Option<String>,
}

impl Remote {
    /// Checks that the repository can be reached and read, and downloads nothing.
    pub fn probe(&self) -> Result<Probe, GitError> {
        let session = Session::start(self)?;
        let in_memory = Repository::from_odb(Odb::new()?)?;
        let mut connection = in_memory.remote_anonymous(&self.location.git_url)?;
        // Unlike `connect`, `download` can be told not to follow redirects.
        let mut options = session.fetch_options(git2::RemoteCallbacks::new());
        connection.download(&[MATCHES_NOTHING], Some(&mut options)).map_err(|error| session.explain(&error))?;
        Ok(Probe { default_branch: default_branch(&connection) })
    }
}

pub(super) fn default_branch(connection: &git2::Remote<'_>) -> Option<String> {
    let reference = connection.default_branch().ok()?;
    let name = str::from_utf8(&reference).ok()?.strip_prefix("refs/heads/")?;
    is_branch_name(name).then(|| name.to_owned())
}

/// libgit2 fetches from `HEAD` when it is given no refspec.
pub(super) fn or_nothing(refspecs: Vec<String>) -> Vec<String> {
    if refspecs.is_empty() { vec![MATCHES_NOTHING.to_owned()] } else { refspecs }
}
