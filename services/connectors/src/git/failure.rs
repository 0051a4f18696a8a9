//! Turns libgit2's account of a failed connection or fetch into a [`GitError`].

use git2::{ErrorClass, ErrorCode};

use super::error::reports_full_disk;
use super::{GitError, Remote};

const MAX_DETAIL_CHARS: usize = 300;

/// libgit2 has one code for most network failures, so the message has to decide. Tests against real servers hold
/// these phrases in place, and an unknown one still ends in a usable [`GitError::Fetch`].
pub(super) fn explain(error: &git2::Error, remote: &Remote) -> GitError {
    let location = remote.location.to_string();
    let detail = presentable(error.message(), remote);
    let message = error.message().to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));

    if reports_full_disk(error) {
        GitError::DiskFull
    } else if error.class() == ErrorClass::Tree {
        GitError::MalformedTree(detail)
    } else if says(&["object format 'sha256'"]) {
        GitError::Sha256Repository { location }
    } else if error.code() == ErrorCode::Timeout || says(TIMEOUT) {
        GitError::TimedOut { location }
    } else if says(&["cannot redirect"]) {
        GitError::Redirected { location }
    } else if error.code() == ErrorCode::Certificate || error.class() == ErrorClass::Ssl {
        GitError::Tls { location, detail }
    } else if error.code() == ErrorCode::Auth || says(&["status code: 401", "status code: 403"]) {
        match remote.credentials {
            Some(_) => GitError::AuthenticationRefused { location },
            None => GitError::AuthenticationRequired { location },
        }
    } else if error.class() == ErrorClass::Ssh && says(&["private key", "passphrase"]) {
        GitError::InvalidCredentials(
            "the SSH key is damaged, or its passphrase is wrong or missing. Supply a whole key without a passphrase",
        )
    } else if says(&["failed to connect", "failed to resolve address", "failed to start ssh", "status code: 5"]) {
        GitError::Unreachable { location, detail }
    } else if says(NO_REPOSITORY) {
        GitError::NotARepository { location }
    } else {
        GitError::Fetch { location, detail }
    }
}

/// Under OpenSSL, a read that timed out surfaces as the socket's `EAGAIN`.
const TIMEOUT: &[&str] = &["timed out", "timeout waiting", "syscall failure: resource temporarily unavailable"];

const NO_REPOSITORY: &[&str] = &[
    "status code: 404",
    "content-type",
    "could not find repository",
    "failed to resolve path",
    "does not appear to be a git repository",
    "repository not found",
    "repository not exported",
    "could not be found",
];

/// A host chooses part of the message, and may put the token or terminal escapes in it.
fn presentable(message: &str, remote: &Remote) -> String {
    let secrets = remote.credentials.iter().flat_map(|credentials| credentials.secrets());
    let masked = secrets.fold(message.to_owned(), |text, secret| text.replace(&secret, "[secret]"));
    let words: Vec<&str> = masked.split(|c: char| c.is_control() || c == ' ').filter(|word| !word.is_empty()).collect();
    words.join(" ").chars().take(MAX_DETAIL_CHARS).collect()
}
