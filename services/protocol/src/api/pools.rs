//! Pools of runners, the queue, and quotas.

use chrono::{DateTime, Utc};
pub use interlock_rules::pools::{Quota, RunnerStatus, Size, Urgency};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use crate::runner::Confinement;

/// To an organization, a shared pool shows only its own jobs and workspaces. To an administrator of the installation,
/// it shows only numbers.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Pool {
    pub name: String,
    pub shared: bool,
    pub runners: Vec<PoolRunner>,
    /// Null unless the caller manages the pool.
    pub tokens: Option<Vec<RunnerToken>>,
    /// How many runs wait for it.
    pub waiting: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct PoolRunner {
    pub name: String,
    pub status: RunnerStatus,
    pub confinement: Confinement,
    /// How many jobs it runs at once.
    pub slots: i64,
    /// How many of the jobs that the caller may know of it runs now.
    pub jobs: usize,
    /// What its lack of a sandbox means.
    pub warning: Option<String>,
    /// Null unless the caller manages the pool, like `last_seen_at`.
    pub token: Option<String>,
    pub last_seen_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RunnerToken {
    pub id: String,
    pub name: String,
    pub created_by: String,
    pub created_at: DateTime<Utc>,
    /// It works once a second person has confirmed this request.
    pub request: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct IssuedRunnerToken {
    /// Shown only this once.
    pub token: String,
    pub pool: String,
    #[serde(flatten)]
    pub details: RunnerToken,
}

/// A new pool, or a new token of one.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolName {
    pub name: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WorkspacePools {
    pub workspace: String,
    /// For plans, previews and drift checks.
    pub pool: String,
    pub apply_pool: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolChoice {
    pub pool: String,
    /// The same as `pool` unless given.
    pub apply_pool: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Queue {
    pub running: Vec<QueueEntry>,
    /// The first 50, in the order in which they start unless something holds them up.
    pub waiting: Vec<QueueEntry>,
    pub total_waiting: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct QueueEntry {
    pub run: String,
    pub workspace: String,
    pub number: i64,
    pub job: Urgency,
    /// Null if it has been deleted.
    pub pool: Option<String>,
    /// Of a run that has started.
    pub runner: Option<String>,
    /// Of a run that has not: what it waits for.
    pub waiting: Option<String>,
    pub since: DateTime<Utc>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct QuotaUse {
    pub org: String,
    pub quota: Quota,
    pub running_jobs: usize,
    pub stored_bytes: u64,
}
