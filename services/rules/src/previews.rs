//! When a pull request is planned, and when again.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::run::RunStatus;

/// How often one pushed commit is planned again in a workspace because the base moved.
pub const MAX_REPLANS: i32 = 3;
const LONGEST_RETRY_SECONDS: i64 = 15 * 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

/// How far the preview of a pull request's present head got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PullStage {
    /// The head is yet to be merged with the base, or is to be merged again.
    Pending,
    /// A person must allow the head before it is planned.
    NeedsAllowance,
    /// The head does not merge with the base.
    Conflict,
    /// The head could not be fetched or read.
    Failed,
    /// Each workspace that it concerns has its preview, and there may be none.
    Previewed,
}

/// A pull request in one word, for lists. Of its previews, the one that comes first here decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
#[strum(serialize_all = "snake_case")]
pub enum PullStanding {
    Merged,
    Closed,
    NeedsAllowance,
    Conflict,
    Failed,
    Blocked,
    Planning,
    Cancelled,
    #[strum(serialize = "will_need_signing")]
    NeedsSignatures,
    Planned,
    NothingToPlan,
}

impl PullStanding {
    /// `runs` gives each preview's status, and how many of its items would need a signature.
    pub fn of(state: PullState, stage: PullStage, runs: impl Iterator<Item = (RunStatus, usize)>) -> PullStanding {
        let of_run = |run| match run {
            (RunStatus::Queued | RunStatus::Planning, _) => Self::Planning,
            (RunStatus::Planned, 0) => Self::Planned,
            (RunStatus::Planned, _) => Self::NeedsSignatures,
            (RunStatus::Blocked, _) => Self::Blocked,
            (RunStatus::Cancelled, _) => Self::Cancelled,
            _ => Self::Failed,
        };
        match (state, stage) {
            (PullState::Merged, _) => Self::Merged,
            (PullState::Closed, _) => Self::Closed,
            (_, PullStage::Pending) => Self::Planning,
            (_, PullStage::NeedsAllowance) => Self::NeedsAllowance,
            (_, PullStage::Conflict) => Self::Conflict,
            (_, PullStage::Failed) => Self::Failed,
            (_, PullStage::Previewed) => runs.map(of_run).min().unwrap_or(Self::NothingToPlan),
        }
    }
}

/// Whose code a pull request's head is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Trust {
    /// It is on a branch of the repository, and its author may write there.
    Writer,
    Fork,
    NoWriteAccess,
    /// The forge did not say what the author may do.
    Unknown,
}

impl Trust {
    /// Others than the author may push to a fork, so the author's access does not count there.
    pub fn of(from_fork: bool, author_writes: Option<bool>) -> Trust {
        match (from_fork, author_writes) {
            (true, _) => Trust::Fork,
            (false, Some(true)) => Trust::Writer,
            (false, Some(false)) => Trust::NoWriteAccess,
            (false, None) => Trust::Unknown,
        }
    }

    /// Why a person must allow the head before it is planned.
    pub fn doubt(self) -> Option<&'static str> {
        match self {
            Trust::Writer => None,
            Trust::Fork => Some("It comes from a fork."),
            Trust::NoWriteAccess => Some("Its author has no write access to the repository."),
            Trust::Unknown => Some("The forge did not say whether its author has write access."),
        }
    }
}

/// `allowed` is the commit that a person has allowed for the workspace in question.
pub fn needs_allowance(trust: Trust, head: &str, allowed: Option<&str>) -> bool {
    trust != Trust::Writer && allowed != Some(head)
}

/// The preview that a workspace has of a pull request's present head.
#[derive(Debug, Clone, Copy)]
pub struct Earlier {
    pub status: RunStatus,
    /// The workspace reads the same in the new merge result as in the one that was planned.
    pub reads_the_same: bool,
    pub replans: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Keep,
    /// Keep it, and say that the base has moved on.
    MarkOutdated,
    Plan,
    /// Plan, and count that against [`MAX_REPLANS`].
    Replan,
}

/// What becomes of a workspace's preview. Merges into a busy branch must not plan every open pull request each time.
pub fn next_step(earlier: Option<Earlier>, is_draft: bool) -> Step {
    match earlier {
        None => Step::Plan,
        Some(Earlier { reads_the_same: true, .. }) => Step::Keep,
        // Nothing was spent on it yet.
        Some(Earlier { status: RunStatus::Queued, .. }) => Step::Plan,
        Some(Earlier { status, replans, .. })
            if is_draft || status == RunStatus::Cancelled || replans >= MAX_REPLANS =>
        {
            Step::MarkOutdated
        }
        Some(_) => Step::Replan,
    }
}

/// Whether a poll tries a failed head again, given how long it had been failed at the last poll and has been now. The
/// pauses double, so that a head which is too large is not downloaded at every poll.
pub fn is_retried(at_last_poll: TimeDelta, now: TimeDelta) -> bool {
    let round = |failed_for: TimeDelta| {
        let seconds = failed_for.num_seconds().max(1);
        (seconds.min(LONGEST_RETRY_SECONDS).ilog2(), seconds / LONGEST_RETRY_SECONDS)
    };
    round(at_last_poll) != round(now)
}

#[cfg(test)]
mod tests;
