//! Which pull requests brought a commit. All workspaces of a repository share the answer.

use interlock_rules::merges::Answer;
use sea_orm::entity::prelude::*;

use crate::{Db, Json, OrgId, RepoId, Result};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "commit_pulls")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub repo_id: RepoId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub commit_id: String,
    pub org_id: OrgId,
    pub numbers: Json<Vec<i64>>,
    pub first_asked_at: DateTimeUtc,
    pub asked_at: DateTimeUtc,
}

impl Model {
    pub fn answer(&self) -> Answer {
        Answer { names_a_pull: !self.numbers.is_empty(), first_asked_at: self.first_asked_at, asked_at: self.asked_at }
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn commit_answers(&self, repo: &RepoId, commits: &[String]) -> Result<Vec<Model>> {
        let of_repo = Entity::find().filter(Column::RepoId.eq(repo));
        Ok(of_repo.filter(Column::CommitId.is_in(commits.iter().map(String::as_str))).all(&self.connection).await?)
    }
}
