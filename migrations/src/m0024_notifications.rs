//! Channels for notifications, what each has yet to be told, and the log of its deliveries.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    big_integer, blob, integer, text, text_null, timestamp_with_time_zone as time,
    timestamp_with_time_zone_null as time_null,
};

use crate::tables::{ORG, Reference, index, table};

const CHANNEL: Reference = ("channel_id", "notification_channels", "id");

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        manager.create_index(index("notification_channels", &["org_id", "name"]).unique().take()).await?;
        manager.create_index(index("notices", &["channel_id", "told_at"])).await?;
        manager.create_index(index("notification_deliveries", &["channel_id", "number"]).unique().take()).await
    }

    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    vec![
        table("notification_channels", &["id"], &[ORG], vec![
            text("id"), text("org_id"), text("name"), text("kind"), text("target"), blob("destination"),
            text("routing"), big_integer("read_through"), time("created_at"),
        ]),
        table("notices", &["channel_id", "key"], &[ORG, CHANNEL], vec![
            text("channel_id"), text("key"), text("org_id"), text("event"), text("batch"), big_integer("seq"),
            time("noticed_at"), time_null("told_at"),
        ]),
        table("notification_deliveries", &["id"], &[ORG, CHANNEL], vec![
            text("id"), text("org_id"), text("channel_id"), big_integer("number"), text("message"), text("status"),
            integer("attempts"), text_null("error"), time_null("attempted_at"), time_null("next_attempt_at"),
        ]),
    ]
}
