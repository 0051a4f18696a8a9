//! Workspaces that come after others.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::RunStatus;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WorkspaceOrder {
    pub workspace: String,
    /// Those that it comes directly after.
    pub after: Vec<String>,
    /// Those that it comes after through others, the nearest first.
    pub after_indirectly: Vec<String>,
    /// Those that come directly after it, as far as the caller sees them.
    pub before: Vec<String>,
    pub may_change: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetOrder {
    /// Takes the place of the present list.
    pub after: Vec<String>,
}

/// Where a run stands in the order of workspaces.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct RunOrdering {
    /// The workspaces that keep it from planning, those that need a person first.
    pub waits_for: Vec<AwaitedWorkspace>,
    /// Who let it plan without waiting.
    pub skipped_by: Option<String>,
    pub may_skip: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AwaitedWorkspace {
    pub workspace: String,
    /// The run that is not accepted. Null while the commit has none there yet.
    pub run: Option<String>,
    pub status: Option<RunStatus>,
    /// Where it stands, and the way on.
    pub reason: String,
    pub needs_a_person: bool,
}
