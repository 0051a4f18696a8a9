//! When a workspace, or each one that carries a label, is checked.

use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};

use crate::{Db, OrgId, Result, WorkspaceId};

crate::ids::ids! {
    CheckScheduleId "sched" Entity,
}

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "check_schedules")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: CheckScheduleId,
    pub org_id: OrgId,
    /// Either this or `label` is set.
    pub workspace_id: Option<WorkspaceId>,
    pub label: Option<String>,
    pub cron: String,
    pub time_zone: String,
    pub set_by: String,
    pub set_at: DateTimeUtc,
    /// When the workspace or label first had one. A change keeps it, and so cannot hide that checks are overdue.
    pub since: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    /// Newest first.
    pub async fn check_schedules(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::SetAt).all(&self.connection).await?)
    }

    pub async fn orgs_with_check_schedules(&self) -> Result<Vec<OrgId>> {
        Ok(Entity::find().select_only().column(Column::OrgId).distinct().into_tuple().all(&self.connection).await?)
    }
}
