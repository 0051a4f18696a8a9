//! A workspace's extra and ignored paths. Without a row, it has none.

use std::collections::HashMap;

use interlock_rules::triggers::Patterns;
use sea_orm::entity::prelude::*;

use crate::{Db, Json, OrgId, RepoId, Result, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "trigger_patterns")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    pub org_id: OrgId,
    pub patterns: Json<Patterns>,
    /// The patterns or the files of variables have changed, so the pushes that were passed over are to be judged again.
    pub is_unjudged: bool,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn patterns(&self, workspace: &WorkspaceId) -> Result<Patterns> {
        let row = Entity::find_by_id(workspace.clone()).one(&self.connection).await?;
        Ok(row.map(|row| row.patterns.0).unwrap_or_default())
    }

    pub async fn patterns_of_org(&self, org: &OrgId) -> Result<HashMap<WorkspaceId, Patterns>> {
        let rows = Entity::find().filter(Column::OrgId.eq(org)).all(&self.connection).await?;
        Ok(rows.into_iter().map(|row| (row.workspace_id, row.patterns.0)).collect())
    }

    pub async fn patterns_in_repo(&self, repo: &RepoId) -> Result<HashMap<WorkspaceId, Model>> {
        let rows = Entity::find().filter(Column::WorkspaceId.in_subquery(super::in_repo(repo)));
        Ok(rows.all(&self.connection).await?.into_iter().map(|row| (row.workspace_id.clone(), row)).collect())
    }
}
