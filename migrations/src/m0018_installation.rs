//! Allowed addresses, and what is left of deleted organizations.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{boolean, text, text_null, timestamp_with_time_zone as time};

use crate::tables::{index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        manager.create_index(index("tombstones", &["name"]).unique().take()).await
    }

    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    vec![
        table("allowed_addresses", &["address"], &[], vec![
            text("address"), text_null("reason"), text("added_by"), time("created_at"),
        ]),
        table("tombstones", &["id"], &[], vec![
            text("id"), text("name"), text("stage"), text("requested_by"), text_null("confirmed_by"), text("heirs"),
            text("recipients"), text("mirrors"), text_null("remains"), boolean("export_discarded"),
            text_null("problem"), time("created_at"),
        ]),
    ]
}
