//! Variables that workspaces share, values in HCL, and files of variables.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{blob, boolean, integer, text, text_null, timestamp_with_time_zone as time};

use crate::tables::{ORG, WORKSPACE, index, table};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in tables() {
            manager.create_table(table).await?;
        }
        // SQLite cannot make a column nullable in place.
        let kept = r#"id, workspace_id, "key", env, phase, secret, value, retired, updated_by, updated_at"#;
        let copy = format!("INSERT INTO owned_variables ({kept}) SELECT {kept} FROM variables");
        manager.get_connection().execute_unprepared(&copy).await?;
        manager.drop_table(Table::drop().table("variables").take()).await?;
        manager.rename_table(Table::rename().table("owned_variables", "variables").take()).await?;

        manager.create_index(index("variables", &["workspace_id"])).await?;
        manager.create_index(index("variables", &["set_id"])).await?;
        manager.create_index(index("label_moves", &["org_id"])).await?;
        manager.create_index(index("variable_sets", &["org_id", "name"]).unique().take()).await
    }

    /// A crash halfway must not leave half a schema.
    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }
}

#[rustfmt::skip]
fn tables() -> Vec<TableCreateStatement> {
    vec![
        table("variable_sets", &["id"], &[ORG], vec![
            text("id"), text("org_id"), text("name"), text_null("description"), text("labels"), boolean("everywhere"),
            integer("priority"), text("created_by"), time("created_at"),
        ]),
        table("owned_variables", &["id"], &[WORKSPACE, ("set_id", "variable_sets", "id")], vec![
            text("id"), text_null("workspace_id"), text_null("set_id"), text("key"), boolean("env"),
            text_null("phase"), boolean("secret"), boolean("hcl").default(false).take(), blob("value"),
            boolean("retired"), text("updated_by"), time("updated_at"),
        ]),
        table("label_moves", &["workspace_id", "label"], &[ORG, WORKSPACE], vec![
            text("workspace_id"), text("label"), text("org_id"), text("moved_by"), boolean("self_given"),
        ]),
        table("var_files", &["workspace_id"], &[WORKSPACE], vec![text("workspace_id"), text("paths")]),
    ]
}
