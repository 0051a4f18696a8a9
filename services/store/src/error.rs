//! What can go wrong in the store.

use std::io;
use std::path::PathBuf;

use sea_orm::{DbErr, RuntimeErr};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("The server's disk is full, so nothing was saved. Free space in its data directory, then try again.")]
    DiskFull,
    #[error("database: {0}")]
    Database(DbErr),
    #[error("file: {0}")]
    Io(io::Error),
    #[error("stored JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the record {0} is missing")]
    MissingRecord(String),
    #[error("the organization {0} is being deleted")]
    OrgDeleted(String),
    #[error("the stored {0} is missing")]
    MissingBlob(String),
    #[error("the stored {0} was altered or damaged")]
    Damaged(String),
    #[error("The database was written by a newer version of Interlock. Start that version, or a later one.")]
    NewerSchema,
    #[error(
        "The master key {} cannot be read: {cause}. Put your copy back, or name it with --master-key-file. A new key cannot open existing data; for a new installation, make one with `openssl rand -hex 32`.",
        file.display()
    )]
    NoMasterKey { file: PathBuf, cause: String },
    #[error(
        "The master key {} is not the one that this data was encrypted with. Put the right one back, or name it with --master-key-file.",
        .0.display()
    )]
    WrongMasterKey(PathBuf),
    #[error("{} holds no data of Interlock. Give the directory that `interlock serve` has as --data.", .0.display())]
    NoData(PathBuf),
    #[error(
        "{} holds part of an installation, but its database interlock.db is missing or empty. Interlock makes no new database or master key over it. Put the database back, or move the directory away and use `interlock restore`.",
        .0.display()
    )]
    NoDatabase(PathBuf),
    #[error(
        "The database {} cannot be read: {cause}. Check that this user may read and write it. If it is damaged, move its directory away and use `interlock restore`.",
        file.display()
    )]
    BadDatabase { file: PathBuf, cause: String },
    #[error("A restore into {} has not finished. Wait for it, or run `interlock restore` again.", .0.display())]
    UnfinishedRestore(PathBuf),
    #[error(transparent)]
    Archive(#[from] crate::ArchiveError),
}

impl StoreError {
    pub(crate) fn from_migration(error: DbErr) -> StoreError {
        match &error {
            DbErr::Custom(message) if message.contains("Migration file of version") => StoreError::NewerSchema,
            _ => error.into(),
        }
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> StoreError {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => StoreError::DiskFull,
            _ => StoreError::Io(error),
        }
    }
}

impl From<DbErr> for StoreError {
    fn from(error: DbErr) -> StoreError {
        /// `SQLITE_FULL`, and `SQLITE_IOERR_SHMSIZE` for a log index that cannot grow.
        const OUT_OF_SPACE: [&str; 2] = ["13", "4874"];
        let code = match &error {
            DbErr::Exec(RuntimeErr::SqlxError(cause))
            | DbErr::Query(RuntimeErr::SqlxError(cause))
            | DbErr::Conn(RuntimeErr::SqlxError(cause)) => cause.as_database_error().and_then(|cause| cause.code()),
            _ => None,
        };
        if code.is_some_and(|code| OUT_OF_SPACE.contains(&&*code)) {
            StoreError::DiskFull
        } else {
            StoreError::Database(error)
        }
    }
}
