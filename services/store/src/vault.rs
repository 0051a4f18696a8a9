//! The keys of one organization or of the installation, and what they protect.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chrono::{DateTime, Utc};
use ed25519_dalek::SigningKey;
use sea_orm::DatabaseConnection;

use crate::blobs::Keyframes;
use crate::keys::master::MasterKeys;
use crate::keys::ring::{Ring, Series};
use crate::keys::{require_known_seal, split_key_number};
use crate::{Blobs, Db, Org, OrgId, Result, Store, StoreError, Versioned, formats};

pub struct Vault {
    pub(crate) org: OrgId,
    /// With the form in which it is stored.
    ring: Mutex<(Arc<Ring>, Vec<u8>)>,
    master: Arc<MasterKeys>,
    records: DatabaseConnection,
    pub(crate) blobs: Blobs,
    pub(crate) keyframes: Keyframes,
}

/// The number of each key that exists, with the time from which it was used. Oldest first.
pub struct KeyDates {
    pub data: Vec<(u32, DateTime<Utc>)>,
    pub audit: Vec<(u32, DateTime<Utc>)>,
    pub tokens: Vec<(u32, DateTime<Utc>)>,
}

impl Store {
    /// Each call looks at the stored ring, so it has the keys that any server has added. So has every earlier handle.
    pub async fn vault(&self, org: &OrgId) -> Result<Arc<Vault>> {
        let Some(row) = self.read().find(org).await? else {
            self.vaults().remove(org);
            return Err(StoreError::MissingRecord(org.to_string()));
        };
        self.vault_of(row)
    }

    /// The same for a record that was read just now.
    pub fn vault_of(&self, row: Org) -> Result<Arc<Vault>> {
        let cached = self.vaults().get(&row.id).cloned();
        let vault = match cached {
            Some(vault) => vault,
            None => {
                let unlocked = Arc::new(self.unlock(&row).map_err(|error| self.lacking_key(error))?);
                self.vaults().entry(row.id.clone()).or_insert(unlocked).clone()
            }
        };
        vault.take_ring(row).map_err(|error| self.lacking_key(error))?;
        Ok(vault)
    }

    /// For secrets that belong to no organization.
    pub async fn installation_vault(&self) -> Result<Arc<Vault>> {
        self.vault(&OrgId::installation()).await
    }

    fn vaults(&self) -> MutexGuard<'_, HashMap<OrgId, Arc<Vault>>> {
        self.vaults.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Another server has rotated the master key, and this one works again as soon as its own file holds the new one.
    fn lacking_key(&self, error: StoreError) -> StoreError {
        match error {
            StoreError::WrongMasterKey(_) | StoreError::NoMasterKey { .. } if self.is_shared() => {
                StoreError::Unavailable { part: "master key", cause: error.to_string() }
            }
            other => other,
        }
    }

    pub(crate) fn unlock(&self, org: &Org) -> Result<Vault> {
        Ok(Vault {
            org: org.id.clone(),
            ring: Mutex::new((Arc::new(self.master.open(org)?), org.wrapped_key.clone())),
            master: self.master.clone(),
            records: self.readers.clone(),
            blobs: self.blobs.clone(),
            keyframes: Keyframes::default(),
        })
    }
}

impl Vault {
    /// Encrypts a value for one purpose, such as `variable var-1`. It opens only for this organization and purpose.
    pub fn seal(&self, purpose: &str, plain: &[u8]) -> Result<Vec<u8>> {
        let ring = self.ring();
        let newest = ring.data.newest();
        newest.key.seal_as(newest.number, &self.context(purpose), plain)
    }

    pub fn open(&self, purpose: &str, sealed: &[u8]) -> Result<Vec<u8>> {
        let (ring, context) = (self.ring(), self.context(purpose));
        require_known_seal(purpose, sealed)?;
        match split_key_number(sealed).and_then(|(number, _)| ring.data.get(number)) {
            Some(numbered) => numbered.key.open(&context, sealed),
            None => Err(StoreError::Damaged(context)),
        }
    }

    pub fn seal_json(&self, purpose: &str, value: &impl serde::Serialize) -> Result<Vec<u8>> {
        self.seal(purpose, &serde_json::to_vec(value)?)
    }

    /// For a value whose shape is part of the schema, as that of a JSON column is.
    pub fn open_json<T: serde::de::DeserializeOwned>(&self, purpose: &str, sealed: &[u8]) -> Result<T> {
        Ok(serde_json::from_slice(&self.open(purpose, sealed)?)?)
    }

    pub fn open_versioned<T: Versioned>(&self, purpose: &str, sealed: &[u8]) -> Result<T> {
        formats::read(purpose, &self.open(purpose, sealed)?)
    }

    /// The key that signs a checkpoint of this event, whenever that is made.
    pub fn audit_key_at(&self, seq: i64) -> SigningKey {
        let ring = self.ring();
        let key = ring.audit.all().iter().rfind(|key| key.from_event <= seq).unwrap_or(ring.audit.newest());
        SigningKey::from_bytes(key.key.bytes())
    }

    /// Oldest first.
    pub fn audit_keys(&self) -> Vec<SigningKey> {
        self.ring().audit.all().iter().map(|key| SigningKey::from_bytes(key.key.bytes())).collect()
    }

    /// With their numbers, oldest first.
    pub fn token_keys(&self) -> Vec<(u32, [u8; 32])> {
        self.ring().tokens.all().iter().map(|key| (key.number, *key.key.bytes())).collect()
    }

    pub fn key_dates(&self) -> KeyDates {
        let (ring, dates) =
            (self.ring(), |keys: &Series| keys.all().iter().map(|key| (key.number, key.since)).collect());
        KeyDates { data: dates(&ring.data), audit: dates(&ring.audit), tokens: dates(&ring.tokens) }
    }

    pub(crate) fn ring(&self) -> Arc<Ring> {
        self.ring.lock().unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    /// For a blob that another server sealed after this handle was given out.
    pub(crate) async fn learn_new_keys(&self) -> Result<()> {
        Db::new(&self.records).find(&self.org).await?.map_or(Ok(()), |row| self.take_ring(row))
    }

    fn take_ring(&self, row: Org) -> Result<()> {
        let mut held = self.ring.lock().unwrap_or_else(PoisonError::into_inner);
        if held.1 != row.wrapped_key {
            let ring = self.master.open(&row)?;
            if ring.generation > held.0.generation {
                *held = (Arc::new(ring), row.wrapped_key);
            }
        }
        Ok(())
    }

    fn context(&self, purpose: &str) -> String {
        format!("{purpose} of {}", self.org)
    }
}
