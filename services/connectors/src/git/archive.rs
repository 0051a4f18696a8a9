//! Writes a commit's whole tree as a tar archive, which is how source reaches a runner.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use git2::{Oid, Repository, Tree};
use tar::{Builder, EntryType, Header};

use super::history::{find_commit, require_commit};
use super::tree::{Kind, find_unsafe_entry, link_target};
use super::{GitError, Mirror};

/// Git stores a repeated subtree once, so a tiny repository can describe an enormous checkout.
pub(super) const LIMITS: Limits = Limits { mebibytes: 256, entries: 100_000, depth: 64 };
/// 2000-01-01, rather than zero: configurations zip their files, and a zip file cannot hold a date before 1980.
const MODIFIED_AT: u64 = 946_684_800;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) mebibytes: usize,
    pub(super) entries: usize,
    pub(super) depth: usize,
}

impl Mirror {
    /// The commit's tree as an uncompressed tar. Equal trees give equal bytes.
    ///
    /// Files are as committed, whatever `.gitattributes` says. A submodule is an empty directory until
    /// [`Mirror::fetch_submodule`] has fetched it. No entry lies beneath a link, but a link may point anywhere.
    pub fn archive(&self, commit: &str) -> Result<Vec<u8>, GitError> {
        self.archive_within(commit, LIMITS)
    }

    pub(super) fn archive_within(&self, commit: &str, limits: Limits) -> Result<Vec<u8>, GitError> {
        self.read(|repository| {
            let mut writer = Writer { repository, limits, tar: Builder::new(Vec::new()), entries: 0 };
            writer.add_tree(&require_commit(repository, commit)?.tree()?, Path::new(""))?;
            Ok(writer.tar.into_inner()?)
        })
    }
}

struct Writer<'r> {
    repository: &'r Repository,
    limits: Limits,
    tar: Builder<Vec<u8>>,
    entries: usize,
}

impl Writer<'_> {
    fn add_tree(&mut self, tree: &Tree<'_>, directory: &Path) -> Result<(), GitError> {
        if let Some((name, problem)) = find_unsafe_entry(tree) {
            return Err(GitError::UnsafeTree { path: directory.join(name).display().to_string(), problem });
        }
        for entry in tree {
            let path = directory.join(OsStr::from_bytes(entry.name_bytes()));
            self.entries += 1;
            self.check_limits(&path, 0)?;
            match Kind::of(&entry) {
                Kind::File { executable } => self.add_file(&path, entry.id(), executable)?,
                Kind::Link => self.add_link(&path, entry.id())?,
                Kind::Submodule => {
                    self.add_directory(&path)?;
                    if let Some(pinned) = find_commit(self.repository, &entry.id().to_string())? {
                        self.add_tree(&pinned.tree()?, &path)?;
                    }
                }
                Kind::Directory => {
                    self.add_directory(&path)?;
                    self.add_tree(&self.repository.find_tree(entry.id())?, &path)?;
                }
            }
        }
        Ok(())
    }

    fn add_directory(&mut self, path: &Path) -> io::Result<()> {
        self.tar.append_data(&mut header(EntryType::Directory, 0o755, 0), path, io::empty())
    }

    fn add_file(&mut self, path: &Path, id: Oid, executable: bool) -> Result<(), GitError> {
        let (size, _) = self.repository.odb()?.read_header(id)?;
        self.check_limits(path, size)?;
        let blob = self.repository.find_blob(id)?;
        let mut header = header(EntryType::Regular, if executable { 0o755 } else { 0o644 }, blob.size());
        Ok(self.tar.append_data(&mut header, path, blob.content())?)
    }

    fn add_link(&mut self, path: &Path, id: Oid) -> Result<(), GitError> {
        let target = link_target(self.repository, id, &path.to_string_lossy())?;
        let mut header = header(EntryType::Symlink, 0o777, 0);
        // `append_link` tidies a target that fits in the header, so it is used only for one that does not.
        Ok(match header.set_link_name_literal(&target) {
            Ok(()) => self.tar.append_data(&mut header, path, io::empty()),
            Err(_) => self.tar.append_link(&mut header, path, OsStr::from_bytes(&target)),
        }?)
    }

    fn check_limits(&self, path: &Path, coming_bytes: usize) -> Result<(), GitError> {
        let Limits { mebibytes, entries, depth } = self.limits;
        let limit = if self.tar.get_ref().len().saturating_add(coming_bytes) > mebibytes << 20 {
            format!("{mebibytes} MiB")
        } else if self.entries > entries {
            format!("{entries} files and directories")
        } else if path.components().count() > depth {
            format!("{depth} levels of directories")
        } else {
            return Ok(());
        };
        Err(GitError::TreeTooLarge { limit })
    }
}

fn header(entry_type: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(entry_type);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(MODIFIED_AT);
    header
}
