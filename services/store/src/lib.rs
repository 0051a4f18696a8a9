//! Records, transactions, encrypted blobs and keys.
//!
//! Reads go through [`Db`], and every write through a [`Tx`]. The database is also the queue: a [`Signal`] only
//! shortens a wait.

mod archive;
mod batches;
mod beside;
mod blobs;
mod check;
pub mod clock;
mod columns;
mod connection;
mod database;
mod directory;
mod doctor;
mod erasure;
mod error;
mod files;
mod formats;
mod growth;
mod ids;
mod joined;
mod keys;
mod location;
mod postgres;
mod progress;
mod pulse;
mod records;
mod rows;
mod schema;
mod signals;
mod transaction;
mod turns;
mod vault;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub use archive::{ArchiveError, Manifest, Restoring, back_up};
pub use batches::Records;
pub use blobs::{BlobEntry, BlobKind, Blobs, Swept, Written};
pub use check::verify;
pub use columns::{Json, Word};
pub use connection::count_statements;
use database::Pools;
pub use database::migrate;
pub use doctor::{DatabaseStanding, ping_redis};
pub use erasure::{ExportDraft, OwnedTable};
pub use error::{Result, StoreError};
pub use files::{remove_drafts, write_private_file};
pub use formats::Versioned;
pub use growth::{Copied, Growth, GrowthError};
pub use ids::*;
pub use joined::{JobCall, JobRecords, RunRecords};
use keys::master::{KeyFile, MasterKeys};
pub use keys::rotation::MasterKeyStanding;
pub use location::{Address, Location};
pub use postgres::Locked;
pub use progress::{Meter, Onlooker, Progress};
pub use records::audit_event::names::{Lane, Sieve};
pub use records::audit_event::search::Narrowing;
pub use records::audit_event::stream::Model as AuditStream;
pub use records::outbox::{Message, Model as Parcel};
pub use records::*;
use sea_orm::{ConnectionTrait, DatabaseConnection, DbBackend, Statement};
pub use signals::{Signal, Standby, Subscription};
pub use transaction::{Db, Tx};
pub use vault::{KeyDates, Vault};

pub struct Store {
    readers: DatabaseConnection,
    writer: DatabaseConnection,
    pulse: DatabaseConnection,
    turns: turns::Turns,
    signals: signals::Signals,
    master: Arc<MasterKeys>,
    blobs: Blobs,
    installation_id: String,
    vaults: Mutex<HashMap<OrgId, Arc<Vault>>>,
}

impl Store {
    /// Opens or creates the data.
    pub async fn open(location: &Location) -> Result<Store> {
        let file = KeyFile::of(&location.directory, location.master_key_file.as_deref());
        let blobs = Blobs::open(location)?;
        let is_used_bucket = blobs.is_used_bucket().await?;
        let key = match location.key_of_data(&file).await? {
            Some(key) => key,
            None if is_used_bucket => return Err(blobs.without_database(location)),
            None => directory::key_of_new_data(&file)?,
        };
        let store = Store::migrated(location, MasterKeys::new(file, key)).await?;
        // A move may have claimed the place since the first look.
        location.require_settled_records().await?;
        location.require_settled_blobs().await?;
        store.claim_blobs().await?;
        Ok(store)
    }

    /// The same, but creates nothing.
    pub async fn open_existing(location: &Location) -> Result<Store> {
        let file = KeyFile::of(&location.directory, location.master_key_file.as_deref());
        let key = location.key_of_data(&file).await?.ok_or_else(|| location.without_data())?;
        Store::migrated(location, MasterKeys::new(file, key)).await
    }

    async fn migrated(location: &Location, master: MasterKeys) -> Result<Store> {
        let mut store = Store::on(Pools::migrated(location).await?, location, master)?;
        store.found_installation().await?;
        store.installation_id = store.installation_vault().await?.ring().id();
        if let Some(redis) = &location.redis {
            store.signals.connect(redis, &store.installation_id).await?;
        }
        Ok(store)
    }

    /// The caller fills in the installation's id.
    fn on(Pools { readers, writer, pulse }: Pools, location: &Location, master: MasterKeys) -> Result<Store> {
        let (signals, vaults, turns) = Default::default();
        let (master, blobs, installation_id) = (Arc::new(master), Blobs::open(location)?, String::new());
        Ok(Store { readers, writer, pulse, turns, signals, master, blobs, installation_id, vaults })
    }

    /// Whether other servers may be using the same records.
    pub fn is_shared(&self) -> bool {
        self.writer.get_database_backend() == DbBackend::Postgres
    }

    pub fn read(&self) -> Db<'_> {
        let patience = self.is_shared().then_some(postgres::READ_WITHIN);
        Db { connection: connection::Connection::new((&self.readers).into(), patience) }
    }

    /// Begins a transaction. It excludes every other, so it must be short and never wait for the network.
    pub async fn begin(&self) -> Result<Tx<'_>> {
        Tx::begin(self, None).await
    }

    /// The same for the records of one organization. With PostgreSQL, other organizations go on meanwhile.
    pub async fn begin_in(&self, org: &OrgId) -> Result<Tx<'_>> {
        Tx::begin(self, Some(org)).await
    }

    /// The same for attempts to sign in, which anyone can cause, and which must therefore hold up no organization.
    pub async fn begin_at_door(&self) -> Result<Tx<'_>> {
        self.begin_in(&OrgId::installation()).await
    }

    /// Subscribe before looking at the records, so that no change falls between the look and the wait.
    pub fn subscribe(&self) -> Subscription {
        self.signals.subscribe()
    }

    pub fn signal(&self, signal: Signal) {
        self.signals.publish(signal);
    }

    /// Moves the write-ahead log into the database's file, so that a copy of a stopped server's file is whole.
    pub async fn checkpoint(&self) -> Result<()> {
        self.empty_log().await.map(drop)
    }

    /// What was overwritten or deleted stays in the files until this gives `true`. A long read keeps it from that.
    pub async fn empty_log(&self) -> Result<bool> {
        if self.is_shared() {
            return Ok(true);
        }
        let checkpoint = Statement::from_string(DbBackend::Sqlite, "PRAGMA wal_checkpoint(TRUNCATE)");
        let was_busy = self.writer.query_one_raw(checkpoint).await?.map(|row| row.try_get_by_index::<i64>(0));
        Ok(was_busy.transpose()? == Some(0))
    }

    /// Lets go of the database's files, so that they can be moved.
    pub async fn close(&self) -> Result<()> {
        self.pulse.close_by_ref().await?;
        self.readers.close_by_ref().await?;
        self.checkpoint().await?;
        Ok(self.writer.close_by_ref().await?)
    }
}

#[cfg(test)]
mod tests;
