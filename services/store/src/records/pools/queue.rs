//! The queue, which is the runs that are queued or approved, read without loading them.

use std::collections::{BTreeSet, HashMap};

use interlock_rules::pools::Turn;
use interlock_rules::run::{RunKind, RunStatus};
use sea_orm::FromQueryResult;
use sea_orm::entity::prelude::*;

use super::PoolId;
use super::quota::{ALLOWANCE, Allowance};
use crate::order::surely_waits;
use crate::{Db, Json, OrgId, RepoId, Result, RunId, Word, WorkspaceId, clock};

pub(crate) const WAITING: &str = "runs r LEFT JOIN workspace_pools p ON p.workspace_id = r.workspace_id";
pub(crate) const IS_WAITING: &str = "r.status IN ('queued', 'approved')";
/// The pool that a waiting run needs. `$1` is the default one.
pub(crate) const POOL: &str = "COALESCE(CASE WHEN r.status = 'approved' THEN p.apply_pool ELSE p.plan_pool END, $1)";
/// Leaves out what surely waits for its workspace. The claim's transaction decides about the rest.
pub(crate) const MAY_START: &str = "(r.kind IN ('preview', 'drift') OR (
    NOT EXISTS (SELECT 1 FROM leases l WHERE l.workspace_id = r.workspace_id)
    AND NOT EXISTS (
        SELECT 1 FROM states s WHERE s.workspace_id = r.workspace_id AND s.standing = 'candidate' AND s.holds_workspace
    )
    AND (r.kind = 'refresh' OR NOT EXISTS (SELECT 1 FROM unconfirmed_states u WHERE u.workspace_id = r.workspace_id))
))";

/// Steps through the index from each lane to the next, so its cost does not grow with the runs in them.
const LANES: &str = "lanes (status, org_id, kind) AS (
    SELECT status, org_id, kind FROM runs WHERE id IN (
        (SELECT id FROM runs WHERE status = 'queued' ORDER BY org_id, kind LIMIT 1),
        (SELECT id FROM runs WHERE status = 'approved' ORDER BY org_id, kind LIMIT 1)
    )
    UNION ALL
    SELECT r.status, r.org_id, r.kind FROM lanes lane JOIN runs r ON r.id = (
        SELECT id FROM runs WHERE status = lane.status AND (org_id, kind) > (lane.org_id, lane.kind)
        ORDER BY org_id, kind LIMIT 1
    )
)";

/// One organization's runs of one status and kind that wait for a pool.
#[derive(Debug, FromQueryResult)]
pub struct QueueLane {
    pub org_id: OrgId,
    pub status: Word<RunStatus>,
    pub kind: Word<RunKind>,
    pub since: DateTimeUtc,
    turn_number: Option<i64>,
    turn_was_apply: Option<bool>,
    #[sea_orm(nested)]
    pub allowance: Allowance,
}

impl QueueLane {
    pub fn last_turn(&self) -> Turn {
        Turn { number: self.turn_number.unwrap_or_default(), was_apply: self.turn_was_apply.unwrap_or_default() }
    }
}

/// A run of a lane, with what tells cheaply that it cannot start.
#[derive(Debug, FromQueryResult)]
pub struct Candidate {
    pub id: RunId,
    pub workspace_id: WorkspaceId,
    pub repo_id: RepoId,
    /// Of its repository.
    pub fetched_at: Option<DateTimeUtc>,
    pub labels: Json<BTreeSet<String>>,
    /// Its organization has a freeze that was not lifted and has not ended.
    pub may_be_frozen: bool,
    /// Break-glass was opened in its workspace at some time.
    pub had_glass: bool,
    /// Where the runner of its last job worked.
    pub work_root: Option<String>,
}

/// A waiting run, for people.
#[derive(Debug, FromQueryResult)]
pub struct Queued {
    pub id: RunId,
    pub workspace_id: WorkspaceId,
    pub pool_id: PoolId,
    pub status: Word<RunStatus>,
    pub kind: Word<RunKind>,
}

#[derive(FromQueryResult)]
struct Id {
    id: PoolId,
}

#[derive(FromQueryResult)]
struct Count {
    pool: PoolId,
    runs: i64,
}

impl Db<'_> {
    pub async fn lanes(&self, pool: &PoolId) -> Result<Vec<QueueLane>> {
        let sql = format!(
            "WITH RECURSIVE {LANES}, heads AS MATERIALIZED (
                SELECT lane.org_id, lane.status, lane.kind, (
                    SELECT r.updated_at FROM {WAITING}
                    WHERE r.status = lane.status AND r.org_id = lane.org_id AND r.kind = lane.kind
                        AND {POOL} = $2 AND {MAY_START} AND NOT {}
                    ORDER BY r.updated_at LIMIT 1
                ) AS since
                FROM lanes lane WHERE lane.org_id = COALESCE((SELECT org_id FROM pools WHERE id = $2), lane.org_id)
            )
            SELECT h.org_id, h.status, h.kind, h.since, t.number AS turn_number, t.was_apply AS turn_was_apply, {ALLOWANCE}
            FROM heads h LEFT JOIN pool_turns t ON t.pool_id = $2 AND t.org_id = h.org_id
                LEFT JOIN quotas q ON q.org_id = h.org_id
            WHERE h.since IS NOT NULL",
            surely_waits()
        );
        self.in_queue(sql, vec![pool.into()]).await
    }

    /// Those that have waited longest first.
    pub async fn candidates(
        &self,
        pool: &PoolId,
        lane: &QueueLane,
        skip: usize,
        limit: usize,
    ) -> Result<Vec<Candidate>> {
        let sql = format!(
            "SELECT head.id, head.workspace_id, head.repo_id, w.labels, repo.fetched_at,
                EXISTS (SELECT 1 FROM freezes f WHERE f.org_id = $3 AND f.until > $8 AND f.lifted_by IS NULL) AS may_be_frozen,
                EXISTS (SELECT 1 FROM break_glass b WHERE b.workspace_id = w.id) AS had_glass,
                (SELECT j.work_root FROM jobs j WHERE j.run_id = head.id ORDER BY j.created_at DESC LIMIT 1) AS work_root
            FROM (
                SELECT r.id, r.workspace_id, r.repo_id, r.updated_at FROM {WAITING}
                WHERE {POOL} = $2 AND r.org_id = $3 AND r.status = $4 AND r.kind = $5 AND {MAY_START} AND NOT {}
                ORDER BY r.updated_at, r.id LIMIT $6 OFFSET $7
            ) head JOIN workspaces w ON w.id = head.workspace_id JOIN repos repo ON repo.id = head.repo_id
            ORDER BY head.updated_at, head.id",
            surely_waits()
        );
        let [skip, limit] = [skip, limit].map(|runs| i64::try_from(runs).unwrap_or(i64::MAX));
        let mut values = vec![pool.into(), (&lane.org_id).into(), lane.status.into(), lane.kind.into()];
        values.extend([limit.into(), skip.into(), clock::now().into()]);
        self.in_queue(sql, values).await
    }

    /// Those that wait for nothing in their workspaces.
    pub async fn count_waiting(&self) -> Result<HashMap<PoolId, i64>> {
        let sql = format!(
            "SELECT {POOL} AS pool, COUNT(*) AS runs FROM {WAITING} WHERE {IS_WAITING} AND {MAY_START} AND NOT {}
            GROUP BY 1",
            surely_waits()
        );
        Ok(self.in_queue::<Count>(sql, Vec::new()).await?.into_iter().map(|count| (count.pool, count.runs)).collect())
    }

    /// The pools that any run of the organization waits for.
    pub async fn awaited_pools(&self, org: &OrgId) -> Result<Vec<PoolId>> {
        let sql = format!(
            "SELECT pool.id FROM pools pool WHERE (pool.org_id IS NULL OR pool.org_id = $2) AND (
                SELECT r.id FROM {WAITING} WHERE {IS_WAITING} AND r.org_id = $2 AND {POOL} = pool.id LIMIT 1
            ) IS NOT NULL"
        );
        Ok(self.in_queue::<Id>(sql, vec![org.into()]).await?.into_iter().map(|pool| pool.id).collect())
    }

    /// In every pool, those that have waited longest first.
    pub async fn queued(&self, org: &OrgId) -> Result<Vec<Queued>> {
        let sql = format!(
            "SELECT r.id, r.workspace_id, {POOL} AS pool_id, r.status, r.kind FROM {WAITING}
            WHERE {IS_WAITING} AND r.org_id = $2 ORDER BY r.updated_at, r.id"
        );
        self.in_queue(sql, vec![org.into()]).await
    }

    /// `values` are those from `$2` on.
    async fn in_queue<Row: FromQueryResult>(&self, sql: String, values: Vec<Value>) -> Result<Vec<Row>> {
        let values = std::iter::once(PoolId::of_default().into()).chain(values);
        let statement = self.statement(sql, values);
        Ok(Row::find_by_statement(statement).all(&self.connection).await?)
    }
}
