//! Whether a check's plan can be believed.

use interlock_review::FindingKind;
use interlock_rules::drift::checks::CheckCause;
use interlock_rules::run::RunEvent;
use interlock_store::drift::checks::Check;
use interlock_store::{Db, Json, Plan, Run, Word, Workspace};

use super::course::{could_not_check, is_overtaken, last_check, row};
use crate::Result;
use crate::external::loss_view;
use crate::jobs::ReviewedPlan;
use crate::work::Work;
use crate::workspaces::Obstacles;

/// A cause, and what more is known of it.
type Doubt = (CheckCause, Option<String>);

impl Work<'_> {
    /// Leaves the workspace as it is. `engine_error` is set if the engine failed, yet left the plan.
    pub(crate) async fn conclude_check(
        &mut self,
        workspace: &Workspace,
        run: &mut Run,
        reviewed: ReviewedPlan,
        engine_error: Option<String>,
    ) -> Result<()> {
        let check = row(self, run).await?;
        if is_overtaken(&check, last_check(self, workspace).await?.1.as_ref()) {
            return self.call_off_check(workspace, run, "A later check ended first.".to_owned()).await;
        }
        let review = &reviewed.review;
        let overlapped = overlaps(&check, run, workspace).then_some((CheckCause::OverlappedApply, None));
        let doubt = obstacle(self, workspace).await?.or(overlapped).or_else(|| doubt(&reviewed, engine_error));
        // Any other review would show drift that is none, or pass over drift that there is.
        if doubt.as_ref().is_none_or(|(cause, _)| has_whole_plan(*cause) || *cause == CheckCause::GuardTripped) {
            // Nobody signs a check.
            self.insert(&Plan { items: Json::default(), ..reviewed.plan.clone() }).await?;
            run.digest = Some(reviewed.digest.clone());
            (run.verdict, run.summary) = (Some(Word(review.verdict)), review.totals().map(Json));
        }
        let (drifted, why) = match doubt {
            None => (Ok(self.note_drift(workspace, run, &reviewed).await?), None),
            Some((cause, _)) if has_whole_plan(cause) => (Err(cause), Some(could_not_check(workspace, cause, None))),
            Some((cause, detail)) => return self.give_up_check(workspace, run, cause, detail).await,
        };
        self.note_outcome(workspace, run, drifted).await?;
        let event = if review.lines.is_empty() { RunEvent::PlanIsEmpty } else { RunEvent::PlanHasChanges };
        self.end(workspace, run, event, why).await
    }
}

/// Why no plan of the workspace could tell drift just now.
pub(super) async fn obstacle(db: &Db<'_>, workspace: &Workspace) -> Result<Option<Doubt>> {
    let obstacles = Obstacles::load(db, workspace).await?;
    let hold = obstacles.hold(workspace);
    Ok(if hold.is_some() || obstacles.unconfirmed.is_some() {
        Some((CheckCause::Held, hold))
    } else if obstacles.holder.is_some() {
        Some((CheckCause::OverlappedApply, None))
    } else {
        loss_view(db, workspace).await?.map(|lost| (CheckCause::StateLost, Some(lost.because)))
    })
}

/// The engine succeeded, and only a person can tell whether to believe it.
fn has_whole_plan(cause: CheckCause) -> bool {
    matches!(cause, CheckCause::MassDisappearance | CheckCause::DoubtfulDeletion)
}

/// Whether what the plan was compared with has moved since it started.
fn overlaps(check: &Check, run: &Run, workspace: &Workspace) -> bool {
    check.fence != workspace.fence
        || check.accepted_run != workspace.accepted_run
        || run.inputs.as_ref().is_none_or(|inputs| inputs.state_version != workspace.state_id.as_str())
}

/// What in the plan itself keeps it from being the whole truth.
fn doubt(reviewed: &ReviewedPlan, engine_error: Option<String>) -> Option<Doubt> {
    let review = &reviewed.review;
    // A deletion that an apply has written into the state is not among these: a person has vouched for it.
    let vanished: Vec<&str> = reviewed.vanished_types.iter().map(String::as_str).collect();
    let finding = |kinds: &[FindingKind]| {
        review.findings.iter().find(|finding| kinds.contains(&finding.kind)).map(|finding| finding.message.clone())
    };
    let because = |cause, kinds: &[FindingKind]| Some((cause, Some(finding(kinds)?)));
    let failure = engine_error.or_else(|| finding(&[FindingKind::PlanErrored]));
    let unread = || because(CheckCause::Other, &[FindingKind::NotUnderstood]).filter(|_| review.lines.is_empty());
    because(CheckCause::StateLost, &[FindingKind::StateLost, FindingKind::BackendReplaced])
        .or_else(|| because(CheckCause::GuardTripped, &[FindingKind::PreventDestroyBlocked]))
        .or_else(|| failure.map(|error| (CheckCause::of_error(&error), Some(error))))
        .or_else(|| because(CheckCause::MassDisappearance, &[FindingKind::MassDisappearance]))
        .or_else(|| because(CheckCause::Other, &[FindingKind::WorkspaceNameChanged]))
        .or_else(|| Some((CheckCause::of_vanished(&vanished)?, None)))
        .or_else(unread)
}
