//! What a job finds where the state should be, before it plans or applies.

use bytes::Bytes;
use interlock_protocol::api::external::{Backend, LossKind};
use interlock_protocol::runner::{Custody, Sighted};
use interlock_review::state;
use interlock_rules::drift::checks::CheckCause;
use interlock_rules::run::{RunEvent, RunKind};
use interlock_rules::variables::Phase;
use interlock_store::{Json, Workspace};

use super::{Assignment, JobPass, no_longer_wanted};
use crate::external::{Judged, custody, loss_view};
use crate::runs::{current_inputs, staleness};
use crate::state::StoredState;
use crate::work::Work;
use crate::{Control, Error, Result};

impl Control {
    /// Takes what the repository's own backend holds. A plan goes on from it, and an apply only if it is unchanged.
    pub async fn job_put_found(
        &self,
        pass: &JobPass,
        backend: Backend,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<Sighted> {
        let bytes = Bytes::from_owner(bytes);
        loop {
            if let Some(sighted) = self.try_to_take_found(pass, backend.clone(), bytes.clone()).await? {
                return Ok(sighted);
            }
        }
    }

    /// `None` if an earlier attempt of the same call has kept the state meanwhile.
    async fn try_to_take_found(&self, pass: &JobPass, backend: Backend, bytes: Bytes) -> Result<Option<Sighted>> {
        let seen = self.wanted(pass).await?;
        if seen.job.begun || custody(&seen.workspace, &seen.run.id) == Custody::Managed {
            return Err(Error::Forbidden("Only a job that is about to use an external state reports it.".to_owned()));
        }
        let judged = self.judge_found(&seen.workspace, &seen.run, backend, bytes).await;

        let (mut work, mut assignment) = self.job_work(pass).await?;
        if !assignment.is_wanted(&work).await? {
            return Err(no_longer_wanted());
        }
        if assignment.workspace.state_id != seen.workspace.state_id {
            let is_own = work.get(&assignment.workspace.state_id).await?.run_id == Some(seen.run.id);
            return if is_own { Ok(None) } else { Err(no_longer_wanted()) };
        }
        match *assignment.run.kind {
            RunKind::Drift => work.check_on_found(&mut assignment, judged).await?,
            RunKind::Preview => work.preview_on_found(&mut assignment, judged).await?,
            _ => work.take_found(&mut assignment, judged).await?,
        }
        let sighted = Sighted { inputs: assignment.subject()?.inputs, orders: assignment.orders(&work).await? };
        work.commit().await?;
        Ok(Some(sighted))
    }

    /// For a plan of a managed workspace: whether the server could read the state that it is to be made on.
    pub(super) async fn note_managed_state(&self, pass: &JobPass, seen: &Workspace, is_readable: bool) -> Result<()> {
        if is_readable && seen.loss.is_none() {
            return Ok(());
        }
        let known = self.store.read().get(&seen.state_id).await?;
        let in_its_place = state::empty(&known.lineage);
        let in_its_place = state::renumbered(&in_its_place, known.position().serial + 1, &known.lineage)?;
        let stored = if is_readable { None } else { Some(StoredState::keep(&pass.vault, in_its_place).await?) };

        let (mut work, mut assignment) = self.job_work(pass).await?;
        if !assignment.is_planning() {
            return Err(no_longer_wanted());
        }
        let Assignment { run, workspace, .. } = &mut assignment;
        match stored {
            Some(_) if *run.kind == RunKind::Drift => {
                work.give_up_check(workspace, run, CheckCause::StateLost, None).await?;
            }
            Some(_) if *run.kind == RunKind::Preview => work.fail_preview_on_state(workspace, run, None).await?,
            None if !run.kind.can_apply() => {}
            Some(stored) => work.note_loss(workspace, run, LossKind::Unreadable, stored, None).await?,
            None => work.end_loss(workspace, run).await?,
        }
        work.commit().await
    }
}

impl Work<'_> {
    async fn take_found(&mut self, assignment: &mut Assignment, judged: Result<Judged>) -> Result<()> {
        let noted = match judged {
            Ok(judged) => self.note_sighting(&mut assignment.workspace, &assignment.run, judged).await,
            Err(error) => Err(error),
        };
        let refusal = match noted {
            Err(Error::Invalid(why) | Error::Conflict(why)) => Some(why),
            noted => noted.map(|()| None)?,
        };
        match *assignment.job.phase {
            Phase::Plan => self.plan_on_found(assignment, refusal).await,
            Phase::Apply => self.check_before_apply(assignment, refusal).await,
        }
    }

    /// A drift check plans on what it found, and leaves it to the next run to keep that as a version or a loss.
    async fn check_on_found(&mut self, assignment: &mut Assignment, judged: Result<Judged>) -> Result<()> {
        let Some(detail) = objection(judged)? else { return Ok(()) };
        self.give_up_check(&assignment.workspace, &mut assignment.run, CheckCause::StateLost, detail).await
    }

    /// So does a preview, whose backend settings nobody has merged.
    async fn preview_on_found(&mut self, assignment: &mut Assignment, judged: Result<Judged>) -> Result<()> {
        let Some(detail) = objection(judged)? else { return Ok(()) };
        self.fail_preview_on_state(&assignment.workspace, &mut assignment.run, detail).await
    }

    async fn plan_on_found(&mut self, assignment: &mut Assignment, refusal: Option<String>) -> Result<()> {
        let Assignment { run, workspace, .. } = assignment;
        if refusal.is_some() {
            return self.end(workspace, run, RunEvent::Fail, refusal).await;
        }
        // Had variables or settings changed since the claim, the run would be stale by now.
        run.inputs = Some(Json(current_inputs(self, workspace).await?));
        self.save_run(run).await
    }

    async fn check_before_apply(&mut self, assignment: &mut Assignment, refusal: Option<String>) -> Result<()> {
        let Assignment { run, workspace, .. } = assignment;
        let has_moved = run.inputs.as_ref().is_none_or(|inputs| inputs.state_version != workspace.state_id.as_str());
        let why = match loss_view(self, workspace).await? {
            _ if refusal.is_some() => refusal,
            Some(lost) => Some(format!("The state changed since this plan. {lost}")),
            None if has_moved => staleness(self, workspace, run, self.now).await?,
            None => None,
        };
        let Some(why) = why else { return Ok(()) };
        // This apply never began, so the next plan follows the one before it.
        workspace.last_apply_run = self.plan_of(&run.id).await?.follows;
        self.update(&*workspace).await?;
        self.release_lease(workspace).await?;
        self.end(workspace, run, RunEvent::ApplyRefused, Some(format!("Nothing was applied. {why}"))).await
    }
}

/// None if a plan can be made on what was found. Otherwise the cause, where there is one besides a lost state.
fn objection(judged: Result<Judged>) -> Result<Option<Option<String>>> {
    match judged {
        Ok(judged) => Ok(judged.is_lost().then_some(None)),
        Err(Error::Invalid(why) | Error::Conflict(why)) => Ok(Some(Some(why))),
        Err(error) => Err(error),
    }
}
