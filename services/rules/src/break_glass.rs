//! Break-glass: for how long an act that one person did alone counts.

use chrono::{DateTime, TimeDelta, Utc};

pub const OPEN_FOR: TimeDelta = TimeDelta::hours(1);
/// How long after its end a run that was approved in time may still start.
pub const GRACE: TimeDelta = TimeDelta::minutes(15);

/// The time for which the glass is or was open.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub opened_at: DateTime<Utc>,
    /// The end of the hour, or when it was closed.
    pub until: DateTime<Utc>,
    /// Someone else closed it, or the grant was revoked.
    pub cut_short: bool,
}

impl Window {
    pub fn is_open(self, at: DateTime<Utc>) -> bool {
        (self.opened_at..self.until).contains(&at)
    }

    /// Whether a signature or approval made at `acted_at` still counts for a run. An approved run keeps it for a
    /// moment past the end, so that the wait for a runner does not undo it.
    pub fn vouches(self, acted_at: DateTime<Utc>, approved_at: Option<DateTime<Utc>>, now: DateTime<Utc>) -> bool {
        let is_in_grace = approved_at.is_some_and(|at| self.is_open(at)) && now < self.until + GRACE;
        !self.cut_short && self.is_open(acted_at) && (self.is_open(now) || is_in_grace)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p4_an_act_counts_while_the_glass_is_open_and_for_a_run_approved_by_then() {
        let minute = |number| DateTime::UNIX_EPOCH + TimeDelta::minutes(number);
        let window = Window { opened_at: minute(0), until: minute(60), cut_short: false };
        let counts =
            |acted, approved: Option<i64>, now| window.vouches(minute(acted), approved.map(minute), minute(now));
        assert!(counts(5, None, 59) && counts(5, Some(59), 74));
        assert!(!counts(5, None, 60), "nobody approved in time");
        assert!(!counts(5, Some(59), 75), "the apply did not start in time");
        assert!(!counts(-5, None, 10), "it was made under an earlier opening");
        assert!(!Window { cut_short: true, ..window }.vouches(minute(5), Some(minute(6)), minute(61)));
    }
}
