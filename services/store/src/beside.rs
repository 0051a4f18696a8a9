//! The few writes that wait for no transaction's turn. Each is one statement, decides nothing, and has no audit event.

use sea_orm::entity::prelude::*;
use sea_orm::sea_query::OnConflict;
use sea_orm::{Condition, IntoActiveModel, QueryTrait};

use crate::connection::Connection;
use crate::pools::{RunnerId, runner};
use crate::{JobId, JobStatus, LogChunk, Repo, Result, Store, Word, job, listening, log_chunk, postgres, repo};

impl Store {
    /// `false` unless the job is active.
    pub async fn note_heartbeat(&self, job: &JobId, now: DateTimeUtc) -> Result<bool> {
        use job::{Column, Entity};
        let active =
            Entity::update_many().filter(Column::Id.eq(job)).filter(Column::Status.eq(Word(JobStatus::Active)));
        Ok(active.col_expr(Column::LastHeartbeat, Expr::value(now)).exec(&self.beside()).await?.rows_affected > 0)
    }

    /// `false` if a later poll is on record than the one that `seen` has. A transaction that is under way may write
    /// the earlier time back, which costs one poll more.
    pub async fn note_poll(&self, seen: &Repo, now: DateTimeUtc) -> Result<bool> {
        use repo::{Column, Entity};
        let no_later = seen.polled_at.map(|at| Column::PolledAt.lte(at));
        let as_seen = Condition::any().add(Column::PolledAt.is_null()).add_option(no_later);
        let unpolled = Entity::update_many().filter(Column::Id.eq(&seen.id)).filter(as_seen);
        Ok(unpolled.col_expr(Column::PolledAt, Expr::value(now)).exec(&self.beside()).await?.rows_affected > 0)
    }

    /// `false` if the runner was forgotten.
    pub async fn note_runner_seen(&self, id: &RunnerId, now: DateTimeUtc) -> Result<bool> {
        use runner::{Column, Entity};
        let seen = Entity::update_many().filter(Column::Id.eq(id)).col_expr(Column::LastSeenAt, Expr::value(now));
        Ok(seen.exec(&self.beside()).await?.rows_affected > 0)
    }

    /// `false` if its position in the run's log, or its number in the job's, is taken.
    pub async fn add_log_chunk(&self, chunk: LogChunk) -> Result<bool> {
        let connection = self.beside();
        let mut insert = log_chunk::Entity::insert(chunk.into_active_model()).build(connection.get_database_backend());
        insert.sql += " ON CONFLICT DO NOTHING";
        Ok(connection.execute_raw(insert).await?.rows_affected() > 0)
    }

    pub async fn save_listening(&self, span: listening::Model) -> Result<()> {
        use listening::{Column, Entity};
        let extend = OnConflict::column(Column::Id).update_column(Column::Until).to_owned();
        Entity::insert(span.into_active_model()).on_conflict(extend).exec_without_returning(&self.beside()).await?;
        Ok(())
    }

    pub async fn forget_listening(&self, before: DateTimeUtc) -> Result<()> {
        let old = listening::Entity::delete_many().filter(listening::Column::Until.lt(before));
        old.exec(&self.beside()).await?;
        Ok(())
    }

    /// With PostgreSQL, the writers' connections may all be waiting for a lock.
    fn beside(&self) -> Connection<'_> {
        match self.is_shared() {
            true => Connection::new((&self.readers).into(), Some(postgres::READ_WITHIN)),
            false => Connection::new((&self.writer).into(), None),
        }
    }
}
