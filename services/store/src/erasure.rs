//! Reading out and erasing all that one organization has.

mod export_file;
mod tables;

use std::sync::PoisonError;

pub use export_file::ExportDraft;
pub(crate) use export_file::export_name;
use sea_orm::{ConnectionTrait, DbBackend};
pub use tables::OwnedTable;

use crate::rows::{Rows, at_one_moment};
use crate::schema::{ask, quoted};
use crate::{OrgId, Result, Store, StoreError, Tx};

/// Rewriting a larger database would keep every writer waiting for too long.
const MOST_BYTES_TO_REWRITE: i64 = 256 << 20;

impl Tx<'_> {
    /// Deletes the organization's every record, and with its own row its keys.
    pub async fn erase_org(&mut self, org: &OrgId) -> Result<()> {
        self.be_patient();
        let tables = self.owned_tables().await?;
        let put_guards_back = self.lift_guards().await?;
        let owned = tables.iter().map(|table| (table.name(), table.condition.as_str()));
        for (table, condition) in owned.chain([("orgs", "id = $1")]) {
            let delete = format!("DELETE FROM {} WHERE {condition}", quoted(table));
            self.connection.execute_raw(self.statement(delete, [org.into()])).await?;
        }
        for sql in &put_guards_back {
            self.connection.execute_unprepared(sql).await?;
        }
        Ok(())
    }

    /// Gives the statements that put them back. No other transaction ever sees the audit log without its guards.
    async fn lift_guards(&self) -> Result<Vec<String>> {
        if self.connection.get_database_backend() == DbBackend::Postgres {
            self.connection.execute_unprepared("SET LOCAL interlock.erasing = 'on'").await?;
            return Ok(vec!["SET LOCAL interlock.erasing = 'off'".to_owned()]);
        }
        let triggers = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND sql LIKE '%RAISE%'";
        let guards: Vec<(String, String)> = ask(&self.connection, triggers).await?;
        for (name, _) in &guards {
            self.connection.execute_unprepared(&format!("DROP TRIGGER {}", quoted(name))).await?;
        }
        self.connection.execute_unprepared("PRAGMA defer_foreign_keys = ON").await?;
        Ok(guards.into_iter().map(|(_, definition)| definition).collect())
    }
}

impl Store {
    /// Hands the organization's rows to `write`, some at a time, as JSON Lines. Says whether there were any.
    pub async fn owned_rows<E: From<StoreError>>(
        &self,
        owned: &OwnedTable,
        org: &OrgId,
        mut write: impl AsyncFnMut(String) -> Result<(), E>,
    ) -> Result<bool, E> {
        let (table, moment) = (&owned.table, at_one_moment(&self.readers).await?);
        let clause = format!("WHERE {} {}", owned.condition, table.order_by_key());
        let (mut rows, mut has_any) = (Rows::of(&moment, table, &clause, vec![org.into()]).await?, false);
        while let Some(batch) = rows.batch().await? {
            write(batch.into_iter().map(|row| format!("{}\n", table.to_json(row))).collect()).await?;
            has_any = true;
        }
        Ok(has_any)
    }

    /// After [`Tx::erase_org`]. It can be repeated.
    pub async fn erase_files(&self, org: &OrgId) -> Result<()> {
        self.forget_keys(org);
        self.blobs.delete_below(org.as_str()).await
    }

    /// Each server keeps in memory the keys that it has used.
    pub fn forget_keys(&self, org: &OrgId) {
        self.vaults.lock().unwrap_or_else(PoisonError::into_inner).remove(org);
    }

    /// Drops the scraps of deleted rows that SQLite leaves between live ones. No key is among them: see `keys::ring`.
    /// PostgreSQL's files and log are beyond a client's reach.
    pub async fn rewrite_database(&self) -> Result<()> {
        if self.is_shared() {
            return Ok(());
        }
        let size = "SELECT page_count, page_size FROM pragma_page_count, pragma_page_size";
        let size: Vec<(i64, i64)> = ask(&self.readers, size).await?;
        if size.iter().all(|(pages, bytes)| pages * bytes <= MOST_BYTES_TO_REWRITE) {
            self.writer.execute_unprepared("VACUUM").await?;
        }
        Ok(())
    }
}
