//! A person's right to open break-glass.

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, GrantId, MemberId, OrgId, Result, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "break_glass_grants")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: GrantId,
    pub org_id: OrgId,
    /// By id, so that it ends with the membership and does not pass to a namesake.
    pub member_id: MemberId,
    /// Null for every workspace in which they approve.
    pub workspace_id: Option<WorkspaceId>,
    pub granted_by: String,
    pub created_at: DateTimeUtc,
}

impl Model {
    /// In one workspace, or with `None` in all.
    pub fn holds_in(&self, workspace: Option<&WorkspaceId>) -> bool {
        self.workspace_id.is_none() || self.workspace_id.as_ref() == workspace
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn grants(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }
}
