//! What keeps a workspace's runs waiting. A hold is never stored: it follows from the lease, the candidates, and a
//! state that is not confirmed.

use std::collections::HashMap;

use interlock_rules::run::RunStatus;
use interlock_store::{Db, Job, JobStatus, OrgId, Run, State, Unconfirmed, Workspace, WorkspaceId};

use crate::confirmations::way_out;
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Obstacles {
    /// The apply that holds the lease.
    pub holder: Option<(Run, Job)>,
    /// Undecided, newest first.
    pub candidates: Vec<State>,
    pub unconfirmed: Option<Unconfirmed>,
}

impl Obstacles {
    pub async fn load(db: &Db<'_>, workspace: &Workspace) -> Result<Obstacles> {
        if !db.has_obstructions(&workspace.id).await? {
            return Ok(Obstacles::default());
        }
        Ok(Obstacles::load_all(db, vec![&workspace.id]).await?.remove(&workspace.id).unwrap_or_default())
    }

    /// Of each of these that has any.
    pub async fn load_all(db: &Db<'_>, workspaces: Vec<&WorkspaceId>) -> Result<HashMap<WorkspaceId, Obstacles>> {
        let leases = db.leases_by_workspace(workspaces.clone()).await?;
        let (runs, jobs): (Vec<_>, Vec<_>) = leases.values().map(|lease| (&lease.run_id, &lease.job_id)).unzip();
        let (runs, jobs) = (db.find_all(runs).await?, db.find_all(jobs).await?);
        let mut found: HashMap<WorkspaceId, Obstacles> = HashMap::new();
        for (id, lease) in leases {
            let holder = (runs.get(&lease.run_id)?.clone(), jobs.get(&lease.job_id)?.clone());
            found.entry(id).or_default().holder = Some(holder);
        }
        for (id, candidates) in db.candidates_by_workspace(workspaces.clone()).await? {
            found.entry(id).or_default().candidates = candidates;
        }
        for (id, record) in db.unconfirmed_by_workspace(workspaces).await? {
            found.entry(id).or_default().unconfirmed = Some(record);
        }
        Ok(found)
    }

    /// Of each workspace that has any, from a number of queries that does not grow with theirs.
    pub async fn in_org(db: &Db<'_>, org: &OrgId) -> Result<Vec<(Workspace, Obstacles)>> {
        let (all, unconfirmed) = (db.obstructions(org).await?, db.all_unconfirmed(org).await?);
        let mut jobs: HashMap<_, _> = all.leased_jobs.into_iter().map(|job| (job.run_id.clone(), job)).collect();
        let mut found: HashMap<WorkspaceId, Obstacles> = HashMap::new();
        for run in all.leased_runs {
            let obstacles = found.entry(run.workspace_id.clone()).or_default();
            obstacles.holder = jobs.remove(&run.id).map(|job| (run, job));
        }
        for candidate in all.candidates {
            found.entry(candidate.workspace_id.clone()).or_default().candidates.push(candidate);
        }
        for record in unconfirmed {
            let obstacles = found.entry(record.workspace_id.clone()).or_default();
            obstacles.unconfirmed = Some(record);
        }
        let with_obstacles = |workspace: Workspace| found.remove(&workspace.id).map(|obstacles| (workspace, obstacles));
        Ok(all.workspaces.into_iter().filter_map(with_obstacles).collect())
    }

    /// What can never apply waits for nothing.
    pub fn allow(&self, run: &Run) -> bool {
        !run.kind.can_apply()
            || (self.holder.is_none() && self.holding_candidate().is_none() && self.doubt_that_stops(run).is_none())
    }

    /// Why the workspace waits for a person, and the way out.
    pub fn hold(&self, workspace: &Workspace) -> Option<String> {
        self.hold_after_apply(workspace).or_else(|| way_out(self.unconfirmed.as_ref()?, workspace))
    }

    /// The same, unless this run is itself the way out.
    pub fn hold_of(&self, workspace: &Workspace, run: &Run) -> Option<String> {
        self.hold_after_apply(workspace).or_else(|| way_out(self.doubt_that_stops(run)?, workspace))
    }

    pub fn doubt_that_stops(&self, run: &Run) -> Option<&Unconfirmed> {
        self.unconfirmed.as_ref().filter(|unconfirmed| !unconfirmed.doubt.admits(*run.kind, &run.options))
    }

    fn hold_after_apply(&self, workspace: &Workspace) -> Option<String> {
        let name = &workspace.name;
        if let Some((run, job)) = self.holder.as_ref().filter(|(run, _)| *run.status == RunStatus::Interrupted) {
            if job.is_live_apply() {
                return Some(format!(
                    "The runner of {} went silent during the apply, and is answering again. Wait for its report, or stop it with `interlock run cancel {0}`.",
                    run.id
                ));
            }
            return Some(format!(
                "The apply of {} was interrupted, and its outcome is unknown. {} Then two people release the workspace with `interlock state force-unlock {name} --reason …`.",
                run.id,
                what_to_check(job),
            ));
        }
        self.holding_candidate().map(|candidate| {
            format!(
                "An apply left a state that is not current, candidate {id}. {} Two people decide with `interlock state adopt {name} {id} --reason …` or `interlock state reject {name} {id} --reason …`.",
                candidate.set_aside.as_deref().unwrap_or_default(),
                id = candidate.id,
            )
        })
    }

    /// Only the lease's holder may change the state while there is one.
    pub fn require_no_lease(&self, workspace: &Workspace) -> Result<()> {
        match &self.holder {
            None => Ok(()),
            Some((run, _)) => Err(Error::Conflict(format!(
                "The run {} holds this workspace's lease. Wait for its apply to end; if its runner is dead, use `interlock state force-unlock {}`.",
                run.id, workspace.name
            ))),
        }
    }

    fn holding_candidate(&self) -> Option<&State> {
        self.candidates.iter().find(|candidate| candidate.holds_workspace)
    }
}

/// What people make sure of before they take the lease from this job.
pub(crate) fn what_to_check(job: &Job) -> String {
    let check = match *job.status {
        JobStatus::Active => "The runner still seems alive, so cancelling the run is safer.",
        JobStatus::Abandoned => "Make sure that the runner and its engine are dead, or two applies can overlap.",
        JobStatus::Reported => {
            "The runner has confirmed that the engine is gone. Compare the live system with the state."
        }
    };
    format!("{} {check}", last_heartbeat(job))
}

pub(crate) fn last_heartbeat(job: &Job) -> String {
    format!(
        "The last heartbeat of runner {} was at {}.",
        job.runner,
        job.last_heartbeat.format("%Y-%m-%d %H:%M:%S UTC")
    )
}
