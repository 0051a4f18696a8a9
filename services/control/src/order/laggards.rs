//! Finds the earlier workspaces that keep queued runs from planning. Many runs take as many statements as one.

use std::collections::HashSet;

use interlock_rules::order::{self, Accepted, Earlier, Lag, Order};
use interlock_rules::run::{RunKind, RunStatus};
use interlock_store::lists::ByWorkspace;
use interlock_store::{Db, Records, Reservation, Run, RunId, Workspace, WorkspaceId};

use crate::Result;
use crate::runs::Placed;

/// An earlier workspace that keeps a run from planning.
pub(super) struct Laggard<'a> {
    pub workspace: &'a Workspace,
    pub lag: Lag,
    pub newest: Option<&'a Run>,
}

/// The workspaces before those of some runs of one organization.
pub(super) struct Predecessors {
    /// The runs that keep to the order.
    bound: HashSet<RunId>,
    order: Order<WorkspaceId>,
    workspaces: Records<WorkspaceId>,
    accepted: Records<RunId>,
    newest: ByWorkspace<Run>,
    reservations: ByWorkspace<Reservation>,
}

impl Predecessors {
    pub async fn load(db: &Db<'_>, runs: &[Placed<'_>]) -> Result<Predecessors> {
        let mut bound: Vec<&Run> = runs.iter().map(|&(_, run)| run).collect();
        bound.retain(|run| (*run.kind, *run.status) == (RunKind::Tracked, RunStatus::Queued));
        let later = db.those_coming_after_any(bound.iter().map(|run| &run.workspace_id).collect()).await?;
        bound.retain(|run| later.contains(&run.workspace_id));
        let skipping = db.those_skipping_order(bound.iter().map(|run| &run.id).collect()).await?;
        bound.retain(|run| !skipping.contains(&run.id));

        let mut order = Order::<WorkspaceId>::new();
        if let Some(run) = bound.first() {
            for step in db.order_steps(&run.org_id).await? {
                order.entry(step.workspace_id).or_default().insert(step.after_id);
            }
        }
        let ids: Vec<&WorkspaceId> = bound.iter().flat_map(|run| order::earlier(&order, &run.workspace_id)).collect();
        let workspaces = db.find_all(ids.clone()).await?;
        let accepted = db.find_all(workspaces.all().flat_map(|other| &other.accepted_run).collect()).await?;
        let newest = db.covering_runs_by_workspace(ids.clone()).await?;
        let reservations = db.reservations_by_workspace(ids).await?;
        let bound = bound.into_iter().map(|run| run.id.clone()).collect();
        Ok(Predecessors { bound, order, workspaces, accepted, newest, reservations })
    }

    /// The nearest first.
    pub fn laggards(&self, workspace: &Workspace, run: &Run) -> Result<Vec<Laggard<'_>>> {
        let mut laggards = Vec::new();
        if !self.bound.contains(&run.id) {
            return Ok(laggards);
        }
        for id in order::earlier(&self.order, &workspace.id) {
            let (other, newest) = (self.workspaces.get(id)?, self.newest.get(id));
            // What was accepted before the workspace was pointed elsewhere says nothing about its code now.
            let accepted = self.accepted.get_optional(other.accepted_run.as_ref())?;
            let accepted = accepted.filter(|run| (&run.repo_id, &run.directory) == (&other.repo_id, &other.directory));
            let shares_branch = (&other.repo_id, &other.branch) == (&workspace.repo_id, &workspace.branch);
            let earlier = Earlier {
                accepted: accepted.map(|accepted| Accepted {
                    commit: &accepted.commit_id,
                    head: &accepted.head,
                    is_since: accepted.created_at >= run.created_at,
                }),
                newest: newest.map(|newest| (newest.head.as_str(), *newest.status)),
                awaits_fetch: shares_branch && other.head != workspace.head,
                has_deferred_commit: self.reservations.get(id).is_some_and(|reserved| reserved.deferred.is_some()),
            };
            if let Some(lag) = earlier.lag(&run.commit_id) {
                laggards.push(Laggard { workspace: other, lag, newest });
            }
        }
        Ok(laggards)
    }
}
