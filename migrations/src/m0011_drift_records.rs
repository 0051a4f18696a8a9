//! What has drifted, and what people decided about it.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    blob, boolean, integer, text, text_null, timestamp_with_time_zone as time,
    timestamp_with_time_zone_null as time_null,
};

use crate::tables::{ORG, RUN, WORKSPACE, index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        manager.create_index(index("drift_records", &["org_id", "closed_at"])).await?;
        manager.create_index(index("drift_records", &["workspace_id", "closed_at"])).await?;
        manager.create_index(index("drift_records", &["workspace_id", "key"])).await?;
        manager.create_index(index("drift_holds", &["org_id", "ended_at"])).await?;
        manager.create_index(index("drift_holds", &["ended_at", "until"])).await
    }

    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    vec![
        table("drift_records", &["id"], &[ORG, WORKSPACE], vec![
            text("id"), text("org_id"), text("workspace_id"), text("key"), text("address"), text("attribute"),
            text("kind"), text_null("security"), blob("drifted"), text_null("owner"), time_null("muted_until"),
            boolean("alerted"), text("run_id"), time("first_seen"), time("last_seen"), time_null("closed_at"),
        ]),
        table("drift_entries", &["record_id", "number"], &[ORG, ("record_id", "drift_records", "id")], vec![
            text("record_id"), integer("number"), text("org_id"), text("step"), text("actor"), text_null("note"),
            text_null("run_id"), time("created_at"),
        ]),
        table("drift_holds", &["id"], &[ORG, WORKSPACE], vec![
            text("id"), text("org_id"), text("workspace_id"), text("address"), text("reason"), text("placed_by"),
            text("responsible"), time("until"), text_null("released_by"), time_null("ended_at"), time("created_at"),
        ]),
        table("drift_surveys", &["run_id"], &[ORG, RUN], vec![text("run_id"), text("org_id"), blob("survey")]),
    ]
}
