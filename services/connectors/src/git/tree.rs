//! The entries of a git tree: what each is, and which must never reach a file system.
//!
//! Git's own commands refuse to make such entries, but the format holds them and a host need not check.

use std::collections::HashMap;

use git2::{FileMode, Oid, Repository, Tree, TreeEntry};

use super::GitError;

const MAX_NAME_BYTES: usize = 255;
const MAX_LINK_BYTES: usize = 4095;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Directory,
    File { executable: bool },
    Link,
    Submodule,
}

impl Kind {
    pub(super) fn of(entry: &TreeEntry<'_>) -> Kind {
        match entry.filemode() {
            mode if mode == i32::from(FileMode::Tree) => Kind::Directory,
            mode if mode == i32::from(FileMode::Link) => Kind::Link,
            mode if mode == i32::from(FileMode::Commit) => Kind::Submodule,
            mode => Kind::File { executable: mode == i32::from(FileMode::BlobExecutable) },
        }
    }
}

/// The first entry of `tree` that is unsafe to write, as its name and what is wrong with it. A tree with the
/// same name twice never gets here, as libgit2 refuses to parse it.
pub(super) fn find_unsafe_entry(tree: &Tree<'_>) -> Option<(String, &'static str)> {
    let mut is_link_by_folded_name = HashMap::new();
    tree.iter().find_map(|entry| {
        let (bytes, is_link) = (entry.name_bytes(), Kind::of(&entry) == Kind::Link);
        let name = String::from_utf8_lossy(bytes).into_owned();
        let folded = fold(&name);
        let problem = if matches!(folded.as_str(), "" | "." | ".." | ".git") || name.contains('/') {
            "has a name that git forbids"
        } else if bytes.len() > MAX_NAME_BYTES {
            "has a name too long for a file system"
        } else if is_link_by_folded_name.insert(folded, is_link).is_some_and(|other_is_link| other_is_link || is_link) {
            // On macOS the two are one file, and the second would be written through the link.
            "shares its name, but for case, with a symbolic link"
        } else {
            return None;
        };
        Some((name, problem))
    })
}

pub(super) fn link_target(repository: &Repository, id: Oid, shown: &str) -> Result<Vec<u8>, GitError> {
    let (size, _) = repository.odb()?.read_header(id)?;
    if (1..=MAX_LINK_BYTES).contains(&size) {
        let target = repository.find_blob(id)?.content().to_vec();
        if !target.contains(&0) {
            return Ok(target);
        }
    }
    Err(GitError::UnsafeTree { path: shown.to_owned(), problem: "is a symbolic link whose target is not a path" })
}

/// The name as macOS compares it: without case, and without the invisible characters that HFS+ ignores.
fn fold(name: &str) -> String {
    let is_ignored =
        |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    name.replace(is_ignored, "").to_lowercase()
}
