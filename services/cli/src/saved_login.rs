//! The file in which `interlock login` keeps a token.

use std::fs::DirBuilder;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedLogin {
    format_version: u32,
    pub url: String,
    pub token: String,
    pub org: String,
}

/// The same place on Linux and macOS. A process without a home has none.
pub fn path() -> Option<PathBuf> {
    let absolute = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let directory = absolute("XDG_CONFIG_HOME").or_else(|| Some(absolute("HOME")?.join(".config")))?;
    Some(directory.join("interlock/login.json"))
}

impl SavedLogin {
    pub fn new(url: String, token: String, org: String) -> SavedLogin {
        SavedLogin { format_version: FORMAT_VERSION, url, token, org }
    }

    pub fn load() -> Result<Option<SavedLogin>> {
        path().map_or(Ok(None), |path| SavedLogin::read(&path))
    }

    pub fn save(&self) -> Result<()> {
        let path = path().context("neither HOME nor XDG_CONFIG_HOME is set")?;
        self.write(&path).with_context(|| path.display().to_string())
    }

    fn read(path: &Path) -> Result<Option<SavedLogin>> {
        let bytes = match std::fs::read(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            result => result.with_context(|| format!("Cannot read the saved login {}", path.display()))?,
        };
        // The parser's own message could quote the token.
        let damaged = || anyhow!("The saved login {} is damaged. `interlock login` replaces it.", path.display());
        let bytes = interlock_config::to_utf8(&bytes).map_err(|_| damaged())?;
        let record: Value = serde_json::from_slice(&bytes).map_err(|_| damaged())?;
        if record["format_version"].as_u64() > Some(FORMAT_VERSION.into()) {
            bail!("A newer interlock saved {}. Use that version, or `interlock login` again.", path.display());
        }
        serde_json::from_value(record).map(Some).map_err(|_| damaged())
    }

    /// The file appears whole, and is never readable by others.
    fn write(&self, path: &Path) -> Result<()> {
        let directory = path.parent().context("it has no directory")?;
        DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        writeln!(file, "{}", serde_json::to_string_pretty(self)?)?;
        file.as_file().sync_all()?;
        file.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn login(token: &str) -> SavedLogin {
        SavedLogin::new("https://interlock.example.com".into(), token.into(), "acme".into())
    }

    #[test]
    fn only_its_owner_can_read_it_even_if_the_old_one_was_open() {
        let home = tempfile::tempdir().unwrap();
        let path = home.path().join("config/interlock/login.json");
        assert!(SavedLogin::read(&path).unwrap().is_none());
        login("old").write(&path).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
        login("new").write(&path).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(SavedLogin::read(&path).unwrap().unwrap().token, "new");
    }

    #[test]
    fn a_file_that_cannot_be_used_is_named_without_its_content() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let complaint = |content: &str| {
            std::fs::write(file.path(), content).unwrap();
            format!("{:#}", SavedLogin::read(file.path()).err().unwrap())
        };
        assert!(complaint(r#"{"format_version": 2}"#).starts_with("A newer interlock"));
        for content in ["", r#"{"format_version": "s3cret"}"#] {
            assert!(complaint(content).contains("is damaged") && !complaint(content).contains("s3cret"));
        }
    }
}
