//! Pull requests and their previews.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, boolean, integer, text, text_null, timestamp_with_time_zone as time};

use crate::tables::{ORG, RUN, Reference, WORKSPACE, index, table};

const PULL: Reference = ("pull_id", "pull_requests", "id");

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        manager.create_index(index("pull_requests", &["repo_id", "number"]).unique().take()).await?;
        manager.create_index(index("pull_requests", &["state", "repo_id"])).await?;
        manager.create_index(index("pull_requests", &["org_id", "updated_at"])).await?;
        manager.create_index(index("pull_workspaces", &["workspace_id"])).await?;
        manager.create_index(index("previews", &["pull_id", "workspace_id"])).await?;
        manager.create_index(index("previews", &["cleared"])).await
    }
}

/// A pull request outlives its repository's record, as runs do.
#[rustfmt::skip]
fn tables() -> [TableCreateStatement; 4] {
    [
        table("pull_requests", &["id"], &[ORG], vec![
            text("id"), text("org_id"), text("repo_id"), big_integer("number"), text("title"), text("url"),
            text("author"), text("base_branch"), text("head_branch"), text("head_commit"),
            boolean("draft"), text("state"), text("trust"), text("stage"),
            text_null("problem"), text("conflicts"), text_null("base_commit"),
            text_null("basis"), text_null("allowance"), time("created_at"), time("updated_at"),
        ]),
        table("pull_workspaces", &["pull_id", "workspace_id"], &[PULL, WORKSPACE, RUN, ORG], vec![
            text("pull_id"), text("workspace_id"), text("org_id"), text("reason"), boolean("switched_off"),
            text_null("run_id"), boolean("outdated"), integer("replans"), text("objects"),
        ]),
        table("previews", &["run_id"], &[RUN, PULL, WORKSPACE, ORG], vec![
            text("run_id"), text("pull_id"), text("workspace_id"), text("org_id"), text("head_commit"),
            text("base_commit"), boolean("cleared"), time("created_at"),
        ]),
        table("previews_off", &["workspace_id"], &[WORKSPACE, ORG], vec![text("workspace_id"), text("org_id")]),
    ]
}
