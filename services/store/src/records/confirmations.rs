//! States that must be confirmed before anything applies. A workspace has at most one such record.

use interlock_rules::confirmations::Doubt;
use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result, RunId, Word, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "unconfirmed_states")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub workspace_id: WorkspaceId,
    pub org_id: OrgId,
    pub doubt: Word<Doubt>,
    /// The refresh-only run that follows a restore, until it has its plan.
    pub check_run: Option<RunId>,
    pub since: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn unconfirmed(&self, workspace: &WorkspaceId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(workspace.clone()).one(&self.connection).await?)
    }

    pub async fn all_unconfirmed(&self, org: &OrgId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::OrgId.eq(org)).all(&self.connection).await?)
    }
}
