//! External state, and the guard against a lost one.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

use crate::tables::index;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let optional = ["backend", "backend_claim", "loss", "moving"].map(text_null);
        for column in optional.into_iter().chain([text("state_mode").default("managed").take()]) {
            manager.alter_table(Table::alter().table("workspaces").add_column(column).take()).await?;
        }
        manager.create_index(index("workspaces", &["org_id", "backend_claim"]).unique().take()).await
    }

    /// A crash halfway must not leave half a schema.
    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}
