//! A merged pull request, as the forge first described it.

use interlock_rules::merges::Pull;
use sea_orm::entity::prelude::*;

use crate::{Db, Json, OrgId, RepoId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "merged_pulls")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub repo_id: RepoId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub number: i64,
    pub org_id: OrgId,
    pub facts: Json<Pull>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn merged_pull(&self, repo: &RepoId, number: i64) -> Result<Option<Model>> {
        Ok(Entity::find_by_id((repo.clone(), number)).one(&self.connection).await?)
    }
}
