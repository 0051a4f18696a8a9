//! Escrow, its copies, and drills.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    big_integer, integer, text, text_null, timestamp_with_time_zone as time, timestamp_with_time_zone_null as time_null,
};

use crate::tables::{ORG, Reference, WORKSPACE, index, table};

const STATE: Reference = ("state_id", "states", "id");

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        manager.create_index(index("escrow_copies", &["org_id", "created_at"])).await?;
        manager.create_index(index("drills", &["org_id", "created_at"])).await
    }

    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    vec![
        table("escrows", &["org_id"], &[ORG], vec![
            text("org_id"), text("setting"), integer("attempts"), text_null("error"), time("due_at"),
            time_null("checked_at"), text_null("check_error"), time("created_at"),
        ]),
        table("escrow_copies", &["state_id"], &[ORG, WORKSPACE, STATE], vec![
            text("state_id"), text("org_id"), text("workspace_id"), big_integer("settings_version"),
            text_null("files"), time("created_at"),
        ]),
        table("drills", &["id"], &[ORG, WORKSPACE, STATE], vec![
            text("id"), text("org_id"), text("workspace_id"), text("state_id"), text("series"),
            text_null("failed_at"), text_null("plan"), text("person"), time("created_at"),
        ]),
    ]
}
