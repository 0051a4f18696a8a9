//! A run's log, in the pieces in which runners sent it.

use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};

use crate::{Db, Job, JobId, Result, RunId};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "log_chunks")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: RunId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub position: i64,
    pub job_id: JobId,
    pub sequence: i64,
    /// A sealed batch of text and events.
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Db<'_> {
    pub async fn log_chunks(&self, run: &RunId, after: i64, limit: u64) -> Result<Vec<Model>> {
        Ok(Entity::find()
            .filter(Column::RunId.eq(run))
            .filter(Column::Position.gt(after))
            .order_by_asc(Column::Position)
            .limit(limit)
            .all(&self.connection)
            .await?)
    }

    /// Newest first.
    pub async fn log_chunks_before(&self, run: &RunId, before: i64, limit: u64) -> Result<Vec<Model>> {
        let earlier = Entity::find().filter(Column::RunId.eq(run)).filter(Column::Position.lt(before));
        Ok(earlier.order_by_desc(Column::Position).limit(limit).all(&self.connection).await?)
    }

    pub async fn last_log_chunk(&self, run: &RunId) -> Result<Option<Model>> {
        Ok(Entity::find().filter(Column::RunId.eq(run)).order_by_desc(Column::Position).one(&self.connection).await?)
    }

    pub async fn log_chunks_of_job(&self, job: &JobId) -> Result<Vec<Model>> {
        Ok(Entity::find().filter(Column::JobId.eq(job)).order_by_asc(Column::Sequence).all(&self.connection).await?)
    }

    /// In the order of their positions.
    pub async fn later_log_chunks(&self, job: &Job, after: i64, limit: u64) -> Result<Vec<Model>> {
        let later = Entity::find().filter(Column::RunId.eq(&job.run_id)).filter(Column::Position.gt(after));
        let of_job = later.filter(Column::JobId.eq(&job.id));
        Ok(of_job.order_by_asc(Column::Position).limit(limit).all(&self.connection).await?)
    }

    pub async fn log_chunk_sent(&self, job: &JobId, sequence: i64) -> Result<Option<Model>> {
        Ok(Entity::find()
            .filter(Column::JobId.eq(job))
            .filter(Column::Sequence.eq(sequence))
            .one(&self.connection)
            .await?)
    }
}
