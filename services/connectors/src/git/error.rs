//! What can go wrong with git, in words for the person who connected the repository.

use std::io;

/// A failure with its cause and next step. No variant holds a credential, so it may be shown and logged as it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum GitError {
    // The address is not repeated: one that cannot be parsed may hide a secret anywhere.
    #[error(
        "The repository's address cannot be used: {0}. Write it like https://git.example.com/team/infra.git, \
         git@git.example.com:team/infra.git or /srv/git/infra.git."
    )]
    InvalidLocation(&'static str),

    #[error("{0}")]
    LocalRefused(String),

    #[error(
        "The token would cross the internet unencrypted on its way to {host}. Use the repository's https:// address."
    )]
    TokenInClear { host: String },

    #[error("The host name {host} was not found. Check its spelling, and that the server's DNS can resolve it.")]
    NameNotFound { host: String },

    #[error(
        "Cannot reach {location} ({detail}). Check the address and port, and that the host is up and open to this \
         server."
    )]
    Unreachable { location: String, detail: String },

    #[error(
        "{location} did not answer in time. Check that the host is up and that no firewall drops the connection, then \
         try again."
    )]
    TimedOut { location: String },

    #[error(
        "No trusted TLS connection could be made to {location} ({detail}). Check the host's certificate; a private \
         authority must be added to the server's trusted roots."
    )]
    Tls { location: String, detail: String },

    #[error(
        "{location} redirects to another host or to plain HTTP, and Interlock does not follow. Use the repository's \
         current address."
    )]
    Redirected { location: String },

    #[error(
        "No host key is pinned for {host}, which offers the key {offered}. Verify that fingerprint with the host's \
         operator, then pass it with --host-key."
    )]
    HostKeyMissing { host: String, offered: String },

    #[error(
        "{host} offers the key {offered}, which is not the pinned one: the pin is for another type of key, the host's \
         key has changed, or something is posing as the host. Verify that fingerprint with the host's operator, then \
         pass it with --host-key."
    )]
    HostKeyMismatch { host: String, offered: String },

    #[error(
        "The pinned host key cannot be read: {0}. Pass --host-key a SHA256:… fingerprint, a public host key or the \
         output of ssh-keyscan."
    )]
    InvalidHostKey(String),

    #[error(
        "{location} asks for credentials, or does not exist. Check the address, and supply a token with --token-stdin \
         (HTTPS) or a key with --ssh-key-file (SSH)."
    )]
    AuthenticationRequired { location: String },

    #[error(
        "{location} refused authentication. Check that the token or key is current and may read this repository, or \
         supply another with --token-stdin or --ssh-key-file of `interlock repo add` or `interlock repo update`."
    )]
    AuthenticationRefused { location: String },

    #[error("The repository's credentials cannot be used: {0}.")]
    InvalidCredentials(&'static str),

    #[error(
        "{location} is not a git repository, or is hidden from these credentials. Check the address, and who may read \
         it."
    )]
    NotARepository { location: String },

    #[error("{location} names its objects with SHA-256, which Interlock does not support. Use a SHA-1 repository.")]
    Sha256Repository { location: String },

    #[error("{location} is a shallow clone, and Interlock needs the whole history. Run `git fetch --unshallow` there.")]
    ShallowRepository { location: String },

    #[error(
        "Fetching from {location} was stopped at the limit of {limit}. Keep the configuration in a smaller \
         repository, or on a faster host."
    )]
    FetchTooLarge { location: String, limit: String },

    #[error(
        "Fetching from {location} failed ({detail}). Check that `git clone` works with the same address and \
         credentials, then try again."
    )]
    Fetch { location: String, detail: String },

    #[error("{0:?} is not a branch name. Give one plain name such as main, without patterns.")]
    InvalidBranch(String),

    #[error(
        "Commit {0:?} is not in the server's copy of the repository. Check that it is a full hash on a tracked \
         branch, and run `interlock repo sync`."
    )]
    UnknownCommit(String),

    #[error("The submodule {path:?} cannot be fetched. {cause}")]
    Submodule { path: String, cause: Box<GitError> },

    #[error("The file .gitmodules gives no address for it. Add it with `git submodule add`, and commit that file.")]
    SubmoduleUnlisted,

    #[error("{location} does not have its pinned commit {commit}. Push that commit there, or pin another.")]
    SubmoduleCommitMissing { location: String, commit: String },

    #[error("Its address is a path on the server. In .gitmodules, give a URL, or an address such as ../modules.git.")]
    SubmoduleOnServer,

    #[error(
        "{location} takes an SSH key, and the repository's credentials go to its own host only. In .gitmodules, give \
         an https:// address that needs none, or keep a copy on the repository's host."
    )]
    SubmoduleOverSsh { location: String },

    #[error("The commit cannot be used, because {path:?} {problem}. Mend that in a new commit.")]
    UnsafeTree { path: String, problem: &'static str },

    #[error("The repository holds a malformed directory ({0:?}). Find it with `git fsck`, and replace its commit.")]
    MalformedTree(String),

    #[error(
        "The commit is past the limit of {limit}. Remove what the configuration does not need, or give it a \
         repository of its own."
    )]
    TreeTooLarge { limit: String },

    #[error(
        "The server's disk is full, so the repository could not be fetched. Free some space in its data directory, \
         then try again."
    )]
    DiskFull,

    #[error(
        "The server's copy of the repository cannot be used ({0}). Ask the server's operator to check the data \
         directory's permissions, or to delete the copy so that it is fetched again."
    )]
    Mirror(String),
}

impl GitError {
    pub fn is_disk_full(&self) -> bool {
        matches!(self, Self::DiskFull)
    }
}

/// For errors of the mirror. Those of a remote go through `failure::explain`, which removes secrets.
impl From<git2::Error> for GitError {
    fn from(error: git2::Error) -> Self {
        let detail = error.message().to_owned();
        match error.class() {
            git2::ErrorClass::Tree => Self::MalformedTree(detail),
            _ if reports_full_disk(&error) => Self::DiskFull,
            _ => Self::Mirror(detail),
        }
    }
}

impl From<io::Error> for GitError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::DiskFull,
            _ => Self::Mirror(error.to_string()),
        }
    }
}

/// libgit2 keeps only the text of `errno`. The class tells this machine's disk from a host that reports on its own.
pub(super) fn reports_full_disk(error: &git2::Error) -> bool {
    let message = error.message().to_lowercase();
    error.class() == git2::ErrorClass::Os && (message.contains("no space left") || message.contains("quota exceeded"))
}
