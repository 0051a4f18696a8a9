//! What may run while a workspace's state is in doubt, and what ends the doubt.

use serde::{Deserialize, Serialize};

use crate::run::{RunKind, RunOptions, RunStatus};

/// Of two, the greater stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// An earlier version was made current, and the live system has moved on since it was written.
    StateRestored,
    /// The server came back from a backup, and applies may have happened after that.
    ServerRestored,
}

impl Doubt {
    /// A refresh changes nothing but the state. It cannot find objects that a lost apply made, so it is of no use to
    /// a restored server.
    pub fn admits(self, kind: RunKind, options: &RunOptions) -> bool {
        self == Doubt::StateRestored && kind == RunKind::Refresh && options.target.is_empty()
    }

    pub fn is_settled_by(self, kind: RunKind, options: &RunOptions, status: RunStatus) -> bool {
        self.admits(kind, options) && matches!(status, RunStatus::NoChanges | RunStatus::Applied)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_refresh_that_was_empty_or_applied_settles_a_restore() {
        let (whole, targeted) =
            (RunOptions::default(), RunOptions { target: vec!["a.b".into()], ..RunOptions::default() });
        let settles = |kind, options, status| Doubt::StateRestored.is_settled_by(kind, options, status);
        assert!(settles(RunKind::Refresh, &whole, RunStatus::NoChanges));
        assert!(settles(RunKind::Refresh, &whole, RunStatus::Applied));
        assert!(!settles(RunKind::Refresh, &whole, RunStatus::Rejected));
        assert!(!settles(RunKind::Refresh, &targeted, RunStatus::Applied));
        assert!(!settles(RunKind::Tracked, &whole, RunStatus::NoChanges));
        assert!(!Doubt::ServerRestored.is_settled_by(RunKind::Refresh, &whole, RunStatus::NoChanges));
    }
}
