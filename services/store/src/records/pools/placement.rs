//! The pools to which a workspace sends its jobs. Without a record, that is the shared `default`.

use sea_orm::Condition;
use sea_orm::entity::prelude::*;

use super::PoolId;
use crate::batches::keyed;
use crate::lists::ByWorkspace;
use crate::{Db, OrgId, Result, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "workspace_pools")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    pub org_id: OrgId,
    /// Also for previews and drift checks.
    pub plan_pool: PoolId,
    pub apply_pool: PoolId,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn placement(&self, workspace: &WorkspaceId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(workspace.clone()).one(&self.connection).await?)
    }

    /// The pools for its plans and for its applies.
    pub async fn pools_of(&self, workspace: &WorkspaceId) -> Result<[PoolId; 2]> {
        Ok(pools(self.placement(workspace).await?.as_ref()))
    }

    /// The same for each of many.
    pub async fn pools_by_workspace(&self, ids: Vec<&WorkspaceId>) -> Result<ByWorkspace<[PoolId; 2]>> {
        let found = keyed(self.among(Entity::find(), Column::WorkspaceId, ids.clone()).await?, |row| &row.workspace_id);
        Ok(ids.into_iter().map(|id| (id.clone(), pools(found.get(id)))).collect())
    }

    pub async fn placements(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).all(&self.connection).await?)
    }

    /// Those of deleted workspaces too.
    pub async fn placements_in(&self, pool: &PoolId) -> Result<Vec<Model>> {
        let uses = Condition::any().add(Column::PlanPool.eq(pool)).add(Column::ApplyPool.eq(pool));
        Ok(Entity::find().filter(uses).all(&self.connection).await?)
    }
}

fn pools(placement: Option<&Model>) -> [PoolId; 2] {
    match placement {
        Some(placement) => [placement.plan_pool.clone(), placement.apply_pool.clone()],
        None => [PoolId::of_default(), PoolId::of_default()],
    }
}
