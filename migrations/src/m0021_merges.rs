//! The pull requests behind runs, and the forge accounts of people.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{ORG, RUN, index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    #[rustfmt::skip]
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let tables = [
            table("forge_accounts", &["org_id", "site", "account_id"], &[ORG], vec![
                text("org_id"), text("site"), text("account_id"), text("login"), text("person"), text("tied_by"),
                boolean("verified"), timestamp_with_time_zone("created_at"),
            ]),
            table("merged_pulls", &["repo_id", "number"], &[ORG], vec![
                text("repo_id"), big_integer("number"), text("org_id"), text("facts"),
            ]),
            table("commit_pulls", &["repo_id", "commit_id"], &[ORG], vec![
                text("repo_id"), text("commit_id"), text("org_id"), text("numbers"),
                timestamp_with_time_zone("first_asked_at"), timestamp_with_time_zone("asked_at"),
            ]),
            table("merge_lookups", &["run_id"], &[RUN, ORG], vec![
                text("run_id"), text("org_id"), text("repo_id"), boolean("answered"), boolean("is_partial"),
                text_null("error"), timestamp_with_time_zone("since"), timestamp_with_time_zone_null("due_at"),
            ]),
            table("run_pulls", &["run_id", "number"], &[RUN, ORG], vec![
                text("run_id"), big_integer("number"), text("org_id"), text("repo_id"), text("commits"),
                boolean("is_reported"),
            ]),
        ];
        for table in tables {
            manager.create_table(table).await?;
        }
        manager.create_index(index("merge_lookups", &["repo_id", "due_at"])).await?;
        manager.create_index(index("run_pulls", &["repo_id", "number"])).await
    }
}
