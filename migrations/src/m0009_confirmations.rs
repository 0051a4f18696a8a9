//! States that must be confirmed before anything applies.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{ORG, WORKSPACE, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let flag = boolean("restored_unaccepted").default(false).take();
        manager.alter_table(Table::alter().table("workspaces").add_column(flag).take()).await?;
        let columns = vec![
            text("workspace_id"),
            text("org_id"),
            text("doubt"),
            text_null("check_run"),
            timestamp_with_time_zone("since"),
        ];
        manager.create_table(table("unconfirmed_states", &["workspace_id"], &[WORKSPACE, ORG], columns)).await
    }
}
