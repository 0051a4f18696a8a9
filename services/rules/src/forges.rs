//! What is reported on a forge, and when.

pub mod statuses;
#[cfg(test)]
mod tests;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::ToSchema;

use crate::run::RunStatus;

/// The name of the overall status, unless a connection has its own.
pub const DEFAULT_STATUS_NAME: &str = "interlock";
const FIRST_PAUSE_SECONDS: i64 = 15;
const MOST_DOUBLINGS: i32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    #[strum(to_string = "GitHub", serialize = "github")]
    GitHub,
    #[strum(to_string = "GitLab", serialize = "gitlab")]
    GitLab,
    /// Or Forgejo.
    #[serde(alias = "forgejo")]
    #[strum(to_string = "Gitea", serialize = "gitea", serialize = "forgejo")]
    Gitea,
}

/// The last edit of a pull request's comment.
#[derive(Debug, Clone, Copy)]
pub struct LastEdit {
    pub at: DateTime<Utc>,
    /// It was about the pull request's present head.
    pub is_of_head: bool,
    /// How many edits in a row showed runs that were under way.
    pub interim_edits: i32,
}

/// Whether the run will move on without a person.
pub fn is_under_way(status: RunStatus) -> bool {
    matches!(status, RunStatus::Queued | RunStatus::Planning | RunStatus::Approved | RunStatus::Applying)
}

/// Until when the next edit waits. Progress is shown ever more rarely, while a result never waits, and neither does
/// the news that a result no longer stands.
pub fn edit_waits_until(last: LastEdit, runs_are_under_way: bool, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    if !runs_are_under_way || !last.is_of_head || last.interim_edits < 1 {
        return None;
    }
    let pause = TimeDelta::seconds(FIRST_PAUSE_SECONDS << (last.interim_edits - 1).min(MOST_DOUBLINGS));
    Some(last.at.min(now) + pause).filter(|until| *until > now)
}
