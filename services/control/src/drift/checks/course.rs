//! Keeping a check's own row, and its workspace's record, in step with its run.

use interlock_rules::drift::checks::{CheckCause, CheckOutcome, Ending};
use interlock_rules::run::{RunEvent, RunStatus};
use interlock_store::drift::checks::{Check, CheckRecord, CheckStage};
use interlock_store::{Db, Run, Word, Workspace};
use serde_json::json;

use crate::work::{Event, Work};
use crate::{Error, Result};

impl Work<'_> {
    /// Called with each change of a check's status, before its run is saved. However a check fails, it could not check.
    pub(crate) async fn follow_check(&mut self, workspace: &Workspace, run: &mut Run) -> Result<()> {
        let check = row(self, run).await?;
        let check = match *run.status {
            _ if check.ended_at.is_some() => return Ok(()),
            RunStatus::Queued => Check { stage: Word(CheckStage::Queued), started_at: None, ..check },
            RunStatus::Planning => {
                // A run may have been accepted while this one waited.
                if let Some(accepted) = self.get_optional(workspace.accepted_run.as_ref()).await? {
                    aim(run, accepted);
                }
                let is_leased = self.lease(&workspace.id).await?.is_some();
                Check {
                    stage: Word(CheckStage::Planning),
                    accepted_run: workspace.accepted_run.clone(),
                    fence: workspace.fence - i64::from(is_leased),
                    started_at: Some(self.now),
                    ..check
                }
            }
            RunStatus::Failed => {
                let cause = CheckCause::of_error(run.error.as_deref().unwrap_or_default());
                run.error = Some(could_not_check(workspace, cause, run.error.take()));
                return self.note_outcome(workspace, run, Err(cause)).await;
            }
            status => {
                let details = json!({"commit": run.commit_id, "message": run.error});
                self.record(Event::new(format!("run.{status}"), details).of_run(workspace, run)).await?;
                Check { stage: Word(CheckStage::Ended), ended_at: Some(self.now), ..check }
            }
        };
        Ok(self.update(&check).await?)
    }

    /// Ends a check as *could not check*, for a cause that is known.
    pub(crate) async fn give_up_check(
        &mut self,
        workspace: &Workspace,
        run: &mut Run,
        cause: CheckCause,
        detail: Option<String>,
    ) -> Result<()> {
        self.note_outcome(workspace, run, Err(cause)).await?;
        self.end(workspace, run, RunEvent::Fail, Some(could_not_check(workspace, cause, detail))).await
    }

    /// Ends a check without an outcome, because another one says more.
    pub(super) async fn call_off_check(&mut self, workspace: &Workspace, run: &mut Run, why: String) -> Result<()> {
        self.end(workspace, run, RunEvent::Supersede, Some(why)).await
    }

    /// The caller ends the run. A scheduled check that says the same as the last one is not audited again.
    pub(super) async fn note_outcome(
        &mut self,
        workspace: &Workspace,
        run: &Run,
        drifted: Result<bool, CheckCause>,
    ) -> Result<()> {
        let check = Check {
            stage: Word(CheckStage::Ended),
            outcome: Some(Word(CheckOutcome::of(drifted))),
            cause: drifted.err().map(Word),
            ended_at: Some(self.now),
            ..row(self, run).await?
        };
        self.update(&check).await?;
        let (record, last) = last_check(self, workspace).await?;
        if !is_overtaken(&check, last.as_ref()) {
            let past = record.past(last.as_ref()).after(Ending { drifted, at: self.now, millis: check.millis() });
            self.update(&CheckRecord::new(record.workspace_id, record.org_id, Some(run.id.clone()), past)).await?;
        }
        if check.scheduled && last.is_some_and(|last| (last.outcome, last.cause) == (check.outcome, check.cause)) {
            return Ok(());
        }
        let details = json!({
            "outcome": CheckOutcome::of(drifted), "cause": drifted.err(), "commit": run.commit_id,
            "scheduled": check.scheduled,
        });
        self.record(Event::new("drift.checked", details).of_run(workspace, run)).await
    }
}

/// Makes the run plan what the accepted one planned, wherever the workspace points by now.
pub(super) fn aim(run: &mut Run, accepted: Run) {
    (run.repo_id, run.directory) = (accepted.repo_id, accepted.directory);
    (run.commit_id, run.subject, run.author) = (accepted.commit_id, accepted.subject, accepted.author);
}

pub(super) async fn row(db: &Db<'_>, run: &Run) -> Result<Check> {
    db.check(&run.id).await?.ok_or_else(|| Error::internal("a drift run lacks its check"))
}

pub(super) async fn last_check(db: &Db<'_>, workspace: &Workspace) -> Result<(CheckRecord, Option<Check>)> {
    let record = db.check_record(&workspace.id).await?.ok_or_else(|| Error::internal("a check lacks its record"))?;
    let last = match &record.last_check {
        Some(run) => db.check(run).await?,
        None => None,
    };
    Ok((record, last))
}

/// A later check has its outcome already.
pub(super) fn is_overtaken(check: &Check, last: Option<&Check>) -> bool {
    last.is_some_and(|last| last.number > check.number)
}

pub(super) fn could_not_check(workspace: &Workspace, cause: CheckCause, detail: Option<String>) -> String {
    let detail = detail.map(|detail| format!("\n\n{detail}")).unwrap_or_default();
    format!("Could not check. {}{detail}", cause.explain(&workspace.name))
}
