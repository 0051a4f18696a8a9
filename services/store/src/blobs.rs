//! Large values, as encrypted files that are named by the digest of their content.

mod deltas;

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io, thread};

pub(crate) use deltas::Keyframes;
use interlock_protocol::digest;

use crate::keys::split_key_number;
use crate::{Result, StoreError, Vault, write_private_file};

/// From this size on, the wait for a write matters more than the last few percent of compression.
const LARGE: usize = 32 << 20;
/// Enough for all that comes before the ciphertext.
const HEAD_BYTES: u64 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlobKind {
    Artifact,
    State,
    Review,
    /// The configuration files of a plan, kept as the base of later reviews.
    Configuration,
    /// What a plan's review hands on to later ones.
    Memory,
    /// The artifact of a plan that can never apply. It is removed once reviewed, so no backup holds it.
    Scratch,
}

impl BlobKind {
    /// What a backup holds.
    pub(crate) const ALL: [BlobKind; 5] =
        [BlobKind::Artifact, BlobKind::State, BlobKind::Review, BlobKind::Configuration, BlobKind::Memory];

    pub(crate) fn name(self) -> &'static str {
        match self {
            BlobKind::Artifact => "artifact",
            BlobKind::State => "state",
            BlobKind::Review => "review",
            BlobKind::Configuration => "configuration",
            BlobKind::Memory => "memory",
            BlobKind::Scratch => "scratch",
        }
    }

    /// An artifact arrives compressed.
    fn needs_compression(self) -> bool {
        !matches!(self, BlobKind::Artifact | BlobKind::Scratch)
    }

    fn purpose(self, digest: &str) -> String {
        format!("{} {digest}", self.name())
    }
}

impl Vault {
    /// Returns the digest once the blob is on disk. Write a blob before the record that names it.
    pub async fn put(self: &Arc<Self>, kind: BlobKind, bytes: impl AsRef<[u8]> + Send + 'static) -> Result<String> {
        let vault = self.clone();
        off_thread(move || vault.write(kind, bytes.as_ref())).await
    }

    /// Like [`Vault::put`], for a state. Those of one lineage share what they have in common.
    pub async fn put_state(
        self: &Arc<Self>,
        lineage: &str,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<String> {
        let (vault, lineage) = (self.clone(), lineage.to_owned());
        off_thread(move || vault.write_state(&lineage, bytes.as_ref())).await
    }

    /// Returns exactly the bytes that have this digest, or an error.
    pub async fn get(self: &Arc<Self>, kind: BlobKind, digest: &str) -> Result<Vec<u8>> {
        let (vault, digest) = (self.clone(), digest.to_owned());
        off_thread(move || vault.read(kind, &digest)).await
    }

    /// Removing one that is not there is no error.
    pub async fn remove_scratch(self: &Arc<Self>, digest: &str) -> Result<()> {
        let (vault, file) = (self.clone(), self.path(BlobKind::Scratch, digest));
        off_thread(move || {
            match file.metadata().and_then(|found| fs::remove_file(&file).map(|()| found.len())) {
                Ok(bytes) => vault.stored.subtract(bytes),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error.into()),
            }
            Ok(())
        })
        .await
    }

    pub async fn put_json(self: &Arc<Self>, kind: BlobKind, value: &impl serde::Serialize) -> Result<String> {
        self.put(kind, serde_json::to_vec(value)?).await
    }

    pub async fn get_json<T: serde::de::DeserializeOwned>(self: &Arc<Self>, kind: BlobKind, digest: &str) -> Result<T> {
        Ok(serde_json::from_slice(&self.get(kind, digest).await?)?)
    }

    fn write(&self, kind: BlobKind, bytes: &[u8]) -> Result<String> {
        let (digest, compressed) = match kind.needs_compression() {
            true => digest_and_compress(bytes).map(|(digest, compressed)| (digest, Some(compressed)))?,
            false => (digest(bytes), None),
        };
        // A backup that is under way may lack the newest key, and need this very blob.
        let is_of_older_key =
            self.key_number_of(kind, &digest).is_some_and(|key| key < self.ring().data.newest().number);
        if is_of_older_key && self.read(kind, &digest).is_ok() {
            return Ok(digest);
        }
        let sealed = self.seal(&kind.purpose(&digest), compressed.as_deref().unwrap_or(bytes))?;
        write_private_file(&self.path(kind, &digest), &sealed)?;
        Ok(digest)
    }

    /// The digest is part of what the cipher authenticates, so the content need not be hashed again.
    pub(crate) fn read(&self, kind: BlobKind, digest: &str) -> Result<Vec<u8>> {
        let file = self.read_file(kind, digest)?;
        match deltas::split(&file) {
            Some(delta) if kind == BlobKind::State => self.open_delta(digest, &delta),
            _ => self.open_whole(kind, digest, file),
        }
    }

    /// Which data key a blob is sealed with.
    pub(crate) fn key_number_of(&self, kind: BlobKind, digest: &str) -> Option<u32> {
        let mut start = Vec::new();
        fs::File::open(self.path(kind, digest)).ok()?.take(HEAD_BYTES).read_to_end(&mut start).ok()?;
        Some(split_key_number(deltas::split(&start).map_or(&start[..], |delta| delta.sealed))?.0)
    }

    fn read_file(&self, kind: BlobKind, digest: &str) -> Result<Vec<u8>> {
        fs::read(self.path(kind, digest)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => StoreError::MissingBlob(kind.purpose(digest)),
            _ => error.into(),
        })
    }

    fn open_whole(&self, kind: BlobKind, digest: &str, sealed: Vec<u8>) -> Result<Vec<u8>> {
        let opened = self.open(&kind.purpose(digest), &sealed)?;
        drop(sealed);
        // The frame tells its size, which is all that is allocated.
        Ok(if kind.needs_compression() { zstd::bulk::decompress(&opened, usize::MAX)? } else { opened })
    }

    fn path(&self, kind: BlobKind, digest: &str) -> PathBuf {
        self.blob_directory.join(kind.name()).join(digest)
    }
}

fn digest_and_compress(bytes: &[u8]) -> io::Result<(String, Vec<u8>)> {
    if bytes.len() < LARGE {
        return Ok((digest(bytes), zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)?));
    }
    thread::scope(|scope| {
        let digest = scope.spawn(|| digest(bytes));
        let compressed = zstd::bulk::compress(bytes, 1)?;
        Ok((digest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), compressed))
    })
}

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}
