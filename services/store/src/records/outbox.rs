//! Messages that must reach another service. Each stays until its receiver has confirmed it.

use sea_orm::entity::prelude::*;
use sea_orm::{FromQueryResult, QueryOrder};
use serde::{Deserialize, Serialize};

use crate::forges::ForgeId;
use crate::{Db, Json, OrgId, RepoId, Result, Signal, Tx};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "outbox")]
pub struct Model {
    /// The messages of one queue are delivered one by one, in order. Queues do not wait for each other.
    #[sea_orm(primary_key, auto_increment = false)]
    pub queue: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub position: i64,
    pub org_id: OrgId,
    pub message: Json<Message>,
    pub attempts: i32,
    /// Why the last attempt failed.
    pub error: Option<String>,
    /// The time of the next attempt. Only the first message of a queue has one.
    pub due_at: Option<DateTimeUtc>,
    /// Names the attempt that is under way. No other begins before `claimed_until`.
    pub claim: Option<String>,
    pub claimed_until: Option<DateTimeUtc>,
    pub created_at: DateTimeUtc,
}

impl Model {
    pub fn is_due(&self, now: DateTimeUtc) -> bool {
        self.due_at.is_some_and(|at| at <= now) && self.claimed_until.is_none_or(|until| until <= now)
    }
}

/// Names what to send, and holds no secret. The content is made at each attempt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Message {
    /// Installs a connection's webhook, or removes it once the connection has ended.
    Webhook { connection: ForgeId },
    /// Brings a pull request's comment and statuses up to date.
    PullReport { repo: RepoId, number: i64 },
    /// Asks which pull requests brought the commits of a repository's runs.
    MergeLookups { repo: RepoId },
    /// A stretch of the audit log, for the stream that owns the queue.
    AuditEvents { first: i64, last: i64 },
    /// One message of a channel.
    Notification { delivery: crate::notifications::DeliveryId },
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl Tx<'_> {
    /// The message is sent if, and only if, this transaction commits.
    pub async fn post(&mut self, org: &OrgId, queue: &str, message: Message, now: DateTimeUtc) -> Result<()> {
        let last = in_queue(queue).order_by_desc(Column::Position).one(&self.connection).await?;
        self.signal(Signal::Outbox);
        self.insert(&Model {
            queue: queue.to_owned(),
            position: last.as_ref().map_or(1, |last| last.position + 1),
            org_id: org.clone(),
            message: Json(message),
            attempts: 0,
            error: None,
            due_at: last.is_none().then_some(now),
            claim: None,
            claimed_until: None,
            created_at: now,
        })
        .await
    }

    /// For a message whose content is how things stand: one that no attempt has begun will say the same.
    pub async fn post_once(&mut self, org: &OrgId, queue: &str, message: Message, now: DateTimeUtc) -> Result<()> {
        let last = in_queue(queue).order_by_desc(Column::Position).one(&self.connection).await?;
        match last.filter(|last| last.attempts == 0 && *last.message == message) {
            Some(waiting) if waiting.due_at.is_some_and(|at| at > now) => {
                self.signal(Signal::Outbox);
                self.update(&Model { due_at: Some(now), ..waiting }).await
            }
            Some(_) => Ok(()),
            None => self.post(org, queue, message, now).await,
        }
    }

    /// Makes due now what waits after a failure, in each queue whose name begins with `prefix`.
    pub async fn hasten_queues(&mut self, prefix: &str, now: DateTimeUtc) -> Result<()> {
        let failed = Entity::find().filter(Column::Queue.starts_with(prefix)).filter(Column::Error.is_not_null());
        for parcel in failed.all(&self.connection).await? {
            self.signal(Signal::Outbox);
            self.update(&Model { due_at: Some(now), ..parcel }).await?;
        }
        Ok(())
    }

    /// Has the first message of its queue sent again at `at`, unless the same message was posted meanwhile.
    pub async fn continue_parcel(&mut self, parcel: Model, at: DateTimeUtc, now: DateTimeUtc) -> Result<()> {
        let behind = in_queue(&parcel.queue).filter(Column::Position.gt(parcel.position)).all(&self.connection).await?;
        if behind.iter().any(|other| other.message == parcel.message) {
            return self.finish_parcel(&parcel, now).await;
        }
        self.signal(Signal::Outbox);
        self.update(&Model { attempts: 0, error: None, due_at: Some(at), ..parcel }).await
    }

    /// Removes the first message of its queue, and makes the next one due.
    pub async fn finish_parcel(&mut self, parcel: &Model, now: DateTimeUtc) -> Result<()> {
        self.delete(parcel).await?;
        self.signal(Signal::Outbox);
        match self.first_parcel(&parcel.queue).await? {
            Some(next) => self.update(&Model { due_at: Some(now), ..next }).await,
            None => Ok(()),
        }
    }

    pub async fn empty_queue(&mut self, queue: &str) -> Result<()> {
        Entity::delete_many().filter(Column::Queue.eq(queue)).exec(&self.connection).await?;
        Ok(())
    }
}

impl Db<'_> {
    pub async fn first_parcel(&self, queue: &str) -> Result<Option<Model>> {
        Ok(in_queue(queue).order_by_asc(Column::Position).one(&self.connection).await?)
    }

    /// Each queue's in their order.
    pub async fn parcels_in(&self, queues: Vec<&String>) -> Result<Vec<Model>> {
        self.among(Entity::find().order_by_asc(Column::Position), Column::Queue, queues).await
    }

    /// Each organization's longest overdue message of each kind comes first, so that no backlog hides another's.
    pub async fn parcels_due(&self, now: DateTimeUtc, limit: i64) -> Result<Vec<Model>> {
        // A message's text begins with its kind.
        let sql = "SELECT o.*, ROW_NUMBER() OVER (PARTITION BY org_id, SUBSTR(message, 1, 16) ORDER BY due_at) AS place
            FROM outbox o WHERE due_at <= $1 AND (claimed_until IS NULL OR claimed_until <= $1)
            ORDER BY place, due_at LIMIT $2";
        let values = [now.into(), limit.into()];
        let statement = self.statement(sql, values);
        Ok(Model::find_by_statement(statement).all(&self.connection).await?)
    }
}

fn in_queue(queue: &str) -> Select<Entity> {
    Entity::find().filter(Column::Queue.eq(queue))
}
