//! Who pushed which commit, as signed webhooks told it.

use sea_orm::entity::prelude::*;

use crate::{Db, RepoId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "pushes")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub repo_id: RepoId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub commit_id: String,
    /// Empty where the forge gave none, as is `login`.
    #[sea_orm(primary_key, auto_increment = false)]
    pub email: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub login: String,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn pushes(&self, repo: &RepoId, commits: impl IntoIterator<Item = &str>) -> Result<Vec<Model>> {
        Ok(Entity::find()
            .filter(Column::RepoId.eq(repo))
            .filter(Column::CommitId.is_in(commits))
            .all(&self.connection)
            .await?)
    }
}
