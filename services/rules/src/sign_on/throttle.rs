//! How often a secret may be guessed.
//!
//! A gauge fills by one step with each attempt and drains with time, so it is stored as the one moment at which it will
//! be clear. A refused attempt adds nothing, so no wait is ever longer than one step.

use chrono::{DateTime, TimeDelta, Utc};

/// For this long after a sign-in, strangers' attempts on the account do not hold up that address.
pub const FAMILIAR_FOR: TimeDelta = TimeDelta::days(30);
/// A gauge that is overfull by more than this was written by a clock that has since been set back, and counts as clear.
const CLOCK_SLACK: TimeDelta = TimeDelta::hours(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Gauge {
    /// Passwords for one name from one address.
    Pair,
    /// Passwords for one name from all unfamiliar addresses.
    Account,
    /// Passwords for all names from one address.
    Address,
    /// One-time codes of one account. Only someone who has its password gets this far.
    SecondFactor,
    /// Codes of invitations and terminals from one address.
    Code,
    /// Sign-ins through a provider or a terminal that one address began, and did not finish.
    Start,
    /// Limits nothing. Until it is clear, the account is known to sign in from this address.
    Familiar,
}

impl Gauge {
    /// How many attempts pass at once, and the time after which one more does.
    fn allowance(self) -> (i32, TimeDelta) {
        match self {
            Gauge::Pair => (5, TimeDelta::minutes(3)),
            Gauge::Account => (20, TimeDelta::minutes(5)),
            Gauge::Address | Gauge::Code => (30, TimeDelta::seconds(30)),
            Gauge::SecondFactor => (5, TimeDelta::minutes(15)),
            Gauge::Start => (60, TimeDelta::seconds(5)),
            Gauge::Familiar => (1, FAMILIAR_FOR),
        }
    }

    pub fn for_password(is_familiar: bool) -> &'static [Gauge] {
        if is_familiar { &[Gauge::Pair] } else { &[Gauge::Pair, Gauge::Account, Gauge::Address] }
    }

    pub fn is_by_account(self) -> bool {
        matches!(self, Gauge::Pair | Gauge::Account | Gauge::SecondFactor | Gauge::Familiar)
    }

    pub fn is_by_address(self) -> bool {
        !matches!(self, Gauge::Account | Gauge::SecondFactor)
    }

    /// When the gauge is clear after one more attempt, or else how long that attempt must wait.
    pub fn charge(self, clear_at: Option<DateTime<Utc>>, now: DateTime<Utc>) -> Result<DateTime<Utc>, TimeDelta> {
        let (at_once, step) = self.allowance();
        let clear_at = clear_at.filter(|at| *at - now <= step * at_once + CLOCK_SLACK);
        let after = clear_at.map_or(now, |at| at.max(now)) + step;
        let excess = after - now - step * at_once;
        if excess > TimeDelta::zero() { Err(excess) } else { Ok(after) }
    }

    /// Takes back the charge of an attempt that was right.
    pub fn refund(self, clear_at: DateTime<Utc>) -> DateTime<Utc> {
        clear_at - self.allowance().1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_then_one_attempt_in_each_step() {
        let now = DateTime::UNIX_EPOCH;
        let full = (0..5).fold(None, |clear_at, _| Some(Gauge::Pair.charge(clear_at, now).unwrap()));
        assert_eq!(Gauge::Pair.charge(full, now), Err(TimeDelta::minutes(3)));
        assert_eq!(Gauge::Pair.charge(full, now + TimeDelta::minutes(1)), Err(TimeDelta::minutes(2)));
        let later = now + TimeDelta::minutes(3);
        let again = Gauge::Pair.charge(full, later).unwrap();
        assert_eq!(Gauge::Pair.charge(Some(again), later), Err(TimeDelta::minutes(3)));
        assert!(Gauge::Pair.charge(Some(Gauge::Pair.refund(again)), later).is_ok());
    }

    #[test]
    fn a_clock_that_was_set_far_back_locks_nobody_out_and_a_small_step_frees_nobody() {
        let then = DateTime::UNIX_EPOCH + TimeDelta::days(400);
        let full = (0..5).fold(None, |clear_at, _| Gauge::Pair.charge(clear_at, then).ok());
        assert_eq!(Gauge::Pair.charge(full, then - TimeDelta::minutes(1)), Err(TimeDelta::minutes(4)));
        assert_eq!(Gauge::Pair.charge(full, DateTime::UNIX_EPOCH), Gauge::Pair.charge(None, DateTime::UNIX_EPOCH));
    }

    #[test]
    fn quiet_time_earns_no_more_than_one_burst() {
        let now = DateTime::UNIX_EPOCH + TimeDelta::days(9);
        assert_eq!(Gauge::Pair.charge(Some(DateTime::UNIX_EPOCH), now), Gauge::Pair.charge(None, now));
    }
}
