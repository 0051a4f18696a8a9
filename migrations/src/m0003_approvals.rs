//! Comments on runs, and the risk of each plan.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{RUN, WORKSPACE, index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        manager.create_index(index("risks", &["workspace_id", "number"])).await?;
        manager.create_index(index("runs", &["org_id", "commit_id"])).await?;
        manager.create_index(index("runs", &["workspace_id", "kind", "number"])).await
    }
}

#[rustfmt::skip]
fn tables() -> [TableCreateStatement; 2] {
    [
        table("comments", &["run_id", "number"], &[RUN], vec![
            text("run_id"), big_integer("number"), text_null("item_id"), text_null("address"), text("person"),
            text("body"), timestamp_with_time_zone("created_at"),
        ]),
        table("risks", &["run_id"], &[RUN, WORKSPACE], vec![
            text("run_id"), text("workspace_id"), big_integer("number"), text("risk"),
        ]),
    ]
}
