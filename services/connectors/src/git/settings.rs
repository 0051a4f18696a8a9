//! libgit2's process-wide settings.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::time::Duration;

use git2::{ConfigLevel, opts};
use libgit2_sys::{GIT_OPT_ENABLE_FSYNC_GITDIR, GIT_OPT_SET_HOMEDIR, git_libgit2_opts};

use super::GitError;

/// How long a host may take to accept a connection, or to send its next byte.
const SILENCE_LIMIT: Duration = Duration::from_secs(30);
const MAX_OPEN_PACKS: usize = 128;

/// Prepares libgit2, once. Every entry point calls this, but a program should do so before it starts threads: on
/// Linux, git2 finds the system's trusted roots and exports them as `SSL_CERT_FILE` and `SSL_CERT_DIR`, unless those
/// are set. Loading the roots is also too slow to leave to the first webhook.
pub fn init() -> Result<(), GitError> {
    init_with(SILENCE_LIMIT)
}

pub(super) fn init_with(silence_limit: Duration) -> Result<(), GitError> {
    static OUTCOME: OnceLock<Result<(), GitError>> = OnceLock::new();
    OUTCOME.get_or_init(|| Ok(configure(silence_limit)?)).clone()
}

#[expect(unsafe_code, reason = "libgit2 has these settings only as unsynchronized globals")]
fn configure(silence_limit: Duration) -> Result<(), git2::Error> {
    let milliseconds = c_int::try_from(silence_limit.as_millis()).unwrap_or(c_int::MAX);
    // SAFETY: This runs once, and every other use of libgit2 in this crate waits for it. The two raw calls follow
    // git2's, which initialize the library, and pass the one argument that each option takes: a C string, an int.
    unsafe {
        for level in [ConfigLevel::System, ConfigLevel::Global, ConfigLevel::XDG, ConfigLevel::ProgramData] {
            opts::set_search_path(level, "")?;
        }
        opts::set_server_connect_timeout_in_milliseconds(milliseconds)?;
        opts::set_server_timeout_in_milliseconds(milliseconds)?;
        opts::set_mwindow_file_limit(MAX_OPEN_PACKS)?;
        // A local repository usually belongs to another account. The check protects programs that run a repository's
        // hooks and configured commands, and libgit2 runs neither.
        opts::set_verify_owner_validation(false)?;
        // Otherwise the server's own known_hosts decides which type of key a host is asked for.
        let home = git_libgit2_opts(GIT_OPT_SET_HOMEDIR as c_int, c"/dev/null".as_ptr());
        // Runs refer to fetched commits, so those have to outlast a power cut.
        let fsync = git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR as c_int, c_int::from(true));
        if home < 0 || fsync < 0 {
            return Err(git2::Error::from_str("libgit2 refused a setting"));
        }
    }
    Ok(())
}
