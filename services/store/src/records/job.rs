//! One runner's turn at planning or applying a run.

use interlock_protocol::runner::Instruction;
use interlock_rules::variables::Phase;
use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::pools::{RunnerId, RunnerTokenId};
use crate::{Db, JobId, OrgId, Result, RunId, Word, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "jobs")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: JobId,
    pub org_id: OrgId,
    pub workspace_id: WorkspaceId,
    pub run_id: RunId,
    pub phase: Word<Phase>,
    pub runner: String,
    /// The runner's record goes some time after the runner.
    pub runner_id: Option<RunnerId>,
    pub token_id: Option<RunnerTokenId>,
    /// The directory below which the job's paths lie, unless they are the same on every runner.
    pub work_root: Option<String>,
    pub status: Word<JobStatus>,
    pub instruction: Word<Instruction>,
    /// The runner was allowed to start an apply's engine.
    pub begun: bool,
    /// The digest of what a plan uploaded.
    pub artifact: Option<String>,
    pub last_heartbeat: DateTimeUtc,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    Active,
    /// The server stopped waiting for it. Its states and its report are still taken.
    Abandoned,
    Reported,
}

impl Model {
    /// An apply whose runner is being heard, whatever its run's status.
    pub fn is_live_apply(&self) -> bool {
        *self.phase == Phase::Apply && *self.status == JobStatus::Active
    }
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn active_jobs(&self) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::Status.eq(Word(JobStatus::Active))).all(&self.connection).await?)
    }

    pub async fn newest_job(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::RunId.eq(run)).order_by_desc(Column::CreatedAt).one(&self.connection).await?)
    }
}
