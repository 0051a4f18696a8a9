//! Counts across all organizations, for the gauges. None of them reads the runs that have ended.

use interlock_review::DriftedKind;
use interlock_rules::run::{RunKind, RunStatus};
use sea_orm::FromQueryResult;
use sea_orm::entity::prelude::*;

use super::order::surely_waits;
use super::pools::PoolId;
use super::pools::queue::{IS_WAITING, MAY_START, POOL, WAITING};
use crate::{Db, Result, Word};

pub struct Census {
    pub shared_pools: Vec<String>,
    pub queue: Vec<Waiting>,
    pub runners: Vec<RunnerLoad>,
    pub open_runs: Vec<OpenRuns>,
    /// The three reasons for a hold.
    pub interrupted: Tally,
    pub candidates: Tally,
    pub unconfirmed: Tally,
    pub drift: Vec<OpenDrift>,
    /// Workspaces whose current state has no copy, since the oldest of their versions that has none.
    pub escrow: Tally,
    /// All messages, since the earliest next attempt.
    pub outbox: Tally,
    pub failing: Failing,
}

/// How many there are, and since when the oldest is.
#[derive(Default, FromQueryResult)]
pub struct Tally {
    pub total: i64,
    pub since: Option<DateTimeUtc>,
}

#[derive(FromQueryResult)]
pub struct Waiting {
    /// The name of a shared pool. Null for an organization's own.
    pub pool: Option<String>,
    pub status: Word<RunStatus>,
    pub kind: Word<RunKind>,
    pub may_start: i32,
    #[sea_orm(nested)]
    pub tally: Tally,
}

#[derive(FromQueryResult)]
pub struct RunnerLoad {
    pub pool: Option<String>,
    pub slots: i64,
    pub jobs: i64,
    pub draining: bool,
    pub revoked_at: Option<DateTimeUtc>,
    pub last_seen_at: DateTimeUtc,
}

#[derive(FromQueryResult)]
pub struct OpenRuns {
    pub status: Word<RunStatus>,
    #[sea_orm(nested)]
    pub tally: Tally,
}

#[derive(FromQueryResult)]
pub struct OpenDrift {
    pub kind: Word<DriftedKind>,
    pub of_security: i32,
    #[sea_orm(nested)]
    pub tally: Tally,
}

#[derive(Default, FromQueryResult)]
pub struct Failing {
    pub outbox: i64,
    pub escrows: i64,
    pub checks: i64,
    pub repos: i64,
}

const SHARED_NAME: &str = "CASE WHEN pool.org_id IS NULL THEN pool.name END";
const SINCE: &str = "COALESCE(r.status_since, r.updated_at)";
const IS_FROZEN: &str = r#"(r.status = 'approved' AND EXISTS (
    SELECT 1 FROM freezes f JOIN workspaces w ON w.id = r.workspace_id
    WHERE f.org_id = r.org_id AND f.lifted_by IS NULL AND f.starts_at <= $2 AND f.until > $2
        AND (f.workspace_id = w.id OR w.labels LIKE '%"' || f.label || '"%')
))"#;

const CANDIDATES: &str = "SELECT COUNT(DISTINCT w.id) AS total, MIN(s.created_at) AS since
    FROM states s JOIN workspaces w ON w.id = s.workspace_id
    WHERE s.standing = 'candidate' AND s.holds_workspace AND w.live_name IS NOT NULL";

const UNCONFIRMED: &str = "SELECT COUNT(*) AS total, MIN(u.since) AS since
    FROM unconfirmed_states u JOIN workspaces w ON w.id = u.workspace_id WHERE w.live_name IS NOT NULL";

const DRIFT: &str = "SELECT d.kind, CASE WHEN d.security IS NULL THEN 0 ELSE 1 END AS of_security,
        COUNT(*) AS total, MIN(d.first_seen) AS since
    FROM drift_records d JOIN workspaces w ON w.id = d.workspace_id
    WHERE d.closed_at IS NULL AND (d.muted_until IS NULL OR d.muted_until <= $1) AND w.live_name IS NOT NULL
    GROUP BY 1, 2";

/// A state that is older than the escrow has waited only since that was set.
const ESCROW: &str = "SELECT COUNT(DISTINCT w.id) AS total,
        MIN(CASE WHEN s.created_at > e.created_at THEN s.created_at ELSE e.created_at END) AS since
    FROM escrows e JOIN workspaces w ON w.org_id = e.org_id JOIN states s ON s.workspace_id = w.id
    WHERE NOT EXISTS (SELECT 1 FROM escrow_copies c WHERE c.state_id = w.state_id AND c.files IS NOT NULL)
        AND s.standing = 'version' AND s.source <> 'initial'
        AND NOT EXISTS (SELECT 1 FROM escrow_copies c WHERE c.state_id = s.id AND c.files IS NOT NULL)";

const OUTBOX: &str = "SELECT COUNT(*) AS total, MIN(due_at) AS since FROM outbox";

const FAILING: &str = "SELECT
    (SELECT COUNT(*) FROM outbox WHERE error IS NOT NULL) AS outbox,
    (SELECT COUNT(*) FROM escrows WHERE error IS NOT NULL OR check_error IS NOT NULL) AS escrows,
    (SELECT COUNT(*) FROM check_records c JOIN workspaces w ON w.id = c.workspace_id
        WHERE c.setbacks > 0 AND w.live_name IS NOT NULL) AS checks,
    (SELECT COUNT(*) FROM repos WHERE error IS NOT NULL) AS repos";

impl Db<'_> {
    pub async fn census(&self, now: DateTimeUtc) -> Result<Census> {
        let queue = format!(
            "SELECT {SHARED_NAME} AS pool, r.status, r.kind,
                CASE WHEN {MAY_START} AND NOT {} AND NOT {IS_FROZEN} THEN 1 ELSE 0 END AS may_start,
                COUNT(*) AS total, MIN({SINCE}) AS since
            FROM {WAITING} JOIN pools pool ON pool.id = {POOL} WHERE {IS_WAITING} GROUP BY 1, 2, 3, 4",
            surely_waits()
        );
        let runners = format!(
            "SELECT {SHARED_NAME} AS pool, r.slots, COALESCE(j.jobs, 0) AS jobs, r.draining, t.revoked_at, r.last_seen_at
            FROM runners r JOIN pools pool ON pool.id = r.pool_id JOIN runner_tokens t ON t.id = r.token_id
            LEFT JOIN (SELECT runner_id, COUNT(*) AS jobs FROM jobs WHERE status = 'active' GROUP BY runner_id) j
                ON j.runner_id = r.id"
        );
        let open_runs = format!(
            "SELECT r.status, COUNT(*) AS total, MIN({SINCE}) AS since FROM runs r
            WHERE r.status IN ('queued', 'planning', 'awaiting_approval', 'approved', 'applying') GROUP BY r.status"
        );
        let interrupted = format!(
            "SELECT COUNT(*) AS total, MIN({SINCE}) AS since FROM leases l JOIN runs r ON r.id = l.run_id
            WHERE r.status = 'interrupted'"
        );
        Ok(Census {
            shared_pools: self.pools(None).await?.into_iter().map(|pool| pool.name).collect(),
            queue: self.counted(&queue, vec![PoolId::of_default().into(), now.into()]).await?,
            runners: self.counted(&runners, Vec::new()).await?,
            open_runs: self.counted(&open_runs, Vec::new()).await?,
            interrupted: self.counted_once(&interrupted).await?,
            candidates: self.counted_once(CANDIDATES).await?,
            unconfirmed: self.counted_once(UNCONFIRMED).await?,
            drift: self.counted(DRIFT, vec![now.into()]).await?,
            escrow: self.counted_once(ESCROW).await?,
            outbox: self.counted_once(OUTBOX).await?,
            failing: self.counted_once(FAILING).await?,
        })
    }

    async fn counted<Row: FromQueryResult>(&self, sql: &str, values: Vec<Value>) -> Result<Vec<Row>> {
        let statement = self.statement(sql, values);
        Ok(Row::find_by_statement(statement).all(&self.connection).await?)
    }

    async fn counted_once<Row: FromQueryResult + Default>(&self, sql: &str) -> Result<Row> {
        Ok(self.counted(sql, Vec::new()).await?.pop().unwrap_or_default())
    }
}
