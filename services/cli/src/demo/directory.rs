//! The demo's directory: the server's data, its log and the sample repository.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::output::format::shell;

const REPOSITORY: &str = "sample-repository";

/// It was empty when the demo took it, so all that is in it is the demo's to remove.
pub struct Directory {
    path: PathBuf,
    is_given: bool,
    existed: bool,
    is_kept: bool,
}

impl Directory {
    pub fn claim(given: Option<&Path>) -> Result<Directory> {
        let existed = given.is_some_and(Path::exists);
        let path = match given {
            Some(path) => path.to_owned(),
            None => tempfile::Builder::new()
                .prefix("interlock-demo-")
                .tempdir()
                .context("Cannot make a temporary directory. Give one with --data")?
                .keep(),
        };
        let unusable = || format!("The demo cannot use {}. Give another directory with --data", path.display());
        DirBuilder::new().recursive(true).mode(0o700).create(&path).with_context(unusable)?;
        ensure!(
            path.read_dir().with_context(unusable)?.next().is_none(),
            "{} is not empty, and the demo overwrites nothing. Give a new directory with --data, or leave it out.",
            path.display()
        );
        // Of two demos that found it empty, only one gets past this.
        std::fs::create_dir(path.join(REPOSITORY)).with_context(unusable)?;
        Ok(Directory { path: path.canonicalize()?, is_given: given.is_some(), existed, is_kept: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn repository(&self) -> PathBuf {
        self.path.join(REPOSITORY)
    }

    pub fn log(&self) -> PathBuf {
        self.path.join("server.log")
    }

    /// Until this is called, closing undoes everything, so that a demo that failed to start can be tried again.
    pub fn keep_if_given(&mut self) {
        self.is_kept = self.is_given;
    }

    /// Says what became of the data.
    pub fn close(self) -> Result<String> {
        if self.is_kept {
            let again = shell(&["interlock", "serve", "--allow-local", "--data", &self.path.to_string_lossy()]);
            return Ok(format!("The demo has stopped. To go on with its data: {again}"));
        }
        self.remove().with_context(|| format!("Cannot remove the demo's data from {}", self.path.display()))?;
        Ok("The demo has stopped, and its data is removed.".to_owned())
    }

    fn remove(&self) -> std::io::Result<()> {
        if !self.existed {
            return std::fs::remove_dir_all(&self.path);
        }
        self.path.read_dir()?.try_for_each(|entry| match entry? {
            entry if entry.file_type()?.is_dir() => std::fs::remove_dir_all(entry.path()),
            entry => std::fs::remove_file(entry.path()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn existing_data_is_never_touched() {
        let given = tempfile::tempdir().unwrap();
        std::fs::write(given.path().join(".precious"), "x").unwrap();
        assert!(Directory::claim(Some(given.path())).err().unwrap().to_string().contains("is not empty"));
        assert!(Directory::claim(Some(&given.path().join(".precious"))).is_err());
        assert_eq!(given.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_given_directory_is_kept_only_once_the_demo_is_up() {
        let given = tempfile::tempdir().unwrap();
        let failed = Directory::claim(Some(given.path())).unwrap();
        std::fs::write(failed.log(), "x").unwrap();
        failed.close().unwrap();

        let mut working = Directory::claim(Some(given.path())).unwrap();
        working.keep_if_given();
        working.close().unwrap();
        assert!(given.path().join(REPOSITORY).exists());
    }

    #[test]
    fn a_temporary_directory_is_always_removed() {
        let mut temporary = Directory::claim(None).unwrap();
        let path = temporary.path().to_owned();
        temporary.keep_if_given();
        temporary.close().unwrap();
        assert!(!path.exists());
    }
}
