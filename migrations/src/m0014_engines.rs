//! Which engine a job runs, and where its providers and modules come from.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{ORG, index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    #[rustfmt::skip]
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for (name, column) in [("workspaces", "engine_version"), ("plans", "engine_reason")] {
            manager.alter_table(Table::alter().table(name).add_column(text_null(column)).take()).await?;
        }
        manager.create_table(table("source_credentials", &["id"], &[ORG], vec![
            text("id"), text("org_id"), text("kind"), text("host"), blob("secret"), text("host_keys"),
            text("updated_by"), timestamp_with_time_zone("updated_at"),
        ])).await?;
        manager.create_index(index("source_credentials", &["org_id", "kind", "host"]).unique().take()).await
    }

    /// A crash halfway must not leave half a schema.
    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}
