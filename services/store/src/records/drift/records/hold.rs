//! An address whose outside changes no plan may undo, for a time.

use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};

use super::DriftHoldId;
use crate::{Db, OrgId, Result, Workspace, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "drift_holds")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: DriftHoldId,
    pub org_id: OrgId,
    pub workspace_id: WorkspaceId,
    pub address: String,
    pub reason: String,
    pub placed_by: String,
    /// The person who placed it, or who made the service token that did.
    pub responsible: String,
    pub until: DateTimeUtc,
    pub released_by: Option<String>,
    /// When its end was audited. It is out of force from `until` on, whether or not that has happened.
    pub ended_at: Option<DateTimeUtc>,
    pub created_at: DateTimeUtc,
}

impl Model {
    pub fn is_in_force(&self, now: DateTimeUtc) -> bool {
        self.ended_at.is_none() && now < self.until
    }
}

fn newest_first(org: &OrgId) -> Select<Entity> {
    Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt)
}

fn in_force(org: &OrgId, now: DateTimeUtc) -> Select<Entity> {
    newest_first(org).filter(Column::EndedAt.is_null()).filter(Column::Until.gt(now))
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn drift_holds(&self, org: &OrgId, limit: u64) -> Result<Vec<Model>> {
        Ok(newest_first(org).limit(limit).all(&self.connection).await?)
    }

    pub async fn drift_holds_in_force(&self, org: &OrgId, now: DateTimeUtc) -> Result<Vec<Model>> {
        Ok(in_force(org, now).all(&self.connection).await?)
    }

    /// Those that are in force.
    pub async fn drift_holds_on(&self, workspace: &Workspace, now: DateTimeUtc) -> Result<Vec<Model>> {
        Ok(in_force(&workspace.org_id, now).filter(Column::WorkspaceId.eq(&workspace.id)).all(&self.connection).await?)
    }

    /// Of every organization.
    pub async fn drift_holds_expired_by(&self, now: DateTimeUtc) -> Result<Vec<Model>> {
        Ok(Entity::find()
            .filter(Column::EndedAt.is_null())
            .filter(Column::Until.lte(now))
            .all(&self.connection)
            .await?)
    }
}
