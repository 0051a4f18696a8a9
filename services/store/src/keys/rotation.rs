//! Changing keys. Each change is part of a transaction, so a crash leaves the old keys or the new ones.

use chrono::{DateTime, Utc};
use ed25519_dalek::SigningKey;

use super::Key;
use super::ring::Ring;
use crate::clock;
use crate::{Org, OrgId, Result, Store, Tx};

/// The master key in use, and how its file stands to it. Keys are named by their fingerprints.
pub struct MasterKeyStanding {
    /// Oldest first, so the last is in use.
    pub used: Vec<(String, DateTime<Utc>)>,
    /// What the file holds now, or why it cannot be read.
    pub in_file: Result<Vec<String>>,
    pub file: String,
    pub file_is_own: bool,
}

impl Store {
    /// An organization with keys of its own, for [`Store::insert_org`].
    pub fn new_org(&self, name: &str) -> Result<Org> {
        let (id, created_at) = (OrgId::generate(), clock::now());
        let wrapped_key = Ring::generate(created_at).wrap(&self.master.newest(), &id)?;
        Ok(Org { id, name: name.to_owned(), wrapped_key, created_at })
    }

    /// The master key may have been rotated since the organization was made.
    pub async fn insert_org(&self, tx: &mut Tx<'_>, org: &Org) -> Result<()> {
        let in_use = self.master.key_to(&tx.get(&OrgId::installation()).await?)?;
        tx.insert(&Org { wrapped_key: self.master.open(org)?.wrap(&in_use, &org.id)?, ..org.clone() }).await
    }

    pub(crate) async fn found_installation(&self) -> Result<()> {
        let id = OrgId::installation();
        if self.read().find(&id).await?.is_some() {
            return Ok(());
        }
        let (mut tx, master_key, now) = (self.begin().await?, self.master.newest(), clock::now());
        if tx.find(&id).await?.is_none() {
            let mut ring = Ring::generate(now);
            ring.masters.push((master_key.fingerprint(), now));
            let wrapped_key = ring.wrap(&master_key, &id)?;
            tx.insert(&Org { name: Org::INSTALLATION_NAME.to_owned(), id, wrapped_key, created_at: now }).await?;
        }
        tx.commit().await
    }

    /// Returns the new key's number.
    pub async fn add_data_key(&self, tx: &mut Tx<'_>, owner: &OrgId) -> Result<u32> {
        Ok(self.change_ring(tx, owner, |ring| ring.data.add(clock::now(), 0)).await?.data.newest().number)
    }

    /// Returns the old key and the new one.
    pub async fn add_audit_key(&self, tx: &mut Tx<'_>, owner: &OrgId, from_event: i64) -> Result<[SigningKey; 2]> {
        let newest = |ring: &Ring| SigningKey::from_bytes(ring.audit.newest().key.bytes());
        let old = newest(&self.master.open(&tx.get(owner).await?)?);
        Ok([old, newest(&self.change_ring(tx, owner, |ring| ring.audit.add(clock::now(), from_event)).await?)])
    }

    /// Returns the new key's number.
    pub async fn add_token_key(&self, tx: &mut Tx<'_>) -> Result<u32> {
        let ring = self.change_ring(tx, &OrgId::installation(), |ring| ring.tokens.add(clock::now(), 0)).await?;
        Ok(ring.tokens.newest().number)
    }

    pub async fn destroy_old_token_keys(&self, tx: &mut Tx<'_>) -> Result<()> {
        self.change_ring(tx, &OrgId::installation(), |ring| ring.tokens.keep_only_newest()).await.map(drop)
    }

    pub async fn master_key_standing(&self) -> Result<MasterKeyStanding> {
        let file = &self.master.file;
        Ok(MasterKeyStanding {
            used: self.installation_vault().await?.ring().masters.clone(),
            in_file: file.load().map(|keys| keys.iter().map(Key::fingerprint).collect()),
            file: file.path.display().to_string(),
            file_is_own: file.is_own,
        })
    }

    /// Adds a new key to Interlock's own file, and returns its fingerprint. The transaction keeps others from the file.
    pub async fn make_master_key(&self, tx: &Tx<'_>) -> Result<String> {
        let (in_use, new) = (self.master.key_to(&tx.get(&OrgId::installation()).await?)?, Key::generate());
        let mut keys = self.master.file.load()?;
        if keys.iter().all(|key| key.fingerprint() != in_use.fingerprint()) {
            keys.push(in_use);
        }
        keys.push(new.clone());
        self.master.file.save(&keys)?;
        Ok(new.fingerprint())
    }

    /// Puts every ring under a key that the file holds, so that a start after the commit finds it.
    pub async fn switch_master_key(&self, tx: &mut Tx<'_>, fingerprint: &str) -> Result<()> {
        let new = self.master.file.load()?.into_iter().find(|key| key.fingerprint() == fingerprint);
        let new = new.ok_or_else(|| crate::StoreError::WrongMasterKey(self.master.file.path.clone()))?;
        for org in tx.every_key_holder().await? {
            let mut ring = self.master.open(&org)?;
            ring.generation += 1;
            if org.id == OrgId::installation() {
                ring.masters.push((fingerprint.to_owned(), clock::now()));
            }
            tx.update(&Org { wrapped_key: ring.wrap(&new, &org.id)?, ..org }).await?;
        }
        self.master.learn(new);
        Ok(())
    }

    /// Moves the keys that are no longer in use from Interlock's own file to one file each. Returns those files.
    pub async fn set_aside_retired_master_keys(&self) -> Result<Vec<String>> {
        let file = &self.master.file;
        // Every start asks, and the transaction holds up all organizations.
        if !file.is_own || file.load()?.len() < 2 {
            return Ok(Vec::new());
        }
        let tx = self.begin().await?;
        let mut earlier = self.master.open(&tx.get(&OrgId::installation()).await?)?.masters;
        earlier.pop();
        let is_retired = |key: &Key| earlier.iter().any(|(fingerprint, _)| *fingerprint == key.fingerprint());
        let (retired, kept): (Vec<Key>, Vec<Key>) = file.load()?.into_iter().partition(is_retired);
        if retired.is_empty() || kept.is_empty() {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        for key in retired {
            let apart = file.for_retired(&key.fingerprint());
            apart.save(&[key])?;
            files.push(apart.path.display().to_string());
        }
        file.save(&kept).map(|()| files)
    }

    async fn change_ring(&self, tx: &mut Tx<'_>, owner: &OrgId, change: impl FnOnce(&mut Ring)) -> Result<Ring> {
        let org = tx.get(owner).await?;
        let master_key = self.master.key_to(&org)?;
        let mut ring = Ring::open(&master_key, &org)?;
        change(&mut ring);
        ring.generation += 1;
        tx.update(&Org { wrapped_key: ring.wrap(&master_key, owner)?, ..org }).await?;
        Ok(ring)
    }
}
