//! A directory on the server's machine.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::ShelfError;
use crate::address::{self, Allowed, Destination};

pub(super) struct Directory {
    root: PathBuf,
}

impl Directory {
    /// It is never created: a missing one is more likely a volume that is not mounted.
    pub fn open(path: &str, folder: &str, data: &Path, allowed: &Allowed) -> Result<Directory, ShelfError> {
        address::permit(Destination::Path, allowed, address::resolve)?;
        let data = data.canonicalize().map_err(|cause| unusable(data, &cause))?;
        let inner = Path::new(path).join(folder);
        if inner.ancestors().find_map(|known| known.canonicalize().ok()).is_some_and(|real| real.starts_with(&data)) {
            return Err(ShelfError::InsideData(path.to_owned()));
        }
        Ok(Directory { root: Path::new(path).canonicalize().map_err(|cause| unusable(Path::new(path), &cause))? })
    }

    pub async fn add(&self, name: &str, bytes: Vec<u8>) -> Result<(), ShelfError> {
        let name = PathBuf::from(name);
        self.off_thread(move |root| add(root, &name, &bytes)).await
    }

    pub async fn read(&self, name: &str, size: u64) -> Result<Option<Vec<u8>>, ShelfError> {
        let file = self.root.join(name);
        self.off_thread(move |_| match fs::metadata(&file) {
            Ok(found) if found.is_file() && found.len() == size => fs::read(file).map(Some),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(None),
        })
        .await
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, ShelfError> {
        let root = self.root.clone();
        let done = tokio::task::spawn_blocking(move || work(&root)).await;
        done.map_err(io::Error::other).flatten().map_err(|cause| unusable(&self.root, &cause))
    }
}

pub fn shares_filesystem(one: &Path, other: &Path) -> bool {
    let device = |path: &Path| fs::metadata(path).ok().map(|found| found.dev());
    device(one).is_some_and(|one| Some(one) == device(other))
}

fn add(root: &Path, name: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut folder = root.to_owned();
    for part in name.parent().into_iter().flatten() {
        unless_it_exists(fs::create_dir(folder.join(part)).and_then(|()| File::open(&folder)?.sync_all()))?;
        folder.push(part);
    }
    // The content is encrypted, and whoever recovers it need not be the server's user.
    let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(&folder)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    unless_it_exists(draft.persist_noclobber(root.join(name)).map(drop).map_err(|refusal| refusal.error))?;
    File::open(folder)?.sync_all()
}

fn unless_it_exists(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

fn unusable(path: &Path, cause: &io::Error) -> ShelfError {
    ShelfError::Directory { path: path.display().to_string(), cause: cause.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_never_replaced_and_no_draft_is_left() {
        let root = tempfile::tempdir().unwrap();
        for content in ["first", "second"] {
            add(root.path(), Path::new("a/b/file"), content.as_bytes()).unwrap();
        }
        assert_eq!(fs::read_to_string(root.path().join("a/b/file")).unwrap(), "first");
        assert_eq!(fs::read_dir(root.path().join("a/b")).unwrap().count(), 1);
        assert!(add(&root.path().join("unmounted"), Path::new("a/file"), b"").is_err());
    }

    #[test]
    fn no_way_leads_into_the_data() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        ["data", "beside"].iter().for_each(|name| fs::create_dir(at(name)).unwrap());
        ["link", "beside/top"].iter().for_each(|name| std::os::unix::fs::symlink(at("data"), at(name)).unwrap());
        let open = |path: &str| {
            Directory::open(at(path).to_str().unwrap(), "top", &at("data"), &Allowed::new(true, &[])).err()
        };
        for path in ["data", "data/missing", "link", "beside/../data", "beside"] {
            assert!(matches!(open(path), Some(ShelfError::InsideData(_))), "{path}");
        }
        assert_eq!(open(""), None);
    }
}
