//! States stored as their difference from an earlier one.
//!
//! Identifiers do not compress, but few of them change between versions. So a state is stored whole now and then, as a
//! *keyframe*, and those after it as a *delta*: a zstd frame that has the keyframe as its prefix. A delta's file is
//! [`MARK`], the keyframe's digest, and the sealed frame.
//!
//! There are no chains. A delta names a whole blob, and never replaces a file, so what is whole stays whole.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{BlobKind, LARGE};
use crate::files::create_private_file;
use crate::{Result, StoreError, Vault};

const MARK: &[u8] = b"delta-v1:";
const DIGEST_BYTES: usize = 64;
/// A smaller state fills one block of the disk either way. A larger one would need its keyframe in memory beside it.
const WORTHWHILE: Range<usize> = 16 << 10..LARGE;
/// Bounds what the loss of one file takes with it.
const MOST_DELTAS_PER_KEYFRAME: u32 = 50;
/// A delta is at most this part of its keyframe's stored size.
const LARGEST_SHARE: u64 = 3;

/// The newest keyframe of each lineage. Forgetting them, as a restart does, only costs one whole state each.
#[derive(Default)]
pub(crate) struct Keyframes(Mutex<HashMap<String, Keyframe>>);

struct Keyframe {
    digest: String,
    deltas: u32,
}

pub(super) struct Delta<'a> {
    keyframe: &'a str,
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
    pub(super) fn write_state(&self, lineage: &str, bytes: &[u8]) -> Result<String> {
        if !WORTHWHILE.contains(&bytes.len()) {
            return self.write(BlobKind::State, bytes);
        }
        let digest = interlock_protocol::digest(bytes);
        if self.read(BlobKind::State, &digest).is_ok() {
            return Ok(digest);
        }
        // Whatever keeps a delta from being written, a damaged keyframe too, the state is stored whole instead.
        let keyframe = self.keyframes.for_one_more(lineage);
        if keyframe.is_some_and(|keyframe| matches!(self.write_delta(&digest, bytes, &keyframe), Ok(true))) {
            return Ok(digest);
        }
        self.write(BlobKind::State, bytes)?;
        self.keyframes.lock().insert(lineage.to_owned(), Keyframe { digest: digest.clone(), deltas: 0 });
        Ok(digest)
    }

    /// Writes nothing unless the delta is small, and has been seen to give the state back.
    fn write_delta(&self, digest: &str, bytes: &[u8], keyframe: &str) -> Result<bool> {
        let base = self.read_keyframe(keyframe)?;
        let frame = difference(bytes, &base)?;
        let limit = fs::metadata(self.path(BlobKind::State, keyframe))?.len() / LARGEST_SHARE;
        if frame.len() as u64 > limit || patched(&base, &frame)? != bytes {
            return Ok(false);
        }
        let sealed = self.seal(&purpose(digest, keyframe), &frame)?;
        create_private_file(&self.path(BlobKind::State, digest), &[MARK, keyframe.as_bytes(), &sealed].concat())?;
        Ok(true)
    }

    pub(super) fn open_delta(&self, digest: &str, delta: &Delta) -> Result<Vec<u8>> {
        let frame = self.open(&purpose(digest, delta.keyframe), delta.sealed)?;
        let of_this = |keyframe: String| format!("{keyframe}, which state {digest} builds on,");
        let base = self.read_keyframe(delta.keyframe).map_err(|error| match error {
            StoreError::MissingBlob(keyframe) => StoreError::MissingBlob(of_this(keyframe)),
            StoreError::Damaged(keyframe) => StoreError::Damaged(of_this(keyframe)),
            other => other,
        })?;
        Ok(patched(&base, &frame)?)
    }

    /// The digest of the state that this one cannot be read without.
    pub(crate) fn keyframe_of(&self, digest: &str) -> Option<String> {
        let mut start = [0; MARK.len() + DIGEST_BYTES];
        File::open(self.path(BlobKind::State, digest)).ok()?.read_exact(&mut start).ok()?;
        Some(split(&start)?.keyframe.to_owned())
    }

    fn read_keyframe(&self, digest: &str) -> Result<Vec<u8>> {
        self.open_whole(BlobKind::State, digest, self.read_file(BlobKind::State, digest)?)
    }
}

pub(super) fn split(file: &[u8]) -> Option<Delta<'_>> {
    let (keyframe, sealed) = file.strip_prefix(MARK)?.split_at_checked(DIGEST_BYTES)?;
    let keyframe = str::from_utf8(keyframe).ok().filter(|name| crate::check::is_digest(name))?;
    Some(Delta { keyframe, sealed })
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
