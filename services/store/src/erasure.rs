//! Reading out and erasing all that one organization has.

mod export_file;
mod tables;

use std::{fs, io};

pub use export_file::ExportDraft;
pub(crate) use export_file::export_name;
use sea_orm::{ConnectionTrait, DbBackend, Statement};
pub use tables::OwnedTable;

use crate::blobs::off_thread;
use crate::{Db, OrgId, Result, Store, Tx};

const ROWS_PER_READ: u32 = 1000;
/// Rewriting a larger database would keep every writer waiting for too long.
const MOST_BYTES_TO_REWRITE: i64 = 256 << 20;

impl Db<'_> {
    /// The next rows as JSON objects, each with the number to go on from. Binary columns are sealed, and left null.
    pub async fn owned_rows(&self, table: &OwnedTable, org: &OrgId, after: i64) -> Result<Vec<(i64, String)>> {
        let field =
            |name: &String| format!("'{name}', CASE typeof(\"{name}\") WHEN 'blob' THEN NULL ELSE \"{name}\" END");
        let fields = table.columns.iter().map(field).collect::<Vec<_>>().join(", ");
        let sql = format!(
            "SELECT rowid, json_object({fields}) FROM \"{}\" NOT INDEXED WHERE rowid > {after} AND ({}) \
             ORDER BY rowid LIMIT {ROWS_PER_READ}",
            table.name, table.condition
        );
        let rows = self.connection.query_all_raw(about(org, sql)).await?;
        Ok(rows.iter().map(|row| row.try_get_many_by_index()).collect::<Result<_, _>>()?)
    }
}

impl Tx<'_> {
    /// Deletes the organization's every record, and with its own row its keys.
    pub async fn erase_org(&mut self, org: &OrgId) -> Result<()> {
        let triggers = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND sql LIKE '%RAISE%'";
        let guards: Vec<(String, String)> = self.ask(triggers).await?;
        // No other transaction ever sees the audit log without its guards.
        for (name, _) in &guards {
            self.connection.execute_unprepared(&format!("DROP TRIGGER \"{name}\"")).await?;
        }
        self.connection.execute_unprepared("PRAGMA defer_foreign_keys = ON").await?;
        for table in self.owned_tables().await? {
            let delete = format!("DELETE FROM \"{}\" WHERE {}", table.name, table.condition);
            self.connection.execute_raw(about(org, delete)).await?;
        }
        self.connection.execute_raw(about(org, "DELETE FROM orgs WHERE id = ?1".to_owned())).await?;
        for (_, definition) in &guards {
            self.connection.execute_unprepared(definition).await?;
        }
        Ok(())
    }
}

impl Store {
    /// After [`Tx::erase_org`]. It can be repeated.
    pub async fn erase_files(&self, org: &OrgId) -> Result<()> {
        self.vaults.lock().unwrap_or_else(std::sync::PoisonError::into_inner).remove(org);
        let blobs = self.blob_directory.join(org.as_str());
        off_thread(move || match fs::remove_dir_all(blobs) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        })
        .await
    }

    /// Drops the scraps of deleted rows that SQLite leaves between live ones. No key is among them: see `keys::ring`.
    pub async fn rewrite_database(&self) -> Result<()> {
        let size = "SELECT page_count, page_size FROM pragma_page_count, pragma_page_size";
        let size: Vec<(i64, i64)> = self.read().ask(size).await?;
        if size.iter().all(|(pages, bytes)| pages * bytes <= MOST_BYTES_TO_REWRITE) {
            self.writer.execute_unprepared("VACUUM").await?;
        }
        Ok(())
    }
}

fn about(org: &OrgId, sql: String) -> Statement {
    Statement::from_sql_and_values(DbBackend::Sqlite, sql, [org.into()])
}
