//! Drift checks, their outcomes and their schedules.

use chrono::{DateTime, NaiveDate, Utc};
use interlock_review::DriftedKind;
pub use interlock_rules::drift::checks::{CheckCause, CheckOutcome};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Check {
    pub run: String,
    /// The run's number in its workspace.
    pub number: i64,
    pub scheduled: bool,
    /// Null until it ends, and for one that was called off.
    pub outcome: Option<CheckOutcome>,
    /// Why it could not check.
    pub cause: Option<CheckCause>,
    /// That cause in words, with the next step.
    pub message: Option<String>,
    pub queued_at: DateTime<Utc>,
    pub ended_at: Option<DateTime<Utc>>,
    /// How long it kept a runner.
    pub seconds: Option<f64>,
}

/// What a workspace's checks say.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftStatus {
    pub workspace: String,
    /// That of `last_check`. Null if it has never been checked.
    pub outcome: Option<CheckOutcome>,
    /// The newest that has an outcome.
    pub last_check: Option<Check>,
    /// Its open records of drift.
    pub open: DriftCount,
    /// When the oldest of them that is not quiet was first seen.
    pub drifted_since: Option<DateTime<Utc>>,
    /// When a check last said in sync or drifted.
    pub checked_at: Option<DateTime<Utc>>,
    /// Two scheduled checks in a row gave no result. Without a schedule, the last result is over a week old.
    pub overdue: bool,
    /// A run was applied or accepted after `last_check`, which may no longer hold.
    pub applied_since: bool,
    /// False until a run is accepted.
    pub can_check: bool,
    /// Its own, or else those of its labels.
    pub schedules: Vec<CheckSchedule>,
    /// It lies in the past while the check waits for its turn.
    pub next_check_at: Option<DateTime<Utc>>,
    /// How long a check keeps a runner.
    pub typical_seconds: Option<f64>,
    /// What its schedules cost in runner time.
    pub seconds_per_day: Option<f64>,
    /// A slower cron expression, for a workspace that has long been in sync.
    pub suggested_schedule: Option<String>,
}

/// Records of drift, each counted once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DriftCount {
    pub security: usize,
    pub other: usize,
    /// Muted, or under `ignore_changes`.
    pub quiet: usize,
}

/// The drift in all the workspaces that the caller sees.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftOverview {
    /// The open records. Those that concern security come first, and then again under their kinds.
    pub ages: Vec<DriftAges>,
    /// The last 30 days in UTC, oldest first.
    pub course: Vec<DriftDay>,
}

/// How many open records of one kind were first seen how long ago.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftAges {
    /// Null for the records of any kind that concern security.
    pub kind: Option<DriftedKind>,
    pub under_a_day: usize,
    pub under_a_week: usize,
    pub under_30_days: usize,
    pub older: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftDay {
    pub day: NaiveDate,
    /// The records that were open at any time of it.
    pub open: DriftCount,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCheckSchedule {
    /// Minute, hour, day, month and weekday, such as `0 3 * * *`.
    pub cron: String,
    /// Such as `Europe/Berlin`. UTC unless given.
    pub time_zone: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CheckSchedule {
    /// Either this or `label` is set.
    pub workspace: Option<String>,
    pub label: Option<String>,
    pub cron: String,
    pub time_zone: String,
    pub in_words: String,
    pub set_by: String,
    pub set_at: DateTime<Utc>,
    /// The caller can change or remove it.
    pub may_change: bool,
}

impl DriftStatus {
    /// The outcome, unless records have opened since a check that was in sync.
    pub fn condition(&self) -> Option<CheckOutcome> {
        let has_drifted = self.outcome == Some(CheckOutcome::InSync) && self.open.pressing() > 0;
        if has_drifted { Some(CheckOutcome::Drifted) } else { self.outcome }
    }
}

impl DriftCount {
    /// Those that are not quiet.
    pub fn pressing(&self) -> usize {
        self.security + self.other
    }

    pub fn total(&self) -> usize {
        self.pressing() + self.quiet
    }
}

impl DriftAges {
    pub fn counts(&self) -> [usize; 4] {
        [self.under_a_day, self.under_a_week, self.under_30_days, self.older]
    }
}

/// Seconds of runner time, for people.
pub fn span(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
