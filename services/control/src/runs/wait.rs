//! What a run waits for.

use interlock_protocol::runner::Instruction;
use interlock_rules::run::RunStatus;
use interlock_rules::signing::Authors;
use interlock_store::lists::{ByRun, ByWorkspace};
use interlock_store::merges::Lookup;
use interlock_store::{Db, Job, Records, RepoId, Run, Workspace, clock};

use super::Placed;
use crate::freezes::Frosts;
use crate::pools::Prospects;
use crate::workspaces::Obstacles;
use crate::{Error, Result, order};

pub(crate) struct Wait {
    pub reason: Option<String>,
    /// Nothing more happens without a person, or before a freeze ends.
    pub settled: bool,
}

/// What some runs of one organization can wait for, apart from the workspaces that go first.
pub(crate) struct Waits {
    lookups: ByRun<Lookup>,
    jobs: ByRun<Job>,
    obstacles: ByWorkspace<Obstacles>,
    frosts: Frosts,
    repos: Records<RepoId>,
    prospects: Prospects,
}

impl Wait {
    pub async fn load(db: &Db<'_>, workspace: &Workspace, run: &Run) -> Result<Wait> {
        let wait = Wait::load_all(db, &[(workspace, run)]).await?.pop();
        wait.ok_or_else(|| Error::internal(format!("what {} waits for was not loaded", run.id)))
    }

    /// In the order of `runs`.
    pub async fn load_all(db: &Db<'_>, runs: &[Placed<'_>]) -> Result<Vec<Wait>> {
        let awaited = order::awaited_by(db, runs).await?;
        let free: Vec<Placed<'_>> =
            runs.iter().zip(&awaited).filter(|(_, awaited)| awaited.is_empty()).map(|(placed, _)| *placed).collect();
        let waits = Waits::load(db, &free).await?;
        let mut all = Vec::new();
        for (&(workspace, run), awaited) in runs.iter().zip(&awaited) {
            all.push(order::explain(run, awaited).map_or_else(|| waits.of(workspace, run), Ok)?);
        }
        Ok(all)
    }
}

impl Waits {
    /// Reads only what the runs' statuses call for.
    pub async fn load(db: &Db<'_>, runs: &[Placed<'_>]) -> Result<Waits> {
        let (mut unsigned, mut applying, mut queued, mut gated) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for &(workspace, run) in runs {
            match *run.status {
                RunStatus::AwaitingApproval if !run.pending.is_empty() => unsigned.push(&run.id),
                RunStatus::Applying => applying.push(&run.id),
                RunStatus::Queued if !run.kind.can_apply() => queued.push(run),
                RunStatus::Queued | RunStatus::Approved => {
                    queued.push(run);
                    gated.push((workspace, run));
                }
                _ => {}
            }
        }
        let (workspaces, repos): (Vec<_>, Vec<_>) =
            gated.iter().map(|&(workspace, _)| (&workspace.id, &workspace.repo_id)).unzip();
        Ok(Waits {
            lookups: db.merge_lookups_by_run(unsigned).await?,
            jobs: db.newest_jobs_by_run(applying).await?,
            obstacles: Obstacles::load_all(db, workspaces).await?,
            frosts: Frosts::load(db, &gated, clock::now()).await?,
            repos: db.find_all(repos).await?,
            prospects: Prospects::load(db, &queued).await?,
        })
    }

    pub fn of(&self, workspace: &Workspace, run: &Run) -> Result<Wait> {
        match *run.status {
            RunStatus::Queued if !run.kind.can_apply() => self.prospects.wait(run),
            RunStatus::Queued | RunStatus::Approved => self.before_start(workspace, run),
            RunStatus::Planning => Ok(Wait { reason: None, settled: false }),
            RunStatus::AwaitingApproval if !run.pending.is_empty() => {
                let lookup = self.lookups.get(&run.id);
                let is_asking =
                    lookup.is_some_and(|lookup| lookup.progress().authors([], clock::now()) == Authors::BeingAsked);
                let reason = "Interlock is asking the forge who wrote the pull requests behind this run.";
                Ok(Wait { reason: is_asking.then(|| reason.to_owned()), settled: !is_asking })
            }
            RunStatus::Applying => {
                let reason = match self.jobs.get(&run.id).map(|job| *job.instruction) {
                    Some(Instruction::Interrupt) => {
                        Some("The engine was asked to stop. It finishes what it began, and saves its state.")
                    }
                    Some(Instruction::Kill) => Some("The engine is being killed."),
                    Some(Instruction::Continue) | None => None,
                };
                Ok(Wait { reason: reason.map(str::to_owned), settled: false })
            }
            _ => Ok(Wait { reason: None, settled: true }),
        }
    }

    fn before_start(&self, workspace: &Workspace, run: &Run) -> Result<Wait> {
        let none = Obstacles::default();
        let obstacles = self.obstacles.get(&workspace.id).unwrap_or(&none);
        if let Some(hold) = obstacles.hold_of(workspace, run) {
            return Ok(Wait { reason: Some(format!("The workspace is held. {hold}")), settled: true });
        }
        if let Some(frozen) = self.frosts.of(workspace, run).explain(run) {
            return Ok(Wait { reason: Some(frozen), settled: true });
        }
        if let Some(check) = obstacles.doubt_that_stops(run).and_then(|doubt| doubt.check_run.as_ref()) {
            let reason = format!("It waits for {check}, which compares the restored state with the live system.");
            return Ok(Wait { reason: Some(reason), settled: false });
        }
        // The run may have taken the lease itself since it was read.
        if let Some((holder, _)) = obstacles.holder.as_ref().filter(|(holder, _)| holder.id != run.id) {
            return Ok(Wait {
                reason: Some(format!("It waits for the apply of {} to end.", holder.id)),
                settled: false,
            });
        }
        let repo = self.repos.get(&workspace.repo_id)?;
        if let Some(error) = repo.error.as_ref().filter(|_| *run.status == RunStatus::Queued) {
            let wait = self.prospects.wait(run)?;
            let also = format!("If the server lacks its commit, it also waits for the repository. {error}");
            return Ok(Wait { reason: wait.reason.map(|reason| format!("{reason} {also}")), ..wait });
        }
        match repo.error.as_ref().filter(|_| run.approved_at.is_some() && repo.failed_at >= run.approved_at) {
            Some(error) => Ok(Wait {
                reason: Some(format!("It applies once Interlock can check the branch again. {error}")),
                settled: true,
            }),
            None => self.prospects.wait(run),
        }
    }
}
