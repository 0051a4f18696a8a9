//! Writing files that are private, and whole after a crash.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::Result;

/// Writes a file with mode 0600. After a crash it is either whole or as it was before.
pub fn write_private_file(path: &Path, bytes: &[u8]) -> Result<()> {
    draft_of(path, bytes)?.persist(path).map_err(io::Error::from)?;
    Ok(sync(directory_of(path))?)
}

/// The same, but fails where the file exists.
pub(crate) fn create_private_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    draft_of(path, bytes)?.persist_noclobber(path)?;
    sync(directory_of(path))
}

fn draft_of(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    create_synced_directory(directory_of(path))?;
    let mut file = NamedTempFile::new_in(directory_of(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

pub(crate) fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

pub(crate) fn create_synced_directory(directory: &Path) -> io::Result<()> {
    if directory.is_dir() {
        return Ok(());
    }
    create_synced_directory(directory_of(directory))?;
    fs::create_dir_all(directory)?;
    sync(directory_of(directory))
}

/// The entries of a directory. One that does not exist has none.
pub(crate) fn entries(directory: &Path) -> io::Result<Vec<fs::DirEntry>> {
    match fs::read_dir(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing?.collect(),
    }
}

/// Whether `path` is anything but absent, or directories without a file in them.
pub(crate) fn holds_files(path: &Path) -> io::Result<bool> {
    if !path.is_dir() {
        return path.try_exists();
    }
    for entry in entries(path)? {
        if holds_files(&entry.path())? {
            return Ok(true);
        }
    }
    Ok(false)
}
