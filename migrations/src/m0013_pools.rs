//! Pools of runners, whose turn it is, and quotas.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    big_integer, big_integer_null, boolean, boolean_null, text, text_null, timestamp_with_time_zone as time,
    timestamp_with_time_zone_null as time_null,
};

use crate::tables::{ORG, Reference, WORKSPACE, index, table};

const POOL: Reference = ("pool_id", "pools", "id");

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        for column in ["runner_id", "token_id", "work_root"] {
            manager.alter_table(Table::alter().table("jobs").add_column(text_null(column)).take()).await?;
        }
        manager.create_index(index("pools", &["org_id", "name"]).unique().take()).await?;
        manager.create_index(index("runners", &["token_id", "name"]).unique().take()).await?;
        manager.create_index(index("runners", &["pool_id"])).await?;
        let default_pool = "
            INSERT INTO pools (id, name, created_at) VALUES ('pool-default', 'default', CURRENT_TIMESTAMP);
            INSERT INTO runner_tokens (id, pool_id, name, created_by, confirmed, created_at)
            VALUES ('rtk-built-in', 'pool-default', 'built-in', 'system', TRUE, CURRENT_TIMESTAMP)";
        manager.get_connection().execute_unprepared(default_pool).await.map(drop)
    }

    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    let placement = [WORKSPACE, ORG, ("plan_pool", "pools", "id"), ("apply_pool", "pools", "id")];
    vec![
        table("pools", &["id"], &[ORG], vec![text("id"), text_null("org_id"), text("name"), time("created_at")]),
        table("runner_tokens", &["id"], &[ORG, POOL], vec![
            text("id"), text("pool_id"), text_null("org_id"), text("name"), text("created_by"), boolean("confirmed"),
            text_null("request_id"), boolean_null("sealed"), text_null("bound_to"), time_null("revoked_at"),
            time("created_at"),
        ]),
        table("runners", &["id"], &[ORG, POOL, ("token_id", "runner_tokens", "id")], vec![
            text("id"), text("pool_id"), text_null("org_id"), text("token_id"), text("name"), text("confinement"),
            big_integer("slots"), text_null("work_root"), boolean("draining"), time("last_seen_at"),
        ]),
        table("workspace_pools", &["workspace_id"], &placement, vec![
            text("workspace_id"), text("org_id"), text("plan_pool"), text("apply_pool"),
        ]),
        table("pool_turns", &["pool_id", "org_id"], &[ORG, POOL], vec![
            text("pool_id"), text("org_id"), big_integer("number"), boolean("was_apply"),
        ]),
        table("quotas", &["org_id"], &[ORG], vec![
            text("org_id"), big_integer_null("jobs"), big_integer_null("bytes"), big_integer("stored_bytes"),
        ]),
    ]
}
