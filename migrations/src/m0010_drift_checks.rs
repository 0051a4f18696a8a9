//! Drift checks, their outcomes and their schedules.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    big_integer, big_integer_null, boolean, integer, text, text_null, timestamp_with_time_zone as time,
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
        manager.create_index(index("checks", &["workspace_id", "number"])).await?;
        manager.create_index(index("checks", &["stage"])).await?;
        manager.create_index(index("check_records", &["org_id"])).await?;
        manager.create_index(index("check_schedules", &["org_id", "workspace_id"]).unique().take()).await?;
        manager.create_index(index("check_schedules", &["org_id", "label"]).unique().take()).await
    }
}

#[rustfmt::skip]
fn tables() -> [TableCreateStatement; 3] {
    [
        table("checks", &["run_id"], &[RUN, WORKSPACE, ORG], vec![
            text("run_id"), text("workspace_id"), text("org_id"), big_integer("number"), boolean("scheduled"),
            text("stage"), text_null("accepted_run"), big_integer("fence"), text_null("outcome"), text_null("cause"),
            time("queued_at"), time_null("started_at"), time_null("ended_at"),
        ]),
        table("check_records", &["workspace_id"], &[WORKSPACE, ORG], vec![
            text("workspace_id"), text("org_id"), time("queued_at"), text_null("last_check"), time_null("checked_at"),
            time_null("in_sync_since"), integer("setbacks"), big_integer_null("typical_millis"),
        ]),
        table("check_schedules", &["id"], &[WORKSPACE, ORG], vec![
            text("id"), text("org_id"), text_null("workspace_id"), text_null("label"), text("cron"), text("time_zone"),
            text("set_by"), time("set_at"), time("since"),
        ]),
    ]
}
