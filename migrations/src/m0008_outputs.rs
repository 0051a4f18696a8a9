//! Outputs that a workspace shares with others.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{ORG, WORKSPACE, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    #[rustfmt::skip]
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let references = [WORKSPACE, ("reader_id", "workspaces", "id"), ORG];
        manager.create_table(table("output_shares", &["workspace_id", "reader_id"], &references, vec![
            text("workspace_id"), text("reader_id"), text("org_id"), boolean("queues_plans"), text("seen_state"),
            text("seen_outputs"), text("shared_by"), text_null("last_read_by"),
            timestamp_with_time_zone_null("last_read_at"),
        ])).await
    }
}
