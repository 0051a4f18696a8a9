//! The server's copy of one repository: a bare cache that only grows, and mends itself after a crash.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use git2::{Oid, RemoteCallbacks, Repository};
use sha2::{Digest, Sha256};

use super::remote::{default_branch, or_nothing};
use super::session::Session;
use super::{GitError, Remote, is_branch_name, packs, settings};

/// Holds each branch's last known head, which tells a host what it need not send again.
pub(super) const TIPS: &str = "refs/tips";
const DIRECTORIES: [&str; 2] = [packs::DIRECTORY, TIPS];
const FILES: [(&str, &str); 2] =
    [("config", "[core]\n\trepositoryformatversion = 0\n\tbare = true\n"), ("HEAD", "ref: refs/heads/unused\n")];

/// Cheap to open and clone. The caller runs one [`Mirror::fetch`] at a time per directory; anything else, `open`
/// included, may run beside it. A commit once fetched stays readable, whatever happens to its branch.
#[derive(Debug, Clone)]
pub struct Mirror {
    directory: PathBuf,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Heads {
    /// The head commit of each asked branch that exists now.
    pub by_branch: BTreeMap<String, String>,
    pub default_branch: Option<String>,
}

impl Mirror {
    /// Opens the mirror in `directory`, creating whatever is missing of it.
    pub fn open(directory: &Path) -> Result<Mirror, GitError> {
        settings::init()?;
        let mirror = Mirror { directory: directory.to_owned() };
        mirror.complete_layout()?;
        Ok(mirror)
    }

    /// Asks the remote where `branches` are now, and downloads what is new.
    pub fn fetch(&self, remote: &Remote, branches: &[String]) -> Result<Heads, GitError> {
        if let Some(invalid) = branches.iter().find(|branch| !is_branch_name(branch)) {
            return Err(GitError::InvalidBranch(invalid.clone()));
        }
        let session = Session::start(remote)?;
        self.tidy()?;
        download(&Repository::open_bare(&self.directory)?, &session, remote, branches)
    }

    /// Runs `read` on a handle of its own, since threads cannot share one.
    pub(super) fn read<T>(&self, read: impl FnOnce(&Repository) -> Result<T, GitError>) -> Result<T, GitError> {
        let _packs_stay = packs::hold(&self.directory)?;
        read(&Repository::open_bare(&self.directory)?)
    }

    /// Comes before the download, so that a merge usually falls to the poll after a push rather than to its webhook.
    pub(super) fn tidy(&self) -> Result<(), GitError> {
        self.complete_layout()?;
        let repository = Repository::open_bare(&self.directory)?;
        self.clear_leftovers(&repository)?;
        if let Err(error) = packs::merge_small(&repository) {
            tracing::warn!(%error, mirror = %self.directory.display(), "could not merge a mirror's packs");
        }
        Ok(())
    }

    /// Writes the few files of a bare repository. Unlike `git init`, this succeeds over any half-written ones.
    fn complete_layout(&self) -> Result<(), GitError> {
        for name in DIRECTORIES {
            fs::create_dir_all(self.directory.join(name))?;
        }
        let lock = File::open(&self.directory)?;
        lock.lock()?;
        for (name, content) in FILES {
            let path = self.directory.join(name);
            if !fs::read(&path).is_ok_and(|found| found == content.as_bytes()) {
                fs::write(path, content)?;
            }
        }
        Ok(lock.unlock()?)
    }

    /// Removes what a killed fetch left. Only a fetch may do so, as only it knows that no other is running.
    fn clear_leftovers(&self, repository: &Repository) -> Result<(), GitError> {
        packs::remove_files(&self.directory, |name| name.ends_with(".lock"))?;
        packs::clear_unfinished(&self.directory)?;
        let is_sound = |tip: &str| repository.find_reference(tip).and_then(|tip| tip.peel_to_commit()).is_ok();
        Ok(packs::remove_files(&self.directory.join(TIPS), |name| !is_sound(&format!("{TIPS}/{name}")))?)
    }
}

fn download(
    repository: &Repository,
    session: &Session<'_>,
    remote: &Remote,
    branches: &[String],
) -> Result<Heads, GitError> {
    let branch_by_tip: BTreeMap<String, &String> = branches.iter().map(|branch| (tip_of(branch), branch)).collect();
    let refspecs = branch_by_tip.iter().map(|(tip, branch)| format!("+refs/heads/{branch}:{tip}")).collect();

    // git2's list of the remote's references panics on a name that is not UTF-8, so the heads come from this callback.
    let by_branch = RefCell::new(BTreeMap::new());
    let mut callbacks = RemoteCallbacks::new();
    callbacks.update_tips(|tip, _, head: Oid| {
        by_branch.borrow_mut().extend(branch_by_tip.get(tip).map(|&branch| (branch.clone(), head.to_string())));
        true
    });
    let mut options = session.fetch_options(callbacks);
    options.report_unchanged(true);

    let mut connection = repository.remote_anonymous(&remote.location.git_url)?;
    connection.fetch(&or_nothing(refspecs), Some(&mut options), None).map_err(|error| session.explain(&error))?;
    Ok(Heads { by_branch: by_branch.take(), default_branch: default_branch(&connection) })
}

/// Hashed, because as file names `a` and `a/b` collide, and on macOS so do `a` and `A`.
pub(super) fn tip_of(branch: &str) -> String {
    format!("{TIPS}/{}", hex::encode(Sha256::digest(branch)))
}
