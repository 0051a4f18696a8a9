//! Single sign-on, second factors and the throttle.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{
    big_integer, big_integer_null, blob, boolean, text, text_null, timestamp_with_time_zone as time,
    timestamp_with_time_zone_null as time_null,
};

use crate::tables::{ORG, Reference, index, table};

const PERSON: Reference = ("person", "people", "name");

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        for column in [text_null("proof"), text("closed_to").default("[]").take()] {
            manager.alter_table(Table::alter().table("tokens").add_column(column).take()).await?;
        }
        manager.create_index(index("sso_links", &["org_id", "issuer", "subject"]).unique().take()).await?;
        manager.create_index(index("terminal_logins", &["secret_digest"]).unique().take()).await?;
        manager.create_index(index("sign_in_gauges", &["clear_at"])).await
    }

    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    vec![
        table("sign_in_settings", &["org_id"], &[ORG], vec![
            text("org_id"), text_null("provider"), text("teams"), big_integer_null("fresh_seconds"),
        ]),
        table("sso_links", &["org_id", "person"], &[ORG, PERSON], vec![
            text("org_id"), text("person"), text("issuer"), text("subject"), text("profile"), text("teams"),
            text("own"), text_null("removed_with"), time_null("waived_until"), time("signed_in_at"),
        ]),
        table("sign_in_flows", &["state_digest"], &[ORG], vec![
            text("state_digest"), text("org_id"), blob("sealed"), time("expires_at"),
        ]),
        table("terminal_logins", &["code"], &[], vec![
            text("code"), text("secret_digest"), text("address"), text_null("confirmed_by"), time("created_at"),
        ]),
        table("second_factors", &["person"], &[PERSON], vec![
            text("person"), blob("secret"), boolean("is_on"), big_integer("last_step"), text("recovery_digests"),
        ]),
        table("sign_in_gauges", &["gauge", "account", "address"], &[], vec![
            text("gauge"), text("account"), text("address"), time("clear_at"),
        ]),
    ]
}
