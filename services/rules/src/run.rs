//! The life of a run. [`transition`] is the only way in which a status changes.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunKind {
    Tracked,
    Destroy,
    Refresh,
    Preview,
    Drift,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunStatus {
    Queued,
    Planning,
    AwaitingApproval,
    Approved,
    Applying,
    Applied,
    NoChanges,
    Planned,
    Blocked,
    Rejected,
    Superseded,
    Stale,
    Cancelled,
    Failed,
    Interrupted,
}

/// What a run was asked to do, beyond planning its commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct RunOptions {
    pub replace: Vec<String>,
    pub target: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunEvent {
    StartPlan,
    /// The plan's runner is gone, and another may try.
    Requeue,
    PlanIsEmpty,
    PlanHasChanges,
    PlanIsBlocked,
    /// A failure before any apply.
    Fail,
    Approve,
    /// A signature that the approval rested on was taken back.
    Withdraw,
    Reject,
    Supersede,
    GoStale,
    Cancel,
    StartApply,
    /// The backend's state had moved, so the engine was not allowed to begin.
    ApplyRefused,
    ApplySucceeded,
    /// The engine failed and its state is saved, or it never started.
    ApplyFailed,
    /// The engine stopped on request and its state is saved.
    ApplyStopped,
    ApplyUnknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("This run is {status}, so it cannot {}.", event.verb())]
pub struct TransitionError {
    pub status: RunStatus,
    pub event: RunEvent,
}

/// A run fails when this many runners have vanished while planning it.
pub const MAX_VANISHED_RUNNERS: i32 = 3;

pub fn transition(kind: RunKind, status: RunStatus, event: RunEvent) -> Result<RunStatus, TransitionError> {
    use {RunEvent as E, RunStatus as S};
    Ok(match (status, event) {
        (S::Queued, E::StartPlan) => S::Planning,
        (S::Planning, E::Requeue) => S::Queued,
        (S::Planning, E::PlanIsBlocked) => S::Blocked,
        (S::Planning, E::PlanIsEmpty | E::PlanHasChanges) if !kind.can_apply() => S::Planned,
        (S::Planning, E::PlanIsEmpty) => S::NoChanges,
        (S::Planning, E::PlanHasChanges) => S::AwaitingApproval,
        (S::AwaitingApproval, E::Approve) => S::Approved,
        (S::Approved, E::Withdraw) => S::AwaitingApproval,
        (S::AwaitingApproval | S::Approved, E::Reject) => S::Rejected,
        (S::Approved, E::StartApply) => S::Applying,
        (S::Applying, E::ApplyRefused) => S::Stale,
        (_, E::Fail) if status.is_before_apply() => S::Failed,
        (_, E::Supersede) if status.is_before_apply() => S::Superseded,
        (_, E::GoStale) if status.is_before_apply() => S::Stale,
        (_, E::Cancel) if status.is_before_apply() => S::Cancelled,
        // A runner that returns settles its interrupted run.
        (S::Applying | S::Interrupted, E::ApplySucceeded) => S::Applied,
        (S::Applying | S::Interrupted, E::ApplyFailed) => S::Failed,
        (S::Applying | S::Interrupted, E::ApplyStopped) => S::Cancelled,
        (S::Applying | S::Interrupted, E::ApplyUnknown) => S::Interrupted,
        _ => return Err(TransitionError { status, event }),
    })
}

/// A workspace has one open place. A run may plan beside it, where it supersedes nothing and nothing supersedes it, but
/// must hold it to be approved. So what can never apply never takes it.
pub fn needs_open_place(status: RunStatus) -> bool {
    matches!(status, RunStatus::AwaitingApproval | RunStatus::Approved)
}

/// Whether the run brings all of the infrastructure to its commit.
pub fn covers_branch(kind: RunKind, options: &RunOptions) -> bool {
    kind == RunKind::Tracked && options.target.is_empty()
}

/// The last accepted run is the base against which guards and authors are judged.
pub fn is_accepted(kind: RunKind, options: &RunOptions, status: RunStatus) -> bool {
    covers_branch(kind, options) && matches!(status, RunStatus::Applied | RunStatus::NoChanges)
}

/// Whether a tracked run that gives way to this one is queued again after it.
pub fn is_detour(kind: RunKind, options: &RunOptions) -> bool {
    kind == RunKind::Refresh || !options.target.is_empty()
}

/// Whether a person's request shaped the plan, which makes them one of those who made the change.
pub fn is_asked_for(kind: RunKind, options: &RunOptions) -> bool {
    kind == RunKind::Destroy || !options.replace.is_empty() || !options.target.is_empty()
}

/// Whether planning a run again still carries out the wish of whoever asked for it. Once that wish was refused,
/// withdrawn, fulfilled or overtaken, whoever plans again asks for it too.
pub fn still_stands(status: RunStatus, is_newest: bool) -> bool {
    is_newest
        && (status.is_before_apply() || matches!(status, RunStatus::Stale | RunStatus::Blocked | RunStatus::Failed))
}

/// What decides whether a plan approves itself.
#[derive(Debug, Clone, Copy)]
pub struct AutoApply {
    pub enabled: bool,
    pub plan_is_safe: bool,
    /// No run of the workspace has been accepted yet, or none since the server was restored.
    pub first_plan: bool,
    pub last_apply_unfinished: bool,
}

impl AutoApply {
    pub fn approves(self) -> bool {
        self.enabled && self.plan_is_safe && !(self.first_plan || self.last_apply_unfinished)
    }
}

impl RunKind {
    pub const APPLIABLE: [RunKind; 3] = [RunKind::Tracked, RunKind::Destroy, RunKind::Refresh];

    pub fn can_apply(self) -> bool {
        Self::APPLIABLE.contains(&self)
    }
}

impl RunStatus {
    pub const BEFORE_APPLY: [RunStatus; 4] =
        [RunStatus::Queued, RunStatus::Planning, RunStatus::AwaitingApproval, RunStatus::Approved];

    pub fn is_before_apply(self) -> bool {
        Self::BEFORE_APPLY.contains(&self)
    }

    pub fn has_ended(self) -> bool {
        !self.is_before_apply() && self != RunStatus::Applying
    }
}

impl RunEvent {
    fn verb(self) -> &'static str {
        match self {
            RunEvent::StartPlan | RunEvent::Requeue => "be planned",
            RunEvent::PlanIsEmpty | RunEvent::PlanHasChanges | RunEvent::PlanIsBlocked => "take a plan",
            RunEvent::Fail => "fail",
            RunEvent::Approve => "be approved",
            RunEvent::Withdraw => "lose its approval",
            RunEvent::Reject => "be rejected",
            RunEvent::Supersede => "be superseded",
            RunEvent::GoStale | RunEvent::ApplyRefused => "go stale",
            RunEvent::Cancel => "be cancelled",
            RunEvent::StartApply => "be applied",
            RunEvent::ApplySucceeded | RunEvent::ApplyFailed | RunEvent::ApplyStopped | RunEvent::ApplyUnknown => {
                "take an apply's report"
            }
        }
    }
}

#[cfg(test)]
mod tests;
