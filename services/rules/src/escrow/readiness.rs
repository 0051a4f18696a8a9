//! When a drill passes, and what a workspace still lacks to be recovered with confidence.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

pub const REHEARSAL_LASTS_DAYS: i64 = 90;

/// The steps of a drill, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DrillStep {
    Fetch,
    Open,
    Compare,
    Checkout,
    Plan,
    /// The plan must create and destroy nothing.
    Changes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReadinessGap {
    NotVersioned,
    NoEscrow,
    NotCopied,
    NeverRehearsed,
    DrillFailed,
    EscrowChanged,
    RehearsalOld,
}

/// What is known of one workspace.
#[derive(Debug, Clone, Copy)]
pub struct Preparation {
    pub is_versioned: bool,
    /// False while it has only the empty state that it began with.
    pub has_state: bool,
    pub has_escrow: bool,
    pub is_copied: bool,
    pub last_drill_failed: bool,
    pub rehearsed_at: Option<DateTime<Utc>>,
    /// The place or the recipients are no longer those of that rehearsal.
    pub escrow_changed_since: bool,
}

/// A change in place is drift, which says nothing against the copy. An object to create or destroy is one that the
/// copy does not map to the configuration.
pub fn drill_failure(stopped_at: Option<DrillStep>, created_or_destroyed: Option<u32>) -> Option<DrillStep> {
    stopped_at.or(match created_or_destroyed {
        None => Some(DrillStep::Plan),
        Some(0) => None,
        Some(_) => Some(DrillStep::Changes),
    })
}

impl DrillStep {
    pub fn failure(self) -> &'static str {
        match self {
            DrillStep::Fetch => "the copy could not be fetched",
            DrillStep::Open => "the copy could not be opened",
            DrillStep::Compare => "the copy differs from the server's record",
            DrillStep::Checkout => "the configuration could not be checked out",
            DrillStep::Plan => "the engine could not plan",
            DrillStep::Changes => "the plan would create or destroy objects",
        }
    }
}

impl ReadinessGap {
    pub fn words(self) -> &'static str {
        match self {
            ReadinessGap::NotVersioned => "no copy of its external state yet",
            ReadinessGap::NoEscrow => "no escrow",
            ReadinessGap::NotCopied => "current state not in escrow",
            ReadinessGap::NeverRehearsed => "never rehearsed",
            ReadinessGap::DrillFailed => "last drill failed",
            ReadinessGap::EscrowChanged => "escrow changed since the rehearsal",
            ReadinessGap::RehearsalOld => "rehearsal too old",
        }
    }
}

impl Preparation {
    pub fn gaps(&self, now: DateTime<Utc>) -> Vec<ReadinessGap> {
        let escrow = match self.has_escrow {
            false => Some(ReadinessGap::NoEscrow),
            true => (self.has_state && !self.is_copied).then_some(ReadinessGap::NotCopied),
        };
        let rehearsal = match self.rehearsed_at {
            _ if !self.has_state => None,
            _ if self.last_drill_failed => Some(ReadinessGap::DrillFailed),
            None => Some(ReadinessGap::NeverRehearsed),
            Some(_) if self.escrow_changed_since => Some(ReadinessGap::EscrowChanged),
            Some(at) => (now - at > TimeDelta::days(REHEARSAL_LASTS_DAYS)).then_some(ReadinessGap::RehearsalOld),
        };
        [(!self.is_versioned).then_some(ReadinessGap::NotVersioned), escrow, rehearsal].into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::ReadinessGap::*;
    use super::*;

    #[test]
    fn only_a_finished_plan_that_creates_and_destroys_nothing_passes() {
        assert_eq!(drill_failure(None, Some(0)), None);
        assert_eq!(drill_failure(None, Some(1)), Some(DrillStep::Changes));
        assert_eq!(drill_failure(None, None), Some(DrillStep::Plan));
        assert_eq!(drill_failure(Some(DrillStep::Open), Some(0)), Some(DrillStep::Open));
    }

    #[test]
    fn a_rehearsal_counts_until_it_is_old_or_overtaken() {
        let now = DateTime::UNIX_EPOCH;
        let ready = Preparation {
            is_versioned: true,
            has_state: true,
            has_escrow: true,
            is_copied: true,
            last_drill_failed: false,
            rehearsed_at: Some(now - TimeDelta::days(REHEARSAL_LASTS_DAYS)),
            escrow_changed_since: false,
        };
        assert_eq!(ready.gaps(now), []);
        assert_eq!(ready.gaps(now + TimeDelta::seconds(1)), [RehearsalOld]);
        assert_eq!(Preparation { last_drill_failed: true, ..ready }.gaps(now), [DrillFailed]);
        assert_eq!(Preparation { escrow_changed_since: true, ..ready }.gaps(now), [EscrowChanged]);
        let fresh = Preparation { is_copied: false, rehearsed_at: None, ..ready };
        assert_eq!(fresh.gaps(now), [NotCopied, NeverRehearsed]);
        assert_eq!(Preparation { has_state: false, ..fresh }.gaps(now), []);
        let bare = Preparation { is_versioned: false, has_state: false, has_escrow: false, ..fresh };
        assert_eq!(bare.gaps(now), [NotVersioned, NoEscrow]);
    }
}
