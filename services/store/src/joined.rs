//! Several records in one statement. On the paths that every job takes, the round trips cost more than the rows.

use std::sync::LazyLock;

use sea_orm::{ConnectionTrait, EntityTrait, FromQueryResult, IdenStatic, Iterable, QueryResult, Value};

use crate::pools::{Runner, RunnerId, RunnerToken, RunnerTokenId, runner, token};
use crate::records::{job, org, repo, run, workspace};
use crate::{Db, Job, JobId, Org, OrgId, Repo, Result, Run, RunId, StoreError, Workspace};

/// A job with the records that it belongs to.
pub struct JobRecords {
    pub job: Job,
    pub run: Run,
    pub workspace: Workspace,
}

/// All that a runner's call for a job begins with.
pub struct JobCall {
    pub records: JobRecords,
    pub org: Org,
    pub installation: Org,
    pub holds_lease: bool,
    /// The token of its runner is revoked or gone.
    pub is_cut_off: bool,
}

/// A run with the records that decide whether it starts.
pub struct RunRecords {
    pub run: Run,
    pub workspace: Workspace,
    pub org: Org,
    /// `None` once it is removed.
    pub repo: Option<Repo>,
}

const OF_JOB: &str = "jobs j JOIN runs r ON r.id = j.run_id JOIN workspaces w ON w.id = j.workspace_id";

impl Db<'_> {
    pub async fn job_records(&self, id: &JobId) -> Result<JobRecords> {
        static SQL: LazyLock<String> = LazyLock::new(|| format!("SELECT {} FROM {OF_JOB} WHERE j.id = $1", of_job()));
        job_records(&self.row(&SQL, [id.into()]).await?.ok_or_else(|| StoreError::MissingRecord(id.to_string()))?)
    }

    pub async fn job_call(&self, id: &JobId) -> Result<Option<JobCall>> {
        static SQL: LazyLock<String> = LazyLock::new(|| {
            format!(
                "SELECT {}, {}, {},
                    EXISTS (SELECT 1 FROM leases WHERE workspace_id = j.workspace_id AND job_id = j.id) AS holds_lease,
                    j.token_id IS NOT NULL AND NOT EXISTS (
                        SELECT 1 FROM runner_tokens WHERE id = j.token_id AND revoked_at IS NULL
                    ) AS is_cut_off
                FROM {OF_JOB} JOIN orgs o ON o.id = j.org_id JOIN orgs i ON i.id = $2 WHERE j.id = $1",
                of_job(),
                columns::<org::Entity>("o"),
                columns::<org::Entity>("i"),
            )
        });
        let Some(row) = self.row(&SQL, [id.into(), OrgId::installation().into()]).await? else { return Ok(None) };
        Ok(Some(JobCall {
            records: job_records(&row)?,
            org: Org::from_query_result(&row, "o_")?,
            installation: Org::from_query_result(&row, "i_")?,
            holds_lease: row.try_get("", "holds_lease")?,
            is_cut_off: row.try_get("", "is_cut_off")?,
        }))
    }

    pub async fn run_records(&self, id: &RunId) -> Result<Option<RunRecords>> {
        static SQL: LazyLock<String> = LazyLock::new(|| {
            format!(
                "SELECT {}, {}, {}, {}, p.id IS NOT NULL AS has_repo
                FROM runs r JOIN workspaces w ON w.id = r.workspace_id JOIN orgs o ON o.id = r.org_id
                    LEFT JOIN repos p ON p.id = r.repo_id
                WHERE r.id = $1",
                columns::<run::Entity>("r"),
                columns::<workspace::Entity>("w"),
                columns::<org::Entity>("o"),
                columns::<repo::Entity>("p"),
            )
        });
        let Some(row) = self.row(&SQL, [id.into()]).await? else { return Ok(None) };
        Ok(Some(RunRecords {
            run: Run::from_query_result(&row, "r_")?,
            workspace: Workspace::from_query_result(&row, "w_")?,
            org: Org::from_query_result(&row, "o_")?,
            repo: row.try_get::<bool>("", "has_repo")?.then(|| Repo::from_query_result(&row, "p_")).transpose()?,
        }))
    }

    /// Gives neither without the token.
    pub async fn token_and_runner(
        &self,
        token: &RunnerTokenId,
        runner: &RunnerId,
    ) -> Result<(Option<RunnerToken>, Option<Runner>)> {
        static SQL: LazyLock<String> = LazyLock::new(|| {
            format!(
                "SELECT {}, {}, r.id IS NOT NULL AS has_runner
                FROM runner_tokens t LEFT JOIN runners r ON r.id = $2 WHERE t.id = $1",
                columns::<token::Entity>("t"),
                columns::<runner::Entity>("r"),
            )
        });
        let Some(row) = self.row(&SQL, [token.into(), runner.into()]).await? else { return Ok((None, None)) };
        let runner = row.try_get::<bool>("", "has_runner")?.then(|| Runner::from_query_result(&row, "r_"));
        Ok((Some(RunnerToken::from_query_result(&row, "t_")?), runner.transpose()?))
    }

    async fn row<const N: usize>(&self, sql: &str, values: [Value; N]) -> Result<Option<QueryResult>> {
        Ok(self.connection.query_one_raw(self.statement(sql, values)).await?)
    }
}

/// Each under its name with the table's alias and `_` before it.
fn columns<E: EntityTrait>(alias: &str) -> String {
    let named = E::Column::iter().map(|column| format!(r#"{alias}."{0}" AS {alias}_{0}"#, column.as_str()));
    named.collect::<Vec<_>>().join(", ")
}

fn of_job() -> String {
    [columns::<job::Entity>("j"), columns::<run::Entity>("r"), columns::<workspace::Entity>("w")].join(", ")
}

fn job_records(row: &QueryResult) -> Result<JobRecords> {
    Ok(JobRecords {
        job: Job::from_query_result(row, "j_")?,
        run: Run::from_query_result(row, "r_")?,
        workspace: Workspace::from_query_result(row, "w_")?,
    })
}
