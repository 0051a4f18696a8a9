//! The one gate before every apply.

use interlock_rules::run::{RunEvent, RunStatus};
use interlock_rules::variables::Phase;
use interlock_store::{Lease, Run, Workspace};
use serde_json::json;

use super::Seeker;
use crate::freezes::Frost;
use crate::jobs::Assignment;
use crate::runs::{AUTO_APPLY, Signing, plan_again, staleness};
use crate::work::{Event, Work};
use crate::{Control, Result};

/// What git said before the gate's transaction.
pub(super) struct Branch {
    head: Option<String>,
    /// The branch has moved on from the run's commit, and still holds it.
    has_grown: bool,
}

impl Control {
    pub(super) async fn look_at_branch(&self, workspace: &Workspace, run: &Run) -> Result<Branch> {
        let moved_to = workspace.head.clone().filter(|head| *run.status == RunStatus::Approved && *head != run.head);
        let has_grown = match (moved_to, run.head.clone()) {
            (Some(head), _) if !self.has_commit(&workspace.repo_id, &head).await? => {
                // The gate lets nothing through for a head that git has not seen, and no claim waits for a download.
                self.sync_for_apply(&workspace.repo_id, |_| false);
                return Ok(Branch { head: None, has_grown: false });
            }
            (Some(head), planned) => {
                self.with_mirror(&workspace.repo_id, move |mirror| Ok(mirror.descends_from(&head, &planned)?)).await?
            }
            (None, _) => false,
        };
        Ok(Branch { head: workspace.head.clone(), has_grown })
    }
}

impl Work<'_> {
    /// Checks everything again, takes the lease and uses up the artifact.
    pub(super) async fn start_apply(
        &mut self,
        mut workspace: Workspace,
        mut run: Run,
        branch: &Branch,
        seeker: &Seeker,
    ) -> Result<Option<Assignment>> {
        let frost = Frost::load(self, &workspace, &run, self.now).await?;
        if frost.stops() || branch.head != workspace.head {
            return Ok(None);
        }
        if let Some(why) = self.objection(&workspace, &run, branch).await? {
            self.end(&workspace, &mut run, RunEvent::GoStale, Some(why)).await?;
            return Ok(None);
        }
        let job = self.new_job(&run, Phase::Apply, seeker).await?;
        workspace.fence += 1;
        workspace.last_apply_run = Some(run.id.clone());
        self.update(&workspace).await?;
        let lease = Lease {
            workspace_id: workspace.id.clone(),
            run_id: run.id.clone(),
            job_id: job.id.clone(),
            fence: workspace.fence,
        };
        self.take_lease(&lease).await?;
        self.advance(&workspace, &mut run, RunEvent::StartApply).await?;
        self.note_passed_freezes(&workspace, &run, frost).await?;
        let details =
            json!({"digest": run.digest, "commit": run.commit_id, "runner": job.runner, "fence": lease.fence});
        self.record(Event::new("run.apply_started", details).of_run(&workspace, &run)).await?;
        self.end_reservation(&workspace, &run, "the apply started").await?;
        Ok(Some(Assignment { job, run, workspace }))
    }

    async fn objection(&self, workspace: &Workspace, run: &Run, branch: &Branch) -> Result<Option<String>> {
        if let Some(stale) = staleness(self, workspace, run, self.now).await? {
            return Ok(Some(stale));
        }
        let signing = Signing::of_planned(self, workspace, run).await?;
        if let Some(held) = self.hold_objection(workspace, run, &signing.plan).await? {
            return Ok(Some(held));
        }
        let approver_stands = match run.approved_by.as_deref() {
            Some(AUTO_APPLY) => workspace.auto_apply,
            Some(person) => signing.panel.approvers.contains(person),
            None => false,
        };
        let reservation = self.reservation(&workspace.id).await?;
        let is_reserved = reservation.is_some_and(|reserved| reserved.run_id == run.id && self.now < reserved.until);
        let has_moved = workspace.head.as_ref() != Some(&run.head);
        let objection = if has_moved && !is_reserved {
            "The branch moved after this plan."
        } else if has_moved && !branch.has_grown {
            "The branch was rewritten after this plan, and no longer holds its commit."
        } else if workspace.last_apply_run != signing.plan.follows {
            "Another apply started after this plan."
        } else if !signing.pending().is_empty() {
            "A signature no longer counts: its signer lost the role, turned out to have a part in the change, or used break-glass that has ended."
        } else if !approver_stands {
            "Whoever approved this run is no longer an approver."
        } else {
            return Ok(None);
        };
        Ok(Some(format!("{objection} {}", plan_again(&run.id))))
    }
}
