//! How a job's report ends or advances its run.

use interlock_protocol::runner::{Orders, Report};
use interlock_review::outline::shorten;
use interlock_rules::run::{RunEvent, RunKind};
use interlock_rules::variables::Phase;
use interlock_store::{Job, JobStatus, Signal, Word};

use super::outcome::Evidence;
use super::{Assignment, JobPass};
use crate::runs::plan_again;
use crate::telemetry::step;
use crate::work::Work;
use crate::workspaces::{Obstacles, last_heartbeat};
use crate::{Control, Result};

/// A longer error is cut, since a report is never refused for its words.
const MAX_ERROR_CHARS: usize = 16_000;

impl Control {
    pub async fn job_report(&self, pass: &JobPass, mut report: Report) -> Result<Orders> {
        if let Report::Planned { error: Some(error), .. } | Report::Failed { error } | Report::Lost { error } =
            &mut report
        {
            *error = shorten(error, MAX_ERROR_CHARS);
        }
        let seen = Assignment::load(&self.store.read(), pass.job()).await?;
        if *seen.job.status != JobStatus::Reported {
            match *seen.job.phase {
                Phase::Plan => self.take_plan_report(pass, &seen, report).await?,
                Phase::Apply => step("record", &seen.run).of(self.take_apply_report(pass, &seen, report)).await?,
            }
        }
        self.orders(pass).await
    }

    async fn take_plan_report(&self, pass: &JobPass, seen: &Assignment, report: Report) -> Result<()> {
        let reviewed = match &report {
            Report::Planned { digest, error } if seen.is_planning() => {
                match step("review", &seen.run).of(self.review_plan(seen, &pass.vault, digest, error.clone())).await {
                    Err(error) if self.requeue_for(pass, &error).await? => None,
                    // The runner reports again after a fault that may pass.
                    Err(error) if error.may_pass() => return Err(error),
                    reviewed => Some(reviewed),
                }
            }
            _ => None,
        };

        let (mut work, mut assignment) = self.job_work(pass).await?;
        work.close_job(&assignment.job, JobStatus::Reported).await?;
        if assignment.is_planning() {
            if let Some(Ok(reviewed)) = &reviewed {
                work.keep_blobs(&reviewed.blobs).await?;
            }
            let Assignment { run, workspace, .. } = &mut assignment;
            match (reviewed, report) {
                (Some(Ok(reviewed)), Report::Planned { error, .. }) if *run.kind == RunKind::Drift => {
                    work.conclude_check(workspace, run, reviewed, error).await?;
                }
                (Some(Ok(reviewed)), _) if *run.kind == RunKind::Preview => {
                    work.conclude_preview(workspace, run, reviewed).await?;
                }
                (Some(Ok(reviewed)), _) => work.accept_plan(workspace, run, reviewed).await?,
                (Some(Err(error)), _) => work.end(workspace, run, RunEvent::Fail, Some(error.to_string())).await?,
                (None, Report::Failed { error }) => work.end(workspace, run, RunEvent::Fail, Some(error)).await?,
                (None, Report::Released) => work.requeue(workspace, run).await?,
                (None, Report::Lost { error }) => work.lose_plan(workspace, run, &error).await?,
                (None, _) => work.lose_plan(workspace, run, "The runner stopped without a plan.").await?,
            }
        }
        work.commit().await
    }

    async fn take_apply_report(&self, pass: &JobPass, seen: &Assignment, report: Report) -> Result<()> {
        let state_is_final = !matches!(report, Report::Lost { .. });
        let evidence = self.weigh_evidence(&self.store.read(), seen, state_is_final).await?;

        let (mut work, mut assignment) = self.job_work(pass).await?;
        if *assignment.job.status == JobStatus::Reported {
            return Ok(());
        }
        work.close_job(&assignment.job, JobStatus::Reported).await?;
        work.settle_apply(&mut assignment, report, evidence).await?;
        work.commit().await
    }
}

impl Work<'_> {
    /// Records what an apply did. Only the lease's holder also decides how its run ends.
    pub(super) async fn settle_apply(
        &mut self,
        assignment: &mut Assignment,
        report: Report,
        evidence: Evidence,
    ) -> Result<()> {
        self.record_outcome(assignment, evidence).await?;
        if !assignment.holds_lease(self).await? {
            return self.save_run(&mut assignment.run).await;
        }
        let Assignment { job, run, workspace } = assignment;
        let unknown = |error: &str| format!("{error} {} Interlock never retries an apply.", last_heartbeat(job));
        let (event, why) = match report {
            Report::Applied if job.begun => (RunEvent::ApplySucceeded, None),
            Report::Stopped => (
                RunEvent::ApplyStopped,
                Some("The apply was cancelled. What it had finished is in the state.".to_owned()),
            ),
            Report::Failed { error } => (RunEvent::ApplyFailed, Some(error)),
            Report::Lost { error } if job.begun => (RunEvent::ApplyUnknown, Some(unknown(&error))),
            _ if job.begun => (RunEvent::ApplyUnknown, Some(unknown("The runner's report does not fit an apply."))),
            _ => {
                let why = format!(
                    "The runner went away before the engine started, so nothing was changed. {}",
                    plan_again(&run.id)
                );
                (RunEvent::ApplyFailed, Some(why))
            }
        };
        if event == RunEvent::ApplyUnknown {
            return self.end(workspace, run, event, why).await;
        }
        self.release_lease(workspace).await?;
        match Obstacles::load(self, workspace).await?.hold_of(workspace, run) {
            Some(hold) => {
                let why = why.map_or(hold.clone(), |why| format!("{hold}\n\n{why}"));
                self.end(workspace, run, RunEvent::ApplyUnknown, Some(why)).await
            }
            None => self.end(workspace, run, event, why).await,
        }
    }

    pub(super) async fn close_job(&mut self, job: &Job, status: JobStatus) -> Result<()> {
        if *job.status == JobStatus::Active {
            self.count_log(job).await?;
        }
        self.signal_progress();
        self.signal(Signal::Settled);
        Ok(self.update(&Job { status: Word(status), ..job.clone() }).await?)
    }
}
