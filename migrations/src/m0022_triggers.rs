//! Which workspaces a push concerns.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{ORG, WORKSPACE, index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    #[rustfmt::skip]
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager.create_table(table("trigger_patterns", &["workspace_id"], &[WORKSPACE, ORG], vec![
            text("workspace_id"), text("org_id"), text("patterns"), boolean("is_unjudged"),
        ])).await?;
        manager.create_table(table("trigger_causes", &["workspace_id", "commit_id"], &[WORKSPACE, ORG], vec![
            text("workspace_id"), text("commit_id"), text("org_id"), text("cause"),
        ])).await?;
        manager.create_index(index("runs", &["workspace_id", "head"])).await
    }
}
