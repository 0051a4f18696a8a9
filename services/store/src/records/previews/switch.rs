//! The workspaces that have switched previews off.

use std::collections::BTreeSet;

use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "previews_off")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    pub org_id: OrgId,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn preview_switch(&self, workspace: &WorkspaceId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(workspace.clone()).one(&self.connection).await?)
    }

    pub async fn previews_off(&self, org: &OrgId) -> Result<BTreeSet<WorkspaceId>> {
        let rows = Entity::find().filter(Column::OrgId.eq(org)).all(&self.connection).await?;
        Ok(rows.into_iter().map(|row| row.workspace_id).collect())
    }
}
