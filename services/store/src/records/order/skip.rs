//! A person's decision that one run plans without waiting for the workspaces before its own.

use std::collections::HashSet;

use sea_orm::entity::prelude::*;

use crate::{Db, OrgId, Result, RunId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "order_skips")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    pub org_id: OrgId,
    pub skipped_by: String,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn order_skip(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(run.clone()).one(&self.connection).await?)
    }

    pub async fn those_skipping_order(&self, runs: Vec<&RunId>) -> Result<HashSet<RunId>> {
        Ok(self.among(Entity::find(), Column::RunId, runs).await?.into_iter().map(|skip| skip.run_id).collect())
    }
}
