//! What many runs or workspaces name, by their ids. Each is one statement, or none if no id is given.

use std::collections::{HashMap, HashSet};

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use super::previews::switch;
use super::run::IS_UNTARGETED;
use super::{confirmations, job, lease, opening, order, plan, reservation, risk, signature, state, variable_change};
use crate::batches::{grouped, keyed};
use crate::{
    Db, Job, Lease, Opening, Plan, Reservation, Result, Run, RunId, RunRisk, Signature, State, Unconfirmed,
    VariableChange, WorkspaceId,
};

pub type ByRun<T> = HashMap<RunId, T>;
pub type ByWorkspace<T> = HashMap<WorkspaceId, T>;

impl Db<'_> {
    pub async fn plans_by_run(&self, runs: Vec<&RunId>) -> Result<ByRun<Plan>> {
        Ok(keyed(self.among(plan::Entity::find(), plan::Column::RunId, runs).await?, |row| &row.run_id))
    }

    pub async fn risks_by_run(&self, runs: Vec<&RunId>) -> Result<ByRun<RunRisk>> {
        Ok(keyed(self.among(risk::Entity::find(), risk::Column::RunId, runs).await?, |row| &row.run_id))
    }

    pub async fn newest_jobs_by_run(&self, runs: Vec<&RunId>) -> Result<ByRun<Job>> {
        let jobs = job::Entity::find().order_by_asc(job::Column::CreatedAt);
        Ok(keyed(self.among(jobs, job::Column::RunId, runs).await?, |row| &row.run_id))
    }

    /// Oldest first, whichever digest they name.
    pub async fn signatures_by_run(&self, runs: Vec<&RunId>) -> Result<ByRun<Vec<Signature>>> {
        use signature::{Column, Entity};
        let signatures = Entity::find().order_by_asc(Column::CreatedAt).order_by_asc(Column::ItemId);
        Ok(grouped(self.among(signatures, Column::RunId, runs).await?, |row| &row.run_id))
    }

    pub async fn leases_by_workspace(&self, ids: Vec<&WorkspaceId>) -> Result<ByWorkspace<Lease>> {
        Ok(keyed(self.among(lease::Entity::find(), lease::Column::WorkspaceId, ids).await?, |row| &row.workspace_id))
    }

    /// Newest first.
    pub async fn candidates_by_workspace(&self, ids: Vec<&WorkspaceId>) -> Result<ByWorkspace<Vec<State>>> {
        use state::{Column, Entity};
        let candidates = Entity::find().filter(Expr::cust(state::IS_CANDIDATE));
        let found = self.among(candidates.order_by_desc(Column::Number), Column::WorkspaceId, ids).await?;
        Ok(grouped(found, |row| &row.workspace_id))
    }

    pub async fn unconfirmed_by_workspace(&self, ids: Vec<&WorkspaceId>) -> Result<ByWorkspace<Unconfirmed>> {
        use confirmations::{Column, Entity};
        Ok(keyed(self.among(Entity::find(), Column::WorkspaceId, ids).await?, |row| &row.workspace_id))
    }

    pub async fn reservations_by_workspace(&self, ids: Vec<&WorkspaceId>) -> Result<ByWorkspace<Reservation>> {
        use reservation::{Column, Entity};
        Ok(keyed(self.among(Entity::find(), Column::WorkspaceId, ids).await?, |row| &row.workspace_id))
    }

    pub async fn openings_by_workspace(
        &self,
        ids: Vec<&WorkspaceId>,
        ending_after: DateTimeUtc,
    ) -> Result<ByWorkspace<Vec<Opening>>> {
        use opening::{Column, Entity};
        let recent = Entity::find().filter(Column::Until.gt(ending_after));
        Ok(grouped(self.among(recent, Column::WorkspaceId, ids).await?, |row| &row.workspace_id))
    }

    /// Oldest first.
    pub async fn variable_changes_by_workspace(
        &self,
        ids: Vec<&WorkspaceId>,
        after_version: i64,
    ) -> Result<ByWorkspace<Vec<VariableChange>>> {
        use variable_change::{Column, Entity};
        let later = Entity::find().filter(Column::Version.gt(after_version)).order_by_asc(Column::Version);
        Ok(grouped(self.among(later, Column::WorkspaceId, ids).await?, |row| &row.workspace_id))
    }

    /// The newest of the tracked runs that are not targeted.
    pub async fn covering_runs_by_workspace(&self, ids: Vec<&WorkspaceId>) -> Result<ByWorkspace<Run>> {
        let select = format!(
            "SELECT r.* FROM workspaces w JOIN runs r ON r.id = (SELECT id FROM runs
                WHERE workspace_id = w.id AND kind = 'tracked' AND options {IS_UNTARGETED} ORDER BY number DESC LIMIT 1)"
        );
        let runs: Vec<Run> = self.select_among(&select, "w.id", ids).await?;
        Ok(keyed(runs, |row| &row.workspace_id))
    }

    /// Those that come after another, even if that one was deleted.
    pub async fn those_coming_after_any(&self, ids: Vec<&WorkspaceId>) -> Result<HashSet<WorkspaceId>> {
        let steps = self.among(order::Entity::find(), order::Column::WorkspaceId, ids).await?;
        Ok(steps.into_iter().map(|step| step.workspace_id).collect())
    }

    pub async fn those_without_previews(&self, ids: Vec<&WorkspaceId>) -> Result<HashSet<WorkspaceId>> {
        let switches = self.among(switch::Entity::find(), switch::Column::WorkspaceId, ids).await?;
        Ok(switches.into_iter().map(|switch| switch.workspace_id).collect())
    }
}
