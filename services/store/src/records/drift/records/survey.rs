//! What the plan of a run that can apply saw of drift and of holds. A run that saw nothing has no row.

use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result, RunId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "drift_surveys")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    pub org_id: OrgId,
    /// Sealed.
    pub survey: Vec<u8>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn drift_survey(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(run.clone()).one(&self.connection).await?)
    }
}
