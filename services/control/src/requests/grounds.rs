//! The records by which pending requests about workspaces are judged. Many take as many statements as one.

use std::collections::HashSet;

use interlock_protocol::api::WorkspaceChange;
use interlock_store::lists::ByWorkspace;
use interlock_store::{
    Change, Db, Freeze, JobId, Lease, Records, RepoId, Request, StateId, StateStanding, Unconfirmed, Workspace,
    WorkspaceId, clock,
};

use crate::policy::Policies;
use crate::workspaces::{Loosening, with_change};
use crate::{Error, Result};

pub(crate) struct Grounds {
    workspaces: Records<WorkspaceId>,
    leases: ByWorkspace<Lease>,
    pub(super) jobs: Records<JobId>,
    candidates: Records<StateId>,
    unconfirmed: ByWorkspace<Unconfirmed>,
    without_previews: HashSet<WorkspaceId>,
    repos: Records<RepoId>,
    /// With the freezes that are not over. Only a change of settings needs them.
    gates: Option<(Policies, Vec<Freeze>)>,
}

impl Grounds {
    /// Reads only what the kinds of `requests` call for. They are of one organization.
    pub async fn load(db: &Db<'_>, requests: &[&Request]) -> Result<Grounds> {
        let (mut workspaces, mut jobs, mut candidates, mut repos) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut restored, mut switched) = (Vec::new(), Vec::new());
        for request in requests {
            let Some(workspace) = &request.workspace_id else { continue };
            workspaces.push(workspace);
            match &*request.change {
                Change::ForceUnlock { job, .. } => jobs.push(job),
                Change::AdoptCandidate { candidate, .. } | Change::RejectCandidate { candidate } => {
                    candidates.push(candidate);
                }
                Change::ConfirmState { .. } => restored.push(workspace),
                Change::SwitchPreviewsOn => switched.push(workspace),
                Change::UpdateWorkspace { repo, .. } => repos.push(repo),
                _ => {}
            }
        }
        let gates = match requests.first() {
            Some(Request { org_id, .. }) if !repos.is_empty() => {
                Some((Policies::load(db, org_id).await?, db.standing_freezes(org_id, clock::now()).await?))
            }
            _ => None,
        };
        Ok(Grounds {
            workspaces: db.find_all(workspaces.clone()).await?,
            leases: db.leases_by_workspace(workspaces).await?,
            jobs: db.find_all(jobs).await?,
            candidates: db.find_all(candidates).await?,
            unconfirmed: db.unconfirmed_by_workspace(restored).await?,
            without_previews: db.those_without_previews(switched).await?,
            repos: db.find_all(repos).await?,
            gates,
        })
    }

    /// Why a change in a workspace no longer means what its requester saw.
    pub(super) fn outdated(&self, id: &WorkspaceId, change: &Change) -> Result<Option<&'static str>> {
        let (workspace, lease) = (self.workspaces.get(id)?, self.leases.get(id));
        let state_moved = |seen: &StateId| match lease {
            _ if *seen != workspace.state_id => Some("the state changed after it was made"),
            Some(_) => Some("an apply started after it was made"),
            None => None,
        };
        Ok(match change {
            _ if workspace.live_name.is_none() => Some("the workspace was deleted"),
            Change::ForceUnlock { job, seemed_alive: false } if self.jobs.get(job)?.is_live_apply() => {
                Some("the runner is answering again")
            }
            Change::ForceUnlock { job, .. } => {
                lease.is_none_or(|lease| lease.job_id != *job).then_some("that apply no longer holds the lease")
            }
            Change::AdoptCandidate { candidate, .. } | Change::RejectCandidate { candidate }
                if *self.candidates.get(candidate)?.standing != StateStanding::Candidate =>
            {
                Some("the candidate was decided meanwhile")
            }
            Change::ConfirmState { since, .. }
                if self.unconfirmed.get(id).is_none_or(|doubt| doubt.since != *since) =>
            {
                Some("that restore was settled meanwhile")
            }
            Change::ConfirmState { state, .. } => {
                (*state != workspace.state_id).then_some("the state changed after it was made")
            }
            Change::PushState { over, .. }
            | Change::RestoreState { over, .. }
            | Change::AdoptCandidate { over, .. }
            | Change::DeleteWorkspace { state: over } => state_moved(over),
            Change::SwitchPreviewsOn => (!self.without_previews.contains(id)).then_some("previews are on by now"),
            // Its name may now stand for other code than the second person was shown.
            Change::UpdateWorkspace { repo, .. } if self.repos.find(repo).is_none() => {
                Some("the repository was removed")
            }
            Change::UpdateWorkspace { settings_version, .. } if *settings_version != workspace.settings_version => {
                Some("the settings changed after it was made")
            }
            Change::UpdateWorkspace { change, weakens, repo, .. } => {
                let now = self.loosening(workspace, change, repo)?;
                let says_less = now.words.iter().any(|words| !weakens.contains(words));
                says_less.then_some("it would now weaken more than it says")
            }
            _ => None,
        })
    }

    fn loosening(&self, before: &Workspace, change: &WorkspaceChange, repo: &RepoId) -> Result<Loosening> {
        let (policies, freezes) = self.gates.as_ref().ok_or_else(|| Error::internal("the policies were not loaded"))?;
        let after = Workspace { repo_id: repo.clone(), ..with_change(before, change)? };
        Ok(Loosening::between(policies, freezes, before, &after))
    }
}
