//! Why a move of the branch concerned a workspace. Every run of that commit shares it.

use interlock_protocol::api::triggers::Cause;
use sea_orm::QuerySelect;
use sea_orm::entity::prelude::*;

use crate::{Db, Json, OrgId, Result, Run, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "trigger_causes")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub commit_id: String,
    pub org_id: OrgId,
    pub cause: Json<Cause>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn cause_of(&self, run: &Run) -> Result<Option<Cause>> {
        let row = Entity::find_by_id((run.workspace_id.clone(), run.commit_id.clone())).one(&self.connection).await?;
        Ok(row.filter(|_| run.kind.can_apply()).map(|row| row.cause.0))
    }

    /// Those of `commits` to which the branch moved in a way that concerned the workspace.
    pub async fn concerning_heads(&self, workspace: &WorkspaceId, commits: &[&str]) -> Result<Vec<String>> {
        let rows = Entity::find().filter(Column::WorkspaceId.eq(workspace));
        let rows = rows.filter(Column::CommitId.is_in(commits.iter().copied()));
        Ok(rows.select_only().column(Column::CommitId).into_tuple().all(&self.connection).await?)
    }
}
