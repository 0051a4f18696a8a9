//! The index by which objects are found across workspaces.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{WORKSPACE, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = vec![text("workspace_id"), text("made_from"), blob("body")];
        manager.create_table(table("inventories", &["workspace_id"], &[WORKSPACE], columns)).await
    }
}
