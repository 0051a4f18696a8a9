//! Reads one directory of a commit as a checkout would show it, through symbolic links.

use git2::{Oid, Repository, Tree};

use super::history::{find_commit, require_commit};
use super::tree::{Kind, link_target};
use super::{GitError, Mirror};

const MAX_DIRECTORY_MIB: usize = 64;
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

type Files = Vec<(String, Vec<u8>)>;

impl Mirror {
    /// The names and contents of the wanted files directly in `directory` (`""` is the top), in git's order. None if
    /// there is no such directory.
    ///
    /// A link to nothing is left out. One that leaves the commit is an error: the engine might find a file there that
    /// nobody can review.
    pub fn read_directory(
        &self,
        commit: &str,
        directory: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Option<Files>, GitError> {
        self.read(|repository| {
            let top = require_commit(repository, commit)?.tree()?;
            match follow(repository, vec![top], directory.as_bytes(), directory)? {
                Target::Directory(trees) => read_files(repository, &trees, directory, wanted).map(Some),
                Target::Submodule => Ok(Some(Vec::new())),
                Target::File(_) | Target::Nothing => Ok(None),
            }
        })
    }
}

enum Target<'r> {
    /// The trees from the top of the commit down to the directory.
    Directory(Vec<Tree<'r>>),
    File(Oid),
    /// One that is not fetched.
    Submodule,
    Nothing,
}

fn read_files<'r>(
    repository: &'r Repository,
    trees: &[Tree<'r>],
    directory: &str,
    wanted: impl Fn(&str) -> bool,
) -> Result<Files, GitError> {
    let odb = repository.odb()?;
    let mut files = Vec::new();
    let mut total_bytes = 0_usize;
    for entry in trees.last().into_iter().flatten() {
        let name = String::from_utf8_lossy(entry.name_bytes()).into_owned();
        if !wanted(&name) {
            continue;
        }
        let shown = if directory.is_empty() { name.clone() } else { format!("{directory}/{name}") };
        let Target::File(id) = follow(repository, trees.to_vec(), entry.name_bytes(), &shown)? else { continue };
        total_bytes = total_bytes.saturating_add(odb.read_header(id)?.0);
        if total_bytes > MAX_DIRECTORY_MIB << 20 {
            let limit = format!("{MAX_DIRECTORY_MIB} MiB of configuration in one directory");
            return Err(GitError::TreeTooLarge { limit });
        }
        files.push((name, repository.find_blob(id)?.content().to_vec()));
    }
    Ok(files)
}

/// Walks `path` from the last of `trees` as the kernel would, so that `..` after a link is the target's parent.
fn follow<'r>(
    repository: &'r Repository,
    mut trees: Vec<Tree<'r>>,
    path: &[u8],
    shown: &str,
) -> Result<Target<'r>, GitError> {
    let refuse = |problem| GitError::UnsafeTree { path: shown.to_owned(), problem };
    let outside = || refuse("leads outside the repository");
    let mut steps = steps_last_first(path).ok_or_else(outside)?;
    let mut links = 0;
    while let Some(step) = steps.pop() {
        if step == b".." {
            trees.pop();
        }
        let tree = trees.last().ok_or_else(outside)?;
        if matches!(step.as_slice(), b"" | b"." | b"..") {
            continue;
        }
        match tree.get_name_bytes(&step).map(|entry| (Kind::of(&entry), entry.id())) {
            Some((Kind::Directory, id)) => trees.push(repository.find_tree(id)?),
            Some((Kind::Link, _)) if links == MAX_LINKS => return Err(refuse("is a loop of symbolic links")),
            Some((Kind::Link, id)) => {
                links += 1;
                steps.extend(steps_last_first(&link_target(repository, id, shown)?).ok_or_else(outside)?);
            }
            Some((Kind::File { .. }, id)) if steps.is_empty() => return Ok(Target::File(id)),
            Some((Kind::Submodule, id)) => match find_commit(repository, &id.to_string())? {
                Some(pinned) => trees.push(pinned.tree()?),
                None if steps.iter().all(Vec::is_empty) => return Ok(Target::Submodule),
                None => return Ok(Target::Nothing),
            },
            _ => return Ok(Target::Nothing),
        }
    }
    Ok(Target::Directory(trees))
}

/// None for an absolute path.
fn steps_last_first(path: &[u8]) -> Option<Vec<Vec<u8>>> {
    (!path.starts_with(b"/")).then(|| path.rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec).collect())
}
