//! What a drift check concludes, and when the next one is due.

mod causes;
mod schedule;
mod scheduler;
#[cfg(test)]
mod tests;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::causes::CheckCause;
pub use self::schedule::{Schedule, ScheduleError, slower_than};
pub use self::scheduler::{Candidate, OpenCheck, Timetable, choose, is_overdue, next_due};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CheckOutcome {
    InSync,
    Drifted,
    CouldNotCheck,
}

/// What a workspace's checks add up to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Past {
    /// When its newest check was queued.
    pub queued_at: DateTime<Utc>,
    /// When a check last said in sync or drifted.
    pub checked_at: Option<DateTime<Utc>>,
    /// No check has found drift since this one, which was in sync.
    pub in_sync_since: Option<DateTime<Utc>>,
    /// When the last check ended and why, if it could not check.
    pub failure: Option<(DateTime<Utc>, CheckCause)>,
    /// How many checks in a row were throttled or ran out of time.
    pub setbacks: i32,
    /// How long a check keeps a runner. Recent ones weigh most.
    pub typical_millis: Option<i64>,
}

/// How one check ended.
#[derive(Debug, Clone, Copy)]
pub struct Ending {
    /// Whether the workspace has drifted, or why that is not known.
    pub drifted: Result<bool, CheckCause>,
    pub at: DateTime<Utc>,
    /// None if no runner took it.
    pub millis: Option<i64>,
}

impl Past {
    pub fn beginning(queued_at: DateTime<Utc>) -> Past {
        Past { queued_at, checked_at: None, in_sync_since: None, failure: None, setbacks: 0, typical_millis: None }
    }

    pub fn after(self, Ending { drifted, at, millis }: Ending) -> Past {
        let blended = |millis| self.typical_millis.map_or(millis, |typical| (3 * typical + millis) / 4);
        let past = Past { typical_millis: millis.map(blended).or(self.typical_millis), ..self };
        match drifted {
            Ok(drifted) => Past {
                checked_at: Some(at),
                in_sync_since: (!drifted).then(|| self.in_sync_since.unwrap_or(at)),
                failure: None,
                setbacks: 0,
                ..past
            },
            Err(cause) => {
                let setbacks = if cause.is_setback() { self.setbacks.saturating_add(1) } else { 0 };
                Past { failure: Some((at, cause)), setbacks, ..past }
            }
        }
    }
}

impl CheckOutcome {
    pub fn of(drifted: Result<bool, CheckCause>) -> CheckOutcome {
        match drifted {
            Ok(false) => CheckOutcome::InSync,
            Ok(true) => CheckOutcome::Drifted,
            Err(_) => CheckOutcome::CouldNotCheck,
        }
    }
}
