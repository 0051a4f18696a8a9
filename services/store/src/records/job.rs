//! One runner's turn at planning or applying a run.

use interlock_protocol::runner::Instruction;
use interlock_rules::run::RunStatus;
use interlock_rules::variables::Phase;
use sea_orm::entity::prelude::*;
use sea_orm::{FromQueryResult, QueryOrder};
use serde::{Deserialize, Serialize};

use crate::pools::{RunnerId, RunnerTokenId};
use crate::{Db, JobId, OrgId, Result, RunId, StoreError, Word, WorkspaceId};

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

/// All that a job's orders depend on.
pub struct Standing {
    pub job: Model,
    pub run_status: RunStatus,
    pub holds_lease: bool,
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

    pub async fn has_active_job(&self) -> Result<bool> {
        let active = Entity::find().filter(Column::Status.eq(Word(JobStatus::Active)));
        Ok(active.one(&self.connection).await?.is_some())
    }

    /// Only active ones.
    pub async fn jobs_unheard_since(&self, time: DateTimeUtc) -> Result<Vec<Model>> {
        let active = Entity::find().filter(Column::Status.eq(Word(JobStatus::Active)));
        Ok(active.filter(Column::LastHeartbeat.lt(time)).all(&self.connection).await?)
    }

    /// In one statement, since every heartbeat and every piece of log asks.
    pub async fn job_standing(&self, job: &JobId) -> Result<Standing> {
        let sql = "SELECT j.*, r.status AS run_status, l.job_id IS NOT NULL AS holds_lease
            FROM jobs j JOIN runs r ON r.id = j.run_id
            LEFT JOIN leases l ON l.workspace_id = j.workspace_id AND l.job_id = j.id
            WHERE j.id = $1";
        let statement = self.statement(sql, [job.into()]);
        let row = self.connection.query_one_raw(statement).await?;
        let row = row.ok_or_else(|| StoreError::MissingRecord(job.to_string()))?;
        Ok(Standing {
            job: Model::from_query_result(&row, "")?,
            run_status: *row.try_get::<Word<RunStatus>>("", "run_status")?,
            holds_lease: row.try_get("", "holds_lease")?,
        })
    }

    pub async fn jobs_of_run(&self, run: &RunId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::RunId.eq(run)).all(&self.connection).await?)
    }

    pub async fn newest_job(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::RunId.eq(run)).order_by_desc(Column::CreatedAt).one(&self.connection).await?)
    }
}
