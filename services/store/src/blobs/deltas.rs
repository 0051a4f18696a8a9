//! States stored as their difference from an earlier one.
//!
//! Identifiers do not compress, but few of them change between versions. So a state is stored whole now and then, as a
//! *keyframe*, and those after it as a *delta*: a zstd frame that has the keyframe as its prefix. A delta's file is
//! [`MARK`], the keyframe's digest, and the sealed frame.
//!
//! There are no chains. A delta names a whole blob, and never replaces a file, so what is whole stays whole.

use std::collections::HashMap;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use super::{BlobKind, LARGE, Written, is_digest, off_thread};
use crate::{Result, StoreError, Vault, clock, formats};

const MARK: &[u8] = b"delta-v1:";
const DIGEST_BYTES: usize = 64;
/// A smaller state fills one block of the disk either way. A larger one would need its keyframe in memory beside it.
const WORTHWHILE: Range<usize> = 16 << 10..LARGE;
/// Bounds what the loss of one file takes with it.
const MOST_DELTAS_PER_KEYFRAME: u32 = 50;
/// A delta is at most this part of its keyframe's stored size.
const LARGEST_SHARE: usize = 3;
/// Only what a bucket takes in one request can be kept from replacing a file.
const LARGEST_DELTA: usize = super::bucket::PART_BYTES / 2;

/// The newest keyframe that this server wrote of each lineage.
/// Forgetting them, as a restart does, only costs one whole state each.
#[derive(Default)]
pub(crate) struct Keyframes(Mutex<HashMap<String, Keyframe>>);

struct Keyframe {
    digest: String,
    deltas: u32,
}

pub(super) struct Delta<'a> {
    pub keyframe: &'a str,
    pub sealed: &'a [u8],
}

impl Keyframes {
    fn for_one_more(&self, lineage: &str) -> Option<String> {
        let mut keyframes = self.lock();
        let keyframe = keyframes.get_mut(lineage).filter(|keyframe| keyframe.deltas < MOST_DELTAS_PER_KEYFRAME)?;
        keyframe.deltas += 1;
        Some(keyframe.digest.clone())
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Keyframe>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Vault {
    /// Like [`Vault::put`], for a state. Those of one lineage share what they have in common.
    pub async fn put_state(
        self: &Arc<Self>,
        lineage: &str,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<Written> {
        if !WORTHWHILE.contains(&bytes.as_ref().len()) || !self.blobs.adds_atomically() {
            return self.put(BlobKind::State, bytes).await;
        }
        let state = Bytes::from_owner(bytes);
        if let Some(keyframe) = self.keyframes.for_one_more(lineage) {
            match self.put_delta(state.clone(), keyframe).await {
                Ok(Some(written)) => return Ok(written),
                Err(error @ StoreError::Unavailable { .. }) => return Err(error),
                // Whatever else keeps a delta from being written, a damaged keyframe too, the state is stored whole.
                Ok(None) | Err(_) => {}
            }
        }
        let written = self.put(BlobKind::State, state).await?;
        // One that was there already may be a delta, or another server's keyframe.
        if written.new_bytes > 0 {
            self.keyframes.lock().insert(lineage.to_owned(), Keyframe { digest: written.digest.clone(), deltas: 0 });
        }
        Ok(written)
    }

    /// Writes nothing unless the name is free, and the delta is small and has been seen to give the state back.
    async fn put_delta(self: &Arc<Self>, state: Bytes, keyframe: String) -> Result<Option<Written>> {
        let (kind, began_at) = (BlobKind::State, clock::now());
        let whole = self.read_file(kind, &keyframe).await?;
        let limit = (whole.len() / LARGEST_SHARE).min(LARGEST_DELTA);
        let (vault, base) = (self.clone(), self.open_whole(kind, &keyframe, whole).await?);
        let made = off_thread(move || {
            let frame = difference(&state, &base)?;
            if frame.len() > limit || patched(&base, &frame)? != state[..] {
                return Ok(None);
            }
            let (digest, org) = (interlock_protocol::digest(&state), vault.org.clone());
            let file = [MARK, keyframe.as_bytes(), &vault.seal(&purpose(&digest, &keyframe), &frame)?].concat();
            let new_bytes = file.len() as u64;
            Ok(Some((Written { digest, org, kind, keyframe: Some(keyframe), new_bytes, began_at }, file)))
        });
        let Some((written, file)) = made.await? else { return Ok(None) };
        let is_added = self.blobs.add(&kind.file(&self.org, &written.digest), file.into()).await?;
        Ok(is_added.then_some(written))
    }

    pub(super) async fn open_delta(self: &Arc<Self>, digest: &str, delta: &Delta<'_>) -> Result<Vec<u8>> {
        let frame = self.open(&purpose(digest, delta.keyframe), delta.sealed)?;
        let of_this = |keyframe: String| format!("{keyframe}, which state {digest} builds on,");
        let base = self.read_keyframe(delta.keyframe).await.map_err(|error| match error {
            StoreError::MissingBlob(keyframe) => StoreError::MissingBlob(of_this(keyframe)),
            StoreError::Damaged(keyframe) => StoreError::Damaged(of_this(keyframe)),
            other => other,
        })?;
        off_thread(move || Ok(patched(&base, &frame)?)).await
    }

    /// The digest of the state that this one cannot be read without.
    pub(crate) async fn keyframe_of(&self, digest: &str) -> Result<Option<String>> {
        let head = self.head_of(BlobKind::State, digest).await?;
        Ok(head.and_then(|head| Some(split(&head)?.keyframe.to_owned())))
    }

    async fn read_keyframe(self: &Arc<Self>, digest: &str) -> Result<Vec<u8>> {
        self.open_whole(BlobKind::State, digest, self.read_file(BlobKind::State, digest).await?).await
    }
}

pub(super) fn split(file: &[u8]) -> Option<Delta<'_>> {
    let (keyframe, sealed) = file.strip_prefix(MARK)?.split_at_checked(DIGEST_BYTES)?;
    let keyframe = str::from_utf8(keyframe).ok().filter(|name| is_digest(name))?;
    Some(Delta { keyframe, sealed })
}

/// Refuses a file that begins like [`MARK`], with a later number.
pub(super) fn require_known(what: &str, file: &[u8]) -> Result<()> {
    let format = file.strip_prefix(b"delta-v").and_then(|rest| char::from(*rest.first()?).to_digit(10));
    format.map_or(Ok(()), |format| formats::require_known(what, format, 1))
}

fn purpose(digest: &str, keyframe: &str) -> String {
    format!("state {digest} as a change to {keyframe}")
}

fn difference(bytes: &[u8], base: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
    // Each match lies a whole state back.
    compressor.window_log((base.len() + bytes.len()).next_power_of_two().ilog2())?;
    compressor.long_distance_matching(true)?;
    compressor.compress_with_prefix(bytes, base)
}

fn patched(base: &[u8], frame: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(zstd::bulk::Decompressor::upper_bound(frame).unwrap_or_default());
    zstd::Decoder::with_ref_prefix(frame, base)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_that_is_cut_or_changed_anywhere_names_a_digest_or_nothing() {
        let head = [MARK, "a".repeat(DIGEST_BYTES).as_bytes()].concat();
        for at in 0..head.len() {
            assert!(split(&head[..at]).is_none() && require_known("state", &head[..at]).is_ok());
            for byte in 0..=u8::MAX {
                let mut file = [&head[..], b"sealed"].concat();
                file[at] = byte;
                let is_whole = byte == head[at] || (at >= MARK.len() && b"0123456789abcdef".contains(&byte));
                assert_eq!(split(&file).map(|delta| delta.sealed), is_whole.then_some(&b"sealed"[..]));
                let is_later = at == b"delta-v".len() && (b'2'..=b'9').contains(&byte);
                assert_eq!(require_known("state", &file).is_err(), is_later, "{byte} at {at}");
            }
        }
    }
}
