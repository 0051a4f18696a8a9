//! Policy, labels, freezes and break-glass.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    boolean, text, text_null, timestamp_with_time_zone as time, timestamp_with_time_zone_null as time_null,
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
        manager.create_index(index("policies", &["org_id", "level"]).unique().take()).await?;
        manager.create_index(index("freezes", &["org_id", "until"])).await?;
        manager.create_index(index("break_glass", &["org_id", "reviewed_at"])).await?;
        manager.create_index(index("break_glass", &["workspace_id", "until"])).await?;

        let alter = |name: &'static str| Table::alter().table(name).take();
        manager.alter_table(alter("requests").add_column(text_null("break_glass")).take()).await?;
        manager.alter_table(alter("workspaces").add_column(text("labels").default("[]")).take()).await?;
        // A workspace's stateful patterns become its level of policy.
        manager.alter_table(alter("workspaces").rename_column("stateful", "policy").take()).await?;
        let wrap = r#"UPDATE workspaces SET policy = '{"stateful":' || policy || '}'"#;
        manager.get_connection().execute_unprepared(wrap).await.map(drop)
    }

    /// A crash halfway must not leave half a schema.
    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    vec![
        table("policies", &["id"], &[ORG], vec![text("id"), text("org_id"), text("level"), text("policy")]),
        table("freezes", &["id"], &[ORG, WORKSPACE], vec![
            text("id"), text("org_id"), text_null("workspace_id"), text_null("label"), text("reason"), text("set_by"),
            text("responsible"), time("starts_at"), time("until"), text_null("lifted_by"), time("created_at"),
        ]),
        table("reservations", &["workspace_id"], &[ORG, WORKSPACE, RUN], vec![
            text("workspace_id"), text("org_id"), text("run_id"), text("reason"), text("reserved_by"), time("until"),
            text_null("deferred"),
        ]),
        table("break_glass_grants", &["id"], &[ORG, WORKSPACE], vec![
            text("id"), text("org_id"), text("member_id"), text_null("workspace_id"), text("granted_by"),
            time("created_at"),
        ]),
        table("break_glass", &["id"], &[ORG, WORKSPACE], vec![
            text("id"), text("org_id"), text("workspace_id"), text("grant_id"), text("person"), text("reason"),
            time("opened_at"), time("until"), text_null("closed_by"), boolean("cut_short"), text("uses"),
            text_null("reviewed_by"), text_null("review_note"), time_null("reviewed_at"),
        ]),
    ]
}
