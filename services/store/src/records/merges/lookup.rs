//! The search for the pull requests behind one run. A run has one if its repository was connected to a forge.

use interlock_rules::merges::Progress;
use interlock_rules::run::RunStatus;
use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect, QueryTrait};

use crate::batches::keyed;
use crate::lists::ByRun;
use crate::{Db, OrgId, RepoId, Result, RunId, Tx, Word, run};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "merge_lookups")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    pub org_id: OrgId,
    pub repo_id: RepoId,
    /// Each commit has an answer. Asking again can add pull requests, and never takes this back.
    pub answered: bool,
    /// The run has more commits than the forge is asked about.
    pub is_partial: bool,
    pub error: Option<String>,
    /// It starts over when the run is planned.
    pub since: DateTimeUtc,
    /// Null when nothing is left to ask.
    pub due_at: Option<DateTimeUtc>,
}

impl Model {
    pub fn progress(&self) -> Progress {
        let Model { answered, is_partial, since, .. } = *self;
        Progress { answered, is_partial, has_failed: self.error.is_some(), since }
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn merge_lookup(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(Entity::find_by_id(run.clone()).one(&self.connection).await?)
    }

    pub async fn merge_lookups_by_run(&self, runs: Vec<&RunId>) -> Result<ByRun<Model>> {
        Ok(keyed(self.among(Entity::find(), Column::RunId, runs).await?, |row| &row.run_id))
    }

    /// Of all runs that await approval.
    pub async fn merge_lookups_of_awaited(&self, org: &OrgId) -> Result<Vec<Model>> {
        let awaited = run::Entity::find().filter(run::Column::OrgId.eq(org));
        let awaited = awaited.filter(run::Column::Status.eq(Word(RunStatus::AwaitingApproval)));
        let ids = awaited.select_only().column(run::Column::Id).into_query();
        Ok(Entity::find().filter(Column::RunId.in_subquery(ids)).all(&self.connection).await?)
    }

    /// The one that is due first, now or later.
    pub async fn next_merge_lookup(&self, repo: &RepoId) -> Result<Option<Model>> {
        let open = Entity::find().filter(Column::RepoId.eq(repo)).filter(Column::DueAt.is_not_null());
        Ok(open.order_by_asc(Column::DueAt).one(&self.connection).await?)
    }
}

impl Tx<'_> {
    /// They keep their age and their error, or the signatures that were given meanwhile would stop counting.
    pub async fn reopen_merge_lookups(&mut self, repo: &RepoId, since: DateTimeUtc, now: DateTimeUtc) -> Result<()> {
        let reopened = Entity::update_many().col_expr(Column::DueAt, Expr::value(now)).filter(Column::RepoId.eq(repo));
        reopened.filter(Column::Answered.eq(false)).filter(Column::Since.gt(since)).exec(&self.connection).await?;
        Ok(())
    }

    pub async fn end_merge_lookups(&mut self, repo: &RepoId) -> Result<()> {
        let ended = Entity::update_many().col_expr(Column::DueAt, Expr::value(None::<DateTimeUtc>));
        ended.filter(Column::RepoId.eq(repo)).filter(Column::DueAt.is_not_null()).exec(&self.connection).await?;
        Ok(())
    }

    /// Tells all that wait for the repository's forge why they do.
    pub async fn fail_merge_lookups(&mut self, repo: &RepoId, error: &str) -> Result<()> {
        Entity::update_many()
            .col_expr(Column::Error, Expr::value(error))
            .filter(Column::RepoId.eq(repo))
            .filter(Column::DueAt.is_not_null())
            .filter(Column::Answered.eq(false))
            .exec(&self.connection)
            .await?;
        Ok(())
    }
}
