//! Whom a runner may serve, and whether it is there.
//!
//! A job without a sandbox can read its runner's token, and could come back as another runner that claims to have one.
//! So it is the token that is bound to an organization, with every runner that uses it.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A runner with room asks for work at least once a minute.
pub const HEARD_WITHIN: TimeDelta = TimeDelta::seconds(90);

/// Whose jobs a token's runners take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tenancy<Org> {
    Everyone,
    /// Its first job binds it to that job's organization.
    FirstComer,
    Only(Org),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "This runner has no sandbox, and its token is used by runners that serve several organizations. Give it a sandbox, or a token of its own."
)]
pub struct UnsealedRunner;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunnerStatus {
    Online,
    /// It takes no more jobs, and finishes its applies.
    Draining,
    /// It stopped asking for work without a word.
    Silent,
}

impl<Org: PartialEq> Tenancy<Org> {
    /// `owner` owns the token's pool, unless that is shared.
    pub fn of(owner: Option<Org>, is_sealed: bool, bound_to: Option<Org>) -> Tenancy<Org> {
        match (owner, bound_to) {
            (Some(owner), _) => Tenancy::Only(owner),
            (None, _) if is_sealed => Tenancy::Everyone,
            (None, Some(org)) => Tenancy::Only(org),
            (None, None) => Tenancy::FirstComer,
        }
    }

    pub fn serves(&self, org: Org) -> bool {
        !matches!(self, Tenancy::Only(only) if *only != org)
    }
}

/// Whether a shared pool's token counts as sealed once this runner has joined with it. Its first runner decides that.
pub fn token_is_sealed(so_far: Option<bool>, runner_is_sealed: bool) -> Result<bool, UnsealedRunner> {
    match so_far {
        Some(true) if !runner_is_sealed => Err(UnsealedRunner),
        _ => Ok(so_far.unwrap_or(runner_is_sealed)),
    }
}

impl RunnerStatus {
    /// `None` for one that has left. A runner that is full asks for nothing, so a live job shows that it is there.
    pub fn of(is_leaving: bool, has_job: bool, last_seen: DateTime<Utc>, now: DateTime<Utc>) -> Option<RunnerStatus> {
        match is_leaving {
            true => has_job.then_some(RunnerStatus::Draining),
            false if has_job || now - last_seen < HEARD_WITHIN => Some(RunnerStatus::Online),
            false => Some(RunnerStatus::Silent),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p9_a_token_without_a_sandbox_serves_one_organization_whatever_its_later_runners_claim() {
        assert_eq!(token_is_sealed(None, false), Ok(false));
        assert_eq!(token_is_sealed(Some(false), true), Ok(false));
        assert_eq!(token_is_sealed(Some(true), false), Err(UnsealedRunner));
        let served = |tenancy: Tenancy<char>| ['a', 'b'].map(|org| tenancy.serves(org));
        assert_eq!(served(Tenancy::of(None, false, None)), [true, true]);
        assert_eq!(served(Tenancy::of(None, false, Some('a'))), [true, false]);
        assert_eq!(served(Tenancy::of(Some('b'), true, None)), [false, true]);
        assert_eq!(served(Tenancy::of(None, true, None)), [true, true]);
    }

    #[test]
    fn a_full_runner_is_online_however_long_ago_it_asked() {
        let status = |is_leaving, has_job, silence| {
            RunnerStatus::of(is_leaving, has_job, DateTime::UNIX_EPOCH, DateTime::UNIX_EPOCH + silence)
        };
        assert_eq!(status(false, true, HEARD_WITHIN), Some(RunnerStatus::Online));
        assert_eq!(status(false, false, HEARD_WITHIN), Some(RunnerStatus::Silent));
        assert_eq!(status(true, true, TimeDelta::zero()), Some(RunnerStatus::Draining));
        assert_eq!(status(true, false, TimeDelta::zero()), None);
    }
}
