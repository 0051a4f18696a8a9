//! Policy: what counts as stateful, what is exempt, and how many sign.

use interlock_store::{Db, Workspace};

use crate::Result;

/// What a workspace's policy tells its reviews.
pub(crate) struct ReviewPatterns {
    pub stateful: Vec<String>,
    pub exemptions: Vec<String>,
}

pub(crate) async fn review_patterns(_db: &Db<'_>, workspace: &Workspace) -> Result<ReviewPatterns> {
    Ok(ReviewPatterns { stateful: workspace.stateful.0.clone(), exemptions: Vec::new() })
}
