//! Keys and authenticated encryption.
//!
//! A sealed value is one byte of format version, a 24-byte nonce, and XChaCha20-Poly1305 ciphertext. Its context is
//! authenticated with it, so it opens only in the place that it was sealed for.

use std::path::Path;

use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, AeadInOut, KeyInit, Payload};
use hkdf::Hkdf;
use secrecy::{ExposeSecret, SecretBox};
use sha2::Sha256;

use crate::ids::random_bytes;
use crate::{Result, StoreError, write_private_file};

const FORMAT: u8 = 1;
const NONCE_BYTES: usize = 24;
const TAG_BYTES: usize = 16;
const KEY_FILE_PREFIX: &str = "interlock-master-key-v1:";

pub(crate) struct Key(SecretBox<[u8; 32]>);

impl Key {
    pub fn generate() -> Key {
        Key(SecretBox::new(Box::new(random_bytes())))
    }

    /// Reads 64 hexadecimal digits, with or without the prefix that [`Key::save`] writes.
    pub fn load(file: &Path) -> Result<Key> {
        let unreadable = |cause: String| StoreError::NoMasterKey { file: file.to_owned(), cause };
        let bytes = std::fs::read(file).map_err(|error| unreadable(error.to_string()))?;
        let bytes = interlock_config::to_utf8(&bytes).map_err(|error| unreadable(error.to_string()))?;
        let text = String::from_utf8_lossy(&bytes);
        let digits = text.trim().trim_start_matches(KEY_FILE_PREFIX);
        hex::decode(digits)
            .ok()
            .and_then(Key::from_bytes)
            .ok_or_else(|| unreadable("it does not hold 64 hexadecimal digits".to_owned()))
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        write_private_file(file, format!("{KEY_FILE_PREFIX}{}\n", hex::encode(self.0.expose_secret())).as_bytes())
    }

    pub fn derive(&self, purpose: &str) -> [u8; 32] {
        let mut key = [0; 32];
        Hkdf::<Sha256>::new(None, self.0.expose_secret())
            .expand(purpose.as_bytes(), &mut key)
            .expect("32 bytes is a valid length for HKDF");
        key
    }

    pub fn child(&self, purpose: &str) -> Key {
        Key(SecretBox::new(Box::new(self.derive(purpose))))
    }

    pub fn wrap(&self, key: &Key, owner: &str) -> Result<Vec<u8>> {
        self.seal(&format!("data key of {owner}"), key.0.expose_secret())
    }

    pub fn unwrap_key(&self, wrapped: &[u8], owner: &str) -> Result<Key> {
        let context = format!("data key of {owner}");
        Key::from_bytes(self.open(&context, wrapped)?).ok_or(StoreError::Damaged(context))
    }

    pub fn seal(&self, context: &str, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = random_bytes::<NONCE_BYTES>();
        let mut sealed = Vec::with_capacity(1 + NONCE_BYTES + plain.len() + TAG_BYTES);
        [&[FORMAT], &nonce[..], plain].iter().for_each(|part| sealed.extend_from_slice(part));
        let tag = self
            .cipher()
            .encrypt_inout_detached(&nonce.into(), context.as_bytes(), (&mut sealed[1 + NONCE_BYTES..]).into())
            .map_err(|_| StoreError::Damaged(context.to_owned()))?;
        sealed.extend_from_slice(&tag);
        Ok(sealed)
    }

    pub fn open(&self, context: &str, sealed: &[u8]) -> Result<Vec<u8>> {
        let damaged = || StoreError::Damaged(context.to_owned());
        let (format, rest) = sealed.split_first().ok_or_else(damaged)?;
        let (nonce, ciphertext) = rest.split_first_chunk::<NONCE_BYTES>().ok_or_else(damaged)?;
        if *format != FORMAT {
            return Err(damaged());
        }
        self.cipher().decrypt(nonce.into(), Payload { msg: ciphertext, aad: context.as_bytes() }).map_err(|_| damaged())
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.derive("encryption").into())
    }

    fn from_bytes(bytes: Vec<u8>) -> Option<Key> {
        Some(Key(SecretBox::new(bytes.into_boxed_slice().try_into().ok()?)))
    }
}
