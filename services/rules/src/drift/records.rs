//! The limits of decisions about drift.

use chrono::TimeDelta;

use crate::access::Permission;
use crate::run::RunStatus;

pub const LONGEST_HOLD: TimeDelta = TimeDelta::days(90);
pub const LONGEST_MUTE: TimeDelta = TimeDelta::days(366);

/// Whoever is on call may protect a fix, and take that back. To overrule them takes an approver.
pub fn to_release(is_own: bool) -> Permission {
    if is_own { Permission::Operate } else { Permission::Restrain }
}

pub fn to_mute(bears_on_security: bool) -> Permission {
    if bears_on_security { Permission::Restrain } else { Permission::Operate }
}

/// What became of a merged change whose run has this status. None while it may still apply, or if it did.
pub fn abandonment(status: RunStatus) -> Option<&'static str> {
    match status {
        RunStatus::Rejected => Some("was rejected"),
        RunStatus::Failed => Some("failed"),
        RunStatus::Blocked => Some("was blocked"),
        RunStatus::Cancelled => Some("was cancelled"),
        RunStatus::Stale => Some("went stale before it was applied"),
        RunStatus::Interrupted => Some("was interrupted"),
        _ => None,
    }
}
