//! What drift needs to know of a workspace's runs.

use interlock_rules::run::RunKind;
use interlock_rules::variables::Phase;
use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};

use crate::records::{job, run};
use crate::{Db, Result, Run, RunId, Word, WorkspaceId};

/// A workspace that has been behind for more runs than this is judged by the newest.
const RUNS_READ: u64 = 200;

impl Db<'_> {
    /// Those after a run's number, newest first.
    pub async fn runs_that_can_apply(&self, workspace: &WorkspaceId, after: i64) -> Result<Vec<Run>> {
        let runs = run::Entity::find()
            .filter(run::Column::WorkspaceId.eq(workspace))
            .filter(run::Column::Number.gt(after))
            .filter(run::Column::Kind.is_not_in([RunKind::Drift, RunKind::Preview].map(Word)));
        Ok(runs.order_by_desc(run::Column::Number).limit(RUNS_READ).all(&self.connection).await?)
    }

    /// When the job that made the run's plan was handed out.
    pub async fn planning_began(&self, run: &RunId) -> Result<Option<DateTimeUtc>> {
        let jobs =
            job::Entity::find().filter(job::Column::RunId.eq(run)).filter(job::Column::Phase.eq(Word(Phase::Plan)));
        Ok(jobs.order_by_desc(job::Column::CreatedAt).one(&self.connection).await?.map(|job| job.created_at))
    }
}
