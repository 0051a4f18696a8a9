//! Policy, as each level sets it and as it holds in a workspace.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{EffectivePolicy, Level, Policy};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LevelPolicy {
    pub level: Level,
    pub policy: Policy,
    /// Those that it reaches.
    pub workspaces: Vec<String>,
    pub may_change: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WorkspacePolicy {
    pub workspace: String,
    pub labels: Vec<String>,
    /// What the workspace itself sets.
    pub own: Policy,
    pub effective: EffectivePolicy,
    pub may_change: bool,
}
