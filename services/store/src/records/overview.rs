//! Queries across an organization's workspaces. Each is one statement, however many there are.

use std::collections::BTreeSet;

use interlock_protocol::api::approvals::Risk;
use interlock_review::Summary;
use interlock_rules::run::{RunKind, RunOptions, RunStatus};
use sea_orm::entity::prelude::*;
use sea_orm::{ConnectionTrait, FromQueryResult, QueryOrder, QuerySelect};

use super::{job, push, run, signature, state, variable_change, workspace};
use crate::{
    Changes, Db, Job, Json, OrgId, Push, RepoId, Result, Run, RunId, Signature, State, VariableChange, Word, Workspace,
    WorkspaceId,
};

/// Well below the number of values that one statement can bind.
const COMMITS_PER_QUERY: usize = 10_000;

/// A workspace with its newest run, tracked run and review, and only the columns that lists show.
#[derive(FromQueryResult)]
pub struct Glance {
    pub id: WorkspaceId,
    pub name: String,
    pub repo: String,
    pub branch: String,
    pub directory: String,
    pub labels: Json<BTreeSet<String>>,
    pub source_error: Option<String>,
    pub resources: i64,
    pub accepted_run: Option<RunId>,
    pub tracked_run: Option<RunId>,
    pub run_id: Option<RunId>,
    pub run_number: Option<i64>,
    pub run_status: Option<Word<RunStatus>>,
    pub run_updated_at: Option<DateTimeUtc>,
    /// Of the newest review, unless its plan was applied.
    pub risk: Option<Json<Risk>>,
}

const GLANCES: &str = "
    SELECT w.id, w.name, p.name AS repo, w.branch, w.directory, w.labels, s.resources, w.accepted_run,
        COALESCE(p.error, w.source_error) AS source_error,
        (SELECT id FROM runs WHERE workspace_id = w.id AND kind = 'tracked' ORDER BY number DESC LIMIT 1) AS tracked_run,
        r.id AS run_id, r.number AS run_number, r.status AS run_status, r.updated_at AS run_updated_at,
        (SELECT CASE WHEN reviewed.status <> 'applied' THEN k.risk END
            FROM risks k JOIN runs reviewed ON reviewed.id = k.run_id
            WHERE k.workspace_id = w.id ORDER BY k.number DESC LIMIT 1) AS risk
    FROM workspaces w
    JOIN repos p ON p.id = w.repo_id
    JOIN states s ON s.id = w.state_id
    LEFT JOIN runs r ON r.workspace_id = w.id AND r.number = (SELECT MAX(number) FROM runs
        WHERE workspace_id = w.id AND kind IN ('tracked', 'destroy', 'refresh'))
    WHERE w.org_id = $1 AND w.live_name IS NOT NULL
    ORDER BY w.live_name";

/// A run that awaits approval, with what it takes to tell for whom.
#[derive(FromQueryResult)]
pub struct Awaited {
    pub id: RunId,
    pub workspace_id: WorkspaceId,
    pub workspace: String,
    pub self_sign_off: bool,
    pub repo_id: RepoId,
    pub number: i64,
    pub kind: Word<RunKind>,
    pub options: Json<RunOptions>,
    pub commit_id: String,
    pub subject: String,
    pub author: String,
    pub asked_by: Json<Vec<String>>,
    pub summary: Option<Json<Summary>>,
    pub pending: Json<Vec<String>>,
    pub created_at: DateTimeUtc,
    pub risk: Option<Json<Risk>>,
    /// Only while items are unsigned, since a first run's list of commits can be long.
    pub changes: Option<Json<Changes>>,
}

const AWAITED: &str = "
    SELECT r.id, r.workspace_id, w.name AS workspace, w.self_sign_off, r.repo_id, r.number, r.kind, r.options,
        r.commit_id, r.subject, r.author, r.asked_by, r.summary, r.pending, r.created_at, k.risk,
        (SELECT changes FROM plans WHERE run_id = r.id AND r.pending <> '[]') AS changes
    FROM workspaces w
    JOIN runs r ON r.open_in = w.id
    LEFT JOIN risks k ON k.run_id = r.id
    WHERE w.org_id = $1 AND r.status = 'awaiting_approval'";

/// All that a hold can follow from, in the workspaces that have a lease or a candidate.
pub struct Obstructions {
    pub workspaces: Vec<Workspace>,
    pub leased_runs: Vec<Run>,
    pub leased_jobs: Vec<Job>,
    /// Newest first.
    pub candidates: Vec<State>,
}

impl Db<'_> {
    /// By name.
    pub async fn glances(&self, org: &OrgId) -> Result<Vec<Glance>> {
        self.of_org(GLANCES, org).await
    }

    pub async fn awaited_runs(&self, org: &OrgId) -> Result<Vec<Awaited>> {
        self.of_org(AWAITED, org).await
    }

    pub async fn obstructions(&self, org: &OrgId) -> Result<Obstructions> {
        let workspaces = "SELECT * FROM workspaces w WHERE org_id = $1 AND (id IN (SELECT workspace_id FROM leases)
            OR id IN (SELECT workspace_id FROM unconfirmed_states)
            OR EXISTS (SELECT 1 FROM states WHERE workspace_id = w.id AND standing = 'candidate'))";
        let runs = "SELECT r.* FROM leases l CROSS JOIN runs r WHERE r.id = l.run_id AND r.org_id = $1";
        let jobs = "SELECT j.* FROM leases l CROSS JOIN jobs j WHERE j.id = l.job_id AND j.org_id = $1";
        let candidates = "SELECT s.* FROM workspaces w JOIN states s ON s.workspace_id = w.id
            WHERE w.org_id = $1 AND s.standing = 'candidate' ORDER BY s.number DESC";
        Ok(Obstructions {
            workspaces: self.of_org::<workspace::Model>(workspaces, org).await?,
            leased_runs: self.of_org::<run::Model>(runs, org).await?,
            leased_jobs: self.of_org::<job::Model>(jobs, org).await?,
            candidates: self.of_org::<state::Model>(candidates, org).await?,
        })
    }

    /// Most workspaces have none, which this finds out with one statement.
    pub async fn has_obstructions(&self, workspace: &WorkspaceId) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM leases WHERE workspace_id = $1
            UNION ALL SELECT 1 FROM unconfirmed_states WHERE workspace_id = $1
            UNION ALL SELECT 1 FROM states WHERE workspace_id = $1 AND {} LIMIT 1",
            state::IS_CANDIDATE
        );
        Ok(self.connection.query_one_raw(self.statement(sql, vec![workspace.into()])).await?.is_some())
    }

    /// In the runs that await approval.
    pub async fn open_signatures(&self, org: &OrgId, person: &str) -> Result<Vec<Signature>> {
        let sql = "SELECT s.* FROM workspaces w JOIN runs r ON r.open_in = w.id JOIN signatures s ON s.run_id = r.id
            WHERE w.org_id = $1 AND r.status = 'awaiting_approval' AND s.person = $2";
        let statement = self.statement(sql, vec![org.into(), person.into()]);
        Ok(signature::Model::find_by_statement(statement).all(&self.connection).await?)
    }

    /// In the workspaces whose open run has unsigned items.
    pub async fn variable_changes_of_awaited(&self, org: &OrgId) -> Result<Vec<VariableChange>> {
        let sql = "SELECT c.* FROM workspaces w JOIN runs r ON r.open_in = w.id
            JOIN variable_changes c ON c.workspace_id = w.id
            WHERE w.org_id = $1 AND r.status = 'awaiting_approval' AND r.pending <> '[]'";
        self.of_org::<variable_change::Model>(sql, org).await
    }

    pub async fn pushes_among(&self, repos: &BTreeSet<&RepoId>, commits: &[&str]) -> Result<Vec<Push>> {
        let mut pushes = Vec::new();
        for commits in commits.chunks(COMMITS_PER_QUERY) {
            let of_repos = push::Entity::find().filter(push::Column::RepoId.is_in(repos.iter().copied()));
            let query = of_repos.filter(push::Column::CommitId.is_in(commits.iter().copied()));
            pushes.extend(query.all(&self.connection).await?);
        }
        Ok(pushes)
    }

    /// The runs of the commits whose hash begins with `prefix`, which is in lower case. The newest come first.
    pub async fn runs_of_commit(&self, org: &OrgId, prefix: &str) -> Result<Vec<Run>> {
        Ok(run::Entity::find()
            .filter(run::Column::OrgId.eq(org))
            .filter(run::can_apply())
            .filter(run::Column::CommitId.between(prefix.to_owned(), format!("{prefix}g")))
            .order_by_desc(run::Column::Number)
            .all(&self.connection)
            .await?)
    }

    pub async fn workspaces_planning(&self, org: &OrgId, commit: &str) -> Result<Vec<WorkspaceId>> {
        let of_commit = run::Entity::find().filter(run::Column::OrgId.eq(org)).filter(run::Column::CommitId.eq(commit));
        let ids = of_commit.filter(run::can_apply()).select_only().column(run::Column::WorkspaceId).distinct();
        Ok(ids.into_tuple().all(&self.connection).await?)
    }

    pub(super) async fn of_org<Row: FromQueryResult>(&self, sql: &str, org: &OrgId) -> Result<Vec<Row>> {
        Ok(Row::find_by_statement(self.statement(sql, vec![org.into()])).all(&self.connection).await?)
    }
}
