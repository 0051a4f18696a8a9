//! Large values, as encrypted files that are named by the digest of their content.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Result, StoreError, Vault};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlobKind {
    Artifact,
    State,
    Review,
    /// The configuration files of a plan, kept as the base of later reviews.
    Configuration,
    /// What a plan's review hands on to later ones.
    Memory,
}

impl BlobKind {
    fn name(self) -> &'static str {
        match self {
            BlobKind::Artifact => "artifact",
            BlobKind::State => "state",
            BlobKind::Review => "review",
            BlobKind::Configuration => "configuration",
            BlobKind::Memory => "memory",
        }
    }

    /// An artifact arrives compressed.
    fn needs_compression(self) -> bool {
        self != BlobKind::Artifact
    }
}

impl Vault {
    /// Returns the digest once the blob is on disk. Write a blob before the record that names it.
    pub async fn put(self: &Arc<Self>, kind: BlobKind, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<String> {
        let vault = self.clone();
        off_thread(move || vault.write(kind, bytes.as_ref())).await
    }

    /// Returns exactly the bytes that have this digest, or an error.
    pub async fn get(self: &Arc<Self>, kind: BlobKind, digest: &str) -> Result<Vec<u8>> {
        let (vault, digest) = (self.clone(), digest.to_owned());
        off_thread(move || vault.read(kind, &digest)).await
    }

    pub async fn put_json(self: &Arc<Self>, kind: BlobKind, value: &impl serde::Serialize) -> Result<String> {
        self.put(kind, serde_json::to_vec(value)?).await
    }

    pub async fn get_json<T: serde::de::DeserializeOwned>(self: &Arc<Self>, kind: BlobKind, digest: &str) -> Result<T> {
        Ok(serde_json::from_slice(&self.get(kind, digest).await?)?)
    }

    fn write(&self, kind: BlobKind, bytes: &[u8]) -> Result<String> {
        let digest = interlock_protocol::digest(bytes);
        let purpose = format!("{} {digest}", kind.name());
        let sealed = if kind.needs_compression() {
            self.seal(&purpose, &zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)?)?
        } else {
            self.seal(&purpose, bytes)?
        };
        write_private_file(&self.path(kind, &digest), &sealed)?;
        Ok(digest)
    }

    fn read(&self, kind: BlobKind, digest: &str) -> Result<Vec<u8>> {
        let purpose = format!("{} {digest}", kind.name());
        let sealed = match fs::read(self.path(kind, digest)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(StoreError::MissingBlob(purpose)),
            other => other?,
        };
        // The digest is part of what the cipher authenticates, so the content need not be hashed again.
        let opened = self.open(&purpose, &sealed)?;
        Ok(if kind.needs_compression() { zstd::decode_all(&opened[..])? } else { opened })
    }

    fn path(&self, kind: BlobKind, digest: &str) -> PathBuf {
        self.blob_directory.join(kind.name()).join(digest)
    }
}

/// Writes a file with mode 0600. After a crash it is either whole or as it was before.
pub fn write_private_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_synced_directory(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(io::Error::from)?;
    Ok(File::open(directory)?.sync_all()?)
}

fn create_synced_directory(directory: &Path) -> io::Result<()> {
    match directory.parent() {
        Some(parent) if !directory.is_dir() => {
            create_synced_directory(parent)?;
            fs::create_dir_all(directory)?;
            File::open(parent)?.sync_all()
        }
        _ => Ok(()),
    }
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}
