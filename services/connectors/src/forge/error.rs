//! Why a call failed, and whether trying again can help.

use std::time::Duration;

use crate::address::Barred;

/// No message holds a token, a key or a webhook's secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ForgeError {
    /// Make no call with these credentials before the time has passed: GitHub bans those who do.
    #[error("The forge limits how often it may be called. Try again in {} seconds.", retry_after.as_secs())]
    Throttled { retry_after: Duration },
    /// The forge is down, slow or answers nonsense.
    #[error("{0}")]
    Unavailable(String),
    /// The credentials are wrong or lack a permission, or the forge does not take what was sent.
    #[error("{0}")]
    Refused(String),
    /// Forges also say this of what the credentials may not see.
    #[error("{0}")]
    NotFound(String),
    /// A setting is wrong, and nothing was sent.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Barred(#[from] Barred),
}

impl ForgeError {
    /// Whether the same call fails until a person changes something.
    pub fn is_lasting(&self) -> bool {
        !matches!(self, Self::Throttled { .. } | Self::Unavailable(_) | Self::Barred(Barred::NotFound(_)))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        if let Self::Throttled { retry_after } = self { Some(*retry_after) } else { None }
    }
}
