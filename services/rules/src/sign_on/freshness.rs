//! How recently someone must have shown who they are.

use std::ops::RangeInclusive;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

/// For what outlasts the sign-in: letting a terminal in, and linking an account to a provider.
pub const JUST_NOW: TimeDelta = TimeDelta::minutes(2);
/// What an organization can ask for. A terminal that was let in is then fresh for at least three minutes.
pub const LIMIT_SECONDS: RangeInclusive<u32> = 300..=12 * 3600;

/// When and how a token's holder last showed who they are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    pub at: DateTime<Utc>,
    pub by: Means,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Means {
    Password,
    PasswordAndTotp,
    PasswordAndRecoveryCode,
    Provider,
    /// The provider vouched then, but did not say when it last asked the person for anything.
    ProviderUntimed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unfresh {
    Old,
    /// Signing in again would not help.
    Untimed,
}

pub fn check(proof: Option<Proof>, limit: TimeDelta, trusts_untimed: bool, now: DateTime<Utc>) -> Result<(), Unfresh> {
    match proof {
        Some(proof) if proof.by == Means::ProviderUntimed && !trusts_untimed => Err(Unfresh::Untimed),
        Some(proof) if now - proof.at <= limit => Ok(()),
        _ => Err(Unfresh::Old),
    }
}

/// `None` asks for nothing.
pub fn is_relaxed(before: Option<u32>, after: Option<u32>) -> bool {
    after.unwrap_or(u32::MAX) > before.unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_recent_and_timed_proof_is_fresh() {
        let (at, limit) = (DateTime::UNIX_EPOCH, TimeDelta::minutes(5));
        let proof = |by| Some(Proof { at, by });
        assert_eq!(check(proof(Means::Password), limit, false, at + limit), Ok(()));
        assert_eq!(check(proof(Means::Provider), limit, true, at + limit * 2), Err(Unfresh::Old));
        assert_eq!(check(None, limit, true, at), Err(Unfresh::Old));
        assert_eq!(check(proof(Means::ProviderUntimed), limit, false, at), Err(Unfresh::Untimed));
        assert_eq!(check(proof(Means::ProviderUntimed), limit, true, at), Ok(()));
    }

    #[test]
    fn a_longer_limit_or_none_relaxes() {
        assert!(is_relaxed(Some(300), Some(301)) && is_relaxed(Some(300), None));
        assert!(!is_relaxed(None, Some(300)) && !is_relaxed(Some(600), Some(300)) && !is_relaxed(None, None));
    }
}
