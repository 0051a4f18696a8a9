//! The right to apply in a workspace and to write its state. The primary key allows one holder.

use sea_orm::entity::prelude::*;

use crate::{Db, JobId, Result, RunId, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "leases")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    pub run_id: RunId,
    pub job_id: JobId,
    pub fence: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn lease(&self, workspace: &WorkspaceId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(workspace.clone()).one(&self.connection).await?)
    }
}
