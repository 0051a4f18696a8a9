//! PostgreSQL: its connections, and the locks that make transactions take turns there.

use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use interlock_migrations::{Migrator, MigratorTrait};
use sea_orm::sqlx::postgres::PgConnectOptions;
use sea_orm::{
    ConnectOptions, ConnectionTrait, Database, DatabaseConnection, DbBackend, DbErr, Statement, TransactionTrait,
};
use sha2::{Digest, Sha256};
use sqlx::Connection;

use crate::connection::{settle_here, was_any_left_unanswered};
use crate::error::is_lock_timeout;
use crate::pools::RunnerTokenId;
use crate::{Address, Db, Org, OrgId, Result, StoreError, clock};

/// Two pools, so that a transaction that reads beside itself never waits for a connection that another one holds.
pub(crate) const READERS: u32 = 8;
pub(crate) const WRITERS: u32 = 8;
/// After this long without a connection, a request is answered with 503.
const ACQUIRE_WITHIN: Duration = Duration::from_secs(5);
pub(crate) const READ_WITHIN: Duration = Duration::from_secs(10);
/// Longer than a paused server keeps its locks.
pub(crate) const WRITE_WITHIN: Duration = Duration::from_secs(25);
const FIRST_WAIT_FOR_ALL: Duration = Duration::from_millis(250);
const LONGEST_WAIT_FOR_ALL: Duration = Duration::from_secs(2);
/// A connection that was used this recently is trusted without a test.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
/// One run takes about 130 kinds of statement, and the driver keeps 100 by default.
const PREPARED: usize = 1000;
const SESSION: [(&str, &str); 5] = [
    // A server that is paused or cut off must lose its locks.
    ("idle_in_transaction_session_timeout", "20s"),
    // Each statement must see what was committed while its transaction waited for a lock.
    ("default_transaction_isolation", "read committed"),
    // A wait for a lock that the server has given up must not keep its connection.
    ("client_connection_check_interval", "2s"),
    // Compiling costs more than any query of Interlock's takes.
    ("jit", "off"),
    ("client_min_messages", "error"),
];

pub(crate) async fn connect(address: &Address, connections: u32) -> Result<DatabaseConnection> {
    settle_here();
    let mut options = ConnectOptions::new(address.expose().as_str());
    options.max_connections(connections).acquire_timeout(ACQUIRE_WITHIN).sqlx_logging(false).connect_lazy(true);
    options.test_before_acquire_if_idle_for(TRUSTED_FOR);
    options.map_sqlx_postgres_opts(|postgres: PgConnectOptions| {
        postgres.application_name("interlock").options(SESSION).statement_cache_capacity(PREPARED)
    });
    // The pool tests a returned connection without a time limit, so those to a vanished host would fill it.
    options.map_sqlx_postgres_pool_opts(|pool| {
        pool.after_release(|connection, _| {
            Box::pin(async move {
                if !was_any_left_unanswered() {
                    return Ok(true);
                }
                let answer = tokio::time::timeout(ACQUIRE_WITHIN, connection.ping()).await;
                answer.unwrap_or(Err(sqlx::Error::PoolTimedOut)).map(|()| true)
            })
        })
    });
    Database::connect(options).await.map_err(|cause| refusal(address, cause))
}

/// Any organization, which shows whether the database has data and which key opens it. Changes nothing.
pub(crate) async fn first_org(address: &Address, database: &DatabaseConnection) -> Result<Option<Org>> {
    let sql = "SELECT to_regclass('orgs') IS NOT NULL, current_setting('server_encoding'), clock_timestamp()";
    let asked = Instant::now();
    let row = database.query_one_raw(Statement::from_string(DbBackend::Postgres, sql)).await;
    let row = row.map_err(|cause| refusal(address, cause))?.ok_or_else(no_row)?;
    let (has_tables, encoding, time): (bool, String, DateTime<Utc>) = row.try_get_many_by_index()?;
    clock::set(time, asked);
    if encoding != "UTF8" {
        return Err(refusal(address, DbErr::Custom(format!("its encoding is {encoding}, and must be UTF8"))));
    }
    if has_tables { Db::new(database).first_org().await } else { Ok(None) }
}

/// All or nothing, and one server at a time. Every other transaction waits meanwhile.
/// Returns how many migrations it took.
pub(crate) async fn migrate(database: &DatabaseConnection) -> Result<usize> {
    let transaction = database.begin().await?;
    lock(&transaction, &[Lock::Exclusive(Locked::Migrations)]).await?;
    let pending = Migrator::get_pending_migrations(&transaction).await.map_err(StoreError::from_migration)?.len();
    if pending > 0 {
        lock_everything(&transaction).await?;
        // Everyone waits behind this transaction, so it does not wait for a backup to let go of a table.
        transaction.execute_unprepared("SET LOCAL lock_timeout = '3s'").await?;
        Migrator::up(&transaction, None).await.map_err(StoreError::from_migration)?;
    }
    transaction.commit().await?;
    Ok(pending)
}

/// What transactions take turns at.
pub enum Locked<'a> {
    Everything,
    Migrations,
    Org(&'a OrgId),
    RunnerToken(&'a RunnerTokenId),
    /// The number of drift checks that run at once.
    DriftChecks,
}

pub(crate) enum Lock<'a> {
    Shared(Locked<'a>),
    Exclusive(Locked<'a>),
}

/// Waits until the transaction is the only one, in the organization or in all. Gives the database's time after that.
pub(crate) async fn take_turn(transaction: &impl ConnectionTrait, org: Option<&OrgId>) -> Result<DateTime<Utc>, DbErr> {
    match org {
        Some(org) => lock(transaction, &[Lock::Shared(Locked::Everything), Lock::Exclusive(Locked::Org(org))]).await,
        None => lock_everything(transaction).await,
    }
}

/// PostgreSQL queues every organization behind a transaction that waits for this lock, so one that stalls would stop
/// them all. Hence it waits only briefly, and leaves the queue to the others for as long before it tries again.
async fn lock_everything(transaction: &impl ConnectionTrait) -> Result<DateTime<Utc>, DbErr> {
    let mut wait = FIRST_WAIT_FOR_ALL;
    transaction.execute_unprepared("SAVEPOINT turn").await?;
    loop {
        transaction.execute_unprepared(&format!("SET LOCAL lock_timeout = {}", wait.as_millis())).await?;
        match lock(transaction, &[Lock::Exclusive(Locked::Everything)]).await {
            Err(error) if is_lock_timeout(&error) => transaction.execute_unprepared("ROLLBACK TO turn").await?,
            locked => {
                let time = locked?;
                transaction.execute_unprepared("SET LOCAL lock_timeout TO DEFAULT; RELEASE turn").await?;
                return Ok(time);
            }
        };
        tokio::time::sleep(wait).await;
        wait = LONGEST_WAIT_FOR_ALL.min(wait * 2);
    }
}

/// Takes the locks in order, until the transaction ends.
pub(crate) async fn lock(transaction: &impl ConnectionTrait, locks: &[Lock<'_>]) -> Result<DateTime<Utc>, DbErr> {
    let (mut calls, mut keys) = (Vec::new(), Vec::new());
    for lock in locks {
        let (function, locked) = match lock {
            Lock::Shared(locked) => ("pg_advisory_xact_lock_shared", locked),
            Lock::Exclusive(locked) => ("pg_advisory_xact_lock", locked),
        };
        keys.push(key_of(locked).into());
        calls.push(format!("{function}(${})", keys.len()));
    }
    let sql = format!("SELECT {}, clock_timestamp()", calls.join(", "));
    let asked = Instant::now();
    let row = transaction.query_one_raw(Statement::from_sql_and_values(DbBackend::Postgres, sql, keys)).await?;
    let time = row.ok_or_else(no_row)?.try_get_by_index(locks.len())?;
    clock::set(time, asked);
    Ok(time)
}

/// Servers of two versions run side by side during an upgrade, so this never changes.
fn key_of(locked: &Locked<'_>) -> i64 {
    let name = match locked {
        Locked::Everything => "installation".to_owned(),
        Locked::Migrations => "migrations".to_owned(),
        Locked::Org(org) => format!("org {org}"),
        Locked::RunnerToken(token) => format!("runner token {token}"),
        Locked::DriftChecks => "drift checks at once".to_owned(),
    };
    Sha256::digest(name)[..8].iter().fold(0, |key, byte| key << 8 | i64::from(*byte))
}

fn refusal(address: &Address, cause: DbErr) -> StoreError {
    // The driver adds the line in PostgreSQL's own source.
    let cause = cause.to_string().split(" at line ").next().unwrap_or_default().to_owned();
    StoreError::UnusablePostgres { address: address.to_string(), cause }
}

fn no_row() -> DbErr {
    DbErr::Custom("a query without a table gave no row".to_owned())
}
