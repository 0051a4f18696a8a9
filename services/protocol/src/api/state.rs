//! Versions of a workspace's state.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::{IntoParams, ToSchema};

/// The largest state that a server takes.
pub const MAX_STATE_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StateSource {
    /// The empty state of a new workspace.
    Initial,
    Apply,
    Push,
    Restore,
    Adopted,
    /// The first copy from a repository's own backend, or the known state put back there.
    Pulled,
    /// A later copy from there, of a write that did not come through Interlock.
    Outside,
    /// What raised `state_lost`, once two people accepted it as found.
    Accepted,
}

/// A state from a runner that did not become current. Two people adopt or reject it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    pub id: String,
    pub serial: u64,
    pub lineage: String,
    pub resources: u64,
    pub run: Option<String>,
    /// Why it was set aside.
    pub because: String,
    pub holds_workspace: bool,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct StateQuery {
    /// A version's or a candidate's id. Without it, the current state.
    pub version: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct PushQuery {
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Restore {
    /// A version's id.
    pub version: String,
    pub reason: String,
}
