//! What a running server asks every second: whether the database answers, and which duties are its own.
//!
//! With PostgreSQL this has connections of its own, so that a busy server does not take itself for cut off.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use interlock_migrations::{Migrator, MigratorTrait};
use interlock_protocol::api::service::SchemaStanding;
use sea_orm::{ConnectionTrait, DbBackend, Statement};

use crate::connection::Connection;
use crate::{Result, Store, StoreError, clock};

pub(crate) const CONNECTIONS: u32 = 2;
const ANSWER_WITHIN: Duration = Duration::from_millis(2500);

const MIGRATIONS: &str = "SELECT m.version, c.version IS NOT NULL
    FROM seaql_migrations m LEFT JOIN compatible_migrations c ON c.version = m.version";

/// One statement outside any transaction, so that a server that is paused holds no lock. All servers go through the
/// names in one order. Asking for a duty that is another's writes nothing.
const RENEW: &str = "INSERT INTO duties (name, holder, expires_at)
    SELECT wanted, $2, clock_timestamp() + make_interval(secs => $3)
    FROM unnest(string_to_array($1, ',')) AS wanted
    WHERE wanted NOT IN (SELECT name FROM duties WHERE holder <> $2 AND expires_at > clock_timestamp())
    ORDER BY wanted
    ON CONFLICT (name) DO UPDATE SET holder = excluded.holder,
        expires_at = CASE WHEN $4 OR duties.holder <> excluded.holder THEN excluded.expires_at ELSE duties.expires_at END
    WHERE duties.holder = excluded.holder
        OR duties.expires_at <= clock_timestamp() - make_interval(secs => CASE WHEN $3 > 0 THEN 0 ELSE 6 END)
    RETURNING name";

impl Store {
    /// Fails unless the database answers and takes writes. It also sets the clock.
    pub async fn feel_pulse(&self) -> Result<SchemaStanding> {
        let connection = self.pulse();
        if self.is_shared() {
            let sql = "SELECT clock_timestamp(), current_setting('transaction_read_only') = 'on'";
            let asked = Instant::now();
            for row in connection.query_all_raw(Statement::from_string(DbBackend::Postgres, sql)).await? {
                clock::set(row.try_get_by_index(0)?, asked);
                if row.try_get_by_index::<bool>(1)? {
                    return Err(StoreError::Unavailable { part: "database", cause: "it is read-only".to_owned() });
                }
            }
        }
        let rows = connection.query_all_raw(Statement::from_string(connection.get_database_backend(), MIGRATIONS));
        let (known, mut standing) = (Migrator::migrations(), SchemaStanding::Current);
        for row in rows.await? {
            let (version, is_compatible): (String, bool) = row.try_get_many_by_index()?;
            if known.iter().all(|migration| migration.name() != version) {
                standing = standing.max(if is_compatible { SchemaStanding::Newer } else { SchemaStanding::TooNew });
            }
        }
        Ok(standing)
    }

    /// For PostgreSQL. Takes those of `names` that are free, and gives all that are `holder`'s for `term` from now. With
    /// a term of zero it takes only those that nobody has wanted for six seconds, and keeps its own only until another
    /// server asks with a term. Unless it `extends`, those that it has already keep their expiry.
    pub async fn renew_duties(
        &self,
        names: &[&str],
        holder: &str,
        term: Duration,
        extends: bool,
    ) -> Result<BTreeSet<String>> {
        let values = [names.join(",").into(), holder.into(), term.as_secs_f64().into(), extends.into()];
        let rows =
            self.pulse().query_all_raw(Statement::from_sql_and_values(DbBackend::Postgres, RENEW, values)).await?;
        Ok(rows.iter().map(|row| row.try_get_by_index(0)).collect::<Result<_, _>>()?)
    }

    fn pulse(&self) -> Connection<'_> {
        Connection::new((&self.pulse).into(), self.is_shared().then_some(ANSWER_WITHIN))
    }
}
