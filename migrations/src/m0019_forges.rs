//! A repository's connection to its forge, and what is reported there.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    big_integer, blob, boolean, integer, text, text_null, timestamp_with_time_zone as time,
    timestamp_with_time_zone_null as time_null,
};

use crate::tables::{ORG, index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        manager.create_index(index("forge_connections", &["repo_id"]).unique().take()).await
    }
}

#[rustfmt::skip]
fn tables() -> [TableCreateStatement; 3] {
    let of_connection = [("connection_id", "forge_connections", "id"), ORG];
    [
        table("forge_connections", &["id"], &[ORG, ("repo_id", "repos", "id")], vec![
            text("id"), text("org_id"), text_null("repo_id"), text("kind"), text("api_url"), text("path"),
            blob("access"), boolean("is_app"), time_null("token_expires_at"), text("account"), text("missing"),
            text("status_name"), boolean("installs_webhook"),
            text_null("webhook_url"), text("webhook"), text_null("webhook_error"),
            time_null("heard_at"), text_null("read_error"), text_null("report_error"), time_null("throttled_until"),
            time("checked_at"), text("connected_by"), time("created_at"),
        ]),
        table("forge_comments", &["connection_id", "number"], &of_connection, vec![
            text("connection_id"), big_integer("number"), text("org_id"), text_null("digest"), text("head_commit"),
            integer("interim_edits"), time("edited_at"),
        ]),
        table("forge_statuses", &["connection_id", "commit_id"], &of_connection, vec![
            text("connection_id"), text("commit_id"), text("org_id"), big_integer("number"), text("shown"),
        ]),
    ]
}
