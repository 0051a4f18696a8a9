//! What can go wrong in the store.

use std::io;
use std::path::PathBuf;

use sea_orm::{DbErr, RuntimeErr};

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("The server's disk is full, so nothing was saved. Free space in its data directory, then try again.")]
    DiskFull,
    /// The database or the bucket does not answer. `part` is `database` or `bucket`.
    #[error("The {part} does not answer: {cause}")]
    Unavailable { part: &'static str, cause: String },
    #[error(
        "The database {address} cannot be used: {cause}. Check --database, that PostgreSQL runs, and that the database exists and belongs to this user."
    )]
    UnusablePostgres { address: String, cause: String },
    #[error(
        "The database {address} is empty, but {} holds an installation. Interlock starts no new one over it. Check --database, or move the installation there with `interlock grow`.",
        directory.display()
    )]
    EmptyPostgres { address: String, directory: PathBuf },
    #[error(
        "The database was not migrated, because a backup or another long transaction is using its tables. Try again when that has ended."
    )]
    BusySchema,
    #[error("A name or pattern is too long for the database, so nothing was saved. Keep it under 2,000 bytes.")]
    TooLong,
    #[error("a transaction of one organization tried to change {0}")]
    OutOfTurn(String),
    #[error("The Redis {address} cannot be used: {cause}. Check --redis.")]
    UnusableRedis { address: String, cause: String },
    #[error(
        "The bucket {address} cannot be used: {cause}. Check --blobs and the AWS_* variables, and that the bucket exists."
    )]
    UnusableBucket { address: String, cause: String },
    /// The blobs and the database do not belong together.
    #[error("{0}")]
    WrongBlobs(String),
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
        "The stored {what} has format {format}, which a newer version of Interlock wrote. Use that version, or a later one."
    )]
    NewerFormat { what: String, format: u32 },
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
    #[error(transparent)]
    Growth(#[from] crate::GrowthError),
}

impl StoreError {
    pub(crate) fn from_migration(error: DbErr) -> StoreError {
        match &error {
            DbErr::Custom(message) if message.contains("Migration file of version") => StoreError::NewerSchema,
            _ if is_lock_timeout(&error) => StoreError::BusySchema,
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
        /// `SQLITE_FULL`, `SQLITE_IOERR_SHMSIZE` for a log index that cannot grow, and PostgreSQL's `disk_full`.
        const OUT_OF_SPACE: [&str; 3] = ["13", "4874", "53100"];
        const TOO_LONG_FOR_INDEX: &str = "54000";
        let cause = sqlx_cause(&error);
        let code = cause.and_then(code_of);
        let is_cut_off = matches!(error, DbErr::ConnectionAcquire(_))
            || matches!(cause, Some(sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut));
        if code.as_deref().is_some_and(|code| OUT_OF_SPACE.contains(&code)) {
            StoreError::DiskFull
        } else if code.as_deref() == Some(TOO_LONG_FOR_INDEX) {
            StoreError::TooLong
        } else if is_cut_off || code.as_deref().is_some_and(passes_by_itself) {
            StoreError::Unavailable { part: "database", cause: error.to_string() }
        } else {
            StoreError::Database(error)
        }
    }
}

fn sqlx_cause(error: &DbErr) -> Option<&sqlx::Error> {
    match error {
        DbErr::Exec(RuntimeErr::SqlxError(cause))
        | DbErr::Query(RuntimeErr::SqlxError(cause))
        | DbErr::Conn(RuntimeErr::SqlxError(cause)) => Some(&**cause),
        _ => None,
    }
}

fn code_of(cause: &sqlx::Error) -> Option<String> {
    Some(cause.as_database_error()?.code()?.into_owned())
}

pub(crate) fn is_lock_timeout(error: &DbErr) -> bool {
    const LOCK_NOT_AVAILABLE: &str = "55P03";
    sqlx_cause(error).and_then(code_of).as_deref() == Some(LOCK_NOT_AVAILABLE)
}

/// An error that counts as [`StoreError::Unavailable`].
pub(crate) fn cut_off(why: String) -> DbErr {
    DbErr::Conn(RuntimeErr::SqlxError(sqlx::Error::Io(io::Error::other(why)).into()))
}

/// PostgreSQL's codes for a lost connection, a deadlock, too many clients, a shutdown, a standby, and an idle timeout.
fn passes_by_itself(code: &str) -> bool {
    code.len() == 5 && ["08", "40", "53", "57", "25006", "25P03"].iter().any(|class| code.starts_with(class))
}
