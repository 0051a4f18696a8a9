//! One conversation with a remote: checks the host, presents the credentials, and bounds time and size.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use git2::cert::Cert;
use git2::{AutotagOption, CertificateCheckStatus, Cred, FetchOptions, RemoteCallbacks, RemoteRedirect, Repository};

use super::credentials::Login;
use super::host_key::{HostKey, Pins};
use super::location::Place;
use super::{Credentials, GitError, Remote, failure, reach, settings};

const MAX_FETCH_MINUTES: u64 = 15;
const MAX_FETCH_MIB: usize = 2048;

pub(super) struct Session<'a> {
    remote: &'a Remote,
    login: Option<Login>,
    pins: Pins,
    started: Instant,
    max_mebibytes: usize,
    logins_presented: Cell<u8>,
    /// Why a callback ended the conversation. libgit2 replaces a callback's error with its own.
    stopped_by: RefCell<Option<GitError>>,
}

impl<'a> Session<'a> {
    pub(super) fn start(remote: &'a Remote) -> Result<Self, GitError> {
        settings::init()?;
        let login = remote.credentials.as_ref().map(Credentials::login).transpose()?;
        check_login_suits(login.as_ref(), remote)?;
        let pins = Pins::parse(remote.host_key.as_deref().unwrap_or_default())?;
        reach::check(remote)?;
        check_not_shallow(remote)?;
        let (logins_presented, stopped_by) = Default::default();
        let (started, max_mebibytes) = (Instant::now(), MAX_FETCH_MIB);
        Ok(Session { remote, login, pins, started, max_mebibytes, logins_presented, stopped_by })
    }

    pub(super) fn within(self, max_mebibytes: usize) -> Self {
        Session { max_mebibytes, ..self }
    }

    pub(super) fn fetch_options<'s>(&'s self, mut callbacks: RemoteCallbacks<'s>) -> FetchOptions<'s> {
        callbacks
            .certificate_check(|certificate, host| self.remember(self.check_host(certificate, host)))
            .credentials(|_, username, _| self.remember(self.present_login(username)))
            .transfer_progress(|progress| self.remember(self.check_limits(progress.received_bytes())).is_ok())
            .sideband_progress(|_| self.remember(self.check_limits(0)).is_ok());
        let mut options = FetchOptions::new();
        options
            .remote_callbacks(callbacks)
            // This still follows redirects within the host, as from `/infra` to `/infra.git`.
            .follow_redirects(RemoteRedirect::None)
            .download_tags(AutotagOption::None)
            .update_fetchhead(false);
        options
    }

    pub(super) fn explain(&self, error: &git2::Error) -> GitError {
        self.stopped_by.take().unwrap_or_else(|| failure::explain(error, self.remote))
    }

    fn check_host(&self, certificate: &Cert<'_>, host: &str) -> Result<CertificateCheckStatus, GitError> {
        if !self.remote.location.is_ssh() {
            // The TLS library's verdict stands.
            return Ok(CertificateCheckStatus::CertificatePassthrough);
        }
        let key = certificate.as_hostkey().and_then(|key| key.hostkey()).and_then(HostKey::from_wire);
        let key = key.ok_or_else(|| GitError::Fetch {
            location: self.location(),
            detail: "the host's key is not of type Ed25519, ECDSA or RSA".to_owned(),
        })?;
        self.pins.check(host, &key).map(|()| CertificateCheckStatus::CertificateOk)
    }

    fn present_login(&self, ssh_user: Option<&str>) -> Result<Cred, GitError> {
        // libgit2 asks again after each refusal. Over HTTP, a redirect can make it ask twice for a good token.
        let allowed = if self.remote.location.is_ssh() { 1 } else { 2 };
        if self.logins_presented.replace(self.logins_presented.get() + 1) >= allowed {
            return Err(GitError::AuthenticationRefused { location: self.location() });
        }
        let credential = match &self.login {
            None => return Err(GitError::AuthenticationRequired { location: self.location() }),
            Some(Login::Token { username, token }) => Cred::userpass_plaintext(username, token),
            Some(Login::SshKey { private_key, passphrase }) => {
                Cred::ssh_key_from_memory(ssh_user.unwrap_or_default(), None, private_key, Some(passphrase))
            }
        };
        credential.map_err(|error| failure::explain(&error, self.remote))
    }

    fn check_limits(&self, received_bytes: usize) -> Result<(), GitError> {
        let limit = if received_bytes > self.max_mebibytes << 20 {
            format!("{} MiB", self.max_mebibytes)
        } else if self.started.elapsed() > Duration::from_mins(MAX_FETCH_MINUTES) {
            format!("{MAX_FETCH_MINUTES} minutes")
        } else {
            return Ok(());
        };
        Err(GitError::FetchTooLarge { location: self.location(), limit })
    }

    fn remember<T>(&self, outcome: Result<T, GitError>) -> Result<T, git2::Error> {
        outcome.map_err(|error| {
            self.stopped_by.replace(Some(error));
            git2::Error::from_str("stopped by a callback")
        })
    }

    fn location(&self) -> String {
        self.remote.location.to_string()
    }
}

fn check_login_suits(login: Option<&Login>, remote: &Remote) -> Result<(), GitError> {
    match (login, remote.location.is_ssh()) {
        (Some(Login::Token { .. }), true) => Err(GitError::InvalidCredentials(
            "a token does not work over SSH. Use the https:// address, or supply a key with --ssh-key-file",
        )),
        (Some(Login::SshKey { .. }), false) => Err(GitError::InvalidCredentials(
            "an SSH key works only over SSH. Use the SSH address, or supply a token with --token-stdin",
        )),
        _ => Ok(()),
    }
}

/// libgit2 would copy a shallow clone without a word, and leave commits whose parents are missing.
fn check_not_shallow(remote: &Remote) -> Result<(), GitError> {
    match &remote.location.place {
        Place::Path(path) if Repository::open(path).is_ok_and(|repository| repository.is_shallow()) => {
            Err(GitError::ShallowRepository { location: path.clone() })
        }
        _ => Ok(()),
    }
}
