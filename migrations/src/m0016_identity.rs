//! The tokens with which jobs prove who they are to a cloud.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    blob, blob_null, text, timestamp_with_time_zone as time, timestamp_with_time_zone_null as time_null,
};

use crate::tables::{WORKSPACE, index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        manager.create_index(index("identity_tokens", &["workspace_id"])).await
    }

    /// A crash halfway must not leave half a schema.
    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    vec![
        table("identity_settings", &["workspace_id"], &[WORKSPACE], vec![text("workspace_id"), text("settings")]),
        table("identity_keys", &["id"], &[], vec![
            text("id"), text("status"), text("modulus"), text("exponent"), blob_null("private_key"),
            time("created_at"), time_null("published_until"),
        ]),
        table("identity_tokens", &["id"], &[WORKSPACE], vec![
            text("id"), text("workspace_id"), text("job"), text("phase"), blob("token"), time("expires_at"),
        ]),
    ]
}
