//! Keeps a workspace's open run from being superseded. The primary key allows one per workspace.

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Db, Json, OrgId, Result, RunId, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "reservations")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    pub org_id: OrgId,
    pub run_id: RunId,
    pub reason: String,
    pub reserved_by: String,
    pub until: DateTimeUtc,
    /// The branch's head, if it has moved since. It is planned when the reservation ends.
    pub deferred: Option<Json<Revision>>,
}

/// A commit to plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub id: String,
    pub subject: String,
    pub author: String,
    /// Why there is nothing to plan in it.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn reservation(&self, workspace: &WorkspaceId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(workspace.clone()).one(&self.connection).await?)
    }

    pub async fn reservations(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).all(&self.connection).await?)
    }

    /// Of every organization.
    pub async fn reservations_due_by(&self, now: DateTimeUtc) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::Until.lte(now)).all(&self.connection).await?)
    }
}
