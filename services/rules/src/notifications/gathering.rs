//! Which news shares a message, and how long that message waits for more.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::Routing;

/// Covers what one cause does in several transactions, such as a dead runner's applies or a file's requests.
const QUIET: TimeDelta = TimeDelta::seconds(2);
/// Runs that are under way hold a message only while they keep adding to it, so one that hangs does not hide the rest.
const PATIENCE: TimeDelta = TimeDelta::minutes(10);

/// A channel's news of one batch becomes one message.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "of", rename_all = "snake_case")]
pub enum Batch {
    /// Waits for nothing. Each has its own message, by the number of its audit event.
    Alarm {
        seq: i64,
    },
    Interruptions,
    FailedApplies {
        commit: String,
    },
    Plans {
        commit: String,
    },
    Drift,
    Requests,
}

/// How a batch stands.
#[derive(Debug, Clone, Copy)]
pub struct Waiting {
    pub oldest: DateTime<Utc>,
    pub newest: DateTime<Utc>,
    /// Runs are under way that may add to it.
    pub more_may_come: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Gathering {
    /// The longest that news is held back.
    pub at_most: TimeDelta,
}

impl Batch {
    /// Such a message also overtakes those that a receiver has not yet taken.
    pub fn is_urgent(&self) -> bool {
        matches!(self, Batch::Alarm { .. } | Batch::Interruptions)
    }

    pub fn commit(&self) -> Option<&str> {
        match self {
            Batch::FailedApplies { commit } | Batch::Plans { commit } => Some(commit),
            _ => None,
        }
    }
}

impl Gathering {
    pub fn is_due(self, batch: &Batch, waiting: Waiting, now: DateTime<Utc>) -> bool {
        // A clock that was set back must not hold news for as long as it jumped.
        let since = |time: DateTime<Utc>| (now - time).abs();
        let at_most = if batch.is_urgent() { self.at_most.min(QUIET * 5) } else { self.at_most };
        let quiet = if waiting.more_may_come { PATIENCE } else { QUIET };
        matches!(batch, Batch::Alarm { .. }) || since(waiting.oldest) >= at_most || since(waiting.newest) >= quiet
    }
}

impl Routing {
    /// A reminder is due once any waiting run was last named at or before this time. It names all that wait, so a
    /// channel gets one in each period however many commits they come from.
    pub fn reminds_of_what_was_told_by(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        (self.remind_every_seconds > 0).then(|| now - TimeDelta::seconds(self.remind_every_seconds.into()))
    }
}
