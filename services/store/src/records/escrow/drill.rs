//! Rehearsals of a recovery from escrow.

use interlock_review::Summary;
use interlock_rules::escrow::DrillStep;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::{Db, Json, OrgId, Result, StateId, Word, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "drills")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: String,
    pub org_id: OrgId,
    pub workspace_id: WorkspaceId,
    pub state_id: StateId,
    /// That of the escrow which it tried.
    pub series: String,
    /// Null if it passed.
    pub failed_at: Option<Word<DrillStep>>,
    pub plan: Option<Json<Summary>>,
    pub person: String,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn drills(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).order_by_desc(Column::CreatedAt).all(&self.connection).await?)
    }
}
