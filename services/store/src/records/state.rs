//! Every state that a workspace ever had or was offered. None is ever deleted.

use interlock_protocol::api::StateSource;
use interlock_rules::state::Position;
use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};
use serde::{Deserialize, Serialize};

use crate::{Db, JobId, Result, RunId, StateId, Word, WorkspaceId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "states")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: StateId,
    pub workspace_id: WorkspaceId,
    pub number: i64,
    pub standing: Word<StateStanding>,
    pub source: Word<StateSource>,
    pub serial: i64,
    pub lineage: String,
    pub resources: i64,
    /// The digest of its blob.
    pub digest: String,
    pub run_id: Option<RunId>,
    /// With `sequence`, lets a runner repeat a write.
    pub job_id: Option<JobId>,
    pub sequence: Option<i64>,
    /// Why it is a candidate.
    pub set_aside: Option<String>,
    pub holds_workspace: bool,
    pub created_by: Option<String>,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateStanding {
    /// It is or was current.
    Version,
    Candidate,
    /// A candidate that two people have adopted or rejected, or whose apply's later state they adopted.
    Decided,
    /// It raised `state_lost`, so it does not count as seen.
    Found,
}

impl Model {
    pub fn position(&self) -> Position<'_> {
        Position { lineage: &self.lineage, serial: self.serial.cast_unsigned() }
    }
}

/// Spelled out, so that the index of candidates can serve it.
pub(super) const IS_CANDIDATE: &str = "standing = 'candidate'";

fn newest_first(workspace: &WorkspaceId) -> Select<Entity> {
    Entity::find().filter(Column::WorkspaceId.eq(workspace)).order_by_desc(Column::Number)
}

fn versions_before(workspace: &WorkspaceId, number: Option<i64>) -> Select<Entity> {
    let versions = newest_first(workspace).filter(Column::Standing.eq(Word(StateStanding::Version)));
    versions.filter(Column::Number.lt(number.unwrap_or(i64::MAX)))
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn states(&self, workspace: &WorkspaceId, standing: StateStanding) -> Result<Vec<Model>> {
        let stands_so = match standing {
            StateStanding::Candidate => Expr::cust(IS_CANDIDATE),
            other => Column::Standing.eq(Word(other)),
        };
        Ok(newest_first(workspace).filter(stands_so).all(&self.connection).await?)
    }

    pub async fn state_versions(&self, workspace: &WorkspaceId, before: Option<i64>, limit: u64) -> Result<Vec<Model>> {
        Ok(versions_before(workspace, before).limit(limit).all(&self.connection).await?)
    }

    pub async fn last_version_with_objects(
        &self,
        workspace: &WorkspaceId,
        before: Option<i64>,
    ) -> Result<Option<Model>> {
        Ok(versions_before(workspace, before).filter(Column::Resources.gt(0)).one(&self.connection).await?)
    }

    /// The first version after `number` that no apply of Interlock's wrote, and the one before it.
    pub async fn first_outside_change(&self, workspace: &WorkspaceId, number: i64) -> Result<Option<(Model, Model)>> {
        let change = Entity::find()
            .filter(Column::WorkspaceId.eq(workspace))
            .filter(Column::Number.gt(number))
            .filter(Column::Standing.eq(Word(StateStanding::Version)))
            .filter(Column::Source.is_in(
                [StateSource::Outside, StateSource::Accepted, StateSource::Push, StateSource::Restore].map(Word),
            ))
            .order_by_asc(Column::Number);
        let Some(change) = change.one(&self.connection).await? else { return Ok(None) };
        let before = versions_before(workspace, Some(change.number));
        Ok(before.one(&self.connection).await?.map(|before| (change, before)))
    }

    pub async fn newest_state(&self, workspace: &WorkspaceId) -> Result<Option<Model>> {
        Ok(newest_first(workspace).one(&self.connection).await?)
    }

    pub async fn states_of_job(&self, job: &JobId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::JobId.eq(job)).order_by_asc(Column::Sequence).all(&self.connection).await?)
    }
}
