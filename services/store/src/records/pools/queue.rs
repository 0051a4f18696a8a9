//! The queue, which is the runs that are queued or approved, read without loading them.

use std::collections::BTreeSet;

use interlock_rules::run::{RunKind, RunStatus};
use sea_orm::entity::prelude::*;
use sea_orm::{FromQueryResult, Statement};

use super::PoolId;
use crate::order::surely_waits;
use crate::{Db, Json, OrgId, RepoId, Result, RunId, Word, WorkspaceId};

const WAITING: &str = "runs r LEFT JOIN workspace_pools p ON p.workspace_id = r.workspace_id";
const IS_WAITING: &str = "r.status IN ('queued', 'approved')";
/// The pool that a waiting run needs. `$1` is the default one.
const POOL: &str = "COALESCE(CASE WHEN r.status = 'approved' THEN p.apply_pool ELSE p.plan_pool END, $1)";
/// Leaves out what surely waits for its workspace. The claim's transaction decides about the rest.
const MAY_START: &str = "(r.kind IN ('preview', 'drift') OR (
    NOT EXISTS (SELECT 1 FROM leases l WHERE l.workspace_id = r.workspace_id)
    AND NOT EXISTS (
        SELECT 1 FROM states s WHERE s.workspace_id = r.workspace_id AND s.standing = 'candidate' AND s.holds_workspace
    )
    AND (r.kind = 'refresh' OR NOT EXISTS (SELECT 1 FROM unconfirmed_states u WHERE u.workspace_id = r.workspace_id))
))";

/// One organization's runs of one status and kind that wait for a pool.
#[derive(Debug, FromQueryResult)]
pub struct QueueLane {
    pub org_id: OrgId,
    pub status: Word<RunStatus>,
    pub kind: Word<RunKind>,
    pub since: DateTimeUtc,
    pub runs: i64,
}

/// A run of a lane, with what tells cheaply that it cannot start.
#[derive(Debug, FromQueryResult)]
pub struct Candidate {
    pub id: RunId,
    pub workspace_id: WorkspaceId,
    pub repo_id: RepoId,
    pub labels: Json<BTreeSet<String>>,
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

impl Db<'_> {
    pub async fn lanes(&self, pool: &PoolId) -> Result<Vec<QueueLane>> {
        let sql = format!(
            "SELECT r.org_id, r.status, r.kind, MIN(r.updated_at) AS since, COUNT(*) AS runs FROM {WAITING}
            WHERE {IS_WAITING} AND {POOL} = $2 AND {MAY_START} AND NOT {}
            GROUP BY r.org_id, r.status, r.kind",
            surely_waits()
        );
        self.in_queue(sql, vec![pool.into()]).await
    }

    /// Those that have waited longest first.
    pub async fn candidates(&self, pool: &PoolId, lane: &QueueLane, skip: i64, limit: i64) -> Result<Vec<Candidate>> {
        let sql = format!(
            "SELECT head.id, head.workspace_id, head.repo_id, w.labels,
                w.id IN (SELECT workspace_id FROM break_glass) AS had_glass,
                (SELECT j.work_root FROM jobs j WHERE j.run_id = head.id ORDER BY j.created_at DESC LIMIT 1) AS work_root
            FROM (
                SELECT r.id, r.workspace_id, r.repo_id, r.updated_at FROM {WAITING}
                WHERE {POOL} = $2 AND r.org_id = $3 AND r.status = $4 AND r.kind = $5 AND {MAY_START} AND NOT {}
                ORDER BY r.updated_at, r.id LIMIT $6 OFFSET $7
            ) head JOIN workspaces w ON w.id = head.workspace_id ORDER BY head.updated_at, head.id",
            surely_waits()
        );
        let values =
            vec![pool.into(), (&lane.org_id).into(), lane.status.into(), lane.kind.into(), limit.into(), skip.into()];
        self.in_queue(sql, values).await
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
        let statement = Statement::from_sql_and_values(self.connection.get_database_backend(), sql, values);
        Ok(Row::find_by_statement(statement).all(&self.connection).await?)
    }
}
