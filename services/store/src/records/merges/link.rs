//! A merged pull request whose commits a run carries.

use std::cmp::Reverse;

use interlock_rules::merges::Pull;
use sea_orm::entity::prelude::*;
use sea_orm::{FromQueryResult, QueryOrder, QuerySelect, QueryTrait};

use crate::batches::grouped;
use crate::lists::ByRun;
use crate::triggers::cause;
use crate::{Db, Json, OrgId, RepoId, Result, Run, RunId, WorkspaceId, run};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "run_pulls")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub number: i64,
    pub org_id: OrgId,
    pub repo_id: RepoId,
    /// Those of the run's commits that it brought.
    pub commits: Json<Vec<String>>,
    /// The run's outcome is this pull request's. Otherwise only its authors matter.
    pub is_reported: bool,
}

#[derive(Clone, Debug, FromQueryResult)]
pub struct LinkedPull {
    pub run_id: RunId,
    pub commits: Json<Vec<String>>,
    pub is_reported: bool,
    pub facts: Json<Pull>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

const LINKED: &str = "SELECT l.run_id, l.commits, l.is_reported, p.facts
    FROM run_pulls l JOIN merged_pulls p ON p.repo_id = l.repo_id AND p.number = l.number";

impl Db<'_> {
    /// In the order of their numbers.
    pub async fn run_pulls(&self, run: &RunId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::RunId.eq(run)).order_by_asc(Column::Number).all(&self.connection).await?)
    }

    /// The highest number first.
    pub async fn linked_pulls(&self, run: &RunId) -> Result<Vec<LinkedPull>> {
        self.linked("l.run_id = $1", run.into()).await
    }

    /// The same for many runs.
    pub async fn linked_pulls_by_run(&self, runs: Vec<&RunId>) -> Result<ByRun<Vec<LinkedPull>>> {
        let mut pulls: Vec<LinkedPull> = self.select_among(LINKED, "l.run_id", runs).await?;
        pulls.sort_by_key(|pull| Reverse(pull.facts.number));
        Ok(grouped(pulls, |pull| &pull.run_id))
    }

    /// Of all runs that await approval.
    pub async fn linked_pulls_of_awaited(&self, org: &OrgId) -> Result<Vec<LinkedPull>> {
        let awaited = "l.run_id IN (SELECT id FROM runs WHERE org_id = $1 AND status = 'awaiting_approval')";
        self.linked(awaited, org.into()).await
    }

    /// The runs whose outcome is the pull request's, in the order of their numbers.
    pub async fn runs_of_pull(&self, repo: &RepoId, number: i64) -> Result<Vec<Run>> {
        let links = Entity::find().filter(Column::RepoId.eq(repo)).filter(Column::Number.eq(number));
        let ids = links.filter(Column::IsReported.eq(true)).select_only().column(Column::RunId).into_query();
        let runs = run::Entity::find().filter(run::Column::Id.in_subquery(ids));
        Ok(runs.order_by_asc(run::Column::Number).all(&self.connection).await?)
    }

    /// Those of `commits` whose push started a run there. The first that a workspace sees of its branch is none.
    pub async fn pushed_for(&self, workspace: &WorkspaceId, commits: &[&str]) -> Result<Vec<String>> {
        let rows = cause::Entity::find().filter(cause::Column::WorkspaceId.eq(workspace));
        let rows = rows.filter(cause::Column::CommitId.is_in(commits.iter().copied())).all(&self.connection).await?;
        Ok(rows.into_iter().filter(|row| row.cause.since.is_some()).map(|row| row.commit_id).collect())
    }

    async fn linked(&self, condition: &str, value: Value) -> Result<Vec<LinkedPull>> {
        let sql = format!("{LINKED} WHERE {condition} ORDER BY l.number DESC");
        let statement = self.statement(sql, [value]);
        Ok(LinkedPull::find_by_statement(statement).all(&self.connection).await?)
    }
}
