//! A span of time in which no apply starts in a workspace, or in those that carry a label.

use std::collections::BTreeSet;

use interlock_rules::freeze::{FreezeStatus, Span};
use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};

use crate::{Db, FreezeId, OrgId, Result, Workspace, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "freezes")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: FreezeId,
    pub org_id: OrgId,
    /// Either this or `label` is set.
    pub workspace_id: Option<WorkspaceId>,
    pub label: Option<String>,
    pub reason: String,
    pub set_by: String,
    /// The person who set it, or who made the service token that did.
    pub responsible: String,
    pub starts_at: DateTimeUtc,
    pub until: DateTimeUtc,
    pub lifted_by: Option<String>,
    pub created_at: DateTimeUtc,
}

impl Model {
    pub fn status(&self, now: DateTimeUtc) -> FreezeStatus {
        Span { from: self.starts_at, until: self.until }.status(self.lifted_by.is_some(), now)
    }

    pub fn reaches(&self, workspace: &Workspace) -> bool {
        self.covers(&workspace.id, &workspace.labels)
    }

    pub fn covers(&self, workspace: &WorkspaceId, labels: &BTreeSet<String>) -> bool {
        self.workspace_id.as_ref() == Some(workspace) || self.label.as_ref().is_some_and(|label| labels.contains(label))
    }
}

fn newest_first(org: &OrgId) -> Select<Entity> {
    Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt)
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// Those that are active or scheduled.
    pub async fn standing_freezes(&self, org: &OrgId, now: DateTimeUtc) -> Result<Vec<Model>> {
        let standing = newest_first(org).filter(Column::Until.gt(now)).filter(Column::LiftedBy.is_null());
        Ok(standing.all(&self.connection).await?)
    }

    pub async fn freezes(&self, org: &OrgId, limit: u64) -> Result<Vec<Model>> {
        Ok(newest_first(org).limit(limit).all(&self.connection).await?)
    }
}
