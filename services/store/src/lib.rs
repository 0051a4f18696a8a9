//! Records, transactions, encrypted blobs and keys.
//!
//! Reads go through [`Db`], and every write through a [`Tx`]. The database is also the queue: a [`Signal`] only
//! shortens a wait.

mod archive;
mod blobs;
mod check;
mod columns;
mod directory;
mod error;
mod files;
mod ids;
mod keys;
mod records;
mod signals;
mod transaction;
mod vault;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub use archive::{ArchiveError, Manifest, Restoring, back_up};
pub use blobs::BlobKind;
pub use check::verify;
pub use columns::{Json, Word};
use directory::{BLOBS, DATABASE, connect};
pub use error::{Result, StoreError};
pub use files::write_private_file;
pub use ids::*;
use interlock_migrations::{Migrator, MigratorTrait};
use keys::Key;
pub use records::audit_event::names::{Lane, Sieve};
pub use records::audit_event::search::Narrowing;
pub use records::audit_event::stream::Model as AuditStream;
pub use records::outbox::{Message, Model as Parcel};
pub use records::*;
use sea_orm::{ConnectionTrait, DatabaseConnection};
pub use signals::{Signal, Subscription};
pub use transaction::{Db, Tx};
pub use vault::Vault;

const READ_CONNECTIONS: u32 = 4;

pub struct Store {
    readers: DatabaseConnection,
    /// One connection, so that writers queue here in order instead of polling SQLite's lock.
    writer: DatabaseConnection,
    signals: signals::Signals,
    master_key: Key,
    blob_directory: PathBuf,
    vaults: Mutex<HashMap<OrgId, Arc<Vault>>>,
}

impl Store {
    /// Opens or creates the data in `directory`. Without `master_key_file`, the key is kept there too.
    pub async fn open(directory: &Path, master_key_file: Option<&Path>) -> Result<Store> {
        let master_key = match directory::key_of_data(directory, master_key_file).await? {
            Some(key) => key,
            None => directory::key_of_new_data(directory, master_key_file)?,
        };
        Store::migrated(&directory.join(DATABASE), directory.join(BLOBS), master_key).await
    }

    /// The same, but creates nothing.
    pub async fn open_existing(directory: &Path, master_key_file: Option<&Path>) -> Result<Store> {
        let master_key = directory::key_of_existing_data(directory, master_key_file).await?;
        Store::migrated(&directory.join(DATABASE), directory.join(BLOBS), master_key).await
    }

    async fn migrated(database: &Path, blob_directory: PathBuf, master_key: Key) -> Result<Store> {
        if !database.exists() {
            // SQLite gives its journal files the mode of this one.
            write_private_file(database, b"")?;
        }
        let writer = connect(database, 1).await?;
        Migrator::up(&writer, None).await.map_err(StoreError::from_migration)?;
        let readers = connect(database, READ_CONNECTIONS).await?;
        let (signals, vaults) = Default::default();
        Ok(Store { readers, writer, signals, master_key, blob_directory, vaults })
    }

    pub fn read(&self) -> Db<'_> {
        Db::new(&self.readers)
    }

    /// Begins a transaction. It excludes every other, so it must be short and never wait for the network.
    pub async fn begin(&self) -> Result<Tx<'_>> {
        Tx::begin(&self.writer, &self.signals).await
    }

    /// Subscribe before looking at the records, so that no change falls between the look and the wait.
    pub fn subscribe(&self) -> Subscription {
        self.signals.subscribe()
    }

    pub fn signal(&self, signal: Signal) {
        self.signals.publish(signal);
    }

    /// An organization with a data key of its own, still to be inserted.
    pub fn new_org(&self, name: &str) -> Result<Org> {
        let id = OrgId::generate();
        let wrapped_key = self.master_key.wrap(&Key::generate(), id.as_str())?;
        Ok(Org { id, name: name.to_owned(), wrapped_key, created_at: chrono::Utc::now() })
    }

    pub async fn vault(&self, org: &OrgId) -> Result<Arc<Vault>> {
        let vaults = || self.vaults.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(vault) = vaults().get(org) {
            return Ok(vault.clone());
        }
        let vault = Arc::new(self.unlock(&self.read().get(org).await?)?);
        vaults().insert(org.clone(), vault.clone());
        Ok(vault)
    }

    /// A key for one purpose of the whole installation, such as signing tokens.
    pub fn derive_key(&self, purpose: &str) -> [u8; 32] {
        self.master_key.derive(purpose)
    }

    pub async fn ping(&self) -> Result<()> {
        self.read().first_org().await.map(drop)
    }

    /// Moves the write-ahead log into the database's file, so that a copy of a stopped server's file is whole.
    pub async fn checkpoint(&self) -> Result<()> {
        self.writer.execute_unprepared("PRAGMA wal_checkpoint(TRUNCATE)").await?;
        Ok(())
    }

    /// Lets go of the database's files, so that they can be moved.
    pub async fn close(&self) -> Result<()> {
        self.readers.close_by_ref().await?;
        self.checkpoint().await?;
        Ok(self.writer.close_by_ref().await?)
    }

    fn unlock(&self, org: &Org) -> Result<Vault> {
        let key = self.master_key.unwrap_key(&org.wrapped_key, org.id.as_str())?;
        Ok(Vault::new(org.id.clone(), key, self.blob_directory.join(org.id.as_str())))
    }
}

#[cfg(test)]
mod tests;
