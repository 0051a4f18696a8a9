//! Listings of what exists, and the patterns that ignore some of it.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::{ORG, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns =
            vec![text("org_id"), text("name"), blob("body"), text("loaded_by"), timestamp_with_time_zone("loaded_at")];
        manager.create_table(table("listings", &["org_id", "name"], &[ORG], columns)).await?;
        let columns = vec![
            text("org_id"),
            text("pattern"),
            text("reason"),
            text("added_by"),
            timestamp_with_time_zone("added_at"),
        ];
        manager.create_table(table("listing_ignores", &["org_id", "pattern"], &[ORG], columns)).await
    }
}
