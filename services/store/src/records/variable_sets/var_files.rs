//! The files of its repository that a workspace gives the engine as `-var-file`.

use sea_orm::entity::prelude::*;
use sea_orm::{QuerySelect, QueryTrait};

use crate::{Db, Json, OrgId, Result, WorkspaceId, workspace};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "var_files")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    /// From the workspace's directory. Later ones win.
    pub paths: Json<Vec<String>>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn var_files_of_org(&self, org: &OrgId) -> Result<Vec<Model>> {
        let ids = workspace::Entity::find().select_only().column(workspace::Column::Id);
        let ids = ids.filter(workspace::Column::OrgId.eq(org)).into_query();
        Ok(Entity::find().filter(Column::WorkspaceId.in_subquery(ids)).all(&self.connection).await?)
    }

    pub async fn var_file_paths(&self, workspace: &WorkspaceId) -> Result<Vec<String>> {
        let row = Entity::find_by_id(workspace.clone()).one(&self.connection).await?;
        Ok(row.map(|row| row.paths.0).unwrap_or_default())
    }
}
