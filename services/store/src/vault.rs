//! One organization's data key, and what it protects.

use std::path::PathBuf;

use ed25519_dalek::SigningKey;

use crate::blobs::Keyframes;
use crate::keys::Key;
use crate::{OrgId, Result};

pub struct Vault {
    org: OrgId,
    key: Key,
    pub(crate) blob_directory: PathBuf,
    pub(crate) keyframes: Keyframes,
}

impl Vault {
    pub(crate) fn new(org: OrgId, key: Key, blob_directory: PathBuf) -> Vault {
        Vault { org, key, blob_directory, keyframes: Keyframes::default() }
    }

    /// Encrypts a value for one purpose, such as `variable var-1`. It opens only for this organization and purpose.
    pub fn seal(&self, purpose: &str, plain: &[u8]) -> Result<Vec<u8>> {
        self.key.seal(&self.context(purpose), plain)
    }

    pub fn open(&self, purpose: &str, sealed: &[u8]) -> Result<Vec<u8>> {
        self.key.open(&self.context(purpose), sealed)
    }

    pub fn seal_json(&self, purpose: &str, value: &impl serde::Serialize) -> Result<Vec<u8>> {
        self.seal(purpose, &serde_json::to_vec(value)?)
    }

    pub fn open_json<T: serde::de::DeserializeOwned>(&self, purpose: &str, sealed: &[u8]) -> Result<T> {
        Ok(serde_json::from_slice(&self.open(purpose, sealed)?)?)
    }

    /// Signs the checkpoints of the audit log.
    pub fn audit_key(&self) -> SigningKey {
        SigningKey::from_bytes(&self.key.derive("audit checkpoints"))
    }

    fn context(&self, purpose: &str) -> String {
        format!("{purpose} of {}", self.org)
    }
}
