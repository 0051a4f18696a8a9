//! The search for the pull requests behind one run. A run has one if its repository was connected to a forge.

use interlock_rules::merges::Progress;
use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, sea_query};

use crate::{Db, OrgId, RepoId, Result, RunId, Tx};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "merge_lookups")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    pub org_id: OrgId,
    pub repo_id: RepoId,
    /// It is of the commits that the run's plan names. Until there is a plan, they are taken from git.
    pub is_of_plan: bool,
    /// Each commit has an answer. Asking again can add pull requests, and never takes this back.
    pub answered: bool,
    pub error: Option<String>,
    pub since: DateTimeUtc,
    /// Null when nothing is left to ask.
    pub due_at: Option<DateTimeUtc>,
}

impl Model {
    pub fn progress(&self) -> Progress {
        Progress { answered: self.answered, has_failed: self.error.is_some(), since: self.since }
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn merge_lookup(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(run.clone()).one(&self.connection).await?)
    }

    /// The one that is due first, now or later.
    pub async fn next_merge_lookup(&self, repo: &RepoId) -> Result<Option<Model>> {
        let open = Entity::find().filter(Column::RepoId.eq(repo)).filter(Column::DueAt.is_not_null());
        Ok(open.order_by_asc(Column::DueAt).one(&self.connection).await?)
    }
}

impl Tx<'_> {
    /// Tells all that wait for the repository's forge why they do.
    pub async fn fail_merge_lookups(&mut self, repo: &RepoId, error: &str) -> Result<()> {
        Entity::update_many()
            .col_expr(Column::Error, sea_query::Expr::value(error))
            .filter(Column::RepoId.eq(repo))
            .filter(Column::DueAt.is_not_null())
            .filter(Column::Answered.eq(false))
            .exec(&self.connection)
            .await?;
        Ok(())
    }
}
