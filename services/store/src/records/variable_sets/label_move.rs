//! Who last asked to give a workspace a label, or to take it away. A label that it was created with has no row.

use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "label_moves")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub label: String,
    pub org_id: OrgId,
    pub moved_by: String,
    /// Someone gave it who administers only this workspace.
    pub self_given: bool,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn label_move(&self, workspace: &WorkspaceId, label: &str) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((workspace.clone(), label.to_owned())).one(&self.connection).await?)
    }

    pub async fn self_given_labels(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find()
            .filter(Column::OrgId.eq(org))
            .filter(Column::SelfGiven.eq(true))
            .all(&self.connection)
            .await?)
    }
}
