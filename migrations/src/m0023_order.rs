//! Workspaces that come after others.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{ORG, RUN, WORKSPACE, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    #[rustfmt::skip]
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let references = [WORKSPACE, ("after_id", "workspaces", "id"), ORG];
        manager.create_table(table("workspace_order", &["workspace_id", "after_id"], &references, vec![
            text("workspace_id"), text("after_id"), text("org_id"),
        ])).await?;
        manager.create_table(table("order_skips", &["run_id"], &[RUN, ORG], vec![
            text("run_id"), text("org_id"), text("skipped_by"),
        ])).await
    }
}
